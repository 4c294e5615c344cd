"""Who wins when both players check down, over every runout."""

import math
from itertools import combinations

import numpy as np

from cfrc_formats.arrays import Float64
from cfrc_formats.poker.cards import DECK
from cfrc_formats.poker.program import SpotProgram

_UNBEATABLE = np.iinfo(np.int16).max


def showdown_shares(program: SpotProgram, board: tuple[int, ...], player: int) -> Float64:
    """[hands, the opponent's hands] the player's share of the pot, where the pair can be dealt."""
    unseen, to_come = [card for card in range(DECK) if card not in board], 5 - len(board)
    sides = player, 1 - player
    half_pots = np.zeros([len(program.hands[side]) for side in sides], np.int16)
    for runout in combinations(unseen, to_come):
        river, suits = program.stored_board(board + runout)
        own, other = (program.strength[p][river, program.swap_hands(p, suits)] for p in sides)
        # A blocked hand has strength -1, and a pair with one must score nothing.
        other[other < 0] = _UNBEATABLE
        half_pots += own[:, None] > other
        half_pots += own[:, None] >= other
    return half_pots / (2 * math.comb(len(unseen) - 4, to_come))
