"""Rank every hand on every river, so that the runtime needs no evaluator.

Seven cards are worth the better of what their ranks make and what their cards of one suit make. So
the evaluator is asked only once for each collection of ranks, of either kind.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import combinations_with_replacement

import numpy as np
from phevaluator.evaluator import evaluate_cards

from cfrc_formats.base import Int16, Int64
from cfrc_formats.poker.cards import COMBOS, HELD_BITS, HELD_CARDS, RANKS

_WORST_RANK = 7462  # the evaluator counts down to 1, a royal flush
_COUNT_BITS = 3  # a tally has these for each rank, so the tallies of a board and a hand add up
_NOTHING = -1
_FLUSHES, _FULL_HOUSES = range(5863, 7140), range(7140, 7296)
_FIVE, _ACE, _SIX_TO_NINE = 3, 12, [4, 5, 6, 7]  # ranks


def rank_hands(
    rivers: Int16, hands: tuple[Int16, Int16], is_short: bool = False
) -> tuple[Int16, Int16]:
    """[rivers, hands] for each player: from 0, higher wins; -1 where the board blocks the hand."""
    combos = np.concatenate(hands)
    unsuited, suited = (partial(_of_tally, rank, is_short) for rank in (_unsuited, _suited))
    held = HELD_CARDS[combos, : 1 + (combos[0] < COMBOS)]
    on_board, in_hand = (1 << _COUNT_BITS * (c.astype(np.int64) // 4) for c in (rivers, held))
    strength = _by_tally(unsuited, on_board.sum(axis=1), in_hand.sum(axis=1))
    for suit in range(4):
        drawing = (rivers % 4 == suit).sum(axis=1) + held.shape[1] >= 5
        boards = on_board.sum(axis=1, where=rivers % 4 == suit)[drawing]
        flushes = _by_tally(suited, boards, in_hand.sum(axis=1, where=held % 4 == suit))
        strength[drawing] = np.maximum(strength[drawing], flushes)
    bits = (1 << rivers.astype(np.int64)).sum(axis=1)
    strength[(bits[:, None] & HELD_BITS[combos]) != 0] = _NOTHING
    oop, ip = map(np.ascontiguousarray, np.hsplit(strength, [len(hands[0])]))
    return oop, ip


def _by_tally(rank: Callable[[int], int], boards: Int64, hands: Int64) -> Int16:
    """[boards, hands] from the tallies of each. `rank` gets the sum of both."""
    (boards, board_of), (hands, hand_of) = (
        np.unique(tallies, return_inverse=True) for tallies in (boards, hands)
    )
    tallies, tally_of = np.unique(boards[:, None] + hands, return_inverse=True)
    strength = np.array(list(map(rank, tallies.tolist())), np.int16)
    table: Int16 = strength[tally_of.reshape(len(boards), len(hands))]
    return table.take(hand_of, axis=1)[board_of]


@cache  # for the next flop; there are under 200,000 of them
def _of_tally(rank: Callable[[list[int]], int], is_short: bool, tally: int) -> int:
    counts = (tally >> _COUNT_BITS * each & 2**_COUNT_BITS - 1 for each in range(len(RANKS)))
    rising = [each for each, count in enumerate(counts) for _ in range(count)]
    return _short(rank, rising) if is_short else rank(rising)


def _short(rank: Callable[[list[int]], int], ranks: list[int]) -> int:
    """With a short deck, an ace also plays below the six, and a flush beats a full house."""
    strength = rank(ranks)
    if strength != _NOTHING and {_ACE, *_SIX_TO_NINE} <= set(ranks):
        strength = max(strength, rank([_FIVE, *_SIX_TO_NINE]))
    if strength in _FULL_HOUSES:
        return strength - len(_FLUSHES)
    return strength + len(_FULL_HOUSES) * (strength in _FLUSHES)


def _unsuited(ranks: list[int]) -> int:
    """The evaluator also numbers a card 4 * rank + suit. Suits in rotation make no flush."""
    if len(ranks) < 5:
        return _small_hands(len(ranks))[tuple(ranks)]
    return _strength(*(4 * rank + at % 4 for at, rank in enumerate(ranks)))


@cache
def _small_hands(cards: int) -> dict[tuple[int, ...], int]:
    """By their rising ranks. They make no straight and no flush."""

    def worth(ranks: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
        """How many there are of each rank, from the most down; then those ranks."""
        return tuple(zip(*sorted({(ranks.count(r), r) for r in ranks}, reverse=True), strict=True))

    hands = sorted(combinations_with_replacement(range(len(RANKS)), cards), key=worth)
    return {ranks: strength for strength, ranks in enumerate(hands)}


def _suited(ranks: list[int]) -> int:
    return _strength(*(4 * rank for rank in ranks))


def _strength(*cards: int) -> int:
    is_hand = len(set(cards)) == len(cards) >= 5
    return int(_WORST_RANK - evaluate_cards(*cards)) if is_hand else _NOTHING
