"""Run kernels on several threads, which may meet at a barrier many times a millisecond."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cfrc_formats.base import Int64, deferred, usable_cores
from cfrc_runtime.devices.cpu.jit import inlined
from cfrc_runtime.devices.cpu.primitives import Call, cgutils, ir, primitive, types

_RUNS_ALONE = 20  # before the team gets another try
_SPINS_BEFORE_YIELDING = 4000

futures = deferred("concurrent.futures")


def team_size(asked: int | None, useful: int, processes: int = 1) -> int:
    """`useful` is how many threads the work can keep busy, and `processes` share the cores."""
    cores = int(os.environ.get("NUMBA_NUM_THREADS") or usable_cores())
    return asked or max(1, min(cores // processes, useful))


class Team:
    def __init__(self, size: int) -> None:
        self.size, self._process = size, 0

    def __str__(self) -> str:
        return f"{self.size} thread{'s' * (self.size > 1)}"

    def run(self, work: Callable[[int], None], members: int) -> None:
        """Call `work(0)` to `work(members - 1)` side by side, the first on this thread."""
        if members > 1 and self._process != os.getpid():  # threads do not survive a fork
            self._pool = futures.ThreadPoolExecutor(self.size - 1, "cfrc")
            self._process = os.getpid()
        others = [self._pool.submit(work, member) for member in range(1, members)]
        try:
            work(0)
        finally:
            if others:
                futures.wait(others)
        for other in others:
            other.result()


class Pace:
    """Falls back on one thread for a while whenever a team proves slower than that.

    Threads that meet so often crawl if another program takes one of their cores. The number of
    threads changes no bit of a result, so this may depend on the clock.
    """

    def __init__(self, threads: int, may_go_alone: bool) -> None:
        self._threads, self._adapts = threads, may_go_alone and threads > 1
        self._seconds_alone = math.inf  # an iteration
        self._runs_alone = 2 * self._adapts  # still to come

    @contextmanager
    def timing(self, iterations: int) -> Iterator[int]:
        """Yields the threads to use for a run."""
        start, alone = time.perf_counter(), self._runs_alone > 0
        yield 1 if alone else self._threads
        if self._adapts and iterations:
            seconds = (time.perf_counter() - start) / iterations
            if alone:
                self._seconds_alone, self._runs_alone = seconds, self._runs_alone - 1
            elif seconds > self._seconds_alone:
                self._runs_alone = _RUNS_ALONE


@primitive(lambda counter, index: types.int64)
def fetch_add(call: Call) -> object:
    """Add 1 to an int64 atomically, and return what it was."""
    return call.builder.atomic_rmw("add", call.address(), call.result(1), "acq_rel")


@primitive(lambda counter, index: types.int64)
def _acquire(call: Call) -> object:
    return call.builder.load_atomic(call.address(), "acquire", 8)


@primitive(lambda: types.int32)
def _yield_core(call: Call) -> object:
    kind = ir.FunctionType(call.result, [])
    function = cgutils.get_or_insert_function(call.builder.module, kind, "cfrc_yield")
    return call.builder.call(function, [])


@inlined
def meet(arrivals: Int64, members: int) -> None:
    """A barrier. It spins, as sleeping costs more than a level takes, but gives way if it must."""
    everyone = (fetch_add(arrivals, 0) // members + 1) * members
    spins = 0
    while _acquire(arrivals, 0) < everyone:
        spins += 1
        if spins > _SPINS_BEFORE_YIELDING:
            _yield_core()
