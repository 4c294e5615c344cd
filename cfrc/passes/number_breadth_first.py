"""Pass 3: renumber the nodes breadth first, and list the edges."""

import numpy as np

from cfrc.passes.lay_out_slots import SlotLayout
from cfrc.passes.validate import ValidGame
from cfrc_formats.base import LEAF, Int16, Int32, Record, stable_order


class Graph(Record):
    owner: Int16  # [nodes] a player, CHANCE or LEAF
    depth: Int32  # [nodes] never falling
    leaf_node: Int32  # [leaves] -> node, for leaves in the source's preorder
    parent: Int32  # [edges] -> node, with edges still in the source's preorder
    child: Int32  # [edges] -> node
    slot: Int32  # [edges] -> slot; the sentinel for chance


def number_breadth_first(game: ValidGame, layout: SlotLayout) -> Graph:
    order = stable_order(game.shape.depth)
    number = np.empty(len(order), np.int32)
    number[order] = np.arange(len(order), dtype=np.int32)
    return Graph(
        owner=game.spec.actor[order],
        depth=game.shape.depth[order],
        leaf_node=number[game.spec.actor == LEAF],
        parent=number[game.spec.parent[1:]],
        child=number[1:],
        slot=layout.edge_slot[1:],
    )
