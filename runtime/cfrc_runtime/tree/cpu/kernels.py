"""The fused iteration and best response on a CPU. `cpu_schedule` explains the tables."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.arrays import Array, Float64, Int32, Int64
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.devices.cpu.threads import meet
from cfrc_runtime.devices.cpu.vectors import (
    Vector,
    discounted,
    gather,
    inlined,
    item,
    kernel,
    lanes_of,
    larger,
    load,
    local_array,
    splat,
    store,
    where_above,
    widened,
    zeros,
)
from cfrc_runtime.rules import FADE, KEEP_NEGATIVE, KEEP_POSITIVE, PREDICT
from cfrc_runtime.tree.cpu.schedule import (
    ACTIONS,
    CELL,
    LANES,
    ROW,
    TILE_FIELDS,
    UNIT,
    UP,
    Tables,
)

_THREE_VECTORS = 3 * LANES


class Numbers(NamedTuple):
    """One instance's payoffs. Few coefficient vectors are distinct, so each is stored once."""

    shared: Int32  # [shared terms, 2] -> work, pool
    pool: Array  # [distinct vectors * LANES]
    gathered: Array  # [gathered items] coefficient
    threshold: Array  # [units] as in TreeInputs


class Cells(NamedTuple):
    regret: Array  # [cells]
    current: Array  # [cells] the strategy to play next
    average: Float64  # [cells]
    work: Array  # [cells + units + 1]


@kernel
def iterate(
    tables: Tables,
    numbers: Numbers,
    cells: Cells,
    steps: Int32,
    factors: Float64,
    tiny: float,
    scratch: Array,
    arrivals: Int64,
    threads: int,
) -> None:
    """One thread's steps, for each row of factors. `scratch` is [most actions * LANES]."""
    vector, scalar = zeros(scratch, LANES), zeros(scratch, 1)
    registers = local_array(scratch, _THREE_VECTORS)
    for iteration in range(len(factors)):
        rule = factors[iteration]
        for step in range(len(steps)):
            first, end = item(steps, 3 * step + 1), item(steps, 3 * step + 2)
            if item(steps, 3 * step) == UP:
                for tile in range(first, end):
                    actions = _tile(tables, tile)[ACTIONS]
                    # A constant count of actions unrolls the loops over them.
                    if _is_lone(tables, tile):
                        _learn(tables, numbers, cells, tile, actions, rule, tiny, scratch, scalar)
                    elif actions == 2:
                        _learn(tables, numbers, cells, tile, 2, rule, tiny, registers, vector)
                    elif actions == 3:
                        _learn(tables, numbers, cells, tile, 3, rule, tiny, registers, vector)
                    else:
                        _learn(tables, numbers, cells, tile, actions, rule, tiny, scratch, vector)
            else:
                _plan_tiles(tables, cells, first, end)
            if threads > 1:
                meet(arrivals, threads)


@kernel
def plan(tables: Tables, cells: Cells) -> None:
    _plan_tiles(tables, cells, 0, len(tables.tiles) - 1)


@kernel
def evaluate(tables: Tables, numbers: Numbers, cells: Cells, best: bool, out: Array) -> None:
    """Each player's payoff under the average, into `out`; overwrites `current` and `work`."""
    vector, scalar = zeros(cells.work, LANES), zeros(cells.work, 1)
    tiles = len(tables.tiles) - 1
    for tile in range(tiles):
        if _is_lone(tables, tile):
            _normalise(tables, numbers, cells, tile, scalar)
        else:
            _normalise(tables, numbers, cells, tile, vector)
    _plan_tiles(tables, cells, 0, tiles)
    for tile in range(tiles):
        if _is_lone(tables, tile):
            _respond(tables, numbers, cells, tile, best, scalar)
        else:
            _respond(tables, numbers, cells, tile, best, vector)
    for player in range(2):
        empty_sequence = len(tables.row_start) - 3 + player
        store(out, player, _row_sum(tables, numbers, cells.work, empty_sequence, scalar))


@inlined
def _tile(tables: Tables, tile: int) -> tuple[int, int, int, int]:
    at, tiles = tile * TILE_FIELDS, tables.tiles
    return (
        item(tiles, at + CELL),
        item(tiles, at + ACTIONS),
        item(tiles, at + ROW),
        item(tiles, at + UNIT),
    )


@inlined
def _is_lone(tables: Tables, tile: int) -> bool:
    return _tile(tables, tile + 1)[UNIT] - _tile(tables, tile)[UNIT] == 1


