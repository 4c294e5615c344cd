"""The two players' nodes on a CPU: the opponent's reach splits, and the player's values join."""

from typing import NamedTuple, cast

import numpy as np

from cfrc_formats.base import Array, Int32
from cfrc_runtime.devices.cpu.halves import load_state, store_state
from cfrc_runtime.devices.cpu.jit import inlined
from cfrc_runtime.devices.cpu.vectors import (
    Vector,
    entry,
    larger,
    load,
    prefetch,
    splat,
    store,
    where_above,
    zeros,
)
from cfrc_runtime.public.cpu.schedule import LANES
from cfrc_runtime.rules.to_numba import NumbaRule, apply

FREE = cast(int, np.intp(-1))  # of a node with no lock

# A pass reads the state nearly in order, and fetches it this many cells ahead. The processor's own
# guesses leave an iteration 1.4 times slower.
_AHEAD = 4096


class Node(NamedTuple):
    """Its state's rows follow one another in memory, from the first, at which arrays start."""

    scratch: Array
    rows: Int32  # -> scratch: those that the operation reads, then those that it writes
    played: Array  # the strategy is in proportion to its positive part
    threshold: float
    locks: Array


class Average(NamedTuple):
    """The opponent's at a node."""

    wanted: bool
    sums: Array
    fade: float
    dither: int


class Learning(NamedTuple):
    """What a rule reads and writes at a node."""

    plans: Array
    upcoming: Array
    states: Array
    state_stride: int
    stores_weights: bool
    dither: int
    factors: Array


class Choice(NamedTuple):
    """A vector of the lanes of the player's node, as a rule sees it."""

    node: Node
    learning: Learning
    lock: int
    lane: int
    scale: Vector  # as `_matching` gives them
    uniform: Vector

    @inlined
    def value(self, action: int, mean: Vector) -> Vector:
        value = load(self.node.scratch, entry(self.node.rows, action) + self.lane, mean)
        return _if_free(self.node, self.lock, _cell(self, action), value, mean)

    @inlined
    def strategy(self, action: int, like: Vector) -> Vector:
        return _probability(self.node, self.lock, _cell(self, action), self.scale, self.uniform)

    @inlined
    def plan(self, action: int, like: Vector) -> Vector:
        return load_state(self.learning.plans, _cell(self, action), like)

    @inlined
    def state(self, number: int, action: int, like: Vector) -> Vector:
        cell = number * self.learning.state_stride + _cell(self, action)
        return load_state(self.learning.states, cell, like)

    @inlined
    def set_state(self, number: int, action: int, new: Vector) -> None:
        cell = number * self.learning.state_stride + _cell(self, action)
        store_state(self.learning.states, cell, new, self.learning.dither)

    @inlined
    def set_weight(self, action: int, weight: Vector) -> None:
        if self.learning.stores_weights:
            store_state(self.learning.upcoming, _cell(self, action), weight, self.learning.dither)


@inlined
def split(node: Node, actions: int, lock: int, average: Average) -> None:
    """`lock` is where the node's locks start, or FREE."""
    zero, width = zeros(node.scratch, LANES), len(node.played)
    for lane in range(0, width, LANES):
        scale, uniform = _matching(node, actions, lock, lane, zero)
        above = load(node.scratch, entry(node.rows, 0) + lane, zero)
        for action in range(actions):
            cell, ahead = action * width + lane, _AHEAD + lane * actions + action * LANES
            prefetch(node.played, ahead)
            reach = above * _probability(node, lock, cell, scale, uniform)
            store(node.scratch, entry(node.rows, 1 + action) + lane, reach)
            if average.wanted:
                prefetch(average.sums, ahead)
                faded = load_state(average.sums, cell, zero) * splat(average.fade, zero)
                store_state(average.sums, cell, faded + reach, average.dither)


@inlined
def join(
    rule: NumbaRule, node: Node, actions: int, lock: int, learning: Learning, needs_mean: bool
) -> None:
    zero, width = zeros(node.scratch, LANES), len(node.played)
    for lane in range(0, width, LANES):
        mean = scale = uniform = zero
        if needs_mean:
            scale, uniform = _matching(node, actions, lock, lane, zero)
            for action in range(actions):
                prefetch(node.played, _AHEAD + lane * actions + action * LANES)
                share = _probability(node, lock, action * width + lane, scale, uniform)
                mean += share * load(node.scratch, entry(node.rows, action) + lane, zero)
        at = Choice(node, learning, lock, lane, scale, uniform)
        result, _ = apply(rule, at, actions, mean, splat(node.threshold, zero), learning.factors)
        if lock != FREE:
            result = where_above(_free_actions(node, actions, lock, lane, zero), zero, result, mean)
        store(node.scratch, entry(node.rows, actions) + lane, result)


@inlined
def add_up(scratch: Array, rows: Int32, actions: int, width: int) -> None:
    for lane in range(0, width, LANES):
        total = load(scratch, entry(rows, 0) + lane, zeros(scratch, LANES))
        for action in range(1, actions):
            total += load(scratch, entry(rows, action) + lane, total)
        store(scratch, entry(rows, actions) + lane, total)


@inlined
def _matching(
    node: Node, actions: int, lock: int, lane: int, zero: Vector
) -> tuple[Vector, Vector]:
    """A free action's probability is its weight * the first + the second."""
    total, threshold = _weight(node, lock, lane, zero), splat(node.threshold, zero)
    for action in range(1, actions):
        total += _weight(node, lock, action * len(node.played) + lane, zero)
    free = _free_actions(node, actions, lock, lane, zero)
    share = splat(1, zero) / where_above(total, threshold, total, free)
    return where_above(total, threshold, share, zero), where_above(total, threshold, zero, share)


@inlined
def _free_actions(node: Node, actions: int, lock: int, lane: int, zero: Vector) -> Vector:
    count, one = splat(actions, zero), splat(1, zero)
    if lock != FREE:
        for action in range(actions):
            count = count - _if_free(node, lock, action * len(node.played) + lane, zero, one)
    return count


@inlined
def _probability(node: Node, lock: int, cell: int, scale: Vector, uniform: Vector) -> Vector:
    even = _if_free(node, lock, cell, uniform, splat(0, scale))
    return _weight(node, lock, cell, scale) * scale + even


@inlined
def _weight(node: Node, lock: int, cell: int, like: Vector) -> Vector:
    weight = larger(load_state(node.played, cell, like), splat(0, like))
    if lock != FREE:
        weight = _if_free(node, lock, cell, weight, load(node.locks, lock + cell, like))
    return weight


@inlined
def _if_free(node: Node, lock: int, cell: int, free: Vector, otherwise: Vector) -> Vector:
    if lock != FREE:
        free = where_above(splat(0, free), load(node.locks, lock + cell, free), free, otherwise)
    return free


@inlined
def _cell(at: Choice, action: int) -> int:
    return action * len(at.node.played) + at.lane
