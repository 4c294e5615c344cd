"""The paper's iteration over every node of the tree: eager, or replayed as a CUDA graph."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cfrc_formats.arrays import Array, Float64
from cfrc_formats.container.section import LazyArray
from cfrc_formats.contents import TreeContents
from cfrc_runtime.rules import WINDOW, factors
from cfrc_runtime.solve.engine import State, exploitability
from cfrc_runtime.solve.options import Method
from cfrc_runtime.tree.dataflow.replay import Replay
from cfrc_runtime.tree.dataflow.sequence_form import SequenceForm
from cfrc_runtime.tree.inputs import LOCKED, TreeInputs


class _Block(NamedTuple):
    """The edges out of one depth. The first three have an item for each edge and lane."""

    lane_parent: Tensor  # -> reach
    lane_child: Tensor  # -> reach
    lane_slot: Tensor  # -> slot
    parent: Tensor  # [edges] -> node
    child: Tensor  # [edges] -> node
    slot: Tensor  # [edges] -> slot


class _Turn(NamedTuple):
    """The moves of the players that update together."""

    slots: slice
    parent: Tensor  # [moves] -> node
    child: Tensor  # [moves] -> node
    slot: Tensor  # [moves] -> slot, counted from the start of `slots`
    opponent: Tensor  # [moves] -> reach
    sign: Tensor  # [moves] 1 for player 0, -1 for player 1
    plan: Tensor  # [slots] -> reach: the mover's lane just after that action


class DataflowEngine:
    """Its state for the next strategy is the weights that regret matching normalises."""

    name = "dataflow"
    schedules_zeros = False

    def __init__(
        self, contents: TreeContents, method: Method, device: str, threads: int | None
    ) -> None:
        if threads:
            torch.set_num_threads(threads)
        self._contents, self._method, self.device = contents, method, device
        self._real: torch.dtype = getattr(torch, method.dtype)
        slots, nodes = contents.slots, contents.summary.nodes
        self._blocks = [self._block(*edges) for edges in pairwise(contents.dataflow.block_start)]
        self._turns = [self._turn(players) for players in method.turns]
        self._infoset = self._indices(slots.infoset)

        self._regret, self._start, self._threshold = (self._zeros(slots.count) for _ in range(3))
        # Clipped regrets with no prediction are their own weights.
        self._clips = method.rule.beta == -np.inf
        plain = self._clips and method.rule.predict == 0
        self._weight = self._regret if plain else self._zeros(slots.count)
        self._average = self._zeros(slots.count, torch.float64)
        self._total = self._zeros(slots.infosets)
        self._strategy, self._reach = self._zeros(slots.count + 1) + 1, self._zeros(2 * nodes) + 1
        self._template, self._value = self._zeros(nodes), self._zeros(nodes)

        self._table = self._zeros(WINDOW + 1, torch.float64)[:, None].repeat(1, 4)
        self._window = -1
        self._clock = self._zeros(1, torch.int64)  # -> row of the table
        self._factors = self._table[:1].clone()
        self._keep_positive, self._keep_negative, self._fade, self._predict = self._factors[0]

        self._form = SequenceForm(slots, contents.sequence, device)
        self._replay = Replay(self.iterate, self._buffers, device)
        self.allocated = sum(buffer.nbytes for buffer in self._buffers())

    @property
    def path(self) -> str:
        return "CUDA graph" if self._replay.captures else "eager"

    def use_graph(self, wanted: bool) -> None:
        self._replay.captures = wanted and self.device.startswith("cuda")

    def load(self, inputs: Sequence[TreeInputs]) -> None:
        (self._inputs,) = inputs
        program, changed = self._contents.dataflow, self._inputs.leaves
        template = program.template.copy()
        if changed is not None:
            template[program.leaf_node] = changed.reach() * changed.payoff
        template /= self._inputs.scale
        # No total exceeds infinity, so a locked infoset keeps playing its first strategy.
        threshold = np.where(self._inputs.threshold == LOCKED, np.inf, self._inputs.threshold)
        self._template.copy_(torch.tensor(template))
        self._threshold.copy_(torch.tensor(threshold[self._contents.slots.infoset]))
        self._start.copy_(torch.tensor(self._inputs.start))
        self._form.load(inputs)

    def reset(self) -> None:
        for buffer in (self._regret, self._weight, self._average):
            buffer.zero_()

    def run(self, done: int, count: int) -> None:
        if self._window != done // WINDOW:
            self._window = done // WINDOW
            self._table.copy_(torch.tensor(factors(self._method.rule, self._window)))
        self._clock.fill_(done % WINDOW)
        self._replay.run(count)

    def iterate(self) -> None:
        """One iteration, with no read-back and no change of any buffer's address."""
        torch.index_select(self._table, 0, self._clock, out=self._factors)
        self._clock.add_(1)
        for turn in self._turns:
            self._match_regrets()
            self._sweep()
            self._learn(turn)

    def values(self) -> Float64:
        return self._form.payoffs(self._average[None], best=False)[:, 0]

    def exploitabilities(self) -> Float64:
        return exploitability(self._form.payoffs(self._average[None], best=True))

    def export_state(self, instance: int) -> State:
        self._match_regrets()
        parts = {"regret": self._regret, "current": self._strategy[:-1], "average": self._average}
        return {name: LazyArray.of(part.cpu().numpy().copy()) for name, part in parts.items()}

    def import_state(self, state: State) -> None:
        parts = {name: torch.tensor(part.read(0, part.size)) for name, part in state.items()}
        self._average.copy_(parts["average"])
        if "regret" in parts:
            self._regret.copy_(parts["regret"])
            # Without a prediction the weights follow from the regrets, to the last bit.
            # With one, any multiple of the strategy that clears the threshold will do.
            lift = 1 + 2 * self._threshold.nan_to_num(posinf=0).cpu()
            predicted = self._method.rule.predict > 0
            self._weight.copy_(parts["current"] * lift if predicted else self._regret.clamp(min=0))

    def _match_regrets(self) -> None:
        total = self._total.zero_().index_add_(0, self._infoset, self._weight)
        total = total.index_select(0, self._infoset)
        matched = self._weight / total
        torch.where(total > self._threshold, matched, self._start, out=self._strategy[:-1])

    def _sweep(self) -> None:
        strategy, reach, value = self._strategy, self._reach, self._value.copy_(self._template)
        for block in self._blocks:
            onward = reach.index_select(0, block.lane_parent)
            onward.mul_(strategy.index_select(0, block.lane_slot))
            reach.index_copy_(0, block.lane_child, onward)
        for block in reversed(self._blocks):
            share = value.index_select(0, block.child).mul_(strategy.index_select(0, block.slot))
            value.index_add_(0, block.parent, share)

    def _learn(self, turn: _Turn) -> None:
        rule, regret, value = self._method.rule, self._regret[turn.slots], self._value
        gain = value.index_select(0, turn.child).sub_(value.index_select(0, turn.parent))
        gain.mul_(self._reach.index_select(0, turn.opponent)).mul_(turn.sign)
        if rule.predict:
            gain = torch.zeros_like(regret).index_add_(0, turn.slot, gain)
            regret.add_(gain)
        else:
            regret.index_add_(0, turn.slot, gain)
        if self._clips:
            regret.clamp_(min=0)
            if rule.alpha != np.inf:
                regret.mul_(self._keep_positive)
        elif (rule.alpha, rule.beta) != (np.inf, np.inf):
            regret.mul_(torch.where(regret > 0, self._keep_positive, self._keep_negative))
        if self._weight is not self._regret:
            predicted = regret + rule.predict * gain if rule.predict else regret
            torch.clamp(predicted, min=0, out=self._weight[turn.slots])
        self._average[turn.slots].mul_(self._fade).add_(self._reach.index_select(0, turn.plan))

    def _block(self, first: int, end: int) -> _Block:
        program, nodes = self._contents.dataflow, self._contents.summary.nodes
        parent, child = program.parent[first:end], program.child[first:end]
        lane_slot = program.lane_slot[:, first:end]
        lanes = (
            np.append(parent, parent + nodes),
            np.append(child, child + nodes),
            lane_slot.ravel(),
        )
        return _Block(*map(self._indices, (*lanes, parent, child, lane_slot.min(axis=0))))

    def _turn(self, players: tuple[int, ...]) -> _Turn:
        program, slots = self._contents.dataflow, self._contents.slots
        nodes = self._contents.summary.nodes
        own = slice(slots.slots_of(players[0]).start, slots.slots_of(players[-1]).stop)
        slot = program.lane_slot.min(axis=0)
        moves = np.flatnonzero((own.start <= slot) & (slot < own.stop))
        parent, child, slot = program.parent[moves], program.child[moves], slot[moves] - own.start
        mover = (program.lane_slot[1, moves] < slots.count).astype(np.int64)
        plan = np.empty(own.stop - own.start, np.int64)
        plan[slot] = child + mover * nodes
        indices = map(self._indices, (parent, child, slot, parent + (1 - mover) * nodes))
        sign = torch.tensor(1 - 2 * mover, dtype=self._real, device=self.device)
        return _Turn(own, *indices, sign, self._indices(plan))  # type: ignore[call-arg]

    def _buffers(self) -> list[Tensor]:
        held = [
            *vars(self).values(),
            *(part for group in self._blocks + self._turns for part in group),
        ]
        return [buffer for buffer in held if isinstance(buffer, Tensor)]

    def _indices(self, array: Array) -> Tensor:
        return torch.from_numpy(array.astype(np.int64)).to(self.device)

    def _zeros(self, size: int, dtype: torch.dtype | None = None) -> Tensor:
        return torch.zeros(size, dtype=dtype or self._real, device=self.device)
