"""A game as everything above the engines sees it, whatever its kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Protocol, Self

from numpy.typing import ArrayLike

from cfrc_formats.arrays import Float64
from cfrc_formats.container.section import Section
from cfrc_formats.pack import Pack
from cfrc_runtime.devices.device import Device, MemoryPlan
from cfrc_runtime.solve.engine import AnyInputs, Engine, Setup
from cfrc_runtime.solve.options import Defaults, Method

Probabilities = Mapping[str, float] | Sequence[float]  # by action key, or one for each action
Ranges = tuple[object, ...]  # the arguments of `set_root_ranges`, not yet checked


class Strategies(Protocol):
    """Those of a solved pack."""

    pack: Pack

    def strategy(self, player: int, key: str) -> dict[str, float]: ...

    def keys(self, player: int) -> Iterator[str]: ...


Scored = Strategies | Path | Mapping[tuple[int, str], Mapping[str, float]]


@dataclass(frozen=True)
class Evaluation:
    value: float  # player 0's, in the source's payoffs; in hold'em, OOP's EV
    exploitability: float  # NashConv / 2, in the same unit
    exploitability_percent: float  # of the pot in hold'em, else of the payoff range


class Problem(ABC, Generic[AnyInputs]):
    """A pack's game in one situation: with these payoffs, ranges and locks.

    Planning reads only the pack's counts, so a game that will not fit is refused unread.
    """

    defaults: ClassVar[Defaults]
    check_iterations: ClassVar[float]  # what the arithmetic of an exploitability costs
    pack: Pack

    def graded(self, value: float, exploitability: float) -> Evaluation:
        """Where all payoffs are equal, any strategy is exact, whatever rounding says."""
        gap, unit = float(exploitability), self.unit
        return Evaluation(float(value), *((gap, 100 * gap / unit) if unit else (0.0, 0.0)))

    @abstractmethod
    def iteration_seconds(self, on_gpu: bool, instances: int) -> float:
        """A rough figure from counts alone, so that what depends on it is the same on every run."""

    @abstractmethod
    def plan_memory(self, setup: Setup) -> MemoryPlan:
        """Refuses a setup that this kind of game does not have."""

    @abstractmethod
    def create_engine(self, setup: Setup, device: Device) -> Engine[AnyInputs]: ...

    @abstractmethod
    def inputs(self, method: Method) -> AnyInputs: ...

    @abstractmethod
    def state_parts(self, method: Method) -> tuple[str, ...]:
        """The names of what resuming needs, beside the average."""

    @property
    @abstractmethod
    def unit(self) -> float:
        """What a target in percent refers to."""

    @abstractmethod
    def section(self) -> Section:
        """The situation, as a pack stores it."""

    @abstractmethod
    def with_payoffs(self, values: ArrayLike) -> Self: ...

    @abstractmethod
    def range_arguments(self, first: object, second: object) -> Ranges:
        """What was given to `set_root_ranges`, as the arguments of `with_ranges`."""

    @abstractmethod
    def with_ranges(self, ranges: Ranges) -> Self: ...

    @abstractmethod
    def lock(self, player: int, key: str, strategy: Probabilities, hands: str | None) -> None:
        """In place, so that its cost does not grow with the locks before it."""

    @abstractmethod
    def payoffs(self) -> Float64: ...

    @abstractmethod
    def leaf(self, path: Iterable[str]) -> int: ...

    @abstractmethod
    def root_branches(self) -> list[str]: ...

    @abstractmethod
    def strategies(self) -> Strategies: ...

    @abstractmethod
    def evaluate(self, strategy: Scored) -> Evaluation: ...
