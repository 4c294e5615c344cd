"""The dataflow program of the GPU-CFR paper: the whole tree as blocks of edges, one per depth."""

import numpy as np

from cfrc_formats.base import Float64, Int32, Record, offsets, owners
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary


class DataflowProgram(Record):
    """Nodes are numbered breadth first. The sentinel, one past the last slot, always holds 1."""

    parent: Int32  # [edges] -> node
    child: Int32  # [edges] -> node
    block_start: Int32  # [depth + 1] -> edge; block d holds the edges out of depth d
    reach_slot: Int32  # [players, edges] -> the edge's slot if that player moves, else sentinel
    template: Float64  # [payers, nodes] chance reach * payoff at leaves, 0 elsewhere
    leaf_node: Int32  # [leaves] -> node, for leaves in the source's preorder

    def to_section(self) -> Section:
        arrays = dict(vars(self))
        arrays["lane_slot"] = arrays.pop("reach_slot")  # its name in format 1
        return Section("dataflow", arrays)

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "DataflowProgram":
        edges, most = game.nodes - 1, 2 * max(map(abs, game.payoff_bounds))
        program = cls(
            parent=section.indices("parent", game.nodes, edges),
            child=section.indices("child", game.nodes, edges, first=1),
            block_start=section.starts("block_start", edges, game.depth),
            reach_slot=section.indices("lane_slot", game.slots + 1, game.players, edges),
            template=section.numbers("template", *game.payers, game.nodes, within=(-most, most)),
            leaf_node=section.indices("leaf_node", game.nodes, game.leaves),
        )
        program._verify_tree(section)
        program._verify_reaches(section, game)
        return program

    def _verify_tree(self, section: Section) -> None:
        block = owners(self.block_start)
        depth = np.zeros(len(self.child) + 1, np.int32)
        depth[self.child] = block + 1
        section.require(depth[1:].all(), "two edges write to the same child")
        in_step = depth[self.parent] == block
        section.require(in_step.all(), "an edge's parent is not on the level above it")
        covered = np.zeros(len(self.child) + 1, np.bool_)
        covered[self.parent] = True
        inner = np.count_nonzero(covered)
        section.require(not self.template[..., covered].any(), "an inner node has a payoff")
        covered[self.leaf_node] = True
        section.require(
            covered.all() and inner + len(self.leaf_node) == len(covered),
            "leaf_node does not list each leaf once",
        )

    def _verify_reaches(self, section: Section, game: TreeSummary) -> None:
        start, moves = offsets(np.array(game.sequences) - 1)[:, None], self.reach_slot < game.slots
        used = np.zeros(game.slots + 1, np.bool_)
        used[self.reach_slot] = True
        section.require(used[:-1].all(), "a slot is on no edge")
        is_own = (start[:-1] <= self.reach_slot) & (self.reach_slot < start[1:])
        section.require(
            (is_own == moves).all() and (moves.sum(axis=0) <= 1).all(),
            "an edge points at another player's slot",
        )
