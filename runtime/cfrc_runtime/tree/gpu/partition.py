"""Cut a forest into balanced shares for the blocks of a GPU.

A subtree that is small enough goes whole to one block. What is left of a tree is its *top*, and
every block that holds a part of the tree keeps a copy of that. The blocks send partial sums for
the top's actions to all the copies, which so stay equal to the last bit.
"""

import numpy as np

from cfrc_formats.base import Array, Bool, Int64, Record, offsets, owners, run_starts, spans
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
    products = forest.products.items - forest.slots.sequences
    products += sum(len(each.source) * each.actions for each in forest.products.dense)
    return len(forest.term_source) + WORK_PER_ACTION * int(forest.actions.sum()) + products


def partition(forest: Forest, turn_of: Int64, blocks: int) -> Partition:
    """`turn_of` is [choices]. Each turn is spread over all blocks, as only one runs at a time."""
    by_level = np.argsort(forest.level, kind="stable")
    levels = np.split(by_level, run_starts(forest.level[by_level])[1:-1])[1:]  # below the roots
    choices = np.arange(len(by_level))
    if blocks == 1:
        top, home = np.zeros(len(choices), np.bool_), np.zeros_like(choices)
        height = _inherit(forest.above, levels, top, home)[2]
        return Partition(
            1, top, height, home, np.zeros(forest.slots.count, np.int64), choices, home
        )
    work = forest.choice_terms() + WORK_PER_ACTION * forest.actions
    below, start = _depth_first(forest, levels, turn_of, work)
    share = np.bincount(turn_of, work)[turn_of] / blocks  # [choices]
    top = below > _LARGEST_SUBTREE * share

    def block_at(position: Array, choices: Int64) -> Int64:
        return np.minimum(position / share[choices], blocks - 1).astype(np.int64)

    middle = block_at(start + np.where(top, work, below) / 2, choices)
    home, root, height = _inherit(forest.above, levels, top, middle)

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


def _depth_first(
    forest: Forest, levels: list[Int64], turn_of: Int64, work: Int64
) -> tuple[Int64, Int64]:
    """[choices] the work of each subtree, and the work of its turn that precedes it in preorder."""
    above, below = forest.above, work.copy()
    for level in reversed(levels):
        np.add.at(below, above[level], below[level])
    family = np.where(above < 0, -1 - turn_of, above)
    order = np.lexsort([forest.parent * (above >= 0), family])
    earlier, families = offsets(below[order]), run_starts(family[order])
    start = np.empty_like(work)
    start[order] = earlier[:-1] - earlier[families][owners(families)]  # its elder siblings'
    for level in levels:
        start[level] += start[above[level]] + work[above[level]]
    return below, start


def _inherit(
    above: Int64, levels: list[Int64], top: Bool, middle: Int64
) -> tuple[Int64, Int64, Int64]:
    """[choices] home blocks, roots and heights."""
    home, root, height = middle.copy(), np.arange(len(above)), np.zeros(len(above), np.int64)
    alike = [level[top[level] == top[above[level]]] for level in levels]
    for level, heirs in zip(levels, alike, strict=True):
        root[level], home[heirs] = root[above[level]], home[above[heirs]]
    for heirs in reversed(alike):
        np.maximum.at(height, above[heirs], height[heirs] + 1)
    return home, root, height
