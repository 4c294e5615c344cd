"""The few operations that every engine has. Stopping, saving and reporting are written above."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import field
from typing import Generic, TypeVar

import numpy as np

from cfrc_formats.base import Float64, Record
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.device import Device
from cfrc_runtime.rules.trace import FADE, WINDOW, trace, write_factors
from cfrc_runtime.solve.options import Method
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
    offsets: tuple[float, float]  # [players]
    zero_sum: bool  # whether the engine's payoffs cancel, which saves work


AnyInputs = TypeVar("AnyInputs", bound=Inputs)


class Engine(ABC, Generic[AnyInputs]):
    """Iterates one or more instances of a game in step."""

    schedule: str  # how it runs on its device, for people
    # Whether payoffs of 0 take part in the sums. That moves their rounding, so a state records it.
    schedules_zeros = False
    folds = False  # whether the rule's parameters are traced into it, and not read from the table

    def __init__(self, setup: Setup, device: Device) -> None:
        self.setup, self.device = setup, device
        self._method, self._real = setup.method, setup.method.dtype
        self._trace = trace(setup.method.rule, self._real, self.folds)
        self._buffers: dict[str, Buffer] = {}  # all that it holds on the device
        self._table, self._window_of_factors = np.zeros((WINDOW + 1, self._trace.columns)), -1
        self._shelved: dict[str, tuple[Float64, int]] = {}  # those two, for other methods by name

    @property
    def allocated(self) -> int:
        return sum(buffer.nbytes for buffer in self._buffers.values())

    def load(self, inputs: Sequence[AnyInputs]) -> None:
        """Take each instance's payoffs, ranges and locks, in place; or raise, and stay as it is."""
        self._load(inputs)
        self._inputs, self._zero_sum = inputs, all(each.zero_sum for each in inputs)
        self._scales = np.array([each.scale for each in inputs])
        self._offsets = np.array([each.offsets for each in inputs])

    def change_parameters(self, setup: Setup) -> None:
        """Take a setup that differs in its rule's factors alone. The engine must not fold them."""
        self._shelved[self._method.name] = self._table, self._window_of_factors
        self.setup, self._method = setup, setup.method
        blank = np.zeros(self._table.shape), -1
        self._table, self._window_of_factors = self._shelved.get(setup.method.name, blank)
        if "factors" in self._buffers:
            self.device.put(self._buffers["factors"], self._table)

    def values(self) -> Float64:
        """[instances, players] the payoffs of the average strategies."""
        values: Float64 = self._score(best=False) * self._scales[:, None] + self._offsets
        return values

    def exploitabilities(self) -> Float64:
        """[instances] the mean of what best responses gain. Only rounding makes that negative."""
        gains = self._score(best=True)
        if not self._zero_sum:
            gains = gains - self._score(best=False)
        mean: Float64 = np.maximum(gains @ _HALVES, 0) * self._scales
        return mean

    def _bring_factors(self, done: int) -> int:
        """The next iteration's row of `_table`, and of its copy in any buffer `factors`."""
        window, row = divmod(done, WINDOW)
        if self._window_of_factors != window:
            write_factors(self._table, self._method.rule, self._real, window, self.folds)
            if self._method.storage == 16:
                self._table[:, FADE] = np.minimum(self._table[:, FADE], _MOST_NARROW_FADE)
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
        """[instances, ...] under the average strategies, as `Solver` documents them."""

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
