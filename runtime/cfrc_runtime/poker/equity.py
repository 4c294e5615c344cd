"""How each pair of hands fares if the board is dealt out with no more betting."""

import math
from itertools import combinations

import numpy as np

from cfrc_formats.base import Float64, Int16, Int64
from cfrc_formats.poker.cards import swap_cards
from cfrc_formats.poker.program import SpotProgram

_HANDS_AT_ONCE = 192  # whose strengths on a flop's runouts stay in a core's cache
_WORD = 8  # bytes


def showdown_leads(program: SpotProgram, board: tuple[int, ...]) -> Float64:
    """[OOP's hands, IP's] OOP's chance of a win less a loss's, where the pair can meet."""
    unseen, to_come = program.unseen(board), 5 - len(board)
    rivers: Int16 = np.array([board + runout for runout in combinations(unseen, to_come)], np.int16)
    oop, ip = (program.strength_on(rivers, player).T for player in (0, 1))
    # A symmetry that keeps the board turns one hand's row into its twin's.
    kept = [set(swap_cards(np.array(board), suits)) == set(board) for suits in program.symmetries]
    ours, theirs = (hands.swapped[kept] for hands in program.public.hands)
    firsts, twin = np.unique(ours.min(axis=0), return_inverse=True)
    # A hand loses on the runouts that block it. Each blocks as many, so those cancel.
    net = _wins_less_losses(oop[firsts], ip)[twin[:, None], theirs[ours.argmin(axis=0)]]
    leads: Float64 = net / math.comb(len(unseen) - 4, to_come)
    return leads


def _wins_less_losses(ours: Int16, theirs: Int16) -> Int64:
    """[our hands, theirs] from [hands, runouts] strengths."""
    ties = (0, 0), (0, -ours.shape[1] % _WORD)
    ours, theirs = (np.ascontiguousarray(np.pad(each, ties)) for each in (ours, theirs))
    # Adding words counts eight flags at once. No byte overflows: a flop has 8 x 147 runouts.
    words = np.empty((2, len(ours), len(theirs)), np.uint64)
    for first in range(0, len(theirs), _HANDS_AT_ONCE):
        some = slice(first, first + _HANDS_AT_ONCE)
        for compare, counts in zip((np.greater, np.less), words, strict=True):
            for own, row in zip(ours, counts, strict=True):
                np.einsum("hw->h", compare(own, theirs[some]).view(np.uint64), out=row[some])
    wins, losses = np.einsum("...b->...", words[..., None].view(np.uint8), dtype=np.int64)
    return np.asarray(wins - losses)
