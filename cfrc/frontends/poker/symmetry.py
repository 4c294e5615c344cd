"""Find the permutations of suits under which a spot is the same spot."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from cfrc_formats.arrays import Bool, Float64, Int16
from cfrc_formats.poker.cards import swap_cards, swap_combos
from cfrc_formats.poker.lines import find_place
from cfrc_formats.poker.program import Situation, SpotProgram
from cfrc_formats.poker.situation import moved_cards

_PERMUTATIONS: Int16 = np.array(list(permutations(range(4))), np.int16)  # [24, 4] identity first
IDENTITY = _PERMUTATIONS[:1]


def find_symmetries(program: SpotProgram, situation: Situation) -> Int16:
    """[symmetries, 4] the group that keeps the board, the hands, the weights and each lock."""
    candidates = np.stack([suits for suits in _PERMUTATIONS if _keeps_cards(program, suits)])
    kept: Int16 = candidates[_keeping(replace(program, symmetries=candidates), situation)]
    return kept


def _keeps_cards(program: SpotProgram, suits: Int16) -> bool:
    if set(swap_cards(np.array(program.board), suits).tolist()) != set(program.board):
        return False
    swapped = swap_combos(suits)
    return all(np.array_equal(np.sort(swapped[hands]), hands) for hands in program.hands)


def _keeping(program: SpotProgram, situation: Situation) -> Bool:
    """[symmetries] whether each leaves both ranges and every lock as they are."""
    kept = np.ones(len(program.symmetries), np.bool_)
    for player, weights in enumerate(situation.weights):
        kept &= ~_changed(program, player, weights).any(axis=1)
    for lock in situation.locks:
        place = find_place(program, lock.line)
        kept &= ~moved_cards(program, place).any(axis=1)
        kept &= ~_changed(program, place.actor(program), lock.strategy).any(axis=(1, 2))
    return kept


def _changed(program: SpotProgram, player: int, values: Float64) -> Bool:
    """[symmetries, hands, ...] whether the symmetry alters an entry of [hands, ...] values."""
    changed: Bool = values[program.swapped_hands(player)] != values
    return changed
