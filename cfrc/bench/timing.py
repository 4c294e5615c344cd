"""Warm solvers up, and time things side by side: a repeat of each in turn, and then the medians."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from operator import itemgetter
from statistics import median

from cfrc.bench.study import Row
from cfrc_formats import ArgumentError, DeviceError, Pack, PackError
from cfrc_runtime import Solver
from cfrc_runtime.solve.options import Options

Call = Callable[[], object]
Step = Callable[[int], object]  # does its work so many times, and waits for the device
Clock = Callable[[Call], float]

REPEATS = 5
FEW_REPEATS = 3  # where one is long
REPEAT_SECONDS = 0.2  # enough for the cost of a call to vanish
PAPER = Options(rule="cfr+", updates="simultaneous", averaging="linear", dtype="float32")
# What other solvers of each kind of game are timed with.
CUSTOMARY = {
    "tree": Options(rule="cfr+", updates="alternating", dtype="float64"),
    "holdem": Options(rule="dcfr", updates="alternating", dtype="float32"),
    "dice": Options(rule="dcfr+", updates="alternating", dtype="float32"),
}


def timed(call: Call) -> float:
    start = time.perf_counter()
    made = call()
    seconds = time.perf_counter() - start
    del made  # freeing it is not part of the work
    return seconds


def medians(
    trials: Mapping[str, Callable[[], float]], repeats: int = FEW_REPEATS
) -> dict[str, float]:
    """The trials take turns, so that a change in the machine's speed reaches them all."""
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(repeats)]
    return {name: median(each[name] for each in rounds) for name in trials}


def seconds_each(**calls: Call) -> dict[str, float]:
    return medians({name: partial(timed, call) for name, call in calls.items()})


def micros_each(
    steps: Mapping[str, Step], repeats: int = FEW_REPEATS, clock: Clock = timed
) -> dict[str, float]:
    """The microseconds that each step takes to do its work once."""
    counts = {name: _warm_up(step, clock) for name, step in steps.items()}
    trials = {name: partial(clock, partial(steps[name], counts[name])) for name in steps}
    return {name: 1e6 * taken / counts[name] for name, taken in medians(trials, repeats).items()}


def repeated(call: Call) -> Step:
    return lambda count: [call() for _ in range(count)]


def _warm_up(step: Step, clock: Clock) -> int:
    """Gives the count that fills a repeat."""
    step(1)
    count = 1
    while (seconds := clock(partial(step, count))) < REPEAT_SECONDS / 4:
        count *= 4
    return math.ceil(count * REPEAT_SECONDS / seconds)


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
    if runs[0]["wall_seconds"] < REPEAT_SECONDS / 2:
        runs += [run() for _ in range(FEW_REPEATS - 1)]
    return sorted(runs, key=itemgetter("wall_seconds"))[len(runs) // 2]
