"""Exact values and best responses in torch, for any device.

An infoset may span depths, so a best response cannot follow the dataflow program's blocks.
This sweeps the levels of the sequence form instead, in float64.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from cfrc_formats.arrays import Float64
from cfrc_formats.tree.sequence import SequenceProgram
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.tree.inputs import LOCKED, TreeInputs


class SequenceForm:
    def __init__(self, slots: Slots, program: SequenceProgram, device: str) -> None:
        self._device = device
        self._infoset, self._parent, self._row, self._column = (
            torch.from_numpy(index.astype(np.int64)).to(device)
            for index in (slots.infoset, slots.parent, program.row, program.column)
        )
        self._levels = [
            (slice(first, end), slice(int(slots.first[first]), int(slots.first[end])))
            for first, end in pairwise(slots.level_start.tolist())
        ]

    def load(self, inputs: Sequence[TreeInputs], constant_sum: float = 0) -> None:
        def stacked(arrays: Sequence[Float64]) -> Tensor:
            return torch.from_numpy(np.stack(arrays)).to(self._device)

        first, second = zip(*(each.own_payoffs(constant_sum) for each in inputs), strict=True)
        self._payoffs = stacked(first), stacked(second)
        self._start = stacked([each.start for each in inputs])
        self._locked = stacked([each.threshold for each in inputs]) == LOCKED

    def payoffs(self, average: Tensor, best: bool) -> Float64:
        """[instances, 2] each player's, given [instances, slots] average plans."""
        return self.sweep(average, best)[0][:, -2:].cpu().numpy()

    def sweep(self, average: Tensor, best: bool) -> tuple[Tensor, Tensor]:
        """Counterfactual values: [instances, sequences] and [instances, infosets]."""
        infosets = torch.zeros_like(self._locked, dtype=torch.float64)
        total = infosets.index_add(1, self._infoset, average).masked_fill(self._locked, 0)
        total = total[:, self._infoset]
        strategy = torch.where(total > 0, average / total, self._start)
        plan = torch.nn.functional.pad(strategy, (0, 2), value=1)
        for _, slots in self._levels:
            plan[:, slots] *= plan[:, self._parent[self._infoset[slots]]]

        value = torch.zeros_like(plan)
        value.index_add_(1, self._row, self._payoffs[0] * plan[:, self._column])
        value.index_add_(1, self._column, self._payoffs[1] * plan[:, self._row])
        for level, slots in reversed(self._levels):
            owner, actions = self._infoset[slots] - level.start, value[:, slots]
            mean = infosets[:, level].index_add(1, owner, strategy[:, slots] * actions)
            if best:
                owners = owner.expand_as(actions)
                most = mean.scatter_reduce(1, owners, actions, "amax", include_self=False)
                mean = torch.where(self._locked[:, level], mean, most)
            infosets[:, level] = mean
            value.index_add_(1, self._parent[level], mean)
        return value, infosets
