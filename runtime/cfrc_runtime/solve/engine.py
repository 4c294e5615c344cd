"""The few operations that every engine has. Stopping, saving and reporting are written above."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from cfrc_formats.base import ArgumentError, Float64, Record
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.device import Device
from cfrc_runtime.rules.trace import FADE, Trace, write_factors
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.ranks import Ranks, State

_HALVES = np.array([0.5, 0.5])
# An average then stays under 4,096, beyond which 16 bits would lose what an iteration adds.
_MOST_NARROW_FADE = 1 - 2.0**-12


class Setup(Record):
    """All that shapes an engine, beside the game."""

    method: Method
    device: str = "cpu"  # or cuda:N
    engine: str = "fused"  # or dataflow
    instances: int = 1
    threads: int | None = None
    graph: bool = True  # whether the dataflow engine replays a CUDA graph
    ranks: Ranks = field(default_factory=Ranks)

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"


class Inputs(Record, kw_only=True):
    """The numbers of one instance. A player's payoff is an engine's, times scale, plus offset."""

    scale: float
    offsets: tuple[float, ...]  # [players]
    zero_sum: bool  # whether the engine's payoffs cancel, which saves work


class Scores(NamedTuple):
    """In the game's own payoffs."""

    values: Float64  # [instances, players]
    gains: Float64  # [instances, players] of a best response, over the value
    exploitabilities: Float64  # [instances] their mean


AnyInputs = TypeVar("AnyInputs", bound=Inputs)


class Engine(ABC, Generic[AnyInputs]):
    """Iterates one or more instances of a game in step."""

    schedule: str  # how it runs on its device, for people
    # Whether payoffs of 0 take part in the sums. That moves their rounding, so a state records it.
    schedules_zeros = False
    folds = False  # whether the rule's parameters are traced into it, and not read from the table
    longest_run = 2**31  # iterations

    def __init__(self, setup: Setup, device: Device) -> None:
        self.setup, self.device = setup, device
        self._method, self._real = setup.method, setup.method.dtype
        self._trace, self._last = self._trace_of(setup.method), setup.method.iterate == "last"
        self._buffers: dict[str, Buffer] = {}  # all that it holds on the device
        tables, rows, _ = setup.method.table_shape
        self.window = rows - 1  # the iterations that a table covers
        self._table, self._window_of_factors = np.zeros((tables, rows, self._trace.columns)), -1
        self._shelved: dict[str, tuple[Float64, int]] = {}  # those two, for other rules by name
        self._table_stride = rows * (tables > 1)  # between the instances' tables

    @property
    def allocated(self) -> int:
        return sum(buffer.nbytes for buffer in self._buffers.values())

    def load(self, inputs: Sequence[AnyInputs]) -> None:
        """Take each instance's payoffs, ranges and locks, in place; or raise, and stay as it is."""
        self._load(inputs)
        self._inputs, self._zero_sum = inputs, all(each.zero_sum for each in inputs)
        self._scales = np.array([each.scale for each in inputs])
        self._offsets = np.array([each.offsets for each in inputs])

    def back_up(self) -> Callable[[], None] | None:
        """If a user's code can fail within a run: a call that brings the present state back."""
        return None

    def change_parameters(self, setup: Setup) -> None:
        """Take a setup that differs in its rule's factors alone."""
        old, new = self._method, setup.method
        if self._trace_of(new) != self._trace or new.table_shape != old.table_shape:
            raise ArgumentError("these parameters change the engine's work: make a new solver")
        shelved = self._shelved.pop(new.rule.name, None) or (np.zeros(self._table.shape), -1)
        if new.rule.name != old.rule.name:
            self._shelved[old.rule.name] = self._table, self._window_of_factors
        self.setup, self._method, (self._table, self._window_of_factors) = setup, new, shelved
        if "factors" in self._buffers:
            self.device.put(self._buffers["factors"], self._table)

    def values(self) -> Float64:
        """[instances, players] the payoffs of the answer: the average strategies, or the last."""
        values: Float64 = self._score(best=False) * self._scales[:, None] + self._offsets
        return values

    def exploitabilities(self) -> Float64:
        """[instances] the mean of what best responses gain."""
        if not self._zero_sum:
            return self.scores().exploitabilities
        mean: Float64 = np.maximum(self._score(best=True) @ _HALVES, 0) * self._scales
        return mean

    def scores(self) -> Scores:
        return self._scored(self._score(best=False), self._score(best=True))

    def _scored(self, played: Float64, best: Float64) -> Scores:
        """Only rounding makes a gain negative."""
        scales, gains = self._scales[:, None], np.maximum(best - played, 0)
        mean = np.maximum(best @ _HALVES, 0) if self._zero_sum else gains.mean(axis=1)
        return Scores(played * scales + self._offsets, gains * scales, mean * self._scales)

    def _trace_of(self, method: Method) -> Trace:
        return method.folded if self.folds else method.trace

    def _bring_factors(self, done: int) -> int:
        """The next iteration's row of `_table`, and of its copy in any buffer `factors`."""
        window, row = divmod(done, self.window)
        if self._window_of_factors != window:
            self._window_of_factors, rule = -1, self._method.adapted
            if write_factors(self._table, rule, self._real, done - row, self.folds) != self._trace:
                raise ArgumentError(f"the rule {rule.name} must take the same steps on every call")
            if self._method.storage == 16:
                self._table[..., FADE] = np.minimum(self._table[..., FADE], _MOST_NARROW_FADE)
            if "factors" in self._buffers:
                self.device.put(self._buffers["factors"], self._table)
            self._window_of_factors = window
        return row

    @abstractmethod
    def reset(self) -> None:
        """Forget all iterations."""

    @abstractmethod
    def run(self, done: int, count: int) -> None:
        """Run the `count` iterations after `done`, within one window, and wait for them."""

    @abstractmethod
    def counterfactual_values(self, player: int, on_device: bool) -> Buffer:
        """[instances, ...] under the answer, as `Solver` documents them."""

    @abstractmethod
    def export_state(self, instance: int) -> State:
        """Valid until the next iteration."""

    @abstractmethod
    def import_state(self, state: State) -> None:
        """Overwrite those parts of the only instance's state that are given."""

    @abstractmethod
    def _load(self, inputs: Sequence[AnyInputs]) -> None: ...

    @abstractmethod
    def _score(self, best: bool) -> Float64:
        """[instances, players] in the engine's units: as played, or by a best response."""
