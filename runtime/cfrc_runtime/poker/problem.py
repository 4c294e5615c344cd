"""A hold'em spot: its changeable ranges and locks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Self, cast

from cfrc_formats.base import ArgumentError, Float64
from cfrc_formats.container.section import Section
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import DECK, combo_name
from cfrc_formats.poker.lines import every_decision, line_to
from cfrc_formats.poker.program import PLAYERS, Lock, Situation
from cfrc_formats.poker.sections import situation_section
from cfrc_formats.poker.solution import streets_through
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.poker.changes import Play, add_lock, forbidding, node_locks, range_weights
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.tables import copied
from cfrc_runtime.poker.transfer import Transfer
from cfrc_runtime.public.engine import PublicEngine, PublicInputs
from cfrc_runtime.public.locks import NodeLock
from cfrc_runtime.public.problem import PublicProblem
from cfrc_runtime.solve.engine import Engine
from cfrc_runtime.solve.numbers import as_numbers, check_player
from cfrc_runtime.solve.options import SPOT_DEFAULTS
from cfrc_runtime.solve.problem import (
    Probabilities,
    Ranges,
    Scored,
    Strategies,
)
from cfrc_runtime.solve.ranks import State

_MOST_ROOT_VALUES = 2**20


class HoldemProblem(PublicProblem):
    defaults = SPOT_DEFAULTS
    two_ranges = "a hold'em spot takes two ranges: (oop, ip)"

    def __init__(self, pack: Pack, contents: HoldemContents) -> None:
        super().__init__(pack, contents.summary)
        self._contents = contents

    @cached_property
    def unit(self) -> float:
        return self._contents.stakes.worth

    @property
    def is_general(self) -> bool:
        return self._contents.stakes.is_general

    def section(self) -> Section:
        return situation_section(Situation(self._weights, tuple(self._locks.values())))

    def with_ranges(self, ranges: Ranges) -> Self:
        changed = copy(self)
        changed._weights = range_weights(self._contents.program, *ranges)
        return changed

    def range_loader(self, problems: Sequence[Self], engine: PublicEngine) -> Callable[..., bool]:
        from cfrc_runtime.poker.tensors import RangeLoader

        return RangeLoader(self._contents.program, engine)

    def play_of(self, solved: Strategies, player: int, key: str) -> Play:
        if not isinstance(solved, HoldemPolicy):
            raise ArgumentError("a spot can be locked only to the solution of a spot")
        return solved.play_at

    def lock(
        self, player: int, key: str, strategy: Probabilities | Play, hands: str | None
    ) -> None:
        places = every_decision(self._contents.program, key)
        actor, actions = places[0].actor, places[0].actions
        if check_player(player) != actor:
            raise ArgumentError(f"{PLAYERS[actor]}, player {actor}, acts at the line {key!r}")
        if not (isinstance(strategy, Mapping) or callable(strategy)):
            numbers = as_numbers(strategy, len(actions), "the probabilities", "action")
            strategy = dict(zip(actions, numbers.tolist(), strict=True))
        add_lock(self._locks, places, hands, strategy)
        self._node_locks = None

    def forbid(self, player: int, key: str, actions: Iterable[str], hands: str | None) -> None:
        self.lock(player, key, forbidding(actions), hands)

    def streets_kept(self, keep: str) -> int | None:
        streets = streets_through(self._contents.summary, keep)
        return streets if streets < len(self._contents.summary.boards) else None

    def export(self, engine: Engine[PublicInputs], instance: int, streets: int | None) -> State:
        streets = streets or len(self._contents.summary.boards)
        state = engine.export_state(instance)
        parts = {name: part for name, part in state.items() if int(name.split(".")[1]) < streets}
        public = cast(PublicEngine, engine)
        for player in (0, 1) if len(self._contents.summary.boards) > 1 else ():
            parts |= copied(public.exit_values(instance, player, streets))
            best = public.best_values(instance, player, streets).items()
            parts |= copied(
                {k: part for k, part in best if "root" not in k or self._keeps_roots(streets)}
            )
        return parts

    def strategies(self) -> HoldemPolicy:
        return HoldemPolicy(self.pack, self._contents)

    @property
    def _program(self) -> PublicProgram:
        return self._contents.program.public

    def _keeps_roots(self, streets: int) -> bool:
        """A flop's would outweigh the rest of its pack, and a line's rivers solve as one."""
        sizes = self._contents.summary.sizes
        kept, entered = sizes[streets - 1 : streets + 1]
        is_one_card = kept.boards < entered.boards and sizes[-1].boards <= DECK * kept.boards
        return (
            not is_one_card
            or entered.boards * entered.roots * sum(entered.widths) <= _MOST_ROOT_VALUES
        )

    def _lower_locks(self) -> tuple[NodeLock, ...]:
        return node_locks(self._contents.program, self._locks.values())

    def _key(self, player: int, hand: int, street: int, board: int, node: int) -> str:
        program = self._contents.program
        combo = combo_name(program.hands[player][hand])
        return f"{combo} {line_to(program, street, board, node)}".strip()

    def _scoring_dtype(self, strategy: Scored) -> str:
        return strategy.dtype if isinstance(strategy, HoldemPolicy) else self.defaults.dtype

    def _averages(self, strategy: Scored) -> Iterable[State]:
        if isinstance(strategy, HoldemPolicy):
            return Transfer(strategy, self._contents).parts()
        if not isinstance(strategy, str):
            raise ArgumentError(
                "a range-against-range spot takes only a solved pack of its own kind, or uniform; "
                "for a strategy given by keys or arrays, compile the spot with --expand"
            )
        return ()

    @cached_property
    def _weights(self) -> tuple[Float64, Float64]:
        return self._contents.situation.weights

    @cached_property
    def _locks(self) -> dict[str, Lock]:
        return {lock.line: lock for lock in self._contents.situation.locks}
