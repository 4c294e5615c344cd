"""Rank every hand on every river, so that the runtime needs no evaluator."""

import numpy as np
from phevaluator.evaluator import evaluate_cards

from cfrc_formats.base import Int16, Int64, Progress
from cfrc_formats.poker.cards import COMBO_BITS, DECK

_WORST_RANK = 7462  # the evaluator counts down to 1, a royal flush
_BATCH = 1 << 14


def rank_hands(
    rivers: Int16, hands: tuple[Int16, Int16], progress: Progress
) -> tuple[Int16, Int16]:
    """[rivers, hands] for each player: from 0, higher wins; -1 where the board blocks the hand."""
    boards, board_of = np.unique((1 << rivers.astype(np.int64)).sum(axis=1), return_inverse=True)
    combos = np.union1d(*hands)
    possible = (boards[:, None] & COMBO_BITS[combos]) == 0
    # From a flop, six boards and hands make the same seven cards.
    together = (boards[:, None] | COMBO_BITS[combos])[possible]
    sevens, seven_of = np.unique(together, return_inverse=True)
    strength = np.full(possible.shape, -1, np.int16)
    strength[possible] = _evaluate(sevens, progress)[seven_of]
    oop, ip = (strength[np.ix_(board_of, np.searchsorted(combos, held))] for held in hands)
    return oop, ip


def _evaluate(sevens: Int64, progress: Progress) -> Int16:
    """[sets] the strength of each set of seven cards, given with a bit for each card."""
    strength = np.empty(len(sevens), np.int16)
    for first in range(0, len(sevens), _BATCH):
        batch = slice(first, first + _BATCH)
        # The evaluator also numbers a card 4 * rank + suit, and the suits' order cannot matter.
        cards = np.nonzero(sevens[batch, None] >> np.arange(DECK) & 1)[1].reshape(-1, 7)
        strength[batch] = [_WORST_RANK - evaluate_cards(*seven) for seven in cards.tolist()]
        progress("ranking hands", first + len(cards), len(sevens))
    return strength
