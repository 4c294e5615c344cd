"""The fused engine in float32: beside the device's bandwidth, and from a pack to an answer."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from cfrc.bench.games import Game
from cfrc.bench.solvers import customary, driver_of, on, warmed
from cfrc.bench.study import Row, Setup
from cfrc.bench.timing import FEW_REPEATS, Step, medians, micros_each, timed
from cfrc.bench.to_target import solve_to
from cfrc_formats.pack import Pack
from cfrc_formats.summary import HoldemSummary, Summary
from cfrc_runtime import Solver
from cfrc_runtime.devices.choose import memory_needed
from cfrc_runtime.solve.options import Options

_TARGETS = ("0.5%", "0.1%")
_SECONDS = 30.0
_COPIED_BYTES = 2**29  # more than caches hold


def measure(game: Game, setup: Setup) -> Iterator[Row]:
    pack, single = game.load(), on(setup.device) | Options(dtype="float32")
    options = single | customary(pack)
    row = _steady_state(pack, options, setup.device)
    start = partial(timed, lambda: Solver(game.path, **options).step(1))
    seconds = start()
    if seconds < 1:  # short enough for noise to matter
        seconds = medians({"start": start}, FEW_REPEATS)["start"]
    yield row | {"start_ms": 1e3 * seconds}

    solver = warmed(pack, single)
    for target in [setup.target] if setup.target else _TARGETS:
        yield {"kind": "target"} | solve_to(solver, target, setup.seconds or _SECONDS)


def least_traffic(summary: Summary) -> int:
    """The bytes that an alternating float32 iteration must read or write."""
    if isinstance(summary, HoldemSummary):
        return 20 * summary.cells
    return 16 * summary.nonzeros + 28 * sum(summary.sequences)


def _steady_state(pack: Pack, options: Options, device: str) -> Row:
    rate, summary, solver = _copy_rate(device), pack.summary, warmed(pack, options)
    driver = driver_of(solver)

    def check(count: int) -> None:
        for _ in range(count):
            solver.exploitability()

    micros = micros_each({"iteration": solver.step, "check": check}, FEW_REPEATS)
    iteration, floor = micros["iteration"], 1e6 * least_traffic(summary) / rate
    cells = summary.cells if isinstance(summary, HoldemSummary) else None
    plan = memory_needed(summary, driver.method, options, device, 1, driver.ranks)
    return {
        "rule": driver.method.name,
        "path": driver.engine.path,
        "iteration_us": iteration,
        "cells_per_second": cells and 1e6 * cells / iteration,
        "copy_gb_per_second": rate / 1e9,
        "floor_us": floor,
        "floor_ratio": iteration / floor,
        "exploitability_us": micros["check"],
        "exploitability_ratio": micros["check"] / iteration,
        "round_trip_us": None if device == "cpu" else _round_trip_micros(),
        "allocated_bytes": driver.engine.allocated,
        "planned_bytes": plan.total,
    }


@cache
def _copy_rate(device: str) -> float:
    """Bytes read and written in a second."""
    copy = _cpu_copy() if device == "cpu" else _gpu_copy()
    return 2e6 * _COPIED_BYTES / micros_each({"copy": copy}, FEW_REPEATS)["copy"]


@cache
def _round_trip_micros() -> float:
    """The least that any question to a GPU costs: one launch, and one read-back."""
    import torch

    number = torch.zeros(1, device="cuda")

    def ask(count: int) -> None:
        for _ in range(count):
            number.add_(1).cpu().numpy()

    return micros_each({"ask": ask}, FEW_REPEATS)["ask"]


def _cpu_copy() -> Step:
    source, target = np.ones((2, _COPIED_BYTES), np.uint8)

    def copy(count: int) -> None:
        for _ in range(count):
            np.copyto(target, source)

    return copy


def _gpu_copy() -> Step:
    import torch

    source, target = torch.ones((2, _COPIED_BYTES // 4), dtype=torch.float32, device="cuda")

    def copy(count: int) -> None:
        for _ in range(count):
            target.copy_(source)
        torch.cuda.synchronize()

    return copy
