"""The fused iteration and best response on a CPU. `schedule` explains the tables."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Float64, Int32, Int64
from cfrc_runtime.devices.cpu import vectors
from cfrc_runtime.devices.cpu.jit import inlined, jit, kernel
from cfrc_runtime.devices.cpu.threads import meet
from cfrc_runtime.devices.cpu.vectors import Vector, item, lanes_of, load, splat, store
from cfrc_runtime.rules.to_numba import BEST_RESPONSE, PLAY, NumbaRule, apply
from cfrc_runtime.rules.trace import FADE
from cfrc_runtime.tree.cpu import schedule as codes
from cfrc_runtime.tree.cpu.products import ProductTables, multiply, multiply_all
from cfrc_runtime.tree.cpu.schedule import ACTIONS, LANES, UNIT, Tables

_THREE_VECTORS = 3 * LANES


class Instance(NamedTuple):
    """Few coefficient vectors of shared terms are distinct, so each is stored once."""

    tables: Tables
    shared: Int32  # [shared terms, 2] -> work, pool
    pool: Array  # [distinct vectors * LANES]
    gathered: Array  # [gathered items] coefficient
    threshold: Array  # [units] as in TreeInputs
    state: Array  # [states, cells]
    strategy: Array  # [cells] to play next
    average: Float64  # [cells]
    work: Array  # [cells + units + 1 + products]


class Scoring(NamedTuple):
    normalises: bool  # whether it plays the average, and not `strategy`
    plans: bool  # false if the last call has left the plans in `work`
    best: bool
    tiles: int  # it scores the first players alone if this stops short of the others'


class Tile(NamedTuple):
    """A tile as a rule sees it."""

    instance: Instance
    first: int  # -> cell
    scratch: Array  # [actions * lanes] each action's value, and then its weight
    fade: float

    @inlined
    def value(self, action: int, like: Vector) -> Vector:
        return load(self.scratch, action * lanes_of(like), like)

    @inlined
    def strategy(self, action: int, like: Vector) -> Vector:
        return load(self.instance.strategy, self.first + action * lanes_of(like), like)

    @inlined
    def plan(self, action: int, like: Vector) -> Vector:
        return load(self.instance.work, self.first + action * lanes_of(like), like)

    @inlined
    def state(self, number: int, action: int, like: Vector) -> Vector:
        cell = number * len(self.instance.strategy) + self.first + action * lanes_of(like)
        return load(self.instance.state, cell, like)

    @inlined
    def set_state(self, number: int, action: int, new: Vector) -> None:
        cell = number * len(self.instance.strategy) + self.first + action * lanes_of(new)
        store(self.instance.state, cell, new)

    @inlined
    def set_weight(self, action: int, weight: Vector) -> None:
        """It also adds the plan just played to the average."""
        average, cell = self.instance.average, self.first + action * lanes_of(weight)
        store(self.scratch, action * lanes_of(weight), weight)
        played = vectors.widened(load(self.instance.work, cell, weight))
        store(average, cell, load(average, cell, weight) * splat(self.fade, played) + played)


@kernel
def iterate(
    rule: NumbaRule,
    instance: Instance,
    products: ProductTables | None,
    steps: Int32,
    factors: Float64,
    scratch: Array,
    arrivals: Int64,
    threads: int,
) -> None:
    """One thread's steps, for each row of factors. `scratch` holds a tile, or a circuit's rows."""
    vector, scalar = vectors.zeros(scratch, LANES), vectors.zeros(scratch, 1)
    registers = vectors.local_array(scratch, _THREE_VECTORS)
    for iteration in range(len(factors)):
        row = factors[iteration]
        for step in range(len(steps)):
            first, end = item(steps, 3 * step + 1), item(steps, 3 * step + 2)
            if item(steps, 3 * step) == codes.UP:
                for tile in range(first, end):
                    actions = _tile(instance, tile)[ACTIONS]
                    # A constant count of actions unrolls the loops over them.
                    if _is_lone(instance, tile):
                        _learn(rule, row, instance, tile, actions, scratch, scalar)
                    elif actions == 2:
                        _learn(rule, row, instance, tile, 2, registers, vector)
                    elif actions == 3:
                        _learn(rule, row, instance, tile, 3, registers, vector)
                    else:
                        _learn(rule, row, instance, tile, actions, scratch, vector)
            elif item(steps, 3 * step) == codes.DOWN:
                _plan_tiles(instance, first, end)
            else:
                multiply(products, instance.work, scratch, item(steps, 3 * step), first, end)
            if threads > 1:
                meet(arrivals, threads)


@kernel
def score(
    instance: Instance, products: ProductTables | None, task: Scoring, scratch: Array, out: Array
) -> None:
    """[players] payoffs into `out`. It overwrites `work` and, if it normalises, `strategy`."""
    vector, scalar = vectors.zeros(scratch, LANES), vectors.zeros(scratch, 1)
    tiles = len(instance.tables.tiles) - 1
    for tile in range(tiles * task.normalises):
        if _is_lone(instance, tile):
            _normalise(instance, tile, scalar)
        else:
            _normalise(instance, tile, vector)
    if task.plans:
        _plan_tiles(instance, 0, tiles)
        multiply_all(products, instance.work, scratch)
    for tile in range(task.tiles):
        if _is_lone(instance, tile):
            _score(task.best, instance, tile, scratch, scalar)
        else:
            _score(task.best, instance, tile, scratch, vector)
    for player in range(len(out)):
        empty_sequence = len(instance.tables.row_start) - 1 - len(out) + player
        store(out, player, _row_sum(instance, empty_sequence, scalar))


@inlined
def _tile(instance: Instance, tile: int) -> tuple[int, int, int, int]:
    at, tiles = tile * codes.TILE_FIELDS, instance.tables.tiles
    return (
        item(tiles, at + codes.CELL),
        item(tiles, at + ACTIONS),
        item(tiles, at + codes.ROW),
        item(tiles, at + UNIT),
    )


@inlined
def _is_lone(instance: Instance, tile: int) -> bool:
    return _tile(instance, tile + 1)[UNIT] - _tile(instance, tile)[UNIT] == 1


@inlined
def _row_sum(instance: Instance, row: int, zero: Vector) -> Vector:
    start, shared, work = instance.tables.row_start, instance.shared, instance.work
    even = odd = zero  # two sums, so that one addition need not wait for the last
    at, end = 2 * item(start, 2 * row), 2 * item(start, 2 * row + 2)
    while at < end:
        source, next_source = item(work, item(shared, at)), item(work, item(shared, at + 2))
        even += splat(source, zero) * load(instance.pool, item(shared, at + 1), zero)
        odd += splat(next_source, zero) * load(instance.pool, item(shared, at + 3), zero)
        at += 4
    at, end = item(start, 2 * row + 1), item(start, 2 * row + 3)
    while at < end:
        sources = vectors.gather(work, 0, instance.tables.gathered_source, at, zero)
        even, odd = odd, even + sources * load(instance.gathered, at, zero)
        at += lanes_of(zero)
    return even + odd


@inlined
def _mean_value(at: Tile, row: int, actions: int, zero: Vector) -> Vector:
    """It leaves each action's value in the scratch."""
    mean = splat(-0.0, zero)  # adding to this, unlike to 0, compiles to nothing
    for action in range(actions):
        value = _row_sum(at.instance, row + action, zero)
        store(at.scratch, action * lanes_of(zero), value)
        mean += load(at.instance.strategy, at.first + action * lanes_of(zero), zero) * value
    return mean


