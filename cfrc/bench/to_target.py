"""Time a solve to a target."""

import time
from operator import itemgetter

from cfrc.bench import timing
from cfrc.bench.solvers import driver_of
from cfrc.bench.study import Row
from cfrc_runtime import Solver


def solve_to(solver: Solver, target: str, seconds: float) -> Row:
    """A short solve is repeated, and the run of median length is the one reported."""
    runs = [_one_run(solver, target, seconds)]
    if runs[0]["wall_seconds"] < timing.REPEAT_SECONDS / 2:
        runs += [_one_run(solver, target, seconds) for _ in range(timing.FEW_REPEATS - 1)]
    return sorted(runs, key=itemgetter("wall_seconds"))[len(runs) // 2]


def _one_run(solver: Solver, target: str, seconds: float) -> Row:
    solver.reset()
    start = time.perf_counter()
    result = solver.solve(target, seconds=seconds)
    wall = time.perf_counter() - start
    method = driver_of(solver).method
    return {
        "rule": method.name,
        "updates": method.updates,
        "target": target,
        "reached": result.reached,
        "iterations": result.iterations,
        "iterating_seconds": result.seconds,
        "wall_seconds": wall,  # with the checks of the target
        "exploitability_percent": result.exploitability_percent,
    }
