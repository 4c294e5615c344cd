"""The circuits of a factored A on a GPU: a launch takes one stage of all of a player's."""

from collections import defaultdict
from itertools import accumulate, pairwise

import numpy as np

from cfrc_formats.base import Array, Int32, Record
from cfrc_runtime.tree.forest import require_32_bits
from cfrc_runtime.tree.products import Products

# These mirror circuits.cuh.
THREADS, COPIES_PER_THREAD = 256, 4
_INPUT, _INNER, _OUTPUT = range(3)


class CircuitSchedule(Record):
    tables: dict[str, Array]  # named as in `arguments`
    stages: dict[int, list[tuple[int, int]]]  # by player, each launch's first batch and its count
    rows: int  # the numbers of scratch that hold one player's inner rows


def schedule_circuits(products: Products, item_work: Int32) -> CircuitSchedule:
    batches, used = defaultdict(list), [0, 0]  # by player and stage; [players] scratch
    first_input = first_sum = 0
    for player, first, circuit in products.circuits:
        copies, inputs, base = circuit.copies, len(circuit.inputs), used[player]
        stages = [(_INPUT, inputs, first_input, base)]
        for low, high in pairwise(circuit.stage_start.tolist()):
            stages.append((_INNER, high - low, first_sum + low, base + (inputs + low) * copies))
        stages[-1] = _OUTPUT, *stages[-1][1:3], item_work[first]
        for number, (kind, rows, table, target) in enumerate(stages):
            threads = rows * -(-copies // COPIES_PER_THREAD)
            words = np.arange(0, threads, THREADS), rows, copies, kind, table, base, target, 0
            batches[player, number].append(np.column_stack(np.broadcast_arrays(*words)))
        used[player] += circuit.inner_rows * copies
        first_input += circuit.inputs.size
        first_sum += len(circuit.start) - 1
    require_32_bits(max(*used, first_input))
    launches = {key: np.concatenate(batches[key]) for key in sorted(batches)}
    bounds, by_player = pairwise([0, *accumulate(map(len, launches.values()))]), defaultdict(list)
    for (player, _), (low, high) in zip(launches, bounds, strict=True):
        by_player[player].append((low, high - low))
    names = "circuit_inputs", "sum_start", "summand_row"
    tables = dict(zip(names, products.circuit_tables(item_work), strict=True))
    tables["batches"] = np.concatenate([np.empty((0, 8), np.int32), *launches.values()])
    return CircuitSchedule(tables, by_player, max(used))
