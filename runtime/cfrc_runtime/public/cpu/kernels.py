"""A pass over one street on a CPU. Threads take boards from a shared counter."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.arrays import Array, Int16, Int32, Int64
from cfrc_runtime.devices.cpu.threads import fetch_add
from cfrc_runtime.devices.cpu.vectors import (
    Vector,
    discounted,
    gather,
    inlined,
    item,
    kernel,
    larger,
    load,
    splat,
    store,
    where_above,
    zeros,
)
from cfrc_runtime.public.cpu import schedule as codes
from cfrc_runtime.public.cpu.schedule import LANES, Schedule
from cfrc_runtime.public.cpu.terminals import Hands, Scratch, add_terminals
from cfrc_runtime.public.lanes import CHILD_SHIFT


class Street(NamedTuple):
    """What a pass reads and writes. Buffers are [instances, boards, rows, width]."""

    own: Hands
    opponent: Hands
    twin: Int16  # [boards, width] the player's
    hand: Int16  # [boards, width] the opponent's
    parent_lane: Int16  # [boards, width] the opponent's
    parent_board: Int32  # [boards]
    lock_at: Int32  # [boards, nodes] -> locks, or -1
    locks: Array
    weights: Array  # [instances, hands] the opponent's
    played: Array  # the player's strategy is in proportion to its positive part
    opposed: Array  # and the opponent's to this one's
    regret: Array
    upcoming: Array
    average: Array  # the opponent's
    entry_reach: Array  # the street before's `exit_reach`; ones on the first street
    exit_reach: Array
    exit_value: Array
    entry_value: Array
    watched: Array  # [actions, width] gets the action values at the watched node


class Settings(NamedTuple):
    learns: bool
    stores_strategy: bool
    best: bool
    averages: bool
    watched_node: int
    keep_positive: float
    keep_negative: float
    fade: float
    predict: float
    threshold: float
    tiny: float


class Node(NamedTuple):
    number: int
    row: int  # -> scratch: the reach that arrives, or the value that leaves
    actions: int
    rows: Int32  # [actions] -> scratch
    state: tuple[int, int, int]  # -> the row of its first action; the others follow it in memory
    lock: int  # -> locks, or -1


@kernel
def sweep(
    schedule: Schedule, street: Street, settings: Settings, scratch: Scratch, taken: Int64
) -> None:
    boards = len(street.hand)
    task = fetch_add(taken, 0)
    while task < len(street.weights) * boards:
        instance, board = divmod(task, boards)
        _pick(scratch.weight, 0, street.weights[instance], street.hand[board])
        for at in range(len(schedule.operations)):
            _operate(schedule, at, street, settings, scratch, instance, board)
        task = fetch_add(taken, 0)


@kernel
def gather_exits(
    from_child: Int32, entry_value: Array, exit_value: Array, chance: float, taken: Int64
) -> None:
    """Average the next street's entry values over the cards, in the order of the deck."""
    instances, boards, exits, width = exit_value.shape
    task = fetch_add(taken, 0)
    while task < instances * boards * exits:
        instance, board, entry = task // (boards * exits), task // exits % boards, task % exits
        out, below = exit_value[instance, board, entry], entry_value[instance]
        row, stride = entry * below.shape[2], exits * below.shape[2]
        for lane in range(width):
            out[lane] = 0
        for card in range(from_child.shape[1]):
            places = from_child[board, card]
            for lane in range(width):
                place = item(places, lane)
                if place >= 0:
                    child, child_lane = place >> CHILD_SHIFT, place & (2**CHILD_SHIFT - 1)
                    out[np.uint64(lane)] += item(below, child * stride + row + child_lane)
        for lane in range(width):
            out[lane] *= chance
        task = fetch_add(taken, 0)


@inlined
def _operate(
    schedule: Schedule,
    at: int,
    street: Street,
    settings: Settings,
    scratch: Scratch,
    instance: int,
    board: int,
) -> None:
    operation, zero = schedule.operations[at], zeros(scratch.reach, LANES)
    code, index, row = item(operation, 0), item(operation, 1), item(operation, 2)
    if code == codes.ENTER:
        above = street.entry_reach[instance, street.parent_board[board], index]
        _pick(scratch.reach, row, above, street.parent_lane[board])
    elif code == codes.EXIT_REACH:
        out = street.exit_reach[instance, board, index]
        for lane in range(0, len(out), LANES):
            store(out, lane, load(scratch.reach, row + lane, zero))
    elif code == codes.EXIT_VALUE:
        below = street.exit_value[instance, board, index]
        for lane in range(0, len(below), LANES):
            value = gather(below, 0, street.twin[board], lane, zero)
            store(scratch.value, row + lane, load(scratch.value, row + lane, zero) + value)
    elif code == codes.LEAVE:
        out = street.entry_value[instance, board, index]
        for lane in range(0, len(out), LANES):
            store(out, lane, load(scratch.value, row + lane, zero))
            store(scratch.value, row + lane, zero)
    elif code == codes.TERMINALS:
        add_terminals(schedule, index, street.own[board], street.opponent[board], scratch)
    else:
        first, actions = item(operation, 3), item(operation, 4)
        rows = schedule.action_rows[item(operation, 5) :]
        node = Node(
            index, row, actions, rows, (instance, board, first), street.lock_at[board, index]
        )
        # With a constant count the loops over actions unroll, and their rows stay in registers.
        if actions == 2:
            _decide(code, node, 2, street, settings, scratch)
        elif actions == 3:
            _decide(code, node, 3, street, settings, scratch)
        else:
            _decide(code, node, actions, street, settings, scratch)


