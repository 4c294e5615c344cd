"""The range-against-range program: a public tree with a lane per hand, and no list of deals.

A player's state on a street is an array [boards, rows, width]: a row for each of the player's
actions in the street's betting, and a lane for each hand that the board leaves possible.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfrc_formats.arrays import Bool, Float64, Int16, Int64
from cfrc_formats.poker.boards import Boards, deal_boards
from cfrc_formats.poker.cards import COMBO_CARDS, COMBOS, DECK, blocked_by, swap_combos
from cfrc_formats.public.betting import Betting

PLAYERS = ("OOP", "IP")
LANE_MULTIPLE = 16


@dataclass(frozen=True, eq=False)
class Lock:
    line: str  # as `find_place` spells it
    strategy: Float64  # [the actor's hands, actions]; a row of zeros leaves that hand free


@dataclass(frozen=True, eq=False)
class Situation:
    """What can change between two solves of one program."""

    weights: tuple[Float64, Float64]  # [hands] of each player, not normalised; zeros are fine
    locks: tuple[Lock, ...] = ()  # at most one for each line


@dataclass(frozen=True, eq=False, kw_only=True)
class RangeProgram:
    board: tuple[int, ...]  # 3, 4 or 5 cards
    pot: int
    stack: int
    big_blind: float | None
    hands: tuple[Int16, Int16]  # [hands] -> combo, rising; closed under the symmetries
    symmetries: Int16  # [symmetries, 4] suit -> suit: a group that keeps the board; identity first
    betting: tuple[Betting, ...]  # [streets] from the board's street to the river
    # [river boards, hands] from 0, higher wins, comparable between the players; -1 where blocked
    strength: tuple[Int16, Int16]

    @cached_property
    def boards(self) -> list[Boards]:
        """[streets]"""
        return deal_boards(self.board, self.symmetries)

    def hand_of(self, player: int) -> Int16:
        """[combos] -> hand; -1 for a combo that the player cannot hold."""
        hand = np.full(COMBOS, -1, np.int16)
        hand[self.hands[player]] = np.arange(len(self.hands[player]))
        return hand

    def swapped_hands(self, player: int) -> Int16:
        """[symmetries, hands] -> the hand that each becomes."""
        combos = np.stack([swap_combos(suits)[self.hands[player]] for suits in self.symmetries])
        return self.hand_of(player)[combos]

    @cached_property
    def lowest_twins(self) -> list[Int64]:
        """[player][hands] -> the lowest hand that a symmetry turns each into."""
        return [self.swapped_hands(player).min(axis=0).astype(np.int64) for player in (0, 1)]

    @cached_property
    def left_out(self) -> list[Int64]:
        """[player] the combos that the board leaves possible but that have no lane."""
        possible = ~blocked_by(self.board)
        return [np.flatnonzero(possible & (self.hand_of(player) < 0)) for player in (0, 1)]

    @cached_property
    def widths(self) -> list[tuple[int, int]]:
        """[streets][player] the most hands that a board leaves, rounded up to whole vectors."""
        return [
            (lane_width(self.hands[0], boards.cards), lane_width(self.hands[1], boards.cards))
            for boards in self.boards
        ]

    def state_shape(self, street: int, player: int) -> tuple[int, int, int]:
        boards, betting = self.boards[street], self.betting[street]
        return len(boards), betting.rows(player), self.widths[street][player]

    def lanes(self, street: int, player: int, boards: slice) -> Int16:
        """[boards, width] -> hand, then -1. On the river the weakest hand comes first."""
        blocked = blocked_hands(self.hands[player], self.boards[street].cards[boards])
        river = street == len(self.betting) - 1
        rank = self.strength[player][boards] if river else np.int16(0)
        order = np.argsort(np.where(blocked, np.iinfo(np.int16).max, rank), axis=1, kind="stable")
        order[np.take_along_axis(blocked, order, axis=1)] = -1
        width = self.widths[street][player]
        padded = np.pad(order, ((0, 0), (0, LANE_MULTIPLE)), constant_values=-1)
        return padded[:, :width].astype(np.int16)


def lane_width(hands: Int16, boards: Int16) -> int:
    live = int((~blocked_hands(hands, boards)).sum(axis=1).max())
    return max(1, -(-live // LANE_MULTIPLE)) * LANE_MULTIPLE


def blocked_hands(hands: Int16, boards: Int16) -> Bool:
    """[boards, hands] whether the hand uses a card of the board."""
    dealt = np.zeros((len(boards), DECK), np.bool_)
    np.put_along_axis(dealt, boards, True, axis=1)
    return dealt[:, COMBO_CARDS[hands, 0]] | dealt[:, COMBO_CARDS[hands, 1]]
