"""Where each public node falls, in preorder, in the explicit tree of one deal.

Every deal leaves the same number of cards unseen, so all deals share one layout. A runout is one
way to have dealt the cards so far: runout r of a street is followed by runouts r * n to
r * n + n - 1 of the next, for the n unseen cards in rising order.
"""

import numpy as np

from cfrc_formats.base import Int32, Int64, offsets
from cfrc_formats.poker.program import SpotProgram


def count_nodes(program: SpotProgram) -> int:
    return int(_starts(program)[0][-1])


def lay_out(program: SpotProgram) -> list[Int32]:
    """[streets][betting nodes, runouts] -> node of the deal's tree."""
    positions: list[Int32] = []
    roots = np.zeros((1, 1), np.int32)  # [entries, runouts] -> node of the deal's tree
    for street, start in enumerate(_starts(program)):
        betting = program.betting[street]
        tree = np.cumsum(betting.parent < 0) - 1
        within_tree = (start[:-1] - start[betting.roots][tree]).astype(np.int32)
        positions.append(roots[tree] + within_tree[:, None])
        if len(exits := betting.exits):
            cards = program.unseen_cards(street)
            subtree = (np.diff(start)[exits] - 1) // cards
            below = (1 + subtree[:, None, None] * np.arange(cards)).astype(np.int32)
            roots = (positions[-1][exits, :, None] + below).reshape(len(exits), -1)
    return positions


def _starts(program: SpotProgram) -> list[Int64]:
    """[streets][betting nodes + 1] how many nodes come before each, later streets included."""
    starts: list[Int64] = []
    later_trees = np.zeros(0, np.int64)  # [exits] the nodes under one card
    for street, betting in reversed(list(enumerate(program.betting))):
        nodes = np.ones(len(betting.kind), np.int64)
        nodes[betting.exits] += program.unseen_cards(street) * later_trees
        start = offsets(nodes)
        later_trees = np.diff(start[betting.roots], append=start[-1])
        starts.insert(0, start)
    return starts
