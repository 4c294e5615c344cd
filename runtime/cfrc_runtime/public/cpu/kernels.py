"""A pass over one street on a CPU. Threads take boards from a shared counter."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int16, Int32, Int64
from cfrc_runtime.devices.cpu import vectors
from cfrc_runtime.devices.cpu.halves import load_state, store_state
from cfrc_runtime.devices.cpu.jit import inlined, kernel
from cfrc_runtime.devices.cpu.threads import fetch_add
from cfrc_runtime.devices.cpu.vectors import Vector, item, load, splat, store, where_above, zeros
from cfrc_runtime.public.cpu import schedule as codes
from cfrc_runtime.public.cpu.schedule import LANES, Schedule
from cfrc_runtime.public.cpu.terminals import Hands, Scratch, add_terminals
from cfrc_runtime.public.lanes import CHILD_SHIFT
from cfrc_runtime.rules.to_numba import BEST_RESPONSE, PLAY, NumbaRule, apply


class Street(NamedTuple):
    """What a pass reads and writes. Buffers are [instances, boards, rows, width]."""

    schedule: Schedule
    own: Hands
    opponent: Hands
    twin: Int16  # [boards, width] the player's
    hand: Int16  # [boards, width] the opponent's
    parent_lane: Int16  # [boards, width] the opponent's
    parent_board: Int32  # [boards]
    lock_at: Int32  # [boards, nodes] -> locks, or -1
    locks: Array
    watched: Array  # [actions, width] gets the action values at the watched node
    # These are `PublicEngine._pass_buffers`.
    weights: Array
    state: Array
    played: Array
    opposed: Array
    plan: Array
    upcoming: Array
    average: Array
    root_reach: Array  # ones on the first street
    exit_reach: Array
    exit_value: Array
    values: Array


class Settings(NamedTuple):
    learns: bool
    best: bool
    stores_weights: bool
    averages: bool
    watched_node: int
    fade: float
    threshold: float
    dither: int  # of the rule's stores
    average_dither: int
    factors: tuple[float, ...]  # the iteration's row of the rule's table


class Sweep(NamedTuple):
    rule: NumbaRule
    street: Street
    settings: Settings
    scratch: Scratch


class Node(NamedTuple):
    number: int
    row: int  # -> scratch: the reach that arrives, or the value that leaves
    actions: int
    rows: Int32  # [actions] -> scratch
    state: tuple[int, int, int]  # -> the row of its first action; the others follow it in memory
    lock: int  # -> locks, or -1


class Played(NamedTuple):
    """A node's strategy is in proportion to its weights."""

    stored: Array  # starts at the node's first row
    locks: Array
    lock: int  # -> locks, or -1


class Choice(NamedTuple):
    """A vector of the lanes of the player's node, as a rule sees it."""

    lane: int
    width: int
    values: Array  # the scratch
    rows: Int32  # [actions] -> scratch
    played: Played
    plans: Array  # this and the next two start at the node's first row
    upcoming: Array
    states: Array
    state_stride: int
    stores_weights: bool
    dither: int
    scale: Vector  # as `_matching` gives them
    uniform: Vector

    @inlined
    def value(self, action: int, like: Vector) -> Vector:
        return load(self.values, item(self.rows, action) + self.lane, like)

    @inlined
    def strategy(self, action: int, like: Vector) -> Vector:
        return _share(self.played, action * self.width + self.lane, self.scale, self.uniform)

    @inlined
    def plan(self, action: int, like: Vector) -> Vector:
        return load_state(self.plans, action * self.width + self.lane, like)

    @inlined
    def state(self, number: int, action: int, like: Vector) -> Vector:
        cell = number * self.state_stride + action * self.width + self.lane
        return load_state(self.states, cell, like)

    @inlined
    def set_state(self, number: int, action: int, new: Vector) -> None:
        cell = number * self.state_stride + action * self.width + self.lane
        store_state(self.states, cell, new, self.dither)

    @inlined
    def set_weight(self, action: int, weight: Vector) -> None:
        if self.stores_weights:
            store_state(self.upcoming, action * self.width + self.lane, weight, self.dither)


