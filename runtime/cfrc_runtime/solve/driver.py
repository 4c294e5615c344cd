"""Drives any engine: counts iterations, and keeps bursts short. Solver and Batch use it."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from cfrc_formats.base import ArgumentError, DeviceError, GameError, PackError
from cfrc_formats.pack import SOLUTION, Pack
from cfrc_formats.solution import Outcome, read_state
from cfrc_runtime.devices.choose import open_device
from cfrc_runtime.rules.trace import WINDOW
from cfrc_runtime.solve.choose import choose_setup, entrants_of, narrowed_to_fit, open_problem
from cfrc_runtime.solve.engine import Engine, Inputs, Setup
from cfrc_runtime.solve.options import Method, Options, check_count
from cfrc_runtime.solve.problem import Probabilities, Problem
from cfrc_runtime.solve.ranks import Ranks

_BURST_SECONDS = 0.05  # no engine call takes much longer, unless one iteration does


class Driver:
    setup: Setup
    engine: Engine[Inputs]

    def __init__(
        self, pack: Pack, options: Options, instances: int, ranks: Ranks, resume: bool = False
    ) -> None:
        self._lock, self._in_burst, self._burst = threading.RLock(), False, 1
        self._holder: threading.Thread | None = None  # of the lock
        self._chooses_storage = options.get("storage") is None and not resume
        problem = open_problem(pack)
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
                raise ArgumentError("a signal handler cannot use a solver that is iterating")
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

    def lock(self, player: int, key: str, strategy: Probabilities, hands: str | None) -> None:
        """The engine hears of a run of locks once, when it is next needed."""
        self.problem.lock(player, key, strategy, hands)
        self._locks_are_new, self.iterations, self.seconds = True, 0, 0.0

    def reset(self) -> None:
        self.restart(self._first_method)
        self.seconds = 0.0

    def restart(self, method: Method) -> None:
        """Forget the iterations, but not their time. The method is the first, or an entrant."""
        if method is not self.setup.method:
            self.setup = replace(self.setup, method=method)
            self.engine.change_parameters(self.setup)
        self.engine.reset()
        self.iterations = 0

    def advance(self, count: int, interrupted: Callable[[], bool] | None = None) -> None:
        """Run `count` iterations, unless `interrupted`, asked after each burst, cuts them short."""
        end = self.iterations + count
        while self.iterations < end:
            burst = min(self._burst, end - self.iterations, WINDOW - self.iterations % WINDOW)
            with self._uninterrupted():
                start = time.perf_counter()
                self.engine.run(self.iterations, burst)
                (elapsed,) = self.setup.ranks.largest(time.perf_counter() - start)
                self.iterations += burst
                self.seconds += elapsed
            self._burst = max(1, int(burst * _BURST_SECONDS / max(elapsed, 1e-9)))
            if interrupted and interrupted():
                return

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
            parts = read_state(pack.sections["strategy"], pack.summary, "average")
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


class Driven:
    """What `Solver` and `Batch` have in common. Calls from several threads wait their turn."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self.storage = driver.setup.method.storage  # 16, or 32 for a state in the dtype
        self.engine = driver.setup.engine  # fused or dataflow
        self.device = driver.engine.device.name.partition(":")[0]  # cpu or cuda

    def __repr__(self) -> str:
        title, done = self._driver.problem.pack.summary.title, self.iterations
        how = f"{self.rule}, {self.engine} on {self.device}"
        return f"<{type(self).__name__} of {title!r}: {how}, {done:,} iterations>"

    @property
    def rule(self) -> str:
        """After a race, its winner."""
        return self._driver.setup.method.name

    @property
    def iterations(self) -> int:
        return self._driver.iterations

    @property
    def schedule(self) -> str:
        """How the engine runs on its device, in words for people."""
        return self._driver.engine.schedule

    @property
    def memory_bytes(self) -> int:
        """What the engine has allocated on its device; with ranks, this one's."""
        return self._driver.engine.allocated

    def step(self, iterations: int = 1) -> None:
        with self._driver.turn() as driver:
            driver.advance(check_count("iterations", iterations))

    def reset(self) -> None:
        """Forget all iterations. Changed payoffs, ranges and locks stay."""
        with self._driver.turn() as driver:
            driver.reset()
