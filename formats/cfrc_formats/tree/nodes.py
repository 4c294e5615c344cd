"""The source tree as a pack keeps it, for export and for finding leaves by their path."""

from dataclasses import fields
from functools import cached_property

import numpy as np

from cfrc_formats.base import CHANCE, LEAF, Float64, Int16, Int32, Int64, Record, offsets
from cfrc_formats.base.runs import numbered_within, stable_order
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.slots import Slots


class Tree(Record):
    """Nodes in preorder. Depths alone fix the shape, so a stored tree cannot hold a cycle."""

    depth: Int32  # [nodes]
    actor: Int16  # [nodes] a player, CHANCE or LEAF
    infoset: Int32  # [nodes] -> infoset, as the slots number them; -1 off decisions
    probability: Float64  # [nodes] of the edge from the parent if that is chance, else 1

    @cached_property
    def parent(self) -> Int32:
        """[nodes] -> node; -1 at the root."""
        # Breadth first, siblings are adjacent, and the eldest comes just after its parent.
        order = stable_order(self.depth)
        eldest = (np.diff(self.depth, prepend=-1) == 1)[order]
        parent = np.empty(len(order), np.int32)
        parent[order] = (order[eldest] - 1)[np.cumsum(eldest) - 1]
        return parent

    def children(self, node: int) -> Int64:
        by_parent, start = self._families
        return by_parent[start[node] : start[node + 1]]

    @cached_property
    def leaf_nodes(self) -> Int64:
        """[leaves] -> node."""
        return np.flatnonzero(self.actor == LEAF)

    @cached_property
    def _families(self) -> tuple[Int64, Int64]:
        counts = np.bincount(self.parent[1:], minlength=len(self.parent))
        return np.argsort(self.parent, kind="stable")[1:], offsets(counts)

    def to_section(self, leaves: Leaves, leaf_entry: Int32) -> Section:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays |= {f"leaf_{name}": getattr(leaves, name) for name in ("payoff", "chance", "branch")}
        arrays |= {"leaf_entry": leaf_entry, "root": leaves.root}
        return Section("tree", arrays, {"chance_root": leaves.chance_root})

    @classmethod
    def of_matrix(cls, shape: tuple[int, ...]) -> "Tree":
        """The players move in order."""
        depth = np.array([len(shape)], np.int32)
        for player in reversed(range(len(shape))):
            depth = np.append(np.int32(player), np.tile(depth, shape[player]))
        infoset = np.where(depth < len(shape), depth, -1)
        actor = np.where(infoset < 0, LEAF, depth).astype(np.int16)
        return cls(depth, actor, infoset, np.ones(len(depth)))

    @cached_property
    def position(self) -> Int64:
        """[nodes] which of its parent's actions leads to it."""
        return numbered_within(self.parent)

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary, slots: Slots) -> "Tree":
        tree = cls(
            depth=section.indices("depth", game.depth + 1, game.nodes),
            actor=section.array("actor", np.int16, game.nodes, within=(LEAF, game.players - 1)),
            infoset=section.indices("infoset", slots.infosets, game.nodes, first=-1),
            probability=section.numbers("probability", game.nodes, within=(0, 1)),
        )
        section.require(
            tree.depth[0] == 0 and tree.depth[1:].all() and (np.diff(tree.depth) <= 1).all(),
            "the depths are not those of a tree in preorder",
        )
        children = np.bincount(tree.parent[1:], minlength=game.nodes)
        section.require(
            ((children == 0) == (tree.actor == LEAF)).all() and len(tree.leaf_nodes) == game.leaves,
            "the leaves are not the nodes without children",
        )
        decides = tree.actor >= 0
        infoset = tree.infoset[decides]
        section.require(
            ((tree.infoset >= 0) == decides).all()
            and (tree.actor[decides] == slots.player[infoset]).all()
            and (children[decides] == slots.actions[infoset]).all(),
            "a node's player or actions differ from its infoset's",
        )
        totals = np.bincount(tree.parent[1:], tree.probability[1:], game.nodes)
        section.require(
            (np.abs(totals[tree.actor == CHANCE] - 1) < 1e-6).all(),
            "a chance node's probabilities do not sum to 1",
        )
        return tree