@kernel
def sweep_boards(
    rule: NumbaRule, street: Street, settings: Settings, scratch: Scratch, taken: Int64
) -> None:
    boards = len(street.hand)
    task = fetch_add(taken, 0)
    while task < len(street.weights) * boards:
        instance, board = divmod(task, boards)
        _pick(scratch.weight, 0, street.weights[instance], street.hand[board])
        for at in range(len(street.schedule.operations)):
            _operate(Sweep(rule, street, settings, scratch), at, instance, board)
        task = fetch_add(taken, 0)


@kernel
def gather_exits(
    from_child: Int32, root_value: Array, exit_value: Array, chance: float, taken: Int64
) -> None:
    """Average the next street's values over the deals, in order."""
    instances, boards, exits, width = exit_value.shape
    task = fetch_add(taken, 0)
    while task < instances * boards * exits:
        instance, board, entry = task // (boards * exits), task // exits % boards, task % exits
        out, below = exit_value[instance, board, entry], root_value[instance]
        row, stride = entry * below.shape[2], exits * below.shape[2]
        for lane in range(width):
            out[lane] = 0
        for deal in range(from_child.shape[1]):
            places = from_child[board, deal]
            for lane in range(width):
                place = item(places, lane)
                if place >= 0:
                    child, child_lane = place >> CHILD_SHIFT, place & (2**CHILD_SHIFT - 1)
                    out[np.uint64(lane)] += item(below, child * stride + row + child_lane)
        for lane in range(width):
            out[lane] *= chance
        task = fetch_add(taken, 0)


@inlined
def _operate(sweep: Sweep, at: int, instance: int, board: int) -> None:
    _, street, settings, scratch = sweep
    schedule, zero = street.schedule, zeros(scratch.reach, LANES)
    operation = schedule.operations[at]
    code, index, row = item(operation, 0), item(operation, 1), item(operation, 2)
    if code == codes.ENTER:
        above = street.root_reach[instance, street.parent_board[board], index]
        _pick(scratch.reach, row, above, street.parent_lane[board])
    elif code == codes.EXIT_REACH:
        out = street.exit_reach[instance, board, index]
        for lane in range(0, len(out), LANES):
            store(out, lane, load(scratch.reach, row + lane, zero))
    elif code == codes.EXIT_VALUE:
        below = street.exit_value[instance, board, index]
        for lane in range(0, len(below), LANES):
            value = vectors.gather(below, 0, street.twin[board], lane, zero)
            store(scratch.value, row + lane, load(scratch.value, row + lane, zero) + value)
    elif code == codes.LEAVE:
        out = street.values[instance, board, index]
        for lane in range(0, len(out), LANES):
            store(out, lane, load(scratch.value, row + lane, zero))
            store(scratch.value, row + lane, zero)
    elif code == codes.TERMINALS:
        add_terminals(schedule, index, street.own[board], street.opponent[board], scratch)
    else:
        first, actions = item(operation, 3), item(operation, 4)
        rows = schedule.action_rows[item(operation, 5) :]
        lock = street.lock_at[board, index]
        node = Node(index, row, actions, rows, (instance, board, first), lock)
        weights = (street.opposed if code == codes.SPLIT else street.played)[node.state]
        played = Played(weights, street.locks, lock)
        # With a constant count the loops over actions unroll, and their rows stay in registers.
        if code == codes.JOIN and settings.best:
            _join(sweep, BEST_RESPONSE, node, actions, played, node.lock >= 0)
        elif code == codes.JOIN and not settings.learns:
            _watch(sweep, node)
            _join(sweep, PLAY, node, actions, played, True)
        elif actions == 2:
            _decide(sweep, code, node, 2, played)
        elif actions == 3:
            _decide(sweep, code, node, 3, played)
        else:
            _decide(sweep, code, node, actions, played)


