"""Give a batch on a GPU new root ranges, all at once and with no array passing through the host."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cfrc_formats.base import Float64
from cfrc_formats.contents import TreeContents
from cfrc_runtime.devices.arrays import Buffer, Torch
from cfrc_runtime.tree.engine import LOCKED, TreeInputs, tie_thresholds
from cfrc_runtime.tree.gpu.engine import GpuTreeEngine
from cfrc_runtime.tree.sweeps import Sweeps


class RootLoader:
    """What `TreeProblem.inputs` does for one instance. A tensor's last axis counts instances."""

    def __init__(
        self, contents: TreeContents, payoffs: Sequence[Float64], engine: GpuTreeEngine
    ) -> None:
        """`payoffs` is [instances][leaves], as the engine has them."""
        self._engine, self._library = engine, Torch(engine.device.name)
        convert, leaves, program = self._library.convert, contents.leaves, contents.sequence
        self._branches = len(leaves.root) if leaves.chance_root else None
        self._sweeps = Sweeps(contents.slots, program, self._library)
        self._branch, self._entry = convert(leaves.branch), convert(contents.leaf_entry)
        self._entries, self._chance = contents.summary.entries, convert(leaves.chance[:, None])
        differ = any(each is not payoffs[0] for each in payoffs)
        self._payoff = convert(np.stack(payoffs if differ else payoffs[:1], 1))
        first, *_ = inputs = engine.inputs
        self._locked = convert(first.locked[:, None])
        offsets = convert(np.transpose([each.offsets for each in inputs]))
        self._kept = replace(first, start=convert(first.start[:, None]), offsets=offsets)

    def __call__(self, weights: Tensor) -> bool:
        """[instances, branches]. False, with nothing changed, if the host must see to them."""
        if weights.shape[1] != self._branches:
            return False
        root = weights.T / weights.amax(1)
        if not ((weights >= 0).all() & root.isfinite().all()):
            return False
        return self._engine.reweigh(self._inputs(root / root.sum(0)))

    def _inputs(self, root: Tensor) -> TreeInputs:
        method, reach = self._engine.setup.method, root[self._branch] * self._chance
        paid = reach * self._payoff
        payoff, chance, size = map(self._merged, (paid, reach, paid.abs()))
        magnitude = self._sweeps.by_sequence([size, size])
        exponent = torch.frexp(magnitude.amax(0)).exponent.clamp(max=1023) * method.is_unitless
        scale = self._library.convert(np.ldexp(1.0, exponent.cpu().numpy()))
        threshold = tie_thresholds(self._sweeps, magnitude / scale, method.dtype)
        return replace(
            self._kept,
            scale=scale,
            payoffs=(payoff,),
            chance=chance,
            threshold=threshold.masked_fill_(self._locked, LOCKED),
        )

    def _merged(self, of_leaves: Tensor) -> Buffer:
        """[entries]. Unlike `index_add_`, this adds in the same order on every run."""
        totals = self._library.zeros(self._entries, of_leaves)
        return totals.index_put_((self._entry,), of_leaves, accumulate=True)
