"""Lay a forest out for SIMD: like choices side by side in tiles, and each action's sum as terms.

Kernels read one `work` array: the plan of every cell, then the value of every tile's lanes, then
a constant 1, then any products. An action's value is a sum of terms over it, whether payoffs or
child values. A *shared* term is one item of `work` times a vector of coefficients, and suits lanes
that face the same opposing sequences, as the hands of one betting line do. A *gathered* term reads
an item for each lane.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int32, Int64, Record, offsets, owners, run_starts, spans
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.solve.method import Turns
from cfrc_runtime.tree.cpu.circuits import Tasks, list_tasks
from cfrc_runtime.tree.forest import UNIT_PAYOFF, Forest, require_32_bits
from cfrc_runtime.tree.products import Products

LANES = 8
# Columns of `Tables.tiles`.
CELL, ACTIONS, ROW, UNIT, TILE_FIELDS = range(5)
# What a step does to its range: of tiles, of products, or of tasks.
UP, DOWN, JOINTS, DENSE, CIRCUITS = range(5)

_SHARED_TERMS_PER_GATHERED = 5  # that take the same time
_BANDS = 8
_LEAST_WORK_TO_SPLIT = 500  # a level with less is not worth a barrier


class Tables(NamedTuple):
    """A tile holds LANES choices, or a lone one; a unit is one lane of a tile.

    Action a of lane l is cell CELL + a * lanes + l, and row ROW + a holds its terms. The last
    rows are the players' empty sequences.
    """

    tiles: Int32  # [tiles + 1, TILE_FIELDS], each player's deepest first
    unit_parent: Int32  # [units] -> work: the plan of the sequence above
    row_start: Int32  # [rows + 1, 2] -> shared term, gathered item
    gathered_source: Int32  # [gathered items] -> work
    values_at: int  # -> work


class CpuSchedule(Record):
    tables: Tables
    cell_slot: Int64  # [cells] -> slot, or the slot count
    unit_infoset: Int64  # [units] -> infoset, or the infoset count
    shared_source: Int32  # [shared terms] -> work; each row has an even number
    # Coefficients are LANES for each shared term, and then one for each gathered item.
    term_place: Int64  # [terms] -> coefficient
    term_payoff: Int32  # [terms] as `Forest.term_payoff`
    tile_level: Int64  # [tiles]
    player_tiles: Int64  # [players + 1] -> tile
    item_work: Int32  # [items] -> work
    products: Products
    tasks: Tasks

    @property
    def one(self) -> int:
        """-> work"""
        return self.tables.values_at + len(self.unit_infoset)

    @property
    def work_size(self) -> int:
        """With room for a vector that starts at the last item."""
        return (max(int(self.item_work[-1]), self.one) // LANES + 2) * LANES

    def tile_work(self) -> Int64:
        """[tiles + 1] a running total of the time that tiles take, in shared terms."""
        row = self.tables.tiles[:, ROW]
        shared, gathered = self.tables.row_start[row].T.astype(np.int64)
        total: Int64 = shared + gathered * _SHARED_TERMS_PER_GATHERED // LANES + 12 * row
        return total


def schedule_for_cpu(forest: Forest) -> CpuSchedule:
    order, lane = _order_choices(forest)
    tile, leader = np.cumsum(lane == 0) - 1, order[lane == 0]
    lanes = np.where(np.bincount(tile) > 1, LANES, 1)
    actions = forest.actions[leader]
    # Lone choices take whole vectors' worth of cells, to keep the next tile aligned.
    cell = offsets(-(-actions * lanes // LANES) * LANES)
    row, unit = offsets(actions), offsets(lanes)
    values_at, one = int(cell[-1]), int(cell[-1] + unit[-1])

    slots, owner = forest.slots_of(order), owners(offsets(forest.actions[order]))
    action, slot_tile = slots - forest.first[order][owner], tile[owner]
    players, sequences = forest.slots.players, forest.slots.sequences
    sequence_work = np.append(
        np.full(sequences, one), _place_products(forest.products, sequences, one)
    )
    sequence_work[slots] = cell[slot_tile] + action * lanes[slot_tile] + lane[owner]
    row_sequence = np.full((row[-1] + players, LANES), -1)
    row_sequence[row[slot_tile] + action, lane[owner]] = slots
    row_sequence[-players:, 0] = range(forest.slots.count, sequences)
    choice_unit = np.empty(len(order), np.int64)
    choice_unit[order] = unit[tile] + lane

    cell_slot = np.full(values_at, forest.slots.count)
    cell_slot[sequence_work[slots]] = slots
    unit_infoset, unit_parent = np.full(unit[-1], forest.slots.infosets), np.full(unit[-1], one)
    unit_infoset[choice_unit] = forest.infoset
    unit_parent[choice_unit] = sequence_work[forest.parent]

    size = int(sequence_work.max()) + 1
    start, source, payoff = _terms(forest, sequence_work, values_at + choice_unit)
    row_start, shared, gathered, place = _pack_rows(row_sequence, start, source, one, size)
    require_32_bits(max(len(shared) * LANES, len(gathered), size))
    tiles = np.column_stack([cell, np.append(actions, 0), row, unit]).astype(np.int32)
    return CpuSchedule(
        Tables(
            tiles, unit_parent.astype(np.int32), row_start.astype(np.int32), gathered, values_at
        ),
        cell_slot,
        unit_infoset,
        shared,
        np.where(place < 0, len(shared) * LANES + ~place, place),
        payoff,
        forest.level[leader],
        np.searchsorted(forest.player[leader], range(players + 1)),
        sequence_work.astype(np.int32),
        forest.products,
        list_tasks(forest.products, LANES),
    )


def _place_products(products: Products, sequences: int, one: int) -> Int64:
    """[products] -> work. A dense one is written in whole vectors."""
    place = np.arange(products.items - sequences) + one + 1
    for dense in products.dense:
        place[dense.first - sequences :] += -place[dense.first - sequences] % LANES
    return place


def thread_steps(schedule: CpuSchedule, turns: Turns, threads: int) -> Int32:
    """[threads, steps, 3] a kind of step, and its range. Threads meet after every step."""
    work = schedule.tile_work()
    shares: list[list[Array]] = [
        [] for _ in schedule.player_tiles[1:]
    ]  # [player][step] the threads' bounds
    for player, (first, end) in enumerate(pairwise(schedule.player_tiles.tolist())):
        serial = False
        for low, high in pairwise((first + run_starts(schedule.tile_level[first:end])).tolist()):
            if threads > 1 and work[high] - work[low] >= _LEAST_WORK_TO_SPLIT:
                targets = np.linspace(work[low], work[high], threads + 1)
                shares[player].append(np.searchsorted(work, targets))
                serial = False
            else:
                low = shares[player].pop()[0] if serial else low
                shares[player].append(np.array([low] + [high] * threads))
                serial = True
    steps = list[tuple[int, Array]]()
    for players in turns:
        levels = [bounds for player in players for bounds in shares[player]]
        steps += product_steps(schedule, players, threads)
        steps += [(UP, bounds) for bounds in levels] + [(DOWN, bounds) for bounds in levels[::-1]]
    table = [[(way, at[thread], at[thread + 1]) for way, at in steps] for thread in range(threads)]
    return np.array(table, np.int32).reshape(threads, len(steps), 3)


def product_steps(
    schedule: CpuSchedule, players: Sequence[int], threads: int
) -> list[tuple[int, Array]]:
    """Each with the threads' bounds, in `work` or in tasks."""
    runs = [(JOINTS, j.player, j.first, len(j.left), 1) for j in schedule.products.joints]
    runs += [(DENSE, d.player, d.first, d.actions, LANES) for d in schedule.products.dense]
    shares = np.arange(threads + 1)
    if schedule.products.circuits:
        tasks = schedule.tasks
        low, high = tasks.work[tasks.player_start[[players[0], players[-1] + 1]]]
        return [(CIRCUITS, np.searchsorted(tasks.work, low + (high - low) * shares // threads))]
    return [
        (kind, schedule.item_work[first] + shares * -(-count // lanes) // threads * lanes)
        for kind, player, first, count, lanes in runs
        if player in players and count
    ]


def _order_choices(forest: Forest) -> tuple[Int64, Int64]:
    """The choices in tile order, and the lane of each."""
    order = np.lexsort((_neighbourhoods(forest), forest.actions, -forest.level, forest.player))
    player, level = forest.player[order], forest.level[order]
    classes = run_starts(player, level, forest.actions[order])
    kind = owners(classes)
    tile, lane = np.divmod(np.arange(len(order)) - classes[kind], LANES)
    # A level takes a band of every class in turn, so that a thread's range of it is one part of
    # the game, and mostly reads what that thread wrote.
    band = tile * LANES * _BANDS // np.diff(classes)[kind]
    banded = np.lexsort((band, -level, player))
    return order[banded], lane[banded]


def _neighbourhoods(forest: Forest) -> Int64:
    """[choices] a label that choices share if payoffs link them, as on one betting line."""
    label = _spread_labels(forest.term_start, forest.term_source, forest.products.items)
    label = label[: forest.slots.sequences]
    label[np.diff(forest.term_start) == 0] = len(label)
    slots = forest.slots_of(np.arange(len(forest.first)))
    lowest: Int64 = np.minimum.reduceat(label[slots], offsets(forest.actions)[:-1])
    return lowest


@jit
def _spread_labels(start: Int64, source: Int32, items: int) -> Int64:
    label = np.arange(items)
    for _ in range(3):
        for sequence in range(len(start) - 1):
            for term in range(start[sequence], start[sequence + 1]):
                label[sequence] = min(label[sequence], label[source[term]])
                if source[term] >= len(start) - 1:  # a product has no terms to take one from
                    label[source[term]] = label[sequence]
    return label


def _terms(forest: Forest, sequence_work: Int64, choice_work: Int64) -> tuple[Int64, Int32, Int32]:
    """Each sequence's payoff terms and then its children: starts, items of work, and payoffs."""
    payoffs = np.diff(forest.term_start)
    children = np.bincount(forest.parent, minlength=len(payoffs))
    start = offsets(payoffs + children)
    source = np.empty(start[-1], np.int32)
    payoff = np.full(start[-1], UNIT_PAYOFF, np.int32)
    is_child = np.zeros(start[-1], np.bool_)
    is_child[spans(start[:-1] + payoffs, children)] = True
    source[is_child] = choice_work[np.argsort(forest.parent, kind="stable")]
    source[~is_child] = sequence_work.astype(np.int32)[forest.term_source]
    payoff[~is_child] = forest.term_payoff
    return start, source, payoff


@jit
def _pack_rows(
    row_sequence: Int64, start: Int64, source: Int32, one: int, size: int
) -> tuple[Int64, Int32, Int32, Int64]:
    """Choose each row's kind of term. A term's place is ~item if it is gathered."""
    rows = len(row_sequence)
    row_start = np.zeros((rows + 1, 2), np.int64)
    shared = np.empty(len(source) + rows, np.int32)
    place = np.empty(len(source), np.int64)
    seen_in, position = np.full(size, -1), np.zeros(size, np.int64)
    for row in range(rows):
        first_shared, first_gathered = row_start[row, 0], row_start[row, 1]
        lanes = LANES if row_sequence[row, 1] >= 0 else 1
        distinct = longest = 0
        for sequence in row_sequence[row]:
            if sequence < 0:
                break
            longest = max(longest, start[sequence + 1] - start[sequence])
            for term in range(start[sequence], start[sequence + 1]):
                if seen_in[source[term]] != row:
                    seen_in[source[term]], position[source[term]] = row, first_shared + distinct
                    shared[first_shared + distinct] = source[term]
                    distinct += 1
        shared[first_shared + distinct] = one
        shares = lanes > 1 and distinct <= _SHARED_TERMS_PER_GATHERED * longest
        row_start[row + 1, 0] = first_shared + (distinct + distinct % 2 if shares else 0)
        row_start[row + 1, 1] = first_gathered + (0 if shares else longest * lanes)
        for lane, sequence in enumerate(row_sequence[row]):
            if sequence < 0:
                break
            for term in range(start[sequence], start[sequence + 1]):
                item = first_gathered + (term - start[sequence]) * lanes + lane
                place[term] = position[source[term]] * LANES + lane if shares else ~item
    gathered = np.full(row_start[rows, 1], one, np.int32)
    for term in range(len(source)):
        if place[term] < 0:
            gathered[~place[term]] = source[term]
    return row_start, shared[: row_start[rows, 0]].copy(), gathered, place
