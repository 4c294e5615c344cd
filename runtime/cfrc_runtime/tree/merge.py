"""`Leaves.merge` as one compiled pass, to the same bits. NumPy's outlasts a GPU's solve."""

import numpy as np

from cfrc_formats.base import Array, Int32
from cfrc_formats.contents import TreeContents
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.sequence import Coefficients, SequenceProgram
from cfrc_runtime.devices.cpu.jit import jit


def merge_quickly(contents: TreeContents, leaves: Leaves) -> Coefficients:
    if not isinstance(program := contents.sequence, SequenceProgram) or contents.summary.payers:
        return contents.merged(leaves)
    sums, by_side = np.zeros((3, contents.summary.entries)), np.zeros((2, contents.slots.sequences))
    folded, (row, column) = (
        (leaves.root, leaves.branch, leaves.chance, leaves.payoff),
        program.sequences,
    )
    _merge(folded, contents.leaf_entry, row, column, sums, by_side)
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
