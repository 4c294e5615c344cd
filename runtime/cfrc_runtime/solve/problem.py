"""A game as everything above the engines sees it, whatever its kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

from numpy.typing import ArrayLike

from cfrc_formats.base import ArgumentError, Array, Float64
from cfrc_formats.container.section import Section
from cfrc_formats.pack import Pack
from cfrc_runtime.devices.choose import gpu_named, open_device
from cfrc_runtime.devices.device import Device, MemoryPlan
from cfrc_runtime.solve.engine import AnyInputs, Engine, Scores, Setup
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.options import Defaults, Options, choose_method
from cfrc_runtime.solve.ranks import State

Probabilities = Mapping[str, float] | Sequence[float]  # by action key, or one for each action
Ranges = tuple[object, ...]  # the arguments of `set_root_ranges`, not yet checked


class Strategies(Protocol):
    """Those of a solved pack."""

    pack: Pack

    def strategy(self, player: int, key: str) -> dict[str, float]: ...

    def keys(self, player: int) -> Iterator[str]: ...


UNIFORM = "uniform"
# Or the word UNIFORM, or an array for each player.
Scored = Strategies | Path | Mapping[tuple[int, str], Mapping[str, float]] | str | Sequence[Any]


@dataclass(frozen=True)
class Evaluation:
    """An `Evaluator` puts arrays or tensors in these fields, if it is given a batch or tensors."""

    value: Any  # player 0's, in the source's payoffs; in hold'em, OOP's EV
    exploitability: Any  # NashConv over the number of players, in the same unit
    exploitability_percent: Any  # of the pot in hold'em, else of the widest range of payoffs
    values: Any = ()  # [players]
    gains: Any = ()  # [players] what a best response wins beyond the value
    nash_conv: Any = 0.0  # their sum


class Problem(Protocol[AnyInputs]):
    """A pack's game in one situation: with these payoffs, ranges and locks.

    Planning reads only the pack's counts, so a game that will not fit is refused unread.
    """

    defaults: ClassVar[Defaults]
    check_iterations: ClassVar[float]  # what the arithmetic of an exploitability costs
    narrows: ClassVar[bool] = False  # whether its engines can store the state in 16 bits
    is_explicit: ClassVar[bool] = False  # which `Method.gap` and `Rule.setup` need
    explicit_form: ClassVar[str] = "compile with --expand"  # how to get one, if it is not
    pack: Pack
    default_streets: int | None = None  # that a save stores, if a depth limit leaves some unsolved

    def graded(self, scores: Scores) -> Evaluation:
        """Of the first instance. Where all payoffs are equal, any strategy is exact."""
        unit, values = self.unit, tuple(scores.values[0].tolist())
        gap, gains = (each[0] * bool(unit) for each in (scores.exploitabilities, scores.gains))
        shares = float(gap), float(100 * gap / (unit or 1))
        return Evaluation(
            values[0], *shares, values, tuple(gains.tolist()), len(values) * shares[0]
        )

    @property
    def is_general(self) -> bool:
        """Whether it is anything but two players with a constant sum."""
        return False

    def own_values(self, values: Sequence[float]) -> tuple[float, ...]:
        """As `Outcome.values`."""
        return tuple(values) if self.is_general else ()

    @property
    def most_actions(self) -> int: ...

    def largest_entry(self) -> float | None:
        """Of A in size, if A is stored."""
        return None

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

    def forbid(self, player: int, key: str, actions: Iterable[str], hands: str | None) -> None:
        raise ArgumentError(
            "an explicit game cannot forbid an action once it is compiled: leave the action out of "
            "its source, or put a lock with `forbid` in its spot file"
        )

    def play_of(self, solved: Strategies, player: int, key: str) -> Any:
        """What `lock` takes to fix the play as it is in a solution."""
        return solved.strategy(player, key)

    def payoffs(self) -> Float64: ...

    def leaf(self, path: Iterable[str]) -> int: ...

    def root_branches(self) -> list[str]: ...

    def strategies(self) -> Strategies: ...

    def evaluate(self, strategy: Scored, device: str) -> Evaluation: ...

    def evaluate_on(self, device: str, dtype: str, averages: Iterable[State]) -> Evaluation:
        """With a fused engine, of a strategy that comes in parts."""
        name = "cpu" if device == "cpu" else gpu_named(device, distributed=False)
        setup, opened = (
            Setup(choose_method(Options(dtype=dtype), self.defaults), name),
            open_device(name),
        )
        self.plan_memory(setup).enforce(opened)
        engine = self.create_engine(setup, opened)
        engine.load([self.inputs(setup.method)])
        engine.reset()
        for part in averages:
            engine.import_state(part)
        return self.graded(engine.scores())

    def strategy_parts(self, strategy: Scored) -> dict[str, Array]:
        """Its probabilities, laid out as `Summary.state_shapes` says."""

    def totals(self, suffix: str, part: Array) -> Array:
        """For each item of that part of a state, the sum over its infoset's actions."""

    def locate(self, suffix: str, items: Array) -> str | None:
        """The player and infoset of one of these items; None if all are padding."""

    def flat_strategy(self, answer: State, player: int) -> Float64:
        """As in `Policy.arrays`."""
        raise ArgumentError("a hold'em spot answers by line: use policy().line_arrays")

    def lock_all(self, player: int, strategy: object, infosets: object) -> None:
        raise ArgumentError("a hold'em spot is locked by line: use lock")

    def gaps(self, method: Method, answer: State) -> Float64:
        """[players] terms of `Method.gap`."""
        raise ArgumentError(f"a gap needs an explicit game: {self.explicit_form}")
