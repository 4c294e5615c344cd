"""`Leaves.merge` as one compiled pass, to the same bits. NumPy's outlasts a GPU's solve."""

import numpy as np

from cfrc_formats.base import Float64, Int32
from cfrc_formats.contents import TreeContents
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.sequence import Coefficients
from cfrc_runtime.devices.cpu.jit import jit


def merge_quickly(contents: TreeContents, leaves: Leaves) -> Coefficients:
    program = contents.sequence
    payoff, chance, size = np.zeros((3, len(program.row)))
    by_row, by_column = np.zeros((2, contents.slots.count + 2))
    folded = leaves.root, leaves.branch, leaves.chance, leaves.payoff
    _sum_leaves(*folded, contents.leaf_entry, payoff, chance, size)
    _sum_entries(size, program.row, by_row)
    _sum_entries(size, program.column, by_column)
    return Coefficients(payoff, chance, by_row + by_column)


@jit
def _sum_leaves(
    root: Float64,
    branch: Int32,
    below_root: Float64,
    leaf_payoff: Float64,
    entry: Int32,
    payoff: Float64,
    chance: Float64,
    size: Float64,
) -> None:
    for leaf in range(len(entry)):
        reach = root[branch[leaf]] * below_root[leaf]
        payoff[entry[leaf]] += reach * leaf_payoff[leaf]
        chance[entry[leaf]] += reach
        size[entry[leaf]] += abs(reach * leaf_payoff[leaf])


@jit
def _sum_entries(size: Float64, sequence: Int32, totals: Float64) -> None:
    for entry in range(len(size)):
        totals[sequence[entry]] += size[entry]