@inlined
def _learn(
    rule: NumbaRule,
    factors: Float64,
    instance: Instance,
    tile: int,
    actions: int,
    scratch: Array,
    zero: Vector,
) -> None:
    """Apply the rule to one tile, and normalise its weights."""
    first, _, row, unit = _tile(instance, tile)
    at = Tile(instance, first, scratch, item(factors, FADE))
    mean = _mean_value(at, row, actions, zero)
    result, total = apply(rule, at, actions, mean, load(instance.threshold, unit, zero), factors)
    threshold = load(instance.threshold, unit, zero)  # again, as holding it would spill registers
    result = vectors.where_above(zero, threshold, mean, result)
    store(instance.work, instance.tables.values_at + unit, result)

    one = splat(1, zero)
    scale = one / vectors.where_above(total, threshold, total, splat(actions, zero))
    for action in range(actions):
        cell, weight = first + action * lanes_of(zero), load(scratch, action * lanes_of(zero), zero)
        share = vectors.where_above(total, threshold, weight, one) * scale
        locked = load(instance.strategy, cell, zero)
        store(instance.strategy, cell, vectors.where_above(zero, threshold, locked, share))


@inlined
def _score(best: bool, instance: Instance, tile: int, scratch: Array, zero: Vector) -> None:
    first, actions, row, unit = _tile(instance, tile)
    at = Tile(instance, first, scratch, 0.0)
    mean, threshold = _mean_value(at, row, actions, zero), load(instance.threshold, unit, zero)
    if best:
        result, _ = apply(BEST_RESPONSE, at, actions, mean, threshold, ())
    else:
        result, _ = apply(PLAY, at, actions, mean, threshold, ())
    result = vectors.where_above(zero, threshold, mean, result)
    store(instance.work, instance.tables.values_at + unit, result)


