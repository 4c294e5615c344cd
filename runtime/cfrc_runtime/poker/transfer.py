"""Lay one spot's strategy out for another that has the same board and betting."""

from collections.abc import Iterator

import numpy as np

from cfrc_formats.base import ArgumentError, Array, PackError
from cfrc_formats.container.section import LazyArray
from cfrc_formats.contents import HoldemContents
from cfrc_formats.poker.cards import HELD_CARDS, board_name, combo_name, swap_combos
from cfrc_formats.poker.program import PLAYERS, SpotProgram
from cfrc_runtime.poker.changes import node_locks
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.public.locks import with_locks
from cfrc_runtime.solve.ranks import State

_MOST_NAMED = 8


class Transfer:
    """The source's locks become plain play, as only the target's bind a best response."""

    def __init__(self, source: HoldemPolicy, target: HoldemContents) -> None:
        if source.kept:
            raise PackError(
                "the strategy was saved with --keep, and scoring it takes every street; "
                "`cfrc inspect` gives the exploitability that it had when it was whole"
            )
        self._source, self._target = source.program, target.program
        self._average = source.stored.parts
        self._locks = node_locks(source.program, source.situation.locks)
        _require_same_tree(self._source, self._target)
        for player, weights in enumerate(target.situation.weights):
            _require_hands(self._source, player, self._target.hands[player][weights > 0])
        self._same_lanes = np.array_equal(self._source.symmetries, self._target.symmetries) and all(
            map(np.array_equal, self._source.hands, self._target.hands)
        )

    def parts(self) -> Iterator[State]:
        """One at a time, so that no more than one is ever held twice."""
        program = self._source.public
        for street in range(len(self._target.betting)):
            for player in (0, 1):
                name = f"average.{street}.{player}"
                part = with_locks(program, self._locks, self._average[name], street, player)
                yield {name: part if self._same_lanes else self._moved(part, street, player)}

    def _moved(self, part: LazyArray, street: int, player: int) -> LazyArray:
        source, target = self._source, self._target
        rows = part.whole()
        moved = np.zeros(target.public.sizes[street].state_shape(player), part.dtype)
        source_hands, target_hands = (
            program.public.lanes(street, player, slice(None)) for program in (source, target)
        )
        for board, cards in enumerate(target.boards[street].cards.tolist()):
            stored, suits = source.stored_board(cards)
            held, wanted = (h[h >= 0] for h in (source_hands[stored], target_hands[board]))
            lane_of = np.full(len(HELD_CARDS), -1)
            lane_of[source.hands[player][held]] = np.arange(len(held))
            lanes = lane_of[swap_combos(target.hands[player][wanted], suits)]
            moved[board, :, : len(lanes)] = rows[stored][:, lanes] * (lanes >= 0)
        return LazyArray.of(moved)


def _require_same_tree(source: SpotProgram, target: SpotProgram) -> None:
    if sorted(source.board) != sorted(target.board):
        theirs, ours = board_name(source.board), board_name(target.board)
        raise ArgumentError(f"the strategy is for the board {theirs}, not {ours}")
    if (source.stripped, source.dealing) != (target.stripped, target.dealing):
        raise ArgumentError("the strategy is for another deck, or other deals")
    for mine, other in zip(source.betting, target.betting, strict=True):
        fields = ("parent", "kind", "action", "cents")
        if not all(np.array_equal(getattr(mine, name), getattr(other, name)) for name in fields):
            raise ArgumentError("the strategy is for a betting tree with other actions or sizes")
    if not set(map(bytes, target.symmetries)) <= set(map(bytes, source.symmetries)):
        raise ArgumentError(
            "the strategy tells apart suits that the game merges: "
            "compile the game with --no-isomorphism"
        )


def _require_hands(source: SpotProgram, player: int, combos: Array) -> None:
    if len(missing := combos[source.hand_of[player][combos] < 0]):
        named = ", ".join(map(combo_name, missing[:_MOST_NAMED]))
        rest = f" and {len(missing) - _MOST_NAMED:,} more" if len(missing) > _MOST_NAMED else ""
        raise ArgumentError(f"the strategy is missing {PLAYERS[player]}'s hands {named}{rest}")
