"""`Leaves.merge` as one compiled pass, to the same bits. NumPy's outlasts a GPU's solve."""

import numpy as np

from cfrc_formats.base import Array, Int32
from cfrc_formats.contents import TreeContents
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.sequence import Coefficients
from cfrc_runtime.devices.cpu.jit import jit


def merge_quickly(contents: TreeContents, leaves: Leaves) -> Coefficients:
    program = contents.sequence
    sums, by_side = np.zeros((3, len(program.row))), np.zeros((2, contents.slots.count + 2))
    folded = leaves.root, leaves.branch, leaves.chance, leaves.payoff
    _merge(folded, contents.leaf_entry, program.row, program.column, sums, by_side)
    return Coefficients(sums[0], sums[1], by_side[0] + by_side[1])


@jit
def _merge(
    folded: tuple[Array, ...], entry: Int32, row: Int32, column: Int32, sums: Array, by_side: Array
) -> None:
    """`sums` is [payoff, chance and size, entries], and `by_side` [players, sequences] sizes."""
    root, branch, below_root, payoff = folded
    for leaf, at in enumerate(entry):
        reach = root[branch[leaf]] * below_root[leaf]
        sums[0, at] += reach * payoff[leaf]
        sums[1, at] += reach
        sums[2, at] += abs(reach * payoff[leaf])
    for at, size in enumerate(sums[2]):
        by_side[0, row[at]] += size
        by_side[1, column[at]] += size
