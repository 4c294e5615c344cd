"""Passes over one street on a CPU. Threads take boards, or parts of one, from a shared counter."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int16, Int32, Int64
from cfrc_runtime.devices.cpu.jit import inlined, kernel
from cfrc_runtime.devices.cpu.threads import fetch_add, meet
from cfrc_runtime.devices.cpu.vectors import gather, item, load, store, zeros
from cfrc_runtime.public.cpu import schedule as codes
from cfrc_runtime.public.cpu.decisions import FREE, Learning, Node, add_up, join, split
from cfrc_runtime.public.cpu.schedule import LANES, Schedule
from cfrc_runtime.public.cpu.slots import Slots
from cfrc_runtime.public.cpu.terminals import Scratch, value_folds, value_showdowns
from cfrc_runtime.rules.to_numba import BEST_RESPONSE, PLAY, NumbaRule

# A stage is the work between two barriers: some parts of a pass. Its row holds these numbers, and
# from FACTORS on, the iteration's row of the rule's table.
PLAYER, FIRST_PART, PARTS, AVERAGES, FADE, AVERAGE_DITHER, DITHER, FACTORS = range(8)


class Street(NamedTuple):
    """What a player's pass reads and writes. Buffers are [instances, boards, rows, width]."""

    schedule: Schedule
    slots: Slots
    learns: bool
    best: bool
    stores_weights: bool
    threshold: float
    twin: Int16  # [boards, width] the player's
    hand: Int16  # [boards, width] the opponent's
    parent_lane: Int16  # [boards, width] the opponent's
    parent_board: Int32  # [boards]
    lock_at: Int32  # [boards, nodes] -> locks, or FREE
    locks: Array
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


@kernel
def sweep(
    rule: NumbaRule,
    streets: tuple[Street, Street],  # [players]
    stages: Array,
    scratch: Scratch,
    counters: Int64,  # [1 + stages] zeros, shared: arrivals, then the tasks taken
    member: int,
    members: int,
) -> None:
    for number in range(len(stages)):
        if number:
            meet(counters, members)
        stage = stages[number]
        street, parts = streets[int(stage[PLAYER])], int(stage[PARTS])
        boards, starts = len(street.hand), street.schedule.part_starts
        task = member  # so that a part's state stays in one core's cache
        while task < len(street.weights) * boards * parts:
            instance, board = divmod(task // parts, boards)
            part = int(stage[FIRST_PART]) + task % parts
            _pick(scratch.weight, 0, street.weights[instance], street.hand[board])
            for at in range(starts[part], starts[part + 1]):
                _operate(rule, street, stage, scratch, at, instance, board)
            task = members + fetch_add(counters, 1 + number)


@inlined
def _operate(
    rule: NumbaRule,
    street: Street,
    stage: Array,
    scratch: Scratch,
    at: int,
    instance: int,
    board: int,
) -> None:
    schedule, slots, zero = street.schedule, street.slots, zeros(scratch.rows, LANES)
    operation, width = schedule.operations[at], street.played.shape[3]
    code, index = item(operation, codes.CODE), item(operation, codes.INDEX)
    actions, rows = (
        item(operation, codes.ACTIONS),
        schedule.rows[item(operation, codes.FIRST_ROW) :],
    )
    place, row = (instance, board, item(operation, codes.FIRST_STATE_ROW)), item(rows, 0)
    if code == codes.ENTER:
        above = street.root_reach[instance, street.parent_board[board], index]
        _pick(scratch.rows, row, above, street.parent_lane[board])
    elif code == codes.EXIT_VALUE:
        below = street.exit_value[instance, board, index]
        for lane in range(0, width, LANES):
            store(scratch.rows, row + lane, gather(below, 0, street.twin[board], lane, zero))
    elif code == codes.EXIT_REACH or code == codes.LEAVE:
        out = (street.values if code == codes.LEAVE else street.exit_reach)[instance, board, index]
        for lane in range(0, len(out), LANES):
            store(out, lane, load(scratch.rows, row + lane, zero))
    elif code == codes.FOLDS:
        tables = slots.blockers[board], slots.folds[board]
        value_folds(
            rows, schedule.tile_payoffs[index], tables[0], tables[1], slots.first_lane, scratch
        )
    elif code == codes.SHOWDOWNS:
        payoffs = schedule.tile_payoffs[index]
        value_showdowns(rows, payoffs, slots.adds[board], slots.reads[board], scratch)
    elif code == codes.SUM:
        add_up(scratch.rows, rows, actions, width)
    elif code == codes.JOIN:
        node = Node(scratch.rows, rows, street.played[place], street.threshold, street.locks)
        state = street.plan[place], street.upcoming[place], street.state[0][place]
        rest = street.played.size, street.stores_weights, int(stage[DITHER]), stage[FACTORS:]
        learning, lock = Learning(*(*state, *rest)), street.lock_at[board, index]
        # With a constant count the loops over actions unroll.
        if street.best:
            join(BEST_RESPONSE, node, actions, lock, learning, lock != FREE)
        elif not street.learns:
            join(PLAY, node, actions, lock, learning, True)
        elif actions == 2 and lock == FREE:
            join(rule, node, 2, FREE, learning, True)
        elif actions == 3 and lock == FREE:
            join(rule, node, 3, FREE, learning, True)
        else:
            join(rule, node, actions, lock, learning, True)
    else:
        node = Node(scratch.rows, rows, street.opposed[place], street.threshold, street.locks)
        averages, average = code == codes.SPLIT and stage[AVERAGES] > 0, street.average[place]
        fade, dither, lock = stage[FADE], int(stage[AVERAGE_DITHER]), street.lock_at[board, index]
        if actions == 2 and lock == FREE:
            split(node, 2, FREE, averages, average, fade, dither)
        elif actions == 3 and lock == FREE:
            split(node, 3, FREE, averages, average, fade, dither)
        else:
            split(node, actions, lock, averages, average, fade, dither)


@inlined
def _pick(out: Array, first: int, source: Array, index: Int16) -> None:
    """out[first + lane] = source[index[lane]], or 0 where the index is -1."""
    for lane in range(len(index)):
        at = item(index, lane)
        out[np.uint64(first + lane)] = item(source, at) if at >= 0 else source.dtype.type(0)
