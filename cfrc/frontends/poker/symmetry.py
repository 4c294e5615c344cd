"""Find the permutations of suits under which a spot is the same spot."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from cfrc_formats.arrays import Int16
from cfrc_formats.poker.cards import swap_cards, swap_combos
from cfrc_formats.poker.program import RangeProgram, Situation
from cfrc_formats.poker.situation import symmetries_keeping

_PERMUTATIONS: Int16 = np.array(list(permutations(range(4))), np.int16)  # [24, 4] identity first
IDENTITY = _PERMUTATIONS[:1]


def find_symmetries(program: RangeProgram, situation: Situation) -> Int16:
    """[symmetries, 4] the group that keeps the board, the hands, the weights and each lock."""
    candidates = np.stack([suits for suits in _PERMUTATIONS if _keeps_cards(program, suits)])
    kept: Int16 = candidates[symmetries_keeping(replace(program, symmetries=candidates), situation)]
    return kept


def _keeps_cards(program: RangeProgram, suits: Int16) -> bool:
    if set(swap_cards(np.array(program.board), suits).tolist()) != set(program.board):
        return False
    swapped = swap_combos(suits)
    return all(np.array_equal(np.sort(swapped[hands]), hands) for hands in program.hands)
