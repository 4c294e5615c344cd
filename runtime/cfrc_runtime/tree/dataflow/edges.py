"""The dataflow program on a device: reach goes down its blocks of edges, and values come up.

`reach` has a copy of the nodes for each player. So has `value`, unless the game is zero-sum.
"""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from torch import Tensor

from cfrc_formats.base import Array, Float64, Int32
from cfrc_formats.contents import TreeContents
from cfrc_runtime.devices.arrays import Torch
from cfrc_runtime.solve.options import Turns
from cfrc_runtime.tree.engine import TreeInputs


class _Block(NamedTuple):
    """The edges out of one depth, once for each copy of the nodes."""

    parent: Tensor  # -> reach, or value
    child: Tensor
    slot: Tensor  # -> strategy


class Turn(NamedTuple):
    """The moves of the players that update together."""

    slots: slice
    before: Tensor  # [moves] -> value; a move gains its player the value after less that before
    after: Tensor  # [moves] -> value
    slot: Tensor  # [moves] -> slot, counted from the start of `slots`
    opponent: Tensor  # [moves] -> reach
    plan: Tensor  # [slots] -> reach: the mover's, just after that action
    owner: Tensor  # [slots] -> infoset


class Edges:
    def __init__(self, contents: TreeContents, turns: Turns, library: Torch) -> None:
        self._contents = contents
        self._program = contents.dataflow
        self._nodes = contents.summary.nodes
        self._players, self._convert = turns, library.convert
        self._down, self._values = self._blocks(self._program.reach_slot), 0

    def template(self, inputs: TreeInputs) -> Float64:
        """[copies * nodes] chance times payoff at the leaves."""
        template = np.zeros((len(inputs.payoffs), self._nodes))
        if inputs.situation is None:
            template[:, self._entry_leaf] = inputs.payoffs
        elif inputs.situation.changes_leaves:
            leaves = self._contents.leaves_in(inputs.situation)
            template[0, self._program.leaf_node] = leaves.reach() * leaves.payoff / inputs.scale
        else:
            template[0] = self._program.template / inputs.scale
        return template.ravel()

    def point_at(self, values: int) -> None:
        """Index a template of that length."""
        if self._values == values:
            return
        self._values, slot = values, self._program.reach_slot.min(axis=0)
        self._up = self._blocks(np.tile(slot, (values // self._nodes, 1)))[::-1]
        self.turns = [self._turn(players, slot) for players in self._players]

    def sweep(self, strategy: Tensor, reach: Tensor, value: Tensor) -> None:
        for block in self._down:
            onward = reach.index_select(0, block.parent).mul_(strategy.index_select(0, block.slot))
            reach.index_copy_(0, block.child, onward)
        for block in self._up:
            share = value.index_select(0, block.child).mul_(strategy.index_select(0, block.slot))
            value.index_add_(0, block.parent, share)

    def tensors(self) -> list[Tensor]:
        groups = *self._down, *self._up, *self.turns
        return [part for group in groups for part in group if isinstance(part, Tensor)]

    def _blocks(self, slot: Int32) -> list[_Block]:
        """`slot` is [copies, edges]."""
        program, copies = self._program, np.arange(len(slot))[:, None] * self._nodes

        def block(edges: slice) -> _Block:
            indices = program.parent[edges] + copies, program.child[edges] + copies, slot[:, edges]
            return _Block(*(self._convert(index.ravel()) for index in indices))

        return [block(slice(*edges)) for edges in pairwise(program.block_start)]

    def _turn(self, players: tuple[int, ...], slot: Int32) -> Turn:
        program, slots, nodes = self._program, self._contents.slots, self._nodes
        own = slice(slots.slots_of(players[0]).start, slots.slots_of(players[-1]).stop)
        moves = np.flatnonzero((own.start <= slot) & (slot < own.stop))
        parent, child, slot = program.parent[moves], program.child[moves], slot[moves] - own.start
        mover = (program.reach_slot[1, moves] < slots.count).astype(np.int64)
        plan = np.empty(own.stop - own.start, np.int64)
        plan[slot] = child + mover * nodes
        ends: Array = np.array([parent, child])
        ends = np.where(mover, ends[::-1] if self._values == nodes else ends + nodes, ends)
        indices = *ends, slot, parent + (1 - mover) * nodes, plan, slots.infoset[own]
        return Turn(own, *map(self._convert, indices))

    @cached_property
    def _entry_leaf(self) -> Int32:
        """[entries] -> one of the entry's leaves, which can carry the payoffs of them all."""
        program, empty = self._program, self._contents.slots.count
        # [players, nodes] -> sequence
        last = np.repeat([[empty], [empty + 1]], self._nodes, axis=1)
        for edges in map(slice, program.block_start[:-1], program.block_start[1:]):
            moved, above = program.reach_slot[:, edges], last[:, program.parent[edges]]
            last[:, program.child[edges]] = np.where(moved < empty, moved, above)
        row, column = last[:, program.leaf_node]
        first = np.unique(row << 32 | column, return_index=True)[1]
        agrees = len(first) == self._contents.summary.entries
        self._contents.sections["dataflow"].require(agrees, "its leaves differ from the matrix")
        return program.leaf_node[first]
