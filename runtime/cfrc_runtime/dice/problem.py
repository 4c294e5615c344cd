"""Liar's Dice: its changeable ranges and locks."""

from collections.abc import Iterable
from copy import copy
from functools import cached_property
from typing import NoReturn, Self

import numpy as np

from cfrc_formats.base import ArgumentError, Float64
from cfrc_formats.container.section import Section
from cfrc_formats.contents import DiceContents
from cfrc_formats.dice.keys import Line
from cfrc_formats.dice.sections import DiceSituation
from cfrc_formats.pack import Pack
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.dice.policy import DicePolicy, node_locks
from cfrc_runtime.public.locks import NodeLock, with_locks
from cfrc_runtime.public.problem import PublicProblem
from cfrc_runtime.solve.numbers import as_numbers, as_probabilities, check_player
from cfrc_runtime.solve.options import Defaults
from cfrc_runtime.solve.problem import Probabilities, Ranges, Scored
from cfrc_runtime.solve.ranks import State


class DiceProblem(PublicProblem):
    defaults = Defaults("dcfr+", "float32", "0.01%", lacks_units=True)
    explicit_form = "compile openspiel:liars_dice"
    two_ranges = "Liar's Dice takes two ranges, each with a weight for each hand"

    def __init__(self, pack: Pack, contents: DiceContents) -> None:
        super().__init__(pack, contents.summary)
        self._contents = contents

    @property
    def unit(self) -> float:
        return 2.0  # from a loss to a win

    def section(self) -> Section:
        return DiceSituation(self._weights, self._locks).to_section(self._contents.keys)

    def with_ranges(self, ranges: Ranges) -> Self:
        hands, changed = len(self._contents.keys.hands), copy(self)
        first, second = (as_numbers(each, hands, "weights", "hand") for each in ranges)
        if min(first.min(), second.min()) < 0 or not (first.any() and second.any()):
            raise ArgumentError("weights must not be negative, nor all 0 for either player")
        changed._weights = first, second
        return changed

    def lock(self, player: int, key: str, strategy: Probabilities, hands: str | None) -> None:
        if hands is not None:
            raise ArgumentError("`hands` applies to hold'em spots only")
        keys = self._contents.keys
        hand, line = keys.infoset(check_player(player), key)
        probabilities = as_probabilities(strategy, keys.actions(line), f"infoset {key!r}")
        lock = self._locks.get(line, np.zeros((len(keys.hands), len(probabilities)))).copy()
        lock[hand] = probabilities
        self._locks[line], self._node_locks = lock, None

    def strategies(self) -> DicePolicy:
        return DicePolicy(self.pack, self._contents)

    def _goes_by_key(self, *_: object) -> NoReturn:
        raise ArgumentError(
            "the built-in Liar's Dice is read and locked one key at a time, with policy() and "
            f"lock; for anything else, {self.explicit_form}"
        )

    flat_strategy = lock_all = forbid = _goes_by_key  # type: ignore[assignment]

    @property
    def _program(self) -> PublicProgram:
        return self._contents.game.public

    def _lower_locks(self) -> tuple[NodeLock, ...]:
        return node_locks(self._contents.keys, self._locks)

    def _key(self, player: int, hand: int, street: int, board: int, node: int) -> str:
        return self._contents.keys.key(hand, self._contents.keys.line_to(node))

    def _scoring_dtype(self, strategy: Scored) -> str:
        return "float64"  # so that two best responses prove bounds on the game's value

    def _averages(self, strategy: Scored) -> Iterable[State]:
        if isinstance(strategy, str):
            return
        if not isinstance(strategy, DicePolicy):
            raise ArgumentError(
                "the built-in Liar's Dice takes only a solved pack of its own kind, or uniform; "
                f"for a strategy given by keys or arrays, {self.explicit_form}"
            )
        theirs, ours = strategy.contents, self._contents.summary
        if (theirs.summary.dice, theirs.summary.sides) != (ours.dice, ours.sides):
            raise ArgumentError(f"the strategy is for {theirs.summary.title}, not {ours.title}")
        locks = node_locks(theirs.keys, theirs.situation.locks)
        for player in (0, 1):
            name = f"average.0.{player}"
            yield {name: with_locks(self._program, locks, theirs.strategy[name], 0, player)}

    @cached_property
    def _weights(self) -> tuple[Float64, Float64]:
        return self._contents.situation.weights

    @cached_property
    def _locks(self) -> dict[Line, Float64]:
        return dict(self._contents.situation.locks)