@inlined
def _decide(
    code: int, node: Node, actions: int, street: Street, settings: Settings, scratch: Scratch
) -> None:
    state = street.opposed if code == codes.SPLIT else street.played
    played, width = state[node.state], state.shape[3]
    if node.lock >= 0:
        for at in range(node.actions * width):
            fixed = item(street.locks, node.lock + at)
            scratch.locked[at] = fixed if fixed >= 0 else item(played, at)
        played = scratch.locked
    if code == codes.SPLIT:
        _split(node, actions, played, width, street.average[node.state], settings, scratch)
    elif settings.learns:
        _learn(node, actions, played, width, street, settings, scratch)
    else:
        _respond(node, played, width, street, settings, scratch)


@inlined
def _matching(
    played: Array, lane: int, actions: int, width: int, threshold: Vector
) -> tuple[Vector, Vector]:
    """An action's probability is max(played, 0) * the first + the second."""
    total = zero = splat(0, threshold)
    for action in range(actions):
        total += larger(load(played, action * width + lane, threshold), zero)
    share = splat(1, threshold) / where_above(total, threshold, total, splat(actions, threshold))
    return where_above(total, threshold, share, zero), where_above(total, threshold, zero, share)


@inlined
def _split(
    node: Node,
    actions: int,
    played: Array,
    width: int,
    average: Array,
    settings: Settings,
    scratch: Scratch,
) -> None:
    zero = zeros(played, LANES)
    threshold, fade = splat(settings.threshold, zero), splat(settings.fade, zero)
    for lane in range(0, width, LANES):
        scale, uniform = _matching(played, lane, actions, width, threshold)
        above = load(scratch.reach, node.row + lane, zero)
        for action in range(actions):
            cell = action * width + lane
            reach = above * (larger(load(played, cell, zero), zero) * scale + uniform)
            store(scratch.reach, item(node.rows, action) + lane, reach)
            if settings.averages:
                store(average, cell, load(average, cell, zero) * fade + reach)


@inlined
def _mean_value(
    node: Node,
    actions: int,
    played: Array,
    width: int,
    lane: int,
    threshold: Vector,
    scratch: Scratch,
) -> Vector:
    scale, uniform = _matching(played, lane, actions, width, threshold)
    value = zero = splat(0, threshold)
    for action in range(actions):
        share = larger(load(played, action * width + lane, zero), zero) * scale + uniform
        value += share * load(scratch.value, item(node.rows, action) + lane, zero)
    return value


@inlined
def _learn(
    node: Node,
    actions: int,
    played: Array,
    width: int,
    street: Street,
    settings: Settings,
    scratch: Scratch,
) -> None:
    zero = zeros(played, LANES)
    tiny, predict = splat(settings.tiny, zero), splat(settings.predict, zero)
    positive, negative = splat(settings.keep_positive, zero), splat(settings.keep_negative, zero)
    threshold = splat(settings.threshold, zero)
    regrets, upcoming = street.regret[node.state], street.upcoming[node.state]
    for lane in range(0, width, LANES):
        value = _mean_value(node, actions, played, width, lane, threshold, scratch)
        store(scratch.value, node.row + lane, load(scratch.value, node.row + lane, zero) + value)
        for action in range(actions):
            cell, at = action * width + lane, item(node.rows, action) + lane
            gain = load(scratch.value, at, zero) - value
            regret = discounted(load(regrets, cell, zero) + gain, positive, negative, tiny)
            store(scratch.value, at, zero)
            store(regrets, cell, regret)
            if settings.stores_strategy:
                store(upcoming, cell, larger(regret + predict * gain, zero))


@inlined
def _respond(
    node: Node, played: Array, width: int, street: Street, settings: Settings, scratch: Scratch
) -> None:
    zero = zeros(played, LANES)
    for lane in range(0, width, LANES):
        value = zero
        if node.lock >= 0 or not settings.best:
            threshold = splat(settings.threshold, zero)
            value = _mean_value(node, node.actions, played, width, lane, threshold, scratch)
        most = splat(-np.inf, zero)
        for action in range(node.actions):
            at = item(node.rows, action) + lane
            most = larger(load(scratch.value, at, zero), most)
            if node.number == settings.watched_node:
                store(street.watched, action * width + lane, load(scratch.value, at, zero))
            store(scratch.value, at, zero)
        if settings.best:
            fixed = (
                load(street.locks, node.lock + lane, zero) if node.lock >= 0 else splat(-1, zero)
            )
            value = where_above(zero, fixed, most, value)
        store(scratch.value, node.row + lane, load(scratch.value, node.row + lane, zero) + value)


@inlined
def _pick(out: Array, first: int, source: Array, index: Int16) -> None:
    """out[first + lane] = source[index[lane]], or 0 where the index is -1."""
    for lane in range(len(index)):
        at = item(index, lane)
        out[np.uint64(first + lane)] = item(source, at) if at >= 0 else source.dtype.type(0)
