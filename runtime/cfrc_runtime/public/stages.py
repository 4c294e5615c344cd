"""Values come up through a deal of thousands of outcomes by their classes, not one by one.

A board stands for all the deals of its class. Together those give a hand the class's size times the
board's mean value over the hand's twins. So each board is read once, in three stages that are all
sums of the same form as a small deal's: runs of boards whose classes are equally large; the runs,
each as often as that size says; and the symmetries.
"""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int16, Int32

CHILD_SHIFT = 16
MOST_SINGLE_DEALS = 52  # that are summed in one stage


class Stage(NamedTuple):
    """Its sources are the next street's boards, or the sums of the stage before."""

    table: Int32  # [sums, terms, width] source << CHILD_SHIFT | its lane; -1 for no term
    scale: float = 1


def stages_by_class(parent: Array, size: Array, lane: Int16, images: Int16) -> list[Stage]:
    """For [children] -> their board, how many deals lead to each, and [children, width] the lane
    there of each of the board's. `images` is [boards, symmetries, width] -> lane, in which all the
    symmetries that keep a board come equally often.
    """
    (boards, symmetries, width), unit = images.shape, int(np.gcd.reduce(size)) or 1
    order = np.lexsort((size, parent))
    groups = np.column_stack([parent, size])[order]
    _, group = np.unique(groups, axis=0, return_inverse=True)
    term = _places(group.ravel()) % MOST_SINGLE_DEALS
    starts = term == 0
    run = np.cumsum(starts) - 1
    runs = _table(max(starts.sum(), 1), run, term, order, lane[order])

    owner, times = groups[starts].T
    repeated = np.arange(len(owner)).repeat(times // unit)
    same = np.broadcast_to(np.arange(width), (len(repeated), width))
    totals = _table(boards, owner[repeated], _places(owner[repeated]), repeated, same)

    board, symmetry = np.divmod(np.arange(boards * symmetries), symmetries)
    means = _table(boards, board, symmetry, board, images.reshape(-1, width))
    return [Stage(runs), Stage(totals), Stage(means, unit / symmetries)]


def _places(keys: Array) -> Array:
    """Of each among its equals. The keys rise."""
    return np.asarray(np.arange(len(keys)) - keys.searchsorted(keys))


def _table(sums: int, into: Array, term: Array, source: Array, lane: Array) -> Int32:
    """From [terms] arrays, and [terms, width] lanes."""
    table = np.full((sums, term.max(initial=0) + 1, lane.shape[1]), -1, np.int32)
    table[into, term] = np.where(lane >= 0, source[:, None] << CHILD_SHIFT | lane, -1)
    return table
