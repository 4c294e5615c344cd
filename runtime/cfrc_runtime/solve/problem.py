"""A game as everything above the engines sees it, whatever its kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

from numpy.typing import ArrayLike

from cfrc_formats.base import ArgumentError, Float64
from cfrc_formats.container.section import Section
from cfrc_formats.pack import Pack
from cfrc_runtime.devices.device import Device, MemoryPlan
from cfrc_runtime.solve.engine import AnyInputs, Engine, Setup
from cfrc_runtime.solve.options import Defaults, Method
from cfrc_runtime.solve.ranks import State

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


class Problem(Protocol[AnyInputs]):
    """A pack's game in one situation: with these payoffs, ranges and locks.

    Planning reads only the pack's counts, so a game that will not fit is refused unread.
    """

    defaults: ClassVar[Defaults]
    check_iterations: ClassVar[float]  # what the arithmetic of an exploitability costs
    narrows: ClassVar[bool] = False  # whether its engines can store the state in 16 bits
    pack: Pack

    def graded(self, value: float, exploitability: float) -> Evaluation:
        """Where all payoffs are equal, any strategy is exact, whatever rounding says."""
        gap, unit = float(exploitability), self.unit
        return Evaluation(float(value), *((gap, 100 * gap / unit) if unit else (0.0, 0.0)))

    def iteration_seconds(self, on_gpu: bool, instances: int) -> float:
        """A rough figure from counts alone, so that what depends on it is the same on every run."""

    def plan_memory(self, setup: Setup) -> MemoryPlan:
        """Refuses a setup that this kind of game does not have."""

    def create_engine(self, setup: Setup, device: Device) -> Engine[AnyInputs]: ...

    def inputs(self, method: Method) -> AnyInputs: ...

    def state_parts(self, method: Method) -> tuple[str, ...]:
        """The names of what resuming needs, beside the average."""

    @property
    def unit(self) -> float:
        """What a target in percent refers to."""

    def section(self) -> Section:
        """The situation, as a pack stores it."""

    def streets_kept(self, keep: str) -> int | None:
        """How many streets a save stores if it stops after the one named; None if that is all."""
        raise ArgumentError("only a range-against-range hold'em spot has streets to keep")

    def export(self, engine: Engine[AnyInputs], instance: int, streets: int | None) -> State:
        """The arrays of a solved pack, valid until the next iteration."""
        return engine.export_state(instance)

    def with_payoffs(self, values: ArrayLike) -> Self: ...

    def range_arguments(self, first: object, second: object) -> Ranges:
        """What was given to `set_root_ranges`, as the arguments of `with_ranges`."""

    def with_ranges(self, ranges: Ranges) -> Self: ...

    def range_loader(self, problems: Sequence[Self], engine: Any) -> Callable[..., bool]:
        """A call that gives a GPU's engine ranges as float64 tensors, a row for each of `problems`.

        It says whether it did so. What it declines goes through `with_ranges`, which names faults.
        """
        return lambda *ranges: False

    def lock(self, player: int, key: str, strategy: Probabilities, hands: str | None) -> None:
        """In place, so that its cost does not grow with the locks before it."""

    def payoffs(self) -> Float64: ...

    def leaf(self, path: Iterable[str]) -> int: ...

    def root_branches(self) -> list[str]: ...

    def strategies(self) -> Strategies: ...

    def evaluate(self, strategy: Scored) -> Evaluation: ...
