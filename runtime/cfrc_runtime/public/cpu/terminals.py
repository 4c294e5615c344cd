"""Terminals on a CPU. For showdowns and folds, one sweep over the hands serves one in every lane.

Rows have a hand in each lane, so squares of 16 hands are transposed on the way in and out.
"""

from typing import NamedTuple

from cfrc_formats.base import Array, Int32
from cfrc_runtime.devices.cpu.jit import inlined
from cfrc_runtime.devices.cpu.vectors import (
    Vector,
    entry,
    item,
    load,
    splat,
    store,
    transpose,
    zeros,
)
from cfrc_runtime.public.cpu import schedule as codes
from cfrc_runtime.public.cpu.schedule import LANES
from cfrc_runtime.public.cpu.slots import ADD_FIELDS, FOLD_FIELDS, READ_FIELDS, TOTAL, ZERO, Slots
from cfrc_runtime.public.matrices import MergedMatrices


class Scratch(NamedTuple):
    """One thread's."""

    rows: Array  # [`Schedule.scratch_size`] reach and values; the parts of a board share them
    weight: Array  # [the opponent's width] its range on this board
    sums: Array  # [`Slots.size`]
    square: Array  # [LANES * LANES]


@inlined
def value_showdowns(
    rows: Int32, payoffs: Array, slots: Slots, board: int, scratch: Scratch
) -> None:
    """`rows` and `payoffs` are a tile's."""
    adds, reads, sums, square = slots.adds[board], slots.reads[board], scratch.sums, scratch.square
    total = zero = zeros(sums, LANES)
    store(sums, ZERO * LANES, zero)
    # Where the same hand counts, the second half of the sums has each lane's reach, as for folds.
    counts_same, lanes, folds = False, sums[len(sums) // 2 :], slots.folds[board]
    for lane in range(LANES):
        counts_same |= payoffs[codes.SAME, lane] != 0
    store(lanes, ZERO * LANES, zero)
    for first in range(0, len(adds), LANES):
        transpose(scratch.rows, first, rows, load(scratch.weight, first, zero), square, 0, None)
        for lane in range(LANES):
            reach, at = load(square, lane * LANES, zero), (first + lane) * ADD_FIELDS
            total += reach
            store(sums, entry(adds, at), total)
            store(sums, entry(adds, at + 2), _sum(sums, adds, at + 1, zero) + reach)
            store(sums, entry(adds, at + 4), _sum(sums, adds, at + 3, zero) + reach)
            if counts_same:
                store(lanes, (slots.first_lane + first + lane) * LANES, reach)

    stake, of_all = load(payoffs, codes.STAKE * LANES, zero), load(payoffs, codes.ALL * LANES, zero)
    weaker = load(payoffs, codes.WEAKER * LANES, zero)
    same = load(payoffs, codes.SAME * LANES, zero)
    not_stronger = load(payoffs, codes.NOT_STRONGER * LANES, zero)
    for first in range(0, len(reads), LANES):
        for lane in range(LANES):
            at = (first + lane) * READ_FIELDS
            margin = (
                weaker * _unblocked(_sum(sums, reads, at, zero), sums, reads, at + 1)
                + not_stronger * _unblocked(_sum(sums, reads, at + 3, zero), sums, reads, at + 4)
                - of_all * _unblocked(total, sums, reads, at + 6)
            )
            value = stake * margin
            if counts_same:
                value += same * _sum(lanes, folds, (first + lane) * FOLD_FIELDS + 2, zero)
            store(square, lane * LANES, value)
        transpose(square, 0, None, None, scratch.rows, first, rows[LANES:])


@inlined
def value_folds(rows: Int32, payoffs: Array, slots: Slots, board: int, scratch: Scratch) -> None:
    blockers, folds, first_lane = slots.blockers[board], slots.folds[board], slots.first_lane
    sums, square = scratch.sums, scratch.square
    total = zero = zeros(sums, LANES)
    for slot in range(first_lane):
        store(sums, slot * LANES, zero)
    for first in range(0, len(blockers), LANES):
        weight = load(scratch.weight, first, zero)
        transpose(scratch.rows, first, rows, weight, sums, (first_lane + first) * LANES, None)
        for lane in range(first, first + LANES):
            reach = load(sums, (first_lane + lane) * LANES, zero)
            total += reach
            for held in range(2):
                at = entry(blockers, 2 * lane + held)
                store(sums, at, load(sums, at, zero) + reach)
    store(sums, TOTAL * LANES, total)

    stake, same = load(payoffs, codes.STAKE * LANES, zero), load(payoffs, codes.SAME * LANES, zero)
    for first in range(0, len(folds), LANES):
        for lane in range(LANES):
            at = (first + lane) * FOLD_FIELDS
            again = same * _sum(sums, folds, at + 2, zero)
            store(square, lane * LANES, stake * _unblocked(total, sums, folds, at) + again)
        transpose(square, 0, None, None, scratch.rows, first, rows[LANES:])


@inlined
def value_matrix(
    rows: Int32, payout: int, merged: MergedMatrices, board: int, scratch: Scratch
) -> None:
    """One terminal, with a hand or a class of them in each lane."""
    paid, reach, plans, result = merged.paid, scratch.sums, entry(rows, 0), entry(rows, 1)
    matrix, zero = paid.matrices[board, paid.payout_matrix[payout]], zeros(reach, LANES)
    (their_width, width), merges = matrix.shape, len(merged.their_lane) > 0
    if merges:
        for theirs in range(their_width):
            lane = entry(merged.their_lane, board * their_width + theirs)
            reach[theirs] = item(scratch.rows, plans + lane) * item(scratch.weight, lane)
    else:
        for lane in range(0, their_width, LANES):
            plan = load(scratch.rows, plans + lane, zero)
            store(reach, lane, plan * load(scratch.weight, lane, zero))
    for lane in range(0, width, LANES):
        even = odd = zero  # two sums, so that neither waits for the other
        for theirs in range(0, their_width, 2):
            at = theirs * width + lane
            even += splat(item(reach, theirs), zero) * load(matrix, at, zero)
            odd += splat(item(reach, theirs + 1), zero) * load(matrix, at + width, zero)
        scale = splat(item(paid.payout_scale, payout), zero)
        if merges:
            store(reach, their_width + lane, (even + odd) * scale)
        else:
            store(scratch.rows, result + lane, (even + odd) * scale)
    lanes, values = merged.own_class.shape[1], scratch.rows[result:]
    for lane in range(lanes):
        values[lane] = item(reach, their_width + entry(merged.own_class, board * lanes + lane))


@inlined
def _unblocked(total: Vector, sums: Array, table: Array, at: int) -> Vector:
    return total - _sum(sums, table, at, total) - _sum(sums, table, at + 1, total)


@inlined
def _sum(sums: Array, table: Array, at: int, like: Vector) -> Vector:
    return load(sums, entry(table, at), like)
