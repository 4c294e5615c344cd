"""The dataflow program on a device: reach goes down its blocks of edges, and values come up.

`reach` has a copy of the nodes for each player. So has `value`, unless the game is zero-sum.
"""

import math
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from torch import Tensor

from cfrc_formats.base import Array, Float64, Int32
from cfrc_formats.contents import TreeContents
from cfrc_runtime.devices.arrays import Torch
from cfrc_runtime.solve.method import Turns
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
    plan: Tensor  # [slots] -> reach: the mover's, just after that action
    owner: Tensor  # [slots] -> infoset
    opponents: tuple[Tensor, ...]  # [other players][moves] -> reach


class Edges:
    def __init__(self, contents: TreeContents, turns: Turns, library: Torch) -> None:
        self._contents = contents
        self._program = contents.dataflow
        self._nodes, self._zero_sum = contents.summary.nodes, not contents.summary.payers
        self._convert, slot = library.convert, self._program.reach_slot.min(axis=0)
        self._down = self._blocks(self._program.reach_slot)
        self._up = self._blocks(np.tile(slot, (math.prod(contents.summary.payers), 1)))[::-1]
        self.turns = [self._turn(players, slot) for players in turns]

    def template(self, inputs: TreeInputs) -> Float64:
        """[copies * nodes] chance times payoff at the leaves."""
        template = np.zeros((len(inputs.payoffs), self._nodes))
        if inputs.situation is None:
            template[:, self._entry_leaf] = inputs.all_payoffs()[: len(template)]
        elif inputs.situation.changes_leaves:
            leaves = self._contents.leaves_in(inputs.situation)
            template[:, self._program.leaf_node] = leaves.reach() * leaves.payoff / inputs.scale
        else:
            template[:] = self._program.template / inputs.scale
        return template.ravel()

    def sweep(self, strategy: Tensor, reach: Tensor, value: Tensor) -> None:
        for block in self._down:
            onward = reach.index_select(0, block.parent).mul_(strategy.index_select(0, block.slot))
            reach.index_copy_(0, block.child, onward)
        for block in self._up:
            share = value.index_select(0, block.child).mul_(strategy.index_select(0, block.slot))
            value.index_add_(0, block.parent, share)

    def tensors(self) -> list[Tensor]:
        groups = *self._down, *self._up, *self.turns
        parts = chain(*groups, *(turn.opponents for turn in self.turns))
        return [part for part in parts if isinstance(part, Tensor)]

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
        mover = program.reach_slot[:, moves].argmin(axis=0)
        plan = np.empty(own.stop - own.start, np.int64)
        plan[slot] = child + mover * nodes
        ends: Array = np.array([parent, child])
        ends = np.where(mover, ends[::-1], ends) if self._zero_sum else ends + mover * nodes
        others = (parent + (mover + k) % slots.players * nodes for k in range(1, slots.players))
        indices = map(self._convert, (*ends, slot, plan, slots.infoset[own]))
        return Turn._make([own, *indices, tuple(map(self._convert, others))])

    @cached_property
    def _entry_leaf(self) -> Int32:
        """[entries] -> one of the entry's leaves, which can carry the payoffs of them all."""
        program, empty = self._program, self._contents.slots.count
        # [players, nodes] -> sequence
        last = np.repeat(empty + np.arange(len(program.reach_slot))[:, None], self._nodes, axis=1)
        for edges in map(slice, program.block_start[:-1], program.block_start[1:]):
            moved, above = program.reach_slot[:, edges], last[:, program.parent[edges]]
            last[:, program.child[edges]] = np.where(moved < empty, moved, above)
        first = np.unique(last[:, program.leaf_node], axis=1, return_index=True)[1]
        agrees = len(first) == self._contents.summary.entries
        self._contents.sections["dataflow"].require(agrees, "its leaves differ from the matrix")
        return program.leaf_node[first]