@inlined
def _row_sum(tables: Tables, numbers: Numbers, work: Array, row: int, zero: Vector) -> Vector:
    start, shared = tables.row_start, numbers.shared
    even = odd = zero  # two sums, so that one addition need not wait for the last
    at, end = 2 * item(start, 2 * row), 2 * item(start, 2 * row + 2)
    while at < end:
        source, next_source = item(work, item(shared, at)), item(work, item(shared, at + 2))
        even += splat(source, zero) * load(numbers.pool, item(shared, at + 1), zero)
        odd += splat(next_source, zero) * load(numbers.pool, item(shared, at + 3), zero)
        at += 4
    at, end = item(start, 2 * row + 1), item(start, 2 * row + 3)
    while at < end:
        sources = gather(work, 0, tables.gathered_source, at, zero)
        even, odd = odd, even + sources * load(numbers.gathered, at, zero)
        at += lanes_of(zero)
    return even + odd


@inlined
def _learn(
    tables: Tables,
    numbers: Numbers,
    cells: Cells,
    tile: int,
    actions: int,
    rule: Float64,
    tiny: float,
    scratch: Array,
    zero: Vector,
) -> None:
    """Values, regrets, the average and the next strategy of one tile."""
    first, _, row, unit = _tile(tables, tile)
    lanes = lanes_of(zero)
    value = total = splat(-0.0, zero)  # adding to this, unlike to 0, compiles to nothing
    for action in range(actions):
        action_value = _row_sum(tables, numbers, cells.work, row + action, zero)
        store(scratch, action * lanes, action_value)
        value += load(cells.current, first + action * lanes, zero) * action_value
    store(cells.work, tables.values_at + unit, value)

    keep_positive = splat(item(rule, KEEP_POSITIVE), zero)
    keep_negative = splat(item(rule, KEEP_NEGATIVE), zero)
    predict, fade = splat(item(rule, PREDICT), zero), splat(item(rule, FADE), widened(zero))
    for action in range(actions):
        cell = first + action * lanes
        gain = load(scratch, action * lanes, zero) - value
        regret = load(cells.regret, cell, zero) + gain
        regret = discounted(regret, keep_positive, keep_negative, splat(tiny, zero))
        store(cells.regret, cell, regret)
        weight = larger(regret + predict * gain, zero)
        store(scratch, action * lanes, weight)
        total += weight
        played = widened(load(cells.work, cell, zero))
        store(cells.average, cell, load(cells.average, cell, zero) * fade + played)

    threshold, one = load(numbers.threshold, unit, zero), splat(1, zero)
    scale = one / where_above(total, threshold, total, splat(actions, zero))
    for action in range(actions):
        cell = first + action * lanes
        share = where_above(total, threshold, load(scratch, action * lanes, zero), one) * scale
        locked = load(cells.current, cell, zero)
        store(cells.current, cell, where_above(zero, threshold, locked, share))


@inlined
def _plan_tiles(tables: Tables, cells: Cells, first: int, end: int) -> None:
    for tile in range(end - 1, first - 1, -1):
        actions, vector = _tile(tables, tile)[ACTIONS], zeros(cells.work, LANES)
        if _is_lone(tables, tile):
            _plan(tables, cells, tile, actions, zeros(cells.work, 1))
        elif actions == 2:
            _plan(tables, cells, tile, 2, vector)
        elif actions == 3:
            _plan(tables, cells, tile, 3, vector)
        else:
            _plan(tables, cells, tile, actions, vector)


@inlined
def _plan(tables: Tables, cells: Cells, tile: int, actions: int, zero: Vector) -> None:
    first, _, _, unit = _tile(tables, tile)
    reach = gather(cells.work, 0, tables.unit_parent, unit, zero)
    for action in range(actions):
        cell = first + action * lanes_of(zero)
        store(cells.work, cell, reach * load(cells.current, cell, zero))


@inlined
def _normalise(tables: Tables, numbers: Numbers, cells: Cells, tile: int, zero: Vector) -> None:
    first, actions, _, unit = _tile(tables, tile)
    total = nothing = widened(zero)
    for action in range(actions):
        total += load(cells.average, first + action * lanes_of(zero), zero)
    threshold, one = widened(load(numbers.threshold, unit, zero)), splat(1, nothing)
    divisor = where_above(total, nothing, total, splat(actions, nothing))
    for action in range(actions):
        cell = first + action * lanes_of(zero)
        share = where_above(total, nothing, load(cells.average, cell, zero), one) / divisor
        locked = widened(load(cells.current, cell, zero))
        store(cells.current, cell, where_above(nothing, threshold, locked, share))


@inlined
def _respond(
    tables: Tables, numbers: Numbers, cells: Cells, tile: int, best: bool, zero: Vector
) -> None:
    first, actions, row, unit = _tile(tables, tile)
    mean, most = zero, splat(-np.inf, zero)
    for action in range(actions):
        action_value = _row_sum(tables, numbers, cells.work, row + action, zero)
        mean += load(cells.current, first + action * lanes_of(zero), zero) * action_value
        most = larger(action_value, most)
    value = where_above(zero, load(numbers.threshold, unit, zero), mean, most) if best else mean
    store(cells.work, tables.values_at + unit, value)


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
