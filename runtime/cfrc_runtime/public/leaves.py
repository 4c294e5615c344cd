"""The external terminals of a public program, whose values come from a function of both reaches.

Reaches go out, and values come back, by the game's own list of hands. Where a board's symmetries
make hands alike, each gets the mean of their values, which keeps twins equal and the sum at zero.

The leaves also keep their values' average over the iterations. Scores rest on that, and not on
another call: values at the average reaches are one answer of many, and need not deter a deviation.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np

from cfrc_formats.base import Array, Float64, Int16, offsets
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.device import Device
from cfrc_runtime.public.lanes import Lanes
from cfrc_runtime.solve.limits import Pair, ValueCall


class ExternalLeaves(ABC):
    """A leaf is one root of the last street, on one board of one instance, in that order."""

    call: ValueCall

    def __init__(
        self,
        program: PublicProgram,
        lanes: Sequence[Lanes],
        buffers: Mapping[str, Buffer],
        device: Device,
        scale: float,
    ) -> None:
        """`lanes` are the leaves', and `scale` is what the engine's weights carry."""
        last, self._device = len(program.streets) - 1, device
        above, self._size = program.sizes[-2:]
        self._program, self._lanes = program, lanes
        self._per_weight, self._per_value = 1 / scale, scale / program.unit
        self._instances, self._parent_sizes = len(buffers["weights.0"]), above
        names = {"exit_reach": f"exit_reach.{last - 1}", "values": f"values.{last}"}
        names |= {"first_weights": "weights.0", "second_weights": "weights.1"}
        names |= {name: f"leaf_{name}" for name in ("reach", "mean", "shares", "fault")}
        self._buffers = {own: buffers[name] for own, name in names.items()}
        self.tables = {
            name: device.upload(table, "int32") for name, table in self._list_tables().items()
        }
        self._step = 0  # -> shares
        self.reset()

    def reset(self) -> None:
        self.weights = [0.0] * self._instances  # of the iterations in the mean
        self.have_mean = False  # whether it suits the answer

    def begin(self, fades: Float64) -> None:
        """Before a run of iterations, with [instances or 1, iterations] of the average's fade."""
        totals = np.array(
            [
                [*accumulate(each, lambda total, fade: total * fade + 1, initial=weight)][1:]
                for each, weight in zip(fades.tolist(), self.weights, strict=False)
            ]
        )
        self.weights = np.broadcast_to(totals[:, -1], self._instances).tolist()
        self._prepare(1 / totals.T)

    def ask_afresh(self) -> None:
        """Let the values for the present reaches be the mean."""
        self._prepare(np.ones((1, 1)))
        self.ask(averages=True)
        self.check()
        self.have_mean = True

    def recall(self) -> None:
        """Give the leaves their mean values."""
        self._buffers["values"][...] = self._buffers["mean"]

    def check(self) -> None:
        """Refuse any bad number since the run began. It waits for the device."""
        if fault := int(self._device.get(self._buffers["fault"])[0]):
            raise self.call.refusal(*divmod(fault - 1, 2))

    def reaches(self) -> Array:
        """[players, leaves, hands] as the last descents left them."""
        self._offer()
        return self._device.get(self._buffers["reach"]).astype(np.float64)

    def means(self) -> Array:
        """[players, leaves, hands] in the game's payoffs; 0 where a hand has no lane."""
        size, turns = self._size, self._device.get(self._buffers["mean"])
        shape = self._instances, size.boards, size.roots
        means = np.zeros((2, *shape, size.asked_hands))
        for player, (lanes, hands) in enumerate(zip(self._lanes, self._program.hands, strict=True)):
            own = turns[player, : math.prod(shape) * size.widths[player]].reshape(*shape, -1)
            board, lane = np.nonzero(lanes.hand >= 0)
            means[player][:, board, :, hands.names[lanes.hand[board, lane]]] = own[
                :, board, :, lane
            ]
        return means.reshape(2, -1, size.asked_hands) / self._per_value

    def _prepare(self, shares: Float64) -> None:
        self._device.put(self._buffers["shares"][: len(shares)], shares)
        self._buffers["fault"][...] = self._step = 0

    def _exchange(self, reach: Pair, averages: bool) -> None:
        self._take(self.call(*reach), self._step if averages else -1)
        self._step += averages

    def _list_tables(self) -> dict[str, Array]:
        """Each has -1 for none."""
        size, boards = self._size, self._program.streets[-1].boards
        first_image = offsets(boards.kept_by.sum(axis=1))
        hand_of = np.full((2, size.asked_hands), -1)
        parent_lane = np.full((2, size.boards, size.asked_hands), -1)
        alike = np.full((2, first_image[-1], max(size.widths)), -1)
        for player, (lanes, hands) in enumerate(zip(self._lanes, self._program.hands, strict=True)):
            board, lane = np.nonzero(lanes.hand >= 0)
            hand: Int16 = lanes.hand[board, lane]
            hand_of[player, hands.names] = np.arange(len(hands))
            parent_lane[player, board, hands.names[hand]] = lanes.parent_lane[board, lane]
            for held, kept, first in zip(lanes.hand, boards.kept_by, first_image, strict=False):
                # Sorted, so that twins add the same numbers in the same order.
                images = hands.names[np.sort(hands.swapped[kept][:, held[held >= 0]], axis=0)]
                alike[player, first : first + len(images), : images.shape[1]] = images
        return {
            "hand_of": hand_of,  # [players, named hands] -> hand
            "parent_board": boards.parent,  # [boards]
            "parent_lane": parent_lane,  # [players, boards, named hands]
            "alike": alike,  # [players, each board's symmetries, lanes] -> named hand
            "first_image": first_image,  # [boards + 1] -> its rows there
        }

    @abstractmethod
    def ask(self, averages: bool) -> None:
        """Value the leaves for both players, once both reaches have come to the exits above."""

    @abstractmethod
    def _offer(self) -> None:
        """Fill `reach`."""

    @abstractmethod
    def _take(self, given: Pair, step: int) -> None:
        """Fill `values`, and unless `step` is -1, move `mean` by that row of `shares`.

        The first bad number makes `fault` 1 + 2 * its leaf + its player.
        """
