"""Cut a forest into balanced shares for the blocks of a GPU.

A subtree that is small enough goes whole to one block. What is left of a tree is its *top*, and
every block that holds a part of the tree keeps a copy of that. The blocks send partial sums for
the top's actions to all the copies, which so stay equal to the last bit.
"""

import numpy as np

from cfrc_formats.base import Bool, Float64, Int64, Record, spans
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.tree.forest import Forest

WORK_PER_ACTION = 6  # beside 1 for each term
_LARGEST_SUBTREE = 0.75  # of a block's share


class Partition(Record):
    """A unit is one block's copy of a choice."""

    blocks: int
    top: Bool  # [choices]
    height: Int64  # [choices] the longest way down, counting only choices as much top as itself
    home: Int64  # [choices] -> the block whose copy speaks for all
    term_block: Int64  # [slots] -> the block that sums the action's payoff terms
    unit_choice: Int64  # [units] -> choice
    unit_block: Int64  # [units] -> block


def total_work(forest: Forest) -> int:
    return len(forest.term_source) + WORK_PER_ACTION * int(forest.actions.sum())


def partition(forest: Forest, turn_of: Int64, blocks: int) -> Partition:
    """`turn_of` is [choices]. Each turn is spread over all blocks, as only one runs at a time."""
    work = (forest.choice_terms() + WORK_PER_ACTION * forest.actions).astype(np.float64)
    by_parent = np.argsort(forest.parent, kind="stable")
    below, start = _depth_first(forest.above, turn_of, work, by_parent)
    share = np.bincount(turn_of, work, 2)[turn_of] / blocks  # [choices]
    top = (below > _LARGEST_SUBTREE * share) & (blocks > 1)

    def block_at(position: Float64, choices: Int64) -> Int64:
        return np.minimum(position / share[choices], blocks - 1).astype(np.int64)

    choices = np.arange(len(work))
    middle = block_at(start + np.where(top, work, below) / 2, choices)
    home, root, height = _inherit(forest.above, top, middle)

    slots, owner = forest.slots_of(choices), np.repeat(choices, forest.actions)
    before = forest.term_start[slots] - forest.term_start[forest.first[owner]]
    term_block = np.zeros(forest.slots.count, np.int64)
    term_block[slots] = np.where(top[owner], block_at(start[owner] + before, owner), home[owner])

    # [trees with a top * their blocks], sorted, as tree * blocks + block
    holders = np.unique((root * blocks + home)[top[root]])
    tops = np.flatnonzero(top)
    first, end = (np.searchsorted(holders, (root[tops] + k) * blocks) for k in (0, 1))
    copies = holders[spans(first, end - first)] % blocks
    unit_choice = np.concatenate([choices[~top], np.repeat(tops, end - first)])
    unit_block = np.append(home[~top], copies)
    return Partition(blocks, top, height, home, term_block, unit_choice, unit_block)


@jit
def _depth_first(
    above: Int64, turn_of: Int64, work: Float64, by_parent: Int64
) -> tuple[Float64, Float64]:
    """[choices] the work of each subtree, and the work of its turn that precedes it in preorder."""
    below = work.copy()
    for choice in range(len(above) - 1, -1, -1):
        if above[choice] >= 0:
            below[above[choice]] += below[choice]
    start, cursor, roots = np.zeros(len(above)), work.copy(), np.zeros(2)
    for choice in by_parent:  # first from the parent's start
        if above[choice] >= 0:
            start[choice] = cursor[above[choice]]
            cursor[above[choice]] += below[choice]
    for choice in range(len(above)):
        if above[choice] >= 0:
            start[choice] += start[above[choice]]
        else:
            start[choice] = roots[turn_of[choice]]
            roots[turn_of[choice]] += below[choice]
    return below, start


@jit
def _inherit(above: Int64, top: Bool, middle: Int64) -> tuple[Int64, Int64, Int64]:
    """[choices] home blocks, roots and heights."""
    home, root, height = middle.copy(), np.arange(len(above)), np.zeros(len(above), np.int64)
    for choice in range(len(above)):
        if above[choice] >= 0:
            root[choice] = root[above[choice]]
            if top[choice] == top[above[choice]]:
                home[choice] = home[above[choice]]
    for choice in range(len(above) - 1, -1, -1):
        if above[choice] >= 0 and top[choice] == top[above[choice]]:
            height[above[choice]] = max(height[above[choice]], height[choice] + 1)
    return home, root, height
