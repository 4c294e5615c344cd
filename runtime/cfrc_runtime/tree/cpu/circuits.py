"""The circuits of a factored A on a CPU. A *task* is a whole circuit, for a vector of copies."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int32, Int64, offsets
from cfrc_runtime.devices.cpu.jit import inlined
from cfrc_runtime.devices.cpu.vectors import (
    Vector,
    entry,
    gather,
    item,
    lanes_of,
    load,
    splat,
    store,
)
from cfrc_runtime.tree.products import Products

_TASK_FIELDS = 7


class Tasks(NamedTuple):
    """Each player's after those of the one before."""

    table: Int64  # [tasks, _TASK_FIELDS] as `run_task` reads them, but with an item for `output`
    player_start: Int64  # [players + 1] -> task
    work: Int64  # [tasks + 1] a running total of their summands


class CircuitTables(NamedTuple):
    tasks: Int64  # as `Tasks.table`
    inputs: Int32  # [input rows of all circuits, copies], flat -> work
    start: Int32  # [sums of all circuits + 1] -> summand
    source: Int32  # [summands] -> row
    coefficient: Array  # [summands]


def list_tasks(products: Products, lanes: int) -> Tasks:
    """A last vector overlaps the one before. With too few copies for one, they go singly."""
    rows, players, work, first_input, first_sum = [], [], [], 0, 0
    for player, first, circuit in products.circuits:
        copies, sums = circuit.copies, len(circuit.start) - 1
        sizes = len(circuit.inputs), sums - len(circuit.outputs), sums, copies
        for copy in range(0, copies, step := lanes if copies >= lanes else 1):
            at = min(copy, copies - step)
            rows.append((first + at, first_input + at, first_sum, *sizes))
            players.append(player)
            work.append(len(circuit.source) + len(circuit.inputs) * step)
        first_input, first_sum = first_input + circuit.inputs.size, first_sum + sums
    table = np.array(rows, np.int64).reshape(-1, _TASK_FIELDS)
    return Tasks(table, np.searchsorted(players, range(3)), offsets(np.array(work, int)))


def circuit_tables(
    products: Products, tasks: Tasks, item_work: Int32, coefficient: Array
) -> CircuitTables:
    table = tasks.table.copy()
    table[:, 0] = item_work[table[:, 0]]
    return CircuitTables(table, *products.circuit_tables(item_work), coefficient)


@inlined
def run_task(circuits: CircuitTables, task: int, work: Array, rows: Array, zero: Vector) -> None:
    """`rows` is scratch, with a vector for each inner row."""
    output, first_input, first_sum, inputs, inner, sums, copies = circuits.tasks[task]
    lanes = lanes_of(zero)
    for row in range(inputs):
        store(rows, row * lanes, gather(work, 0, circuits.inputs, first_input + row * copies, zero))
    for own in range(sums):
        total = zero
        for at in range(
            entry(circuits.start, first_sum + own), entry(circuits.start, first_sum + own + 1)
        ):
            factor = splat(item(circuits.coefficient, at), zero)
            total += load(rows, entry(circuits.source, at) * lanes, zero) * factor
        if own < inner:
            store(rows, (inputs + own) * lanes, total)
        else:
            store(work, output + (own - inner) * copies, total)


@inlined
def copies_of(circuits: CircuitTables, task: int) -> int:
    copies: int = item(circuits.tasks, (task + 1) * _TASK_FIELDS - 1)
    return copies
