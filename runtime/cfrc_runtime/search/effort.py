"""How a subgame is to be solved, when to stop, and what was then proved of it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cfrc_formats.base import ArgumentError, Float64
from cfrc_runtime.devices.choose import check_device
from cfrc_runtime.solve.options import Options, check_count, check_options
from cfrc_runtime.solve.stopping import Target, check_seconds, parse_target

_FIRST_CHECK, _LEAST_GAP = 16, 8  # iterations
_FAST_POWER = 2.5  # a gap seldom falls faster than 1 / iterations^this
_MOST_ITERATIONS = 20_000  # where nothing else bounds them
_BURST_SECONDS = 0.05


@dataclass(frozen=True)
class Bounds:
    """What best responses prove of a hero's new strategy. Amounts are for each visit."""

    visits: float  # the chance that play gets there, if the opponent always heads there
    error: float | None  # what the opponent gains over the promises; None without any
    margin: float | None  # the least by which an opposing hand falls short of its promise
    gap: float  # the NashConv of the game that was solved
    rest: float  # at most what more iterations can gain

    @classmethod
    def of(cls, gains: Float64, faced: Float64, chance: float, gap: float) -> "Bounds":
        """From [opposing hands] gains over the promises, and the weight that each is spread on."""
        total, least = float(faced.sum()), -gains[faced > 0] / faced[faced > 0]
        error = float(np.maximum(gains, 0).sum()) / (total or 1)
        return cls(chance * total, error, float(least.min()) if total else None, gap, gap)


@dataclass(frozen=True)
class Run:
    bounds: Bounds
    iterations: int
    stopped_by: str  # target, iterations, seconds or stalled


@dataclass(frozen=True, kw_only=True)
class Effort:
    """Its time runs from when it is made."""

    unsafe: bool = False
    max_margin: bool = False
    target: Target | None = None
    iterations: int | None = None
    seconds: float | None = None
    device: str = "auto"
    dtype: str | None = None
    threads: int | None = None
    started: float = field(default_factory=time.perf_counter)

    def __post_init__(self) -> None:
        check_options(self.options)
        check_device(self.device)
        if self.unsafe and self.max_margin:
            raise ArgumentError("max-margin is a gadget, and unsafe re-solving has none")
        if self.target is not None:
            parse_target(self.target)
        if self.iterations is not None:
            check_count("iterations", self.iterations)
        if self.seconds is not None:
            check_seconds("seconds", self.seconds)

    @property
    def options(self) -> Options:
        return Options(device=self.device, dtype=self.dtype, threads=self.threads)

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    def iterate(
        self, advance: Callable[[int, int], None], measure: Callable[[], Bounds], unit: float
    ) -> Run:
        """`advance` takes the iterations done, and how many more. A percentage is of `unit`.

        The clock only ever ends the run, so one that it does not end is the same every time.
        """
        last = _MOST_ITERATIONS if self.iterations is None else self.iterations
        last = 2**62 if self.iterations is None and self.seconds is not None else last
        check, done, each = last if self.target is None else _FIRST_CHECK, 0, math.inf
        while True:
            reason = ""
            while done < min(check, last) and not reason:
                # A check costs about an iteration, and one more is left for what follows it.
                left = math.inf if self.seconds is None else self.seconds - self.elapsed
                if done and left < 3 * each:
                    reason = "seconds"
                    continue
                room = min(left / 2, _BURST_SECONDS) / each
                count, start = max(int(min(room, check - done, last - done)), 1), self.elapsed
                advance(done, count)
                done, each = done + count, max(self.elapsed - start, 1e-9) / count
            bounds, times = measure(), math.inf
            if self.target is not None:
                number, is_percent = parse_target(self.target)
                goal = number * unit / 100 if is_percent else number / (bounds.visits or 1e-300)
                if bounds.rest <= goal:
                    return Run(bounds, done, "target")
                times = (bounds.rest / goal) ** (1 / _FAST_POWER) if goal else times
            if reason or done >= last:
                return Run(
                    bounds, done, reason or ("iterations" if last == self.iterations else "stalled")
                )
            check = done + max(int(done * min(times - 1, 1)), _LEAST_GAP, done // 32)
