"""A hold'em spot as a pack holds it, and the public program that it stands for."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cfrc_formats.base import Bool, Float64, Int16, Int64, Record
from cfrc_formats.poker.cards import COMBO_CARDS, COMBOS, DECK, blocked_by, swap_combos
from cfrc_formats.poker.stakes import Stakes
from cfrc_formats.poker.streets import Betting, CardBoards, deal_boards
from cfrc_formats.public.program import Hands, PublicProgram, Street

PLAYERS = ("OOP", "IP")
FORBIDDEN = -1.0


class Lock(Record):
    line: str  # as `find_place` spells it
    # [the actor's hands, actions]: a row of probabilities, or of zeros for a hand that is free,
    # with FORBIDDEN at the actions that it may not take.
    strategy: Float64

    @property
    def fixed(self) -> Bool:
        """[hands]"""
        fixed: Bool = self.strategy.max(axis=1) > 0
        return fixed

    @property
    def imposed(self) -> Float64:
        """[hands, actions] each probability that the lock sets, and -1 where it sets none."""
        free = np.where(self.strategy == FORBIDDEN, 0.0, -1.0)
        return np.where(self.fixed[:, None], self.strategy, free)


class Situation(Record):
    """What can change between two solves of one program."""

    weights: tuple[Float64, Float64]  # [hands] of each player, not normalised; zeros are fine
    locks: tuple[Lock, ...] = ()  # at most one for each line


class SpotProgram(Record, kw_only=True):
    board: tuple[int, ...]  # 3, 4 or 5 cards
    stakes: Stakes
    stripped: int = 0  # the lowest cards, which the deck lacks
    big_blind: float | None
    hands: tuple[Int16, Int16]  # [hands] -> combo, rising; closed under the symmetries
    symmetries: Int16  # [symmetries, 4] suit -> suit: a group that keeps the board; identity first
    betting: tuple[Betting, ...]  # [streets] from the board's street to the river
    # [river boards, hands] from 0, higher wins, comparable between the players; -1 where blocked
    strength: tuple[Int16, Int16]

    @cached_property
    def boards(self) -> list[CardBoards]:
        """[streets]"""
        return deal_boards(self.board, self.symmetries, self.stripped)

    def unseen(self, board: Sequence[int]) -> list[int]:
        """The cards that could be dealt to a board."""
        return [card for card in range(self.stripped, DECK) if card not in board]

    def possible(self, board: Sequence[int]) -> Bool:
        """[combos] whether both cards are among those."""
        return ~blocked_by((*board, *range(self.stripped)))

    @cached_property
    def hand_of(self) -> Int16:
        """[players, combos] -> hand; -1 for a combo that the player cannot hold."""
        hand = np.full((2, COMBOS), -1, np.int16)
        for player, combos in enumerate(self.hands):
            hand[player, combos] = np.arange(len(combos))
        return hand

    @cached_property
    def left_out(self) -> list[Int64]:
        """[player] the combos that the board leaves possible but that have no lane."""
        return [np.flatnonzero(self.possible(self.board) & (hand < 0)) for hand in self.hand_of]

    @property
    def betting_key(self) -> list[tuple[bytes, bytes]]:
        """Equal between programs that have the same betting tree."""
        return [(street.parent.tobytes(), street.action.tobytes()) for street in self.betting]

    def by_combo(self, weights: tuple[Float64, Float64]) -> Float64:
        """[players, combos] from [player][hands]."""
        return np.array([np.bincount(*x, COMBOS) for x in zip(self.hands, weights, strict=True)])

    def swap_hands(self, player: int, suits: Int16) -> Int16:
        """[hands] -> the hand that each becomes under a permutation of suits, or -1."""
        return np.asarray(self.hand_of[player, swap_combos(self.hands[player], suits)])

    def stored_board(self, cards: Sequence[int]) -> tuple[int, Int16]:
        """The board that stands for these cards, and [4] real suit -> stored suit."""
        board, suits = 0, self.symmetries[0]
        for boards, card in zip(self.boards, cards[len(self.board) :], strict=False):
            at = board, card - card % 4 + suits[card % 4]
            board, suits = int(boards.child[at]), self.symmetries[boards.swap[at]][suits]
        return board, suits

    def strength_on(self, rivers: Int16, player: int) -> Int16:
        """[rivers, hands] from [rivers, 5] cards in their real suits."""
        board = np.zeros(len(rivers), np.int32)
        suits = np.tile(self.symmetries[0], (len(rivers), 1))
        for boards, card in zip(self.boards, rivers.T[len(self.board) :], strict=False):
            at = board, card - card % 4 + suits[np.arange(len(rivers)), card % 4]
            board, suits = boards.child[at], self.symmetries[boards.swap[at][:, None], suits]
        strength = self.strength[player][board]
        swaps = zip(self.symmetries[1:], self.public.hands[player].swapped[1:], strict=True)
        for each, swapped in swaps:
            chosen = (suits == each).all(axis=1)
            strength[chosen] = strength[chosen].take(swapped, axis=1)
        return strength

    def unseen_cards(self, street: int) -> int:
        """How many cards can follow a street, given its board and both hands."""
        return DECK - self.stripped - 4 - len(self.board) - street

    @cached_property
    def public(self) -> PublicProgram:
        swapped = [np.stack([self.swap_hands(p, s) for s in self.symmetries]) for p in (0, 1)]
        oop, ip = (Hands(own, COMBO_CARDS[own], swapped[p]) for p, own in enumerate(self.hands))
        stakes = self.stakes
        streets = tuple(
            Street(tree, self.boards[at], tree.at_ends(stakes.payoffs), 1 / self.unseen_cards(at))
            for at, tree in enumerate(self.betting)
        )
        return PublicProgram(
            hands=(oop, ip),
            streets=streets,
            strength=self.strength,
            named_hands=COMBOS,
            unit=stakes.worth,
            offsets=stakes.offsets,
            most_payoff=float(abs(stakes.payoffs(np.array([stakes.stack]))).max()),
        )