@inlined
def _plan_tiles(instance: Instance, first: int, end: int) -> None:
    for tile in range(end - 1, first - 1, -1):
        actions, vector = _tile(instance, tile)[ACTIONS], vectors.zeros(instance.work, LANES)
        if _is_lone(instance, tile):
            _plan(instance, tile, actions, vectors.zeros(instance.work, 1))
        elif actions == 2:
            _plan(instance, tile, 2, vector)
        elif actions == 3:
            _plan(instance, tile, 3, vector)
        else:
            _plan(instance, tile, actions, vector)


@inlined
def _plan(instance: Instance, tile: int, actions: int, zero: Vector) -> None:
    first, _, _, unit = _tile(instance, tile)
    reach = vectors.gather(instance.work, 0, instance.tables.unit_parent, unit, zero)
    for action in range(actions):
        cell = first + action * lanes_of(zero)
        store(instance.work, cell, reach * load(instance.strategy, cell, zero))


@inlined
def _normalise(instance: Instance, tile: int, zero: Vector) -> None:
    first, actions, _, unit = _tile(instance, tile)
    total = nothing = vectors.widened(zero)
    for action in range(actions):
        total += load(instance.average, first + action * lanes_of(zero), zero)
    threshold, one = vectors.widened(load(instance.threshold, unit, zero)), splat(1, nothing)
    divisor = vectors.where_above(total, nothing, total, splat(actions, nothing))
    for action in range(actions):
        cell = first + action * lanes_of(zero)
        share = (
            vectors.where_above(total, nothing, load(instance.average, cell, zero), one) / divisor
        )
        locked = vectors.widened(load(instance.strategy, cell, zero))
        store(instance.strategy, cell, vectors.where_above(nothing, threshold, locked, share))


@jit
def distinct_vectors(bits: Int64) -> tuple[Int64, Int64]:
    """For [vectors, words]: the first of each distinct vector, and [vectors] -> that list."""
    size = 16
    while size < 2 * len(bits):
        size *= 2
    table = np.full(size, -1)  # open addressing; -> distinct vector
    firsts, which = np.empty(len(bits), np.int64), np.empty(len(bits), np.int64)
    count = 0
    for vector in range(len(bits)):
        code = 0
        for word in bits[vector]:
            code = (code ^ word ^ (word >> 32)) * 0x2545F4914F6CDD1D
            code ^= code >> 29
        at = code & (size - 1)
        while table[at] >= 0 and not _same(bits[firsts[table[at]]], bits[vector]):
            at = (at + 1) & (size - 1)
        if table[at] < 0:
            table[at], firsts[count] = count, vector
            count += 1
        which[vector] = table[at]
    return firsts[:count], which


@jit
def _same(left: Int64, right: Int64) -> bool:
    differing = 0
    for word in range(len(left)):
        differing |= left[word] ^ right[word]
    return differing == 0
