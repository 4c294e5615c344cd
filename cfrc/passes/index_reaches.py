"""Pass 6: point each player's reach at a slot on every edge, to advance all in one gather."""

import numpy as np

from cfrc.passes.number_breadth_first import Graph
from cfrc.passes.sort_by_depth import Blocks
from cfrc_formats.tree.dataflow import DataflowProgram
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.slots import Slots


def index_reaches(graph: Graph, blocks: Blocks, leaves: Leaves, slots: Slots) -> DataflowProgram:
    moves = graph.owner[blocks.parent] == np.arange(slots.players, dtype=np.int16)[:, None]
    template = np.zeros((*leaves.payoff.shape[:-1], len(graph.owner)))
    template[..., graph.leaf_node] = leaves.reach() * leaves.payoff
    return DataflowProgram(
        parent=blocks.parent,
        child=blocks.child,
        block_start=blocks.start,
        reach_slot=np.where(moves, blocks.slot, np.int32(slots.count)),
        template=template,
        leaf_node=graph.leaf_node,
    )
