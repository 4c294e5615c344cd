"""The dataflow program of the GPU-CFR paper: the whole tree as blocks of edges, one per depth."""

import numpy as np

from cfrc_formats.base import Float64, Int32, Record, owners
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary


class DataflowProgram(Record):
    """Nodes are numbered breadth first. The sentinel, one past the last slot, always holds 1."""

    parent: Int32  # [edges] -> node
    child: Int32  # [edges] -> node
    block_start: Int32  # [depth + 1] -> edge; block d holds the edges out of depth d
    reach_slot: Int32  # [2, edges] -> the edge's slot if that player moves there, else the sentinel
    template: Float64  # [nodes] chance reach * player 0's payoff at leaves, 0 elsewhere
    leaf_node: Int32  # [leaves] -> node, for leaves in the source's preorder

    def to_section(self) -> Section:
        arrays = dict(vars(self))
        arrays["lane_slot"] = arrays.pop("reach_slot")  # its name in format 1
        return Section("dataflow", arrays)

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "DataflowProgram":
        edges, largest = game.nodes - 1, 2 * max(map(abs, game.payoff_range))
        program = cls(
            parent=section.indices("parent", game.nodes, edges),
            child=section.indices("child", game.nodes, edges, first=1),
            block_start=section.starts("block_start", edges, game.depth),
            reach_slot=section.indices("lane_slot", game.slots + 1, 2, edges),
            template=section.numbers("template", game.nodes, within=(-largest, largest)),
            leaf_node=section.indices("leaf_node", game.nodes, game.leaves),
        )
        program._verify_tree(section)
        program._verify_reaches(section, game)
        return program

    def _verify_tree(self, section: Section) -> None:
        block = owners(self.block_start)
        depth = np.zeros(len(self.template), np.int32)
        depth[self.child] = block + 1
        section.require(depth[1:].all(), "two edges write to the same child")
        in_step = depth[self.parent] == block
        section.require(in_step.all(), "an edge's parent is not on the level above it")
        covered = np.zeros(len(self.template), np.bool_)
        covered[self.parent] = True
        inner = np.count_nonzero(covered)
        section.require(not self.template[covered].any(), "an inner node has a payoff")
        covered[self.leaf_node] = True
        section.require(
            covered.all() and inner + len(self.leaf_node) == len(covered),
            "leaf_node does not list each leaf once",
        )

    def _verify_reaches(self, section: Section, game: TreeSummary) -> None:
        split, moves = game.sequences[0] - 1, self.reach_slot < game.slots
        used = np.zeros(game.slots + 1, np.bool_)
        used[self.reach_slot] = True
        section.require(used[:-1].all(), "a slot is on no edge")
        section.require(
            not (moves[0] & (moves[1] | (self.reach_slot[0] >= split))).any()
            and (self.reach_slot[1] >= split).all(),
            "an edge points at the other player's slot",
        )
