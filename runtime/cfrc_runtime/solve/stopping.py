"""Iterate until a target, an iteration count or a time limit is reached."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from cfrc_formats.base import ArgumentError, Float64, PathLike, Progress, warn
from cfrc_runtime.solve.answers import gap_terms, require_numbers, total_gap
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.options import check_count
from cfrc_runtime.solve.saving import save

Target = float | str  # in the game's payoffs, or as text that may end in %

_CHECK_SECONDS = 1.5e-4  # what a check costs, beside its arithmetic
_GAPS = 2, 12, 48  # between checks, in checks' costs: the least, the first, and the most at first
_FAST_POWER = 2.5  # an exploitability seldom falls faster than 1 / iterations^this
_RACE_ITERATIONS = 32
# By storage: a solve has stalled after so many times the iterations of its last gain, and so many.
_PATIENCE = {32: (8, 20_000), 16: (3, 1_000)}
_LOG_STEP = 2**0.25
_FIRST_AUDIT = 1024  # the iteration from which a long solve looks for NaNs on the way


@dataclass
class Stopping:
    """The arguments of `Solver.solve`. Callbacks run between bursts, when the solver is whole."""

    driver: Driver
    target: Target | None
    iterations: int | None
    seconds: float | None
    progress: Progress | None = None
    stop: Callable[[], bool] | None = None
    on_check: Callable[[int, float, float], None] | None = None
    checkpoint: PathLike | None = None
    checkpoint_seconds: float = math.inf
    gap: Target | None = None  # a target for `Method.gap`
    check_every: int | None = None

    def __post_init__(self) -> None:
        self._unbounded = self.iterations is None and self.seconds is None
        has_gap = bool(self.driver.setup.method.gap) and self.driver.problem.is_explicit
        if self.gap is not None and (self.target is not None or not has_gap):
            raise ArgumentError(
                "a target for the gap takes the place of the other target, and needs an explicit "
                "game with mmd, a perturbation or the CCE gap"
            )
        self.by_gap = self.gap is not None or (has_gap and self._unbounded and self.target is None)
        self.target = self.target if self.gap is None else self.gap
        if self._unbounded and self.target is None:
            self.target = self.driver.problem.defaults.target
        if self.check_every is not None:
            check_count("check_every", self.check_every, least=1)
        limit = self.iterations
        self._end = math.inf if limit is None else check_count("iterations", limit)
        if self.seconds is not None:
            check_seconds("seconds", self.seconds)
        if self.checkpoint:
            check_seconds("checkpoint_seconds", self.checkpoint_seconds)
        self.goals: Float64 | None = None  # [instances] the target in the game's payoffs
        if self.target is not None:
            number, is_percent = parse_target(self.target)
            units = np.array([problem.unit for problem in self.driver.problems])
            # Where all payoffs are equal, any strategy is exact, whatever rounding says.
            self.goals = np.where(units > 0, number * (units / 100 if is_percent else 1), np.inf)
        self._reason = ""
        self._lowest = (math.inf, 0)  # exploitability, and when it was found

    def run(self) -> tuple[str, Float64]:
        """Why it stopped, and [instances] exploitabilities."""
        driver, before = self.driver, self.driver.seconds
        driver.mark()
        self._started = self._last_saved = time.perf_counter()
        check, audit = math.inf if self.goals is None else driver.iterations, _FIRST_AUDIT
        while True:
            logged = self._next_logged() if self.on_check else math.inf
            until = 0 if self._reason else min(check, logged, self._end, 2**62)
            driver.advance(max(int(until) - driver.iterations, 0), self._interrupted)
            gaps = found = driver.engine.exploitabilities()
            if self.on_check:
                self.on_check(driver.iterations, driver.seconds - before, float(gaps[0]))
            if driver.iterations >= self._end:
                self._reason = "iterations"
            if self.goals is not None and (self._reason or driver.iterations >= check):
                gaps = total_gap(gap_terms(driver)) if self.by_gap else found
                if (gaps <= self.goals).all():
                    self._reason = "target"
                elif self._may_race():
                    self._race(self.goals)
                    check = _RACE_ITERATIONS
                    continue
                else:
                    self._note_stall(float((gaps - self.goals).max()))
                    check = driver.iterations + self._gap(gaps, self.goals)
            if self._reason or driver.iterations >= audit:
                require_numbers(driver)
                audit = 4 * driver.iterations
            if self._reason:
                return self._reason, found

    def _may_race(self) -> bool:
        driver = self.driver
        is_fresh = driver.iterations == 0 and not (driver.is_warm or self.check_every)
        return bool(driver.entrants) and is_fresh and self._end >= _RACE_ITERATIONS

    def _race(self, goals: Float64) -> None:
        """Try each entrant from the start, and leave the driver on the leader's own path."""
        driver, behind = self.driver, []
        for method in driver.entrants:
            driver.restart(method)
            driver.advance(_RACE_ITERATIONS, self._interrupted)
            behind.append((driver.engine.exploitabilities() - goals).max())
            if self._reason or behind[-1] <= 0:
                return
        leader = driver.entrants[int(np.argmin(behind))]
        if leader is not driver.setup.method or self.on_check:  # which sees the leader's path alone
            driver.restart(leader)

    def _gap(self, gaps: Float64, goals: Float64) -> int:
        """The iterations until the target might be met, if convergence is fast.

        No clock is read, so the same solve always stops at the same iteration.
        """
        problem, setup, done = self.driver.problem, self.driver.setup, self.driver.iterations
        if self.check_every:
            return self.check_every - done % self.check_every
        iteration = problem.iteration_seconds(setup.on_gpu, setup.instances)
        if setup.engine == "dataflow":  # its launches alone take as long as a check
            iteration += _CHECK_SECONDS
        cost = (problem.check_iterations + _CHECK_SECONDS / iteration) * (1 + 7 * self.by_gap)
        least, first, most = (int(checks * cost) for checks in _GAPS)
        if done == 0:
            return first
        with np.errstate(divide="ignore", over="ignore"):
            times = (gaps[gaps > goals] / goals[gaps > goals]).max() ** (1 / _FAST_POWER)
        most = min(max(done, first), max(most, done // 32))
        return max(int(min(done * (times - 1), most)), least, done // 64)

    def _next_logged(self) -> int:
        """By default, evenly spaced on a logarithmic axis."""
        done, every = self.driver.iterations, self.check_every
        return done + every - done % every if every else max(done + 1, round(done * _LOG_STEP))

    def _interrupted(self) -> bool:
        now = time.perf_counter()
        if self.progress:
            self.progress("Solving", self.driver.iterations, self.iterations)
        stopped, elapsed, idle = self.driver.setup.ranks.largest(
            bool(self.stop and self.stop()), now - self._started, now - self._last_saved
        )
        if stopped:
            self._reason = "interrupted"
        elif self.seconds is not None and elapsed >= self.seconds:
            self._reason = "seconds"
        elif self.checkpoint and idle >= self.checkpoint_seconds:
            save(self.driver, self.checkpoint, 0, with_state=True)
            self._last_saved = time.perf_counter()
        return bool(self._reason)

    def _note_stall(self, excess: float) -> None:
        """A target under the rounding error would otherwise keep a solve going for ever."""
        done, storage = self.driver.iterations, self.driver.setup.method.storage
        times, least = _PATIENCE[storage]
        if excess < 0.9 * self._lowest[0]:
            self._lowest = excess, done
        elif self._unbounded and done > max(times * self._lowest[1], least):
            self._reason = self._reason or "stalled"
            if storage == 16:
                warn("16-bit storage is too coarse for this target: go on with --storage 32")


def parse_target(target: Target) -> tuple[float, bool]:
    """The number, and whether it is a percentage."""
    text = str(target).strip()
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ArgumentError(f"a target is a number from 0 up, such as 1e-4 or 0.1%, not {text!r}")
    return number, text.endswith("%")


def check_seconds(name: str, seconds: object) -> None:
    if not (isinstance(seconds, Real) and float(seconds) >= 0):
        raise ArgumentError(f"{name} must be a number from 0 up, not {seconds!r}")
