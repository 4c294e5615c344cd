"""How each pair of hands fares if the board is dealt out with no more betting."""

import math
from itertools import combinations

import numpy as np

from cfrc_formats.base import Float64, Int16
from cfrc_formats.poker.program import SpotProgram


def showdown_leads(program: SpotProgram, board: tuple[int, ...]) -> Float64:
    """[OOP's hands, IP's] OOP's chance of a win less a loss's, where the pair can meet."""
    unseen, to_come = program.unseen(board), 5 - len(board)
    rivers: Int16 = np.array([board + runout for runout in combinations(unseen, to_come)], np.int16)
    oop, ip = (program.strength_on(rivers, player).T.copy() for player in (0, 1))
    # A hand loses on the runouts that block it. Each blocks as many, so those cancel.
    leads: Float64 = np.array([np.einsum("hr->h", np.sign(each - ip)) for each in oop], float)
    return leads / math.comb(len(unseen) - 4, to_come)
