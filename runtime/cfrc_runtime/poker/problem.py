"""A hold'em spot: its changeable ranges and locks."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from cfrc_formats.container.section import Section
from cfrc_formats.contents import HoldemContents
from cfrc_formats.errors import ArgumentError
from cfrc_formats.poker.lines import find_place
from cfrc_formats.poker.program import PLAYERS, Situation
from cfrc_formats.poker.sections import situation_section
from cfrc_formats.poker.situation import with_lock, with_ranges
from cfrc_runtime.solve.numbers import as_numbers, on_host
from cfrc_runtime.tree.keys import check_player


class HoldemProblem:
    default_target = "0.1%"

    def __init__(self, contents: HoldemContents) -> None:
        self._program = contents.program

    def unit(self, situation: Situation) -> float:
        return self._program.pot

    def with_ranges(self, situation: Situation, ranges: Any) -> Situation:
        oop, ip = (each if isinstance(each, str) else on_host(each) for each in as_pair(ranges))
        return with_ranges(self._program, situation, oop, ip)

    def with_lock(
        self,
        situation: Situation,
        player: int,
        line: str,
        strategy: Mapping[str, float] | Sequence[float],
        hands: str | None,
    ) -> Situation:
        place = find_place(self._program, line)
        actor, actions = place.actor(self._program), place.actions(self._program)
        if check_player(player) != actor:
            raise ArgumentError(f"{PLAYERS[actor]}, player {actor}, acts at the line {line!r}")
        if not isinstance(strategy, Mapping):
            numbers = as_numbers(strategy, len(actions), "the probabilities", "action")
            strategy = dict(zip(actions, numbers.tolist(), strict=True))
        return with_lock(self._program, situation, line, hands, strategy)

    def section(self, situation: Situation) -> Section:
        return situation_section(situation)

    def inputs(self, situation: Situation) -> Situation:
        return situation

    def counterfactual_values(self, engine: Any, inputs: object, player: int, tensors: bool) -> Any:
        values = engine.counterfactual_values(player)
        return values if tensors else on_host(values)

    def with_payoffs(self, situation: Situation, values: object) -> NoReturn:
        _needs_leaves()

    def payoffs(self, situation: Situation) -> NoReturn:
        _needs_leaves()

    @property
    def keys(self) -> NoReturn:
        _needs_leaves()


def as_pair(ranges: Any) -> tuple[Any, Any]:
    if isinstance(ranges, str) or not hasattr(ranges, "__len__") or len(ranges) != 2:
        raise ArgumentError("a hold'em spot takes two ranges: (oop, ip)")
    return ranges[0], ranges[1]


def _needs_leaves() -> NoReturn:
    raise ArgumentError(
        "a range-against-range pack lists no leaves or deals; compile with --expand"
    )
