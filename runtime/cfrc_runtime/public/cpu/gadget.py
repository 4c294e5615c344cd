"""The decision above the root on a CPU, as ../gadget.py describes it."""

from typing import NamedTuple

from cfrc_formats.base import Array
from cfrc_runtime.devices.cpu.jit import inlined, kernel
from cfrc_runtime.devices.cpu.vectors import Vector, load, splat, store, where_above, zeros
from cfrc_runtime.public.cpu.schedule import LANES
from cfrc_runtime.public.gadget import (
    FIRST_STATE,
    MEAN_REACH,
    MEAN_WEIGHT,
    PROMISED,
    REACH,
    SHARE,
    TREMBLE,
    WORTH,
)
from cfrc_runtime.rules.to_numba import NumbaRule, apply
from cfrc_runtime.rules.trace import FADE


class LoneAction(NamedTuple):
    """A rule of CFR's family treats each action by itself, once it has the mean."""

    rows: Array
    row: int  # of its first state
    lane: int
    gain: Vector

    @inlined
    def value(self, action: int, mean: Vector) -> Vector:
        return self.gain

    @inlined
    def state(self, number: int, action: int, like: Vector) -> Vector:
        return load(self.rows[self.row + 2 * number], self.lane, like)

    @inlined
    def set_state(self, number: int, action: int, new: Vector) -> None:
        store(self.rows[self.row + 2 * number], self.lane, new)

    @inlined
    def set_weight(self, action: int, weight: Vector) -> None:
        pass


@kernel
def learn_gadget(
    rule: NumbaRule, rows: Array, values: Array, factors: Array, picks_hand: bool, threshold: float
) -> None:
    """`values` are the player's at the root, and `factors` the iteration's row of the table."""
    zero, width, mean, total = zeros(rows, LANES), len(values), 0.0, 0.0
    for lane in range(width):
        rows[MEAN_WEIGHT, lane] = rows[MEAN_WEIGHT, lane] * factors[FADE] + 1
        away = rows[REACH, lane] - rows[MEAN_REACH, lane]
        rows[MEAN_REACH, lane] += away / rows[MEAN_WEIGHT, lane]
        # The row of the reach holds each gain, and then each weight, until the total is known.
        rows[REACH, lane] = (values[lane] - rows[PROMISED, lane]) * rows[WORTH, lane]
        mean += rows[SHARE, lane] * rows[REACH, lane]
    for lane in range(0, width, LANES):
        gain, share = load(rows[REACH], lane, zero), load(rows[SHARE], lane, zero)
        own = share * gain
        if picks_hand:
            own = where_above(load(rows[WORTH], lane, zero), zero, splat(mean, zero), zero)
        weight = _weight(rule, LoneAction(rows, FIRST_STATE, lane, gain), own, factors)
        store(rows[REACH], lane, weight)
        if not picks_hand:
            both = weight + _weight(
                rule, LoneAction(rows, FIRST_STATE + 1, lane, zero), own, factors
            )
            store(
                rows[SHARE], lane, where_above(both, splat(threshold, zero), weight / both, share)
            )
    for lane in range(width * picks_hand):
        total += rows[REACH, lane]
    for lane in range(width):
        if total > threshold:
            rows[SHARE, lane] = rows[REACH, lane] / total
        rows[REACH, lane] = (rows[SHARE, lane] + TREMBLE) * rows[WORTH, lane]


@inlined
def _weight(rule: NumbaRule, action: LoneAction, mean: Vector, factors: Array) -> Vector:
    weight: Vector = apply(rule, action, 1, mean, mean, factors)[1]
    return weight
