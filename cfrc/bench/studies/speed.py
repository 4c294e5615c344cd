"""The fused engine in float32: beside the device's bandwidth, and from a pack to an answer."""

from functools import cache

import numpy as np

from cfrc.bench.commands import ask_cfrc
from cfrc.bench.study import Game, Row, Rows, Setup, tree_counts
from cfrc.bench.timing import (
    CUSTOMARY,
    micros_each,
    repeated,
    seconds_each,
    solve_to,
    timed,
    warmed,
)
from cfrc_runtime import Pack, Solver
from cfrc_runtime.devices.cuda.gpu import Gpu
from cfrc_runtime.solve.options import Options

_TARGETS = ("0.5%", "0.1%")
_SECONDS = 30.0
_COPIED_BYTES = 2**29  # more than caches hold


def measure(game: Game, setup: Setup) -> Rows:
    pack, single = game.load(), setup.options | Options(dtype="float32", updates="alternating")
    options = CUSTOMARY[pack.summary.kind] | single
    row = _steady_state(pack, options, setup.device)
    plan = ask_cfrc("inspect", "--", game.path).record["memory"][f"fused_{setup.device}"]

    def start() -> None:
        Solver(game.path, **options).step(1)

    if (seconds := timed(start)) < 1:  # short enough for noise to matter
        seconds = seconds_each(start=start)["start"]
    yield row | {"planned_bytes": plan["bytes"], "start_ms": 1e3 * seconds}

    solver, cap = warmed(pack, single), setup.seconds or _SECONDS
    for target in [setup.target] if setup.target else _TARGETS:
        yield {"kind": "target"} | solve_to(solver, "alternating", target, cap)


def _steady_state(pack: Pack, options: Options, device: str) -> Row:
    (rate, round_trip), solver = _limits(device), warmed(pack, options)
    micros = micros_each({"iteration": solver.step, "check": repeated(solver.exploitability)})
    # The traffic is the bytes that an alternating float32 iteration must read or write.
    if cells := getattr(pack.summary, "cells", None):
        traffic = 20 * cells
    else:
        traffic = 16 * tree_counts(pack).nonzeros + 28 * sum(tree_counts(pack).sequences)
    iteration, floor = micros["iteration"], 1e6 * traffic / rate
    return {
        "rule": solver.rule,
        "path": solver.schedule,
        "iteration_us": iteration,
        "cells_per_second": cells and 1e6 * cells / iteration,
        "copy_gb_per_second": rate / 1e9,
        "floor_us": floor,
        "floor_ratio": iteration / floor,
        "exploitability_us": micros["check"],
        "exploitability_ratio": micros["check"] / iteration,
        "round_trip_us": round_trip,
        "allocated_bytes": solver.memory_bytes,
    }


@cache
def _limits(device: str) -> tuple[float, float | None]:
    """The bytes read and written in a second, and a GPU's microseconds to launch and read back."""
    if device == "cpu":
        source, target = np.ones((2, _COPIED_BYTES), np.uint8)
        micros = micros_each({"copy": repeated(lambda: np.copyto(target, source))})
    else:
        gpu = Gpu("cuda:0")
        here, there = gpu.zeros((2, _COPIED_BYTES // 4), "float32")
        here[...] = 1

        def copy(count: int) -> None:
            for _ in range(count):
                there[...] = here
            gpu.wait()

        def ask() -> None:
            there[:1] = 1
            gpu.get(there[:1])

        micros = micros_each({"copy": copy, "ask": repeated(ask)})
    return 2e6 * _COPIED_BYTES / micros["copy"], micros.get("ask")
