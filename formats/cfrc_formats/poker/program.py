"""A hold'em spot as a pack holds it, and the public program that it stands for."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from cfrc_formats.base import Bool, Float64, Int16, Int32, Int64, Record
from cfrc_formats.poker.cards import DECK, HELD_CARDS, blocked_by, swap_combos
from cfrc_formats.poker.dealing import Dealing, bits_of
from cfrc_formats.poker.runouts import paying_runouts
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
    board: tuple[int, ...]  # none in a whole game
    stakes: Stakes
    stripped: int = 0  # the lowest cards, which the short deck lacks
    dealing: Dealing = Dealing()
    big_blind: float | None
    hands: tuple[Int16, Int16]  # [hands] -> holding, rising; closed under the symmetries
    symmetries: Int16  # [symmetries, 4] suit -> suit: a group that keeps the board; identity first
    betting: tuple[Betting, ...]  # [streets] from the board's street on
    # [last boards, hands] from 0, higher wins, comparable between the players; -1 where blocked
    strength: tuple[Int16, Int16]
    # If a showdown deals the board: [2, OOP's hands, IP's] on how many boards OOP wins, and loses.
    runouts: Int32 | None = None

    @cached_property
    def deck(self) -> list[int]:
        return self.dealing.deck(self.stripped)

    @cached_property
    def deals(self) -> tuple[int, ...]:
        """[streets - 1] how many cards follow each."""
        return self.dealing.deals[len(self.dealing.deals) + 1 - len(self.betting) :]

    @cached_property
    def board_sizes(self) -> list[int]:
        """[streets] how many cards each has."""
        return list(accumulate(self.deals, initial=len(self.board)))

    def street_of(self, cards: Sequence[int]) -> int:
        """The first with so many cards. After a deal of none, the next has as many."""
        return self.board_sizes.index(len(cards))

    @cached_property
    def boards(self) -> list[CardBoards]:
        """[streets]"""
        return deal_boards(self.board, self.symmetries, self.deck, self.deals)

    def unseen(self, board: Sequence[int]) -> list[int]:
        """The cards that could be dealt to a board."""
        return [card for card in self.deck if card not in board]

    def possible(self, board: Sequence[int]) -> Bool:
        """[the game's own hands] whether their cards are among those."""
        return ~blocked_by({*range(DECK)} - {*self.unseen(board)}, self.dealing.holdings)

    def named(self, player: int) -> Int16:
        """[hands] -> the game's own list of them."""
        return np.asarray(self.hands[player] - self.dealing.holdings[0])

    @cached_property
    def hand_of(self) -> Int16:
        """[players, holdings] -> hand; -1 for one that the player cannot hold."""
        hand = np.full((2, len(HELD_CARDS)), -1, np.int16)
        for player, combos in enumerate(self.hands):
            hand[player, combos] = np.arange(len(combos))
        return hand

    @cached_property
    def left_out(self) -> list[Int64]:
        """[player] the game's own hands that the board leaves possible but that have no lane."""
        lacks = self.hand_of[:, self.dealing.holdings] < 0
        return [np.flatnonzero(self.possible(self.board) & own) for own in lacks]

    @property
    def betting_key(self) -> list[tuple[bytes, bytes]]:
        """Equal between programs that have the same betting tree."""
        return [(street.parent.tobytes(), street.action.tobytes()) for street in self.betting]

    def by_combo(self, weights: tuple[Float64, Float64]) -> Float64:
        """[players, the game's own hands] from [player][hands]."""
        count = len(self.dealing.holdings)
        return np.array([np.bincount(self.named(p), weights[p], count) for p in (0, 1)])

    def swap_hands(self, player: int, suits: Int16) -> Int16:
        """[hands] -> the hand that each becomes under a permutation of suits, or -1."""
        return np.asarray(self.hand_of[player, swap_combos(self.hands[player], suits)])

    def stored_board(self, cards: Sequence[int]) -> tuple[int, Int16]:
        """The board that stands for these cards, and [4] real suit -> stored suit."""
        board, suits = 0, self.symmetries[0]
        for boards, dealt in self._deals_of(len(cards)):
            bits = sum(1 << int(card - card % 4) + int(suits[card % 4]) for card in cards[dealt])
            at = board, boards.deal_bits.searchsorted(bits)
            board, suits = int(boards.child[at]), self.symmetries[boards.swap[at]][suits]
        return board, suits

    def _deals_of(self, cards: int) -> list[tuple[CardBoards, slice]]:
        """Each deal in a board of so many cards: the boards before it, and its place."""
        deals = zip(self.boards, pairwise(self.board_sizes), strict=False)
        return [(boards, slice(first, end)) for boards, (first, end) in deals if end <= cards]

    def strength_on(self, rivers: Int16, player: int) -> Int16:
        """[rivers, hands] from [rivers, cards] last boards in their real suits."""
        board = np.zeros(len(rivers), np.int32)
        suits = np.tile(self.symmetries[0], (len(rivers), 1))
        for boards, dealt in self._deals_of(rivers.shape[1]):
            cards = rivers[:, dealt]
            swapped = cards - cards % 4 + np.take_along_axis(suits, cards % 4, axis=1)
            at = board, boards.deal_bits.searchsorted(bits_of(swapped))
            board, suits = boards.child[at], self.symmetries[boards.swap[at][:, None], suits]
        strength = self.strength[player][board]
        swaps = zip(self.symmetries[1:], self.public.hands[player].swapped[1:], strict=True)
        for each, swapped in swaps:
            chosen = (suits == each).all(axis=1)
            strength[chosen] = strength[chosen].take(swapped, axis=1)
        return strength

    def unseen_cards(self, street: int) -> int:
        """How many cards can follow a street, given its board and both hands."""
        return len(self.deck) - 2 * self.dealing.hole - self.board_sizes[street]

    @property
    def runout_count(self) -> int:
        """How many ways the last board can run out, given both hands."""
        return math.comb(self.unseen_cards(-1), self.dealing.runout)

    def _street(self, at: int) -> Street:
        tree = self.betting[at]
        chance = 1 / math.comb(self.unseen_cards(at), (*self.deals, 0)[at])
        street = Street(tree, self.boards[at], tree.at_ends(self.stakes.payoffs), chance)
        if self.runouts is None:
            return street
        return paying_runouts(street, self.runouts / self.runout_count)

    def _hands(self, player: int) -> Hands:
        swapped = np.stack([self.swap_hands(player, suits) for suits in self.symmetries])
        cards = HELD_CARDS[self.hands[player], : self.dealing.hole]
        return Hands(self.named(player), cards, swapped)

    @cached_property
    def public(self) -> PublicProgram:
        stakes = self.stakes
        return PublicProgram(
            hands=(self._hands(0), self._hands(1)),
            streets=tuple(map(self._street, range(len(self.betting)))),
            strength=self.strength,
            named_hands=len(self.dealing.holdings),
            unit=stakes.worth,
            offsets=stakes.offsets,
            most_payoff=float(abs(stakes.payoffs(np.array([stakes.stack]))).max()) or 1,
        )
