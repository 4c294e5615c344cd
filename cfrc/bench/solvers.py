"""The methods that the studies solve with, and their solvers."""

import time
from contextlib import suppress
from operator import itemgetter

from cfrc.bench import timing
from cfrc.bench.study import Row
from cfrc_formats import ArgumentError, DeviceError, Pack, PackError
from cfrc_runtime import Solver
from cfrc_runtime.solve.options import Options

PAPER = Options(rule="cfr+", updates="simultaneous", averaging="linear", dtype="float32")
# What other solvers of each kind of game are timed with.
CUSTOMARY = {
    "tree": Options(rule="cfr+", updates="alternating", dtype="float64"),
    "holdem": Options(rule="dcfr", updates="alternating", dtype="float32"),
}


def warmed(pack: Pack, options: Options) -> Solver:
    """A solver at iteration 0, with every kernel loaded and every graph captured."""
    solver = Solver(pack, **options)
    solver.step(5)
    solver.exploitability()
    solver.value()
    solver.reset()
    return solver


def each_engine(pack: Pack, options: Options) -> dict[str, Solver]:
    solvers = {"fused": warmed(pack, options)}
    with suppress(ArgumentError, DeviceError, PackError):  # it needs a tree, torch and its section
        solvers["dataflow"] = warmed(pack, options | Options(engine="dataflow"))
    return solvers


def solve_to(solver: Solver, updates: str, target: str, seconds: float) -> Row:
    """A short solve is repeated, and the run of median length is the one reported."""

    def run() -> Row:
        solver.reset()
        start = time.perf_counter()
        result = solver.solve(target, seconds=seconds)
        return {
            "rule": solver.rule,
            "updates": updates,
            "target": target,
            "reached": result.reached,
            "iterations": result.iterations,
            "iterating_seconds": result.seconds,
            "wall_seconds": time.perf_counter() - start,  # with the checks of the target
            "exploitability_percent": result.exploitability_percent,
        }

    runs = [run()]
    if runs[0]["wall_seconds"] < timing.REPEAT_SECONDS / 2:
        runs += [run() for _ in range(timing.FEW_REPEATS - 1)]
    return sorted(runs, key=itemgetter("wall_seconds"))[len(runs) // 2]
