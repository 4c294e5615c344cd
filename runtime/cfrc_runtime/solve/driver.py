"""Drives any engine: counts iterations, and keeps bursts short. Solver and Batch use it."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from cfrc_formats.base import ArgumentError, DeviceError, GameError, PackError
from cfrc_formats.container.section import LazyArray
from cfrc_formats.pack import SOLUTION, Pack
from cfrc_formats.solution import Outcome, read_state
from cfrc_runtime.devices.choose import open_device
from cfrc_runtime.solve.choose import choose_setup, entrants_of, narrowed_to_fit, open_problem
from cfrc_runtime.solve.engine import Engine, Inputs, Setup
from cfrc_runtime.solve.limits import DepthLimit
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.options import Options
from cfrc_runtime.solve.problem import Problem
from cfrc_runtime.solve.ranks import Ranks

_BURST_SECONDS = 0.05  # no engine call takes much longer, unless one iteration does


class Driver:
    setup: Setup
    engine: Engine[Inputs]
    iterations: int
    seconds: float  # spent on them
    is_warm: bool  # whether they began from a given strategy

    def __init__(
        self,
        pack: Pack,
        options: Options,
        instances: int,
        ranks: Ranks,
        resume: bool = False,
        limit: DepthLimit | None = None,
    ) -> None:
        self._lock, self._in_burst, self._burst = threading.RLock(), False, 1
        self._holder: threading.Thread | None = None  # of the lock
        self._chooses_storage = options.get("storage") is None and not resume
        if limit is not None:
            options = _limited_options(limit, options, ranks, resume)
        problem = open_problem(pack, limit)
        setup = choose_setup(problem, options, instances, ranks, resume)
        self.entrants = [] if resume else entrants_of(problem, setup, options)
        try:
            self._start(problem, setup, resume)
            return
        except (DeviceError, GameError) as error:
            if ranks.distributed or not setup.on_gpu or options.get("device") not in (None, "auto"):
                raise
            logging.getLogger("cfrc").warning("Solving on the CPU, since %s", error)
        self._start(problem, replace(setup, device="cpu"), resume)

    @contextmanager
    def turn(self, reads_engine: bool = True) -> Iterator["Driver"]:
        """Every call takes one, and so waits for those of other threads."""
        while not self._lock.acquire(timeout=1):
            if (holder := self._holder) and not holder.is_alive():
                raise ArgumentError("this process was forked while a thread was using the solver")
        outer, self._holder = self._holder, threading.current_thread()
        try:
            if self._in_burst:
                raise ArgumentError(
                    "a value function or a signal handler cannot use a solver that is iterating"
                )
            if reads_engine and self._locks_are_new:
                self.change(self.problems)
            yield self
            if outer and self._locks_are_new:  # from a callback, so the engine is needed next
                self.change(self.problems)
        finally:
            self._holder = outer
            self._lock.release()

    def change(self, problems: Sequence[Problem[Inputs]]) -> None:
        """Start afresh on other payoffs, ranges or locks."""
        inputs = {problem: problem.inputs(self.setup.method) for problem in set(problems)}
        self.engine.load([inputs[problem] for problem in problems])
        self.problems, self.problem, self._locks_are_new = list(problems), problems[0], False
        self.reset()
        self.mark()

    def mark(self) -> None:
        """If a value function fails from now on, come back to here."""
        self._mark = self.engine.back_up(), (self.iterations, self.seconds, self.is_warm)

    def locks_changed(self) -> None:
        """The engine hears of a run of locks once, when it is next needed."""
        self._locks_are_new, self.iterations, self.seconds = True, 0, 0.0

    def set_method(self, method: Method) -> None:
        """One that differs in its parameters alone. The iterations so far are kept."""
        self.engine.change_parameters(setup := replace(self.setup, method=method))
        self.setup, self._first_method, self.entrants = setup, method, []

    def reset(self) -> None:
        self.restart(self._first_method)
        self.seconds = 0.0

    def restart(self, method: Method) -> None:
        """Forget the iterations, but not their time. The method is the first, or an entrant."""
        if method is not self.setup.method:
            self.setup = replace(self.setup, method=method)
            self.engine.change_parameters(self.setup)
        self.engine.reset()
        self.iterations, self.is_warm = 0, False

    def advance(self, count: int, interrupted: Callable[[], bool] | None = None) -> None:
        """Run `count` iterations, unless `interrupted`, asked after each burst, cuts them short."""
        end, window = self.iterations + count, self.engine.window
        while self.iterations < end:
            burst = min(self._burst, end - self.iterations, window - self.iterations % window)
            burst = min(burst, self.engine.longest_run)
            with self._uninterrupted():
                start = time.perf_counter()
                try:
                    self.engine.run(self.iterations, burst)
                except BaseException:
                    self._go_back()
                    raise
                (elapsed,) = self.setup.ranks.largest(time.perf_counter() - start)
                self.iterations += burst
                self.seconds += elapsed
            self._burst = max(1, int(burst * _BURST_SECONDS / max(elapsed, 1e-9)))
            if interrupted and interrupted():
                return

    def _go_back(self) -> None:
        restore, counts = self._mark
        if restore:
            restore()
            self.iterations, self.seconds, self.is_warm = counts

    def _start(self, problem: Problem[Inputs], setup: Setup, resume: bool) -> None:
        pack, device = problem.pack, open_device(setup.device, setup.ranks.on_this_host)
        if self._chooses_storage:
            setup = narrowed_to_fit(problem, setup, device)
        problem.plan_memory(setup).enforce(device)
        # Saving must not depend on the input file, which may be overwritten in the meantime.
        with suppress(PackError):  # there is no room for it
            pack.hold(set(pack.sections) - set(SOLUTION))
        self.setup, self.engine = setup, problem.create_engine(setup, device)
        self._first_method = setup.method
        if resume:
            self.engine.schedules_zeros = pack.sections["state"].value("schedules_zeros", bool)
        self.change([problem] * setup.instances)
        self.engine.run(0, 0)  # so that loading kernels is not timed as iterating
        if resume:
            parts = _read_average(pack)
            for name in problem.state_parts(setup.method):
                parts |= read_state(pack.sections["state"], pack.summary, name)
            self.engine.import_state(parts)
            self.iterations = Outcome.from_section(pack.sections["strategy"]).iterations

    @contextmanager
    def _uninterrupted(self) -> Iterator[None]:
        """Hold Ctrl-C back, so that it never parts the state from its iteration count."""
        received: list[int] = []
        if gets_signals := threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
        self._in_burst = True
        try:
            yield
        finally:
            self._in_burst = False
            if gets_signals:
                signal.signal(signal.SIGINT, signal.SIG_DFL if previous is None else previous)
        if received:
            signal.raise_signal(signal.SIGINT)


def _limited_options(limit: DepthLimit, options: Options, ranks: Ranks, resume: bool) -> Options:
    """The device is by default the value function's."""
    if not isinstance(limit, DepthLimit):
        raise ArgumentError(f"limit is a DepthLimit(value), not a {type(limit).__name__}")
    if resume or ranks.distributed:
        raise ArgumentError(
            f"a solve with a depth limit cannot be {'resumed' if resume else 'sharded'}"
        )
    is_open = options.get("device") in (None, "auto")
    return options | {"device": limit.device} if is_open else options


def _read_average(pack: Pack) -> dict[str, LazyArray]:
    """The running one, which a pack whose answer is the last iterate keeps with the state."""
    if pack.sections["state"].meta.get("iterate") != "last":
        return read_state(pack.sections["strategy"], pack.summary, "average")
    parts = read_state(pack.sections["state"], pack.summary, "running")
    return {name.replace("running", "average"): part for name, part in parts.items()}
