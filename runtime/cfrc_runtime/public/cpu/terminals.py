"""Showdowns and folds on a CPU: one sweep over the hands serves a terminal in every lane.

Rows have a hand in each lane, so squares of 16 hands are transposed on the way in and out.
"""

from typing import NamedTuple

from cfrc_formats.base import Array, Int32
from cfrc_runtime.devices.cpu.jit import inlined
from cfrc_runtime.devices.cpu.vectors import Vector, item, load, store, transpose, zeros
from cfrc_runtime.public.cpu import schedule as codes
from cfrc_runtime.public.cpu import slots
from cfrc_runtime.public.cpu.schedule import LANES
from cfrc_runtime.public.cpu.slots import ADD_FIELDS, FOLD_FIELDS, READ_FIELDS


class Scratch(NamedTuple):
    """One thread's."""

    rows: Array  # [`Schedule.scratch_size`] reach and values; the parts of a board share them
    weight: Array  # [the opponent's width] its range on this board
    sums: Array  # [`Slots.size` * LANES]
    square: Array  # [LANES * LANES]


@inlined
def value_showdowns(
    rows: Int32, payoffs: Array, adds: Array, reads: Array, scratch: Scratch
) -> None:
    """`rows` and `payoffs` are a tile's, and `adds` and `reads` a board's."""
    sums, square = scratch.sums, scratch.square
    total = zero = zeros(sums, LANES)
    store(sums, slots.ZERO * LANES, zero)
    for first in range(0, len(adds), LANES):
        _transpose_in(rows, first, scratch, square, 0)
        for lane in range(LANES):
            reach, at = load(square, lane * LANES, zero), (first + lane) * ADD_FIELDS
            total += reach
            store(sums, item(adds, at) * LANES, total)
            store(sums, item(adds, at + 2) * LANES, _sum(sums, adds, at + 1, zero) + reach)
            store(sums, item(adds, at + 4) * LANES, _sum(sums, adds, at + 3, zero) + reach)

    stake, of_all = load(payoffs, codes.STAKE * LANES, zero), load(payoffs, codes.ALL * LANES, zero)
    weaker = load(payoffs, codes.WEAKER * LANES, zero)
    not_stronger = load(payoffs, codes.NOT_STRONGER * LANES, zero)
    for first in range(0, len(reads), LANES):
        for lane in range(LANES):
            at = (first + lane) * READ_FIELDS
            margin = (
                weaker * _unblocked(_sum(sums, reads, at, zero), sums, reads, at + 1)
                + not_stronger * _unblocked(_sum(sums, reads, at + 3, zero), sums, reads, at + 4)
                - of_all * _unblocked(total, sums, reads, at + 6)
            )
            store(square, lane * LANES, stake * margin)
        _transpose_out(rows, first, scratch)


@inlined
def value_folds(
    rows: Int32, payoffs: Array, blockers: Array, folds: Array, first_lane: int, scratch: Scratch
) -> None:
    sums = scratch.sums
    total = zero = zeros(sums, LANES)
    for slot in range(first_lane):
        store(sums, slot * LANES, zero)
    for first in range(0, len(blockers), LANES):
        _transpose_in(rows, first, scratch, sums, (first_lane + first) * LANES)
        for lane in range(first, first + LANES):
            reach = load(sums, (first_lane + lane) * LANES, zero)
            total += reach
            for held in range(2):
                at = (slots.BLOCKERS + item(blockers, 2 * lane + held)) * LANES
                store(sums, at, load(sums, at, zero) + reach)
    store(sums, slots.TOTAL * LANES, total)

    stake, same = load(payoffs, codes.STAKE * LANES, zero), load(payoffs, codes.SAME * LANES, zero)
    for first in range(0, len(folds), LANES):
        for lane in range(LANES):
            at = (first + lane) * FOLD_FIELDS
            # The same hand holds both blockers, so it was taken away twice.
            value = stake * _unblocked(total, sums, folds, at) + same * _sum(
                sums, folds, at + 2, zero
            )
            store(scratch.square, lane * LANES, value)
        _transpose_out(rows, first, scratch)


@inlined
def _transpose_in(rows: Int32, first: int, scratch: Scratch, out: Array, start: int) -> None:
    """The weighted reach of the hands from `first`, a vector for each."""
    weight = load(scratch.weight, first, zeros(out, LANES))
    for lane in range(LANES):
        reach = load(scratch.rows, item(rows, lane) + first, weight)
        store(out, start + lane * LANES, reach * weight)
    transpose(out, start, weight)


@inlined
def _transpose_out(rows: Int32, first: int, scratch: Scratch) -> None:
    zero = zeros(scratch.square, LANES)
    transpose(scratch.square, 0, zero)
    for lane in range(LANES):
        store(
            scratch.rows, item(rows, LANES + lane) + first, load(scratch.square, lane * LANES, zero)
        )


@inlined
def _unblocked(total: Vector, sums: Array, table: Array, at: int) -> Vector:
    return total - _sum(sums, table, at, total) - _sum(sums, table, at + 1, total)


@inlined
def _sum(sums: Array, table: Array, at: int, like: Vector) -> Vector:
    return load(sums, item(table, at) * LANES, like)
