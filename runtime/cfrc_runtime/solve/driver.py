"""Drives any engine: counts iterations, keeps bursts short, and saves. Solver and Batch use it."""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cfrc_formats.atomic import PathLike
from cfrc_formats.container.section import Section
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.solution import Outcome, read_state
from cfrc_runtime.devices.choose import create_engine
from cfrc_runtime.poker.problem import HoldemProblem
from cfrc_runtime.rules import WINDOW
from cfrc_runtime.solve.engine import State
from cfrc_runtime.solve.options import Options, choose_method, saved_method
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.tree.problem import TreeProblem

_BURST_SECONDS = 0.05  # no engine call takes much longer, unless one iteration does
_SOLUTION_SECTIONS = ("situation", "strategy", "state")


class Driver:
    def __init__(
        self, pack: Pack, options: Options, instances: int, ranks: Ranks, resume: bool = False
    ) -> None:
        self.pack, self.ranks, contents = pack, ranks, pack.contents
        state = pack.sections["state"] if resume else None
        self.method = (
            saved_method(state, options) if state else choose_method(options, pack.summary)
        )
        self.engine = create_engine(contents, self.method, options, instances, ranks)
        # Its situations are of its own kind, which callers pass back without looking inside.
        self.problem: Any = (
            HoldemProblem(contents)
            if isinstance(contents, HoldemContents)
            else TreeProblem(contents, self.method.dtype)
        )
        if state:
            self.engine.schedules_zeros = state.value("schedules_zeros", bool)
        self._burst = 1
        self.change([contents.situation] * instances)
        self.engine.run(0, 0)  # so that loading kernels is not timed as iterating
        if state:
            self._resume(state)

    def change(self, situations: Sequence[Any]) -> None:
        """Start afresh on other payoffs, ranges or locks."""
        distinct = {id(situation): situation for situation in situations}
        made = {key: self.problem.inputs(situation) for key, situation in distinct.items()}
        inputs = [made[id(situation)] for situation in situations]
        self.engine.load(inputs)
        self.situations, self.inputs = list(situations), inputs
        self.reset()

    def reset(self) -> None:
        self.engine.reset()
        self.iterations, self.seconds = 0, 0.0

    def advance(self, count: int, interrupted: Callable[[], bool] | None = None) -> None:
        """Run `count` iterations, unless `interrupted`, asked after each burst, cuts them short."""
        end = self.iterations + count
        while self.iterations < end:
            burst = min(self._burst, end - self.iterations, WINDOW - self.iterations % WINDOW)
            with _interrupts_deferred():
                start = time.perf_counter()
                self.engine.run(self.iterations, burst)
                (elapsed,) = self.ranks.largest(time.perf_counter() - start)
                self.iterations += burst
                self.seconds += elapsed
            self._burst = max(1, int(burst * _BURST_SECONDS / max(elapsed, 1e-9)))
            if interrupted and interrupted():
                return

    def save(self, path: PathLike, instance: int, with_state: bool) -> None:
        outcome = Outcome(
            self.iterations,
            float(self.engine.values()[instance]),
            float(self.engine.exploitabilities()[instance]),
        )
        sections = [s for name, s in self.pack.sections.items() if name not in _SOLUTION_SECTIONS]
        sections.append(self.problem.section(self.situations[instance]))

        def write(state: State) -> None:
            average = {name: part for name, part in state.items() if name.startswith("average")}
            rest = {name: part for name, part in state.items() if name not in average}
            sections.append(
                Section("strategy", average, vars(outcome) | {"dtype": self.method.dtype})
            )
            if with_state:
                meta = self.method.record() | {
                    "has_current": any(name.startswith("current") for name in rest),
                    "schedules_zeros": self.engine.schedules_zeros,
                }
                sections.append(Section("state", rest, meta))
            Pack(self.pack.summary, sections).save(path)

        self.ranks.collect(self.engine.export_state(instance), write)

    def _resume(self, state: Section) -> None:
        strategy, summary = self.pack.sections["strategy"], self.pack.summary
        parts = read_state(strategy, summary, "average") | read_state(state, summary, "regret")
        if self.method.stores_strategy or isinstance(self.problem, TreeProblem):
            parts |= read_state(state, summary, "current")
        self.engine.import_state(parts)
        self.iterations = Outcome.from_section(strategy).iterations


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Hold Ctrl-C back, so that it never parts the state from its iteration count."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    previous = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL if previous is None else previous)
    if received:
        signal.raise_signal(signal.SIGINT)
