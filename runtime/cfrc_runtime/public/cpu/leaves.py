"""External terminals on a CPU."""

import math
from functools import cached_property

import numpy as np

from cfrc_formats.base import Array, Int32
from cfrc_formats.public.program import StreetSize
from cfrc_runtime.devices.cpu.jit import kernel
from cfrc_runtime.public.leaves import ExternalLeaves
from cfrc_runtime.solve.limits import MOST_VALUE, Pair


class CpuLeaves(ExternalLeaves):
    def ask(self, averages: bool) -> None:
        self._offer()
        self._exchange(tuple(self._buffers["reach"]), averages)
        self.check()

    def _offer(self) -> None:
        tables, buffers = self.tables, self._buffers
        for player, weights in enumerate((buffers["first_weights"], buffers["second_weights"])):
            offer_reach(
                self._by_board("exit_reach", player, self._parent_sizes),
                weights * self._per_weight,
                tables["hand_of"][player],
                tables["parent_board"],
                tables["parent_lane"][player],
                buffers["reach"][player].reshape(self._asked_shape),
            )

    def _take(self, given: Pair, step: int) -> None:
        shares = self._buffers["shares"][max(step, 0)] * (step >= 0)
        for player, asked in enumerate(given):
            if not -MOST_VALUE <= asked.min() <= asked.max() <= MOST_VALUE:
                leaf = (abs(asked) <= MOST_VALUE).all(axis=1).argmin()
                self._buffers["fault"][0] = 1 + 2 * leaf + player
                return
            values, mean = (self._by_board(name, player, self._size) for name in ("values", "mean"))
            alike = self.tables["alike"][player], self.tables["first_image"]
            rows = asked.reshape(self._asked_shape)
            take_values(rows, *alike, self._per_value, shares, values, mean)

    @cached_property
    def _asked_shape(self) -> tuple[int, ...]:
        return self._instances, self._size.boards, self._size.roots, self._size.asked_hands

    def _by_board(self, name: str, player: int, size: StreetSize) -> Array:
        shape = self._instances, size.boards, self._size.roots, size.widths[player]
        rows: Array = self._buffers[name][player, : math.prod(shape)].reshape(shape)
        return rows


@kernel
def offer_reach(
    exit_reach: Array,
    weights: Array,
    hand_of: Int32,
    parent_board: Int32,
    parent_lane: Int32,
    reach: Array,
) -> None:
    instances, boards, roots, names = reach.shape
    for instance, board in np.ndindex(instances, boards):
        weight, lanes = weights[instance], parent_lane[board]
        for root in range(roots):
            above, out = (
                exit_reach[instance, parent_board[board], root],
                reach[instance, board, root],
            )
            for name in range(names):
                out[name] = above[lanes[name]] * weight[hand_of[name]] if lanes[name] >= 0 else 0


@kernel
def take_values(
    asked: Array,
    alike: Int32,
    first_image: Int32,
    per_value: float,
    shares: Array,
    values: Array,
    mean: Array,
) -> None:
    instances, boards, roots, width = values.shape
    for instance, board in np.ndindex(instances, boards):
        share, names = shares[instance], alike[first_image[board] : first_image[board + 1]]
        worth = per_value / len(names)
        for root in range(roots):
            at = instance, board, root
            given, out, average = asked[at], values[at], mean[at]
            for lane in range(width):
                total = 0.0
                for image in range(len(names) if names[0, lane] >= 0 else 0):
                    total += given[names[image, lane]]
                out[lane] = total * worth
                average[lane] = average[lane] * (1 - share) + out[lane] * share
