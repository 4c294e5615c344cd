"""Make a value function of a neural network."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

from cfrc_formats.base import ArgumentError
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.poker.leaves import LeafValues, Leaves
from cfrc_runtime.solve.limits import Pair, is_module


@dataclass(frozen=True)
class ValueNetwork:
    """`network(leaves, range_oop, range_ip)` takes ranges that sum to 1, and gives values in pots.

    Whatever it gives, the results scale with the opponent's reach, sum to zero, and are 0 for the
    combos that a board blocks. With `exact_all_ins`, a leaf with no stack left is checked down.
    """

    network: Any  # a torch module
    _: KW_ONLY
    exact_all_ins: bool = True

    def __post_init__(self) -> None:
        if not is_module(self.network):
            raise ArgumentError(f"the network is a torch module, not {self.network!r:.80}")

    def __call__(self, leaves: Leaves, reach_oop: Buffer, reach_ip: Buffer) -> Pair:
        import torch

        reach = torch.stack([reach_oop, reach_ip])
        values = self._in_pots(leaves, reach) * _size(leaves, reach)
        if self.exact_all_ins and leaves.has_all_ins:
            exact = torch.stack(leaves.check_down(reach_oop, reach_ip))
            values = values.where(leaves.stack[:, None] > 0, exact)
        return values[0], values[1]

    def parameters(self) -> Iterator[Buffer]:
        yield from self.network.parameters()

    def loss(self, data: LeafValues) -> Buffer:
        """The mean squared error in pots, over the combos that the data gives a value."""
        import torch

        if not torch.is_tensor(data.reach_oop):
            raise ArgumentError("a network learns from tensors: make the Batch with tensors=True")
        reach, values = torch.stack(data[1:3]), torch.stack(data[3:])
        size = _size(data.leaves, reach)
        known = data.leaves.held & (size > 0)
        errors = self._in_pots(data.leaves, reach) - values / size.where(size > 0, 1)
        return (errors * known).square().sum() / known.sum()

    def _in_pots(self, leaves: Leaves, reach: Buffer) -> Buffer:
        """[players, leaves, combos]. A player who never comes is taken to hold anything."""
        import torch

        ranges = reach.where(reach.sum(2, keepdim=True) > 0, leaves.held)
        totals = ranges.sum(2, keepdim=True)
        ranges = ranges / totals.where(totals > 0, 1)
        given = self.network(leaves, *ranges.to(next(self.parameters(), reach).dtype))
        shapes = [tuple(getattr(each, "shape", ())) for each in given]
        if shapes != [wanted := tuple(reach.shape[1:])] * 2:
            raise ArgumentError(
                f"the network must give two arrays of the shape {wanted}, not {shapes!s:.80}"
            )
        values = torch.stack(list(given)).to(reach.dtype)
        excess = (ranges * values).sum((0, 2), keepdim=True)
        return (values - excess / 2) * leaves.possible


def _size(leaves: Leaves, reach: Buffer) -> Buffer:
    """[players, leaves, 1] what a network's 1 stands for: the pot times the opponent's reach."""
    return leaves.pot[:, None] * reach.sum(2, keepdim=True).flip(0)