@inlined
def _decide(sweep: Sweep, code: int, node: Node, actions: int, played: Played) -> None:
    if code == codes.SPLIT:
        _split(sweep, node, actions, played)
    else:
        _join(sweep, sweep.rule, node, actions, played, True)


@inlined
def _matching(
    played: Played, lane: int, actions: int, width: int, threshold: Vector
) -> tuple[Vector, Vector]:
    """An action's probability is its weight * the first + the second."""
    total = zero = splat(0, threshold)
    for action in range(actions):
        total += _weight(played, action * width + lane, zero)
    share = splat(1, threshold) / where_above(total, threshold, total, splat(actions, threshold))
    return where_above(total, threshold, share, zero), where_above(total, threshold, zero, share)


@inlined
def _share(played: Played, cell: int, scale: Vector, uniform: Vector) -> Vector:
    return _weight(played, cell, splat(0, scale)) * scale + uniform


@inlined
def _weight(played: Played, cell: int, zero: Vector) -> Vector:
    weight = vectors.larger(load_state(played.stored, cell, zero), zero)
    if played.lock >= 0:
        fixed = load(played.locks, played.lock + cell, zero)
        weight = where_above(zero, fixed, weight, fixed)
    return weight


@inlined
def _split(sweep: Sweep, node: Node, actions: int, played: Played) -> None:
    _, street, settings, scratch = sweep
    zero, width = zeros(scratch.reach, LANES), street.average.shape[3]
    average = street.average[node.state]
    threshold, fade = splat(settings.threshold, zero), splat(settings.fade, zero)
    for lane in range(0, width, LANES):
        scale, uniform = _matching(played, lane, actions, width, threshold)
        above = load(scratch.reach, node.row + lane, zero)
        for action in range(actions):
            cell = action * width + lane
            reach = above * _share(played, cell, scale, uniform)
            store(scratch.reach, item(node.rows, action) + lane, reach)
            if settings.averages:
                faded = load_state(average, cell, zero) * fade
                store_state(average, cell, faded + reach, settings.average_dither)


@inlined
def _join(
    sweep: Sweep, rule: NumbaRule, node: Node, actions: int, played: Played, needs_mean: bool
) -> None:
    """Apply a rule at the player's node, and add its result to the row above."""
    _, street, settings, scratch = sweep
    zero, values, width = zeros(scratch.reach, LANES), scratch.value, street.played.shape[3]
    threshold = splat(settings.threshold, zero)
    rows = played, street.plan[node.state], street.upcoming[node.state], street.state[0][node.state]
    given = (width, values, node.rows, *rows, street.played.size, settings.stores_weights)
    for lane in range(0, width, LANES):
        mean = scale = uniform = zero
        if needs_mean:
            scale, uniform = _matching(played, lane, actions, width, threshold)
            for action in range(actions):
                share = _share(played, action * width + lane, scale, uniform)
                mean += share * load(values, item(node.rows, action) + lane, zero)
        at = Choice(*(lane, *given, settings.dither, scale, uniform))
        result, _ = apply(rule, at, actions, mean, threshold, settings.factors)
        if node.lock >= 0:
            result = where_above(zero, load(street.locks, node.lock + lane, zero), result, mean)
        store(values, node.row + lane, load(values, node.row + lane, zero) + result)
        for action in range(actions):
            store(values, item(node.rows, action) + lane, zero)


@inlined
def _watch(sweep: Sweep, node: Node) -> None:
    _, street, settings, scratch = sweep
    width = street.played.shape[3]
    for at in range(node.actions * width if node.number == settings.watched_node else 0):
        street.watched[at] = item(scratch.value, item(node.rows, at // width) + at % width)


@inlined
def _pick(out: Array, first: int, source: Array, index: Int16) -> None:
    """out[first + lane] = source[index[lane]], or 0 where the index is -1."""
    for lane in range(len(index)):
        at = item(index, lane)
        out[np.uint64(first + lane)] = item(source, at) if at >= 0 else source.dtype.type(0)
