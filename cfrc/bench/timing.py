"""Time things side by side: a repeat of each in turn, and then the medians."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from statistics import median

Call = Callable[[], object]
Step = Callable[[int], object]  # does its work so many times, and waits for the device
Clock = Callable[[Call], float]

REPEATS = 5
FEW_REPEATS = 3  # where one is long
REPEAT_SECONDS = 0.2  # enough for the cost of a call to vanish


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
