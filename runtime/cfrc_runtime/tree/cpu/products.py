"""Joint plans, dense products and circuits on a CPU. A game without them compiles none of this."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int32, Int64, offsets
from cfrc_runtime.devices.cpu.jit import inlined
from cfrc_runtime.devices.cpu.vectors import Vector, entry, item, load, splat, store, zeros
from cfrc_runtime.tree.cpu.circuits import CircuitTables, circuit_tables, copies_of, run_task
from cfrc_runtime.tree.cpu.schedule import CIRCUITS, JOINTS, LANES, CpuSchedule, product_steps


class ProductTables(NamedTuple):
    steps: Int64  # [steps, 3] all of them, for one thread
    first_joint: int  # -> work
    factors: Int32  # [joints, 2] -> work
    first_output: Int32  # [players] -> work; none for a sparse A
    source_start: Int64  # [players + 1] -> source
    source: Int32  # [rows of all matrices] -> work
    matrices: tuple[Array, ...]  # [players][rows, padded actions] one instance's
    circuits: CircuitTables | None


def product_tables(
    schedule: CpuSchedule, matrices: list[Array], factors: Array
) -> ProductTables | None:
    """`factors` is [summands of all circuits]."""
    work, joints, dense = schedule.item_work, schedule.products.joints, schedule.products.dense
    if not (steps := product_steps(schedule, range(len(schedule.player_tiles) - 1), 1)):
        return None
    nothing = np.empty((0, 2), np.int32)
    return ProductTables(
        np.array([(kind, *bounds) for kind, bounds in steps]),
        schedule.one + 1,
        work[np.concatenate([nothing, *(np.column_stack([j.left, j.right]) for j in joints)])],
        work[[each.first for each in dense]],
        offsets(np.array([len(each.source) for each in dense], int)),
        work[np.concatenate([nothing[:, 0], *(each.source for each in dense)])],
        tuple(matrices) or (factors.reshape(1, -1),),  # a tuple that is indexed needs one type
        circuit_tables(schedule.products, schedule.tasks, work, factors) if len(factors) else None,
    )


@inlined
def multiply_all(products: ProductTables | None, work: Array, scratch: Array) -> None:
    if products is not None:
        for step in products.steps:
            multiply(products, work, scratch, step[0], step[1], step[2])


@inlined
def multiply(
    products: ProductTables | None, work: Array, scratch: Array, kind: int, first: int, end: int
) -> None:
    """Work out these items of `work`, or run these tasks."""
    if products is not None:
        if kind == CIRCUITS:
            _run_tasks(products.circuits, work, scratch, first, end)
        elif kind == JOINTS:
            for at in range(first, end):
                pair = 2 * (at - products.first_joint)
                left, right = entry(products.factors, pair), entry(products.factors, pair + 1)
                work[np.uint64(at)] = item(work, left) * item(work, right)
        else:
            player = 0
            for later in products.first_output[1:]:
                player += later <= first
            rows = products.source[
                products.source_start[player] : products.source_start[player + 1]
            ]
            column = first - products.first_output[player]
            _add_rows(products.matrices[player], rows, column, work, first, end)


@inlined
def _run_tasks(
    circuits: CircuitTables | None, work: Array, scratch: Array, first: int, end: int
) -> None:
    if circuits is not None:
        for task in range(first, end):
            if copies_of(circuits, task) >= LANES:
                run_task(circuits, task, work, scratch, zeros(work, LANES))
            else:
                run_task(circuits, task, work, scratch, zeros(work, 1))


@inlined
def _add_rows(matrix: Array, source: Int32, column: int, work: Array, first: int, end: int) -> None:
    """Memory bounds this, so rows that are never played are not read, and four stream at once."""
    zero, width, row = zeros(work, LANES), matrix.shape[1], 0
    for at in range(first, end, LANES):
        store(work, at, zero)
    while row < len(source):
        a, weight_a, row = _next_played(work, source, row, zero)
        b, weight_b, row = _next_played(work, source, row, zero)
        c, weight_c, row = _next_played(work, source, row, zero)
        d, weight_d, row = _next_played(work, source, row, zero)
        for at in range(first, end, LANES):
            lane, total = column + at - first, load(work, at, zero)
            total += load(matrix, a * width + lane, zero) * weight_a
            total += load(matrix, b * width + lane, zero) * weight_b
            total += load(matrix, c * width + lane, zero) * weight_c
            store(work, at, total + load(matrix, d * width + lane, zero) * weight_d)


@inlined
def _next_played(work: Array, source: Int32, start: int, zero: Vector) -> tuple[int, Vector, int]:
    """A row from `start` on, its weight, and where to go on. The weight is 0 if none is left."""
    for row in range(start, len(source)):
        weight = item(work, entry(source, row))
        if weight != 0:
            return row, splat(weight, zero), row + 1
    return len(source) - 1, zero, len(source)
