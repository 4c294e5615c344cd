"""Passes over one street on a CPU. Threads take boards, or parts of one, from a shared counter."""

from typing import NamedTuple, cast

import numpy as np

from cfrc_formats.base import Array, Int16, Int32, Int64
from cfrc_runtime.devices.cpu.jit import inlined, kernel
from cfrc_runtime.devices.cpu.threads import fetch_add, meet
from cfrc_runtime.devices.cpu.vectors import entry, gather, load, store, zeros
from cfrc_runtime.public.cpu import schedule as codes
from cfrc_runtime.public.cpu.decisions import FREE, Average, Learning, Node, add_up, join, split
from cfrc_runtime.public.cpu.schedule import LANES, Schedule
from cfrc_runtime.public.cpu.slots import Slots
from cfrc_runtime.public.cpu.terminals import Scratch, value_folds, value_matrix, value_showdowns
from cfrc_runtime.public.matrices import MergedMatrices
from cfrc_runtime.rules.to_numba import BEST_RESPONSE, PLAY, NumbaRule

# A stage is the work between two barriers: some parts of a pass. Its row holds these numbers, and
# from FACTORS on, the iteration's row of the rule's table.
PLAYER, FIRST_PART, PARTS, AVERAGES, STAGE_FADE, AVERAGE_DITHER, DITHER, FACTORS = range(8)
# A constant count unrolls the loops over actions. For a Python int, Numba would type them anew.
_TWO, _THREE = cast(int, np.intp(2)), cast(int, np.intp(3))


class Street(NamedTuple):
    """What a player's pass reads and writes. Buffers are [instances, boards, rows, width]."""

    schedule: Schedule
    slots: Slots
    matrices: MergedMatrices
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


class Operation(NamedTuple):
    code: int
    number: int  # of its root, exit, tile, payout or node
    actions: int
    rows: Int32  # -> scratch: those that it reads, then those that it writes
    state: tuple[int, int, int]  # the instance, the board, and a node's first row


@kernel
def sweep(
    rule: NumbaRule,
    streets: tuple[Street, Street],  # [players]
    stages: Array,  # [instances or 1, stages, numbers]
    scratch: Scratch,
    counters: Int64,  # [1 + stages] zeros, shared: arrivals, then the tasks taken
    member: int,
    members: int,
) -> None:
    for number in range(stages.shape[1]):
        if number:
            meet(counters, members)
        stage = stages[0, number]
        street, parts = streets[int(stage[PLAYER])], int(stage[PARTS])
        boards, starts = len(street.hand), street.schedule.part_starts
        task = member  # so that a part's state stays in one core's cache
        while task < len(street.weights) * boards * parts:
            instance, board = divmod(task // parts, boards)
            stage = stages[min(instance, len(stages) - 1), number]
            part = int(stage[FIRST_PART]) + task % parts
            _pick(scratch.weight, street.weights[instance], street.hand[board])
            for at in range(starts[part], starts[part + 1]):
                operation = _operation(street.schedule, at, instance, board)
                if operation.code in (codes.SPLIT, codes.SPLIT_AGAIN):
                    _split(street, stage, scratch, operation)
                elif operation.code == codes.JOIN:
                    _join(rule, street, stage, scratch, operation)
                else:
                    _operate(street, scratch, operation)
            task = members + fetch_add(counters, 1 + number)


@inlined
def _operation(schedule: Schedule, at: int, instance: int, board: int) -> Operation:
    fields = schedule.operations[at]
    code, number, actions = entry(fields, 0), entry(fields, 1), entry(fields, 3)
    rows, state = schedule.rows[entry(fields, 4) :], (instance, board, entry(fields, 2))
    return Operation(code, number, actions, rows, state)


@inlined
def _split(street: Street, stage: Array, scratch: Scratch, operation: Operation) -> None:
    code, number, actions, rows, state = operation
    node = Node(scratch.rows, rows, street.opposed[state], street.threshold, street.locks)
    lock = entry(street.lock_at[state[1]], number)
    wanted = code == codes.SPLIT and stage[AVERAGES] > 0
    average = Average(wanted, street.average[state], stage[STAGE_FADE], int(stage[AVERAGE_DITHER]))
    if actions == _TWO and lock == FREE:
        split(node, _TWO, FREE, average)
    elif actions == _THREE and lock == FREE:
        split(node, _THREE, FREE, average)
    else:
        split(node, actions, lock, average)


@inlined
def _join(
    rule: NumbaRule, street: Street, stage: Array, scratch: Scratch, operation: Operation
) -> None:
    _, number, actions, rows, state = operation
    node = Node(scratch.rows, rows, street.played[state], street.threshold, street.locks)
    lock = entry(street.lock_at[state[1]], number)
    learning = Learning(
        plans=street.plan[state],
        upcoming=street.upcoming[state],
        states=street.state[0][state],
        state_stride=street.played.size,
        stores_weights=street.stores_weights,
        dither=int(stage[DITHER]),
        factors=stage[FACTORS:],
    )
    if street.best:
        join(BEST_RESPONSE, node, actions, lock, learning, lock != FREE)
    elif not street.learns:
        join(PLAY, node, actions, lock, learning, True)
    elif actions == _TWO and lock == FREE:
        join(rule, node, _TWO, FREE, learning, True)
    elif actions == _THREE and lock == FREE:
        join(rule, node, _THREE, FREE, learning, True)
    else:
        join(rule, node, actions, lock, learning, True)


@inlined
def _operate(street: Street, scratch: Scratch, operation: Operation) -> None:
    """Any operation that touches no state."""
    code, number, actions, rows, (instance, board, _) = operation
    row, width, zero = entry(rows, 0), street.played.shape[3], zeros(scratch.rows, LANES)
    if code == codes.FOLDS:
        value_folds(rows, street.schedule.tile_payoffs[number], street.slots, board, scratch)
    elif code == codes.SHOWDOWNS:
        value_showdowns(rows, street.schedule.tile_payoffs[number], street.slots, board, scratch)
    elif code == codes.SUM:
        add_up(scratch.rows, rows, actions, width)
    elif code == codes.MATRIX:
        value_matrix(rows, number, street.matrices, board, scratch)
    elif code == codes.ENTER:
        above = street.root_reach[instance, street.parent_board[board], number]
        _pick(scratch.rows[row:], above, street.parent_lane[board])
    elif code == codes.EXIT_VALUE:
        _pick(scratch.rows[row:], street.exit_value[instance, board, number], street.twin[board])
    else:
        out = (street.values if code == codes.LEAVE else street.exit_reach)[instance, board, number]
        for lane in range(0, len(out), LANES):
            store(out, lane, load(scratch.rows, row + lane, zero))


@inlined
def _pick(out: Array, source: Array, index: Int16) -> None:
    """out[lane] = source[index[lane]], or 0 for the padding at the end, whose index is -1."""
    lane = 0
    while lane < len(index) and entry(index, lane + LANES - 1) >= 0:
        store(out, lane, gather(source, 0, index, lane, zeros(out, LANES)))
        lane += LANES
    for rest in range(lane, len(index)):
        out[rest] = source[index[rest]] if index[rest] >= 0 else source.dtype.type(0)
