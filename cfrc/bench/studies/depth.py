"""A spot's first street alone, with a value function that does no work, beside the whole spot."""

import time
from functools import partial

from cfrc.bench.study import Game, Rows, Setup, UnsuitedError
from cfrc.bench.timing import CUSTOMARY, REPEATS, micros_each, repeated, seconds_each
from cfrc_formats.base import ArgumentError
from cfrc_runtime import DepthLimit, Leaves, Solver
from cfrc_runtime.devices.arrays import Buffer


def idle(leaves: Leaves, reach_oop: Buffer, reach_ip: Buffer) -> tuple[Buffer, Buffer]:
    """Numbers of the right shape, on the right device."""
    return reach_ip, reach_oop


def measure(game: Game, setup: Setup) -> Rows:
    """A start is of a pack that has been read, with the kernels loaded."""
    pack, options = game.load(), CUSTOMARY["holdem"] | setup.options
    starts = {
        leaves: partial(Solver, pack, limit=DepthLimit(idle, dealt=dealt), **options)
        for leaves, dealt in {"before the card": False, "after the card": True}.items()
    }
    for leaves, start in starts.items():
        try:
            solver = start()
        except ArgumentError as error:
            raise UnsuitedError(str(error)) from None
        steps = {"iteration_us": solver.step, "exploitability_us": repeated(solver.exploitability)}
        yield {
            "leaves": leaves,
            "count": len(solver.leaf_values().leaves),
            **micros_each(steps, REPEATS),
            **seconds_each(start_seconds=start),
            "allocated_bytes": solver.memory_bytes,
        }
    began = time.perf_counter()
    whole = Solver(pack, **options)
    yield {
        "kind": "whole",
        "start_seconds": time.perf_counter() - began,
        **micros_each({"iteration_us": whole.step}),
        "allocated_bytes": whole.memory_bytes,
    }
