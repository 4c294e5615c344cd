"""Pass 4: sort the edges into one block per depth, the fewest that any schedule can have."""

import numpy as np

from cfrc.passes.number_breadth_first import Graph
from cfrc_formats.base import Int32, Record, offsets, stable_order


class Blocks(Record):
    parent: Int32  # [edges] -> node
    child: Int32  # [edges] -> node
    slot: Int32  # [edges] -> slot; the sentinel for chance
    start: Int32  # [depth + 1] -> edge; block d holds the edges out of depth d


def sort_by_depth(graph: Graph) -> Blocks:
    depth = graph.depth[graph.parent]
    order = stable_order(depth)
    start = offsets(np.bincount(depth)).astype(np.int32)
    return Blocks(graph.parent[order], graph.child[order], graph.slot[order], start)
