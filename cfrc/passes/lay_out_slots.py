"""Pass 2: number the infosets by player and level, and give each of their actions a slot."""

import numpy as np

from cfrc.passes.validate import ValidGame
from cfrc_formats.base import Int32, Int64, Record, offsets, run_starts
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.devices.cpu.jit import jit


class SlotLayout(Record):
    slots: Slots
    source_infoset: Int64  # [infosets] -> the GameSpec's infoset
    node_infoset: Int32  # [nodes] -> infoset; -1 off decisions
    edge_slot: Int32  # [nodes] -> the slot of the action that leads to it, else the sentinel

    def slot_node(self) -> Int32:
        """[slots] -> a node that the slot leads to."""
        node = np.zeros(self.slots.count + 1, np.int32)
        node[self.edge_slot] = np.arange(len(self.edge_slot), dtype=np.int32)
        return node[:-1]


def lay_out_slots(game: ValidGame) -> SlotLayout:
    spec, shape = game.spec, game.shape
    player = spec.actor[shape.first_node]
    move = game.last_move[player, shape.first_node]
    above = spec.infoset[spec.parent[move]]  # [infosets] -> infoset, or -1
    level = _levels(np.argsort(shape.first_node), above)
    order = np.lexsort((shape.first_node, level, player))

    renumbered = np.full(len(order) + 1, -1, np.int32)  # the extra item maps -1 to -1
    renumbered[order] = np.arange(len(order))
    node_infoset = renumbered[spec.infoset]
    first = offsets(shape.children[shape.first_node[order]]).astype(np.int32)
    decided = node_infoset[spec.parent]
    edge_slot = first[decided] + shape.position * (decided >= 0)

    parent = np.where(above >= 0, edge_slot[move], first[-1] + player)[order]
    level_start = run_starts(player[order], level[order])
    slots = Slots(
        first=first,
        parent=parent.astype(np.int32),
        level_start=level_start.astype(np.int32),
        player_start=tuple(offsets(np.bincount(player, minlength=len(spec.players))).tolist()),
    )
    return SlotLayout(slots, order, node_infoset, edge_slot)


@jit
def _levels(parents_first: Int64, above: Int32) -> Int32:
    level = np.zeros(len(above), np.int32)
    for infoset in parents_first:
        if above[infoset] >= 0:
            level[infoset] = level[above[infoset]] + 1
    return level
