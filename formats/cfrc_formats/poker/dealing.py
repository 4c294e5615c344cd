"""Which cards a game has, how many come at a time, and how many boards that makes."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cfrc_formats.base import Int16, Int64, spans
from cfrc_formats.poker.cards import COMBOS, DECK, RANKS, SUITS, swap_cards

MOST_BOARDS = 2**15 - 1  # of a street, which is what the engines take
MOST_BOARD_CARDS = 5


@dataclass(frozen=True, kw_only=True)
class Dealing:
    """By default, hold'em's. A program that starts later has only the last of the deals."""

    ranks: int = len(RANKS)  # the highest
    suits: int = len(SUITS)  # the first
    hole: int = 2  # cards in a hand
    deals: tuple[int, ...] = (3, 1, 1)  # the cards that come between each two streets
    runout: int = 0  # the cards that a showdown deals, if there are no deals

    def deck(self, stripped: int = 0) -> list[int]:
        lowest = max(stripped, DECK - 4 * self.ranks)
        return [card for card in range(lowest, DECK) if card % 4 < self.suits]

    @property
    def holdings(self) -> Int16:
        """The game's own list of hands, by which ranges are given: combos, or single cards."""
        first, count = (0, COMBOS) if self.hole == 2 else (COMBOS, DECK)
        return np.arange(first, first + count, dtype=np.int16)


def card_sets(deck: Sequence[int], count: int) -> Int16:
    """[sets, count] every choice of so many cards, each falling, in the order of `bits_of`."""
    places = np.zeros((1, 0), np.int16)
    for size in range(count):
        # The sets that lie below a card are the first ones.
        below = np.array([math.comb(top, size) for top in range(len(deck))])
        tops = np.arange(len(deck), dtype=np.int16).repeat(below)
        places = np.column_stack([tops, places[spans(np.zeros_like(below), below)]])
    return np.array(deck, np.int16)[places]


def bits_of(cards: Int16) -> Int64:
    """[...] a bit for each of [..., cards]."""
    return np.asarray((1 << cards.astype(np.int64)).sum(axis=-1))


def count_boards(unseen: Sequence[int], deals: Sequence[int], symmetries: Int16) -> int:
    """How many boards these deals make, once symmetries merge them, without listing any.

    By Burnside's lemma it is the mean number that a symmetry keeps: those in which each of its
    cycles of cards lies within one deal, or in none.
    """
    kept = 0
    for suits in symmetries:
        ways = Counter({tuple(deals): 1})  # by the cards that each deal still lacks
        for length in _cycle_lengths(unseen, swap_cards(np.arange(DECK), suits).tolist()):
            for lacks, count in list(ways.items()):
                for at in (at for at, room in enumerate(lacks) if room >= length):
                    ways[*lacks[:at], lacks[at] - length, *lacks[at + 1 :]] += count
        kept += ways[(0,) * len(deals)]
    return kept // len(symmetries)


def _cycle_lengths(cards: Sequence[int], image: list[int]) -> list[int]:
    cycles = {frozenset((c, image[c], image[image[c]], image[image[image[c]]])) for c in cards}
    return list(map(len, cycles))
