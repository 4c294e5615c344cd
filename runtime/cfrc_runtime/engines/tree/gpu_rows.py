"""The sums of an iteration on a GPU: one row of terms for each action, and what blocks exchange.

A block's work array holds its cells' plans, then their strategy * value, then its imports. A row
sums payoff terms over the opponent's plan, and unit terms over its children or partial sums.
"""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np

from cfrc_formats.arrays import Array, Int32, Int64, offsets, owners, run_starts, spans
from cfrc_runtime.engines.tree.forest import NO_PAYOFF, UNIT_PAYOFF
from cfrc_runtime.engines.tree.gpu_cells import ONE, WARP, Cells, chop, numbered_within
from cfrc_runtime.engines.tree.gpu_partition import Partition

GROUP = 4  # terms that a lane loads at once
_RESULT_TERMS = 512  # in one row; the host adds the rows up


class Role(IntEnum):
    INNER = 0  # an action below the top
    PARTIAL = 1  # one block's part of an action of the top
    TOP = 2  # an action of the top
    RESULT = 3  # a part of a player's payoff


@dataclass(frozen=True, eq=False)
class Rows:
    """All [rows]. A row may run once those of its role with a lower stage have."""

    role: Int64
    block: Int64
    player: Int64
    stage: Int64
    target: Int64  # -> cell, or result
    first_payoff: Int64  # -> the forest's terms
    payoffs: Int64
    first_unit: Int64  # -> `Sums.unit_source`
    units: Int64

    def __getitem__(self, index: Array) -> "Rows":
        return Rows(*(getattr(self, field.name)[index] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Imports:
    """All [imports], sorted. The plans of a turn come before its partial sums."""

    block: Int64
    turn: Int64
    is_partial: Int64
    letter: Int64  # -> mailbox: the sender's block * cells + its cell
    work: Int64


@dataclass(frozen=True, eq=False)
class Sums:
    cells: int  # of every block
    work_size: int
    rows: Rows  # in tile order
    tile_start: Int64  # [tiles + 1] -> row
    tile_shift: Int64  # [tiles] log2 of the lanes that share a row
    tile_term: Int64  # [tiles + 1] -> term; laid out as [groups, WARP, GROUP]
    term_source: Int32  # [terms] -> work
    term_payoff: Int32  # [terms] as `Forest.term_payoff`
    imports: Imports
    result_player: Int64  # [results]


def lay_out_sums(
    cells: Cells, parts: Partition, turn_of_player: Int64, terms_per_lane: int
) -> Sums:
    rows, unit_cell, size = _list_rows(cells, parts)
    rows = rows[rows.payoffs + rows.units > 0]
    result = np.flatnonzero(rows.role == Role.RESULT)
    rows.target[result] = np.arange(len(result))
    result_player = rows.player[result]

    # The lanes of a row depend on its length alone, so that all copies of a top sum alike.
    length = rows.payoffs + rows.units
    shift = np.clip(np.ceil(np.log2(length / terms_per_lane)), 0, 5).astype(np.int64)
    depth = -(-length // (GROUP << shift)) * GROUP
    keys = [rows.block, turn_of_player[rows.player], rows.role, rows.stage, shift]
    order = np.lexsort([rows.target, -depth, *keys[::-1]])
    rows, shift, depth = rows[order], shift[order], depth[order]
    classes = run_starts(*(key[order] for key in keys))
    tile_start = chop(classes, WARP >> shift[classes[:-1]])
    tile, leader = owners(tile_start), tile_start[:-1]
    tile_term = offsets(depth[leader] * WARP)
    first_place = tile_term[tile] + ((np.arange(len(tile)) - leader[tile]) << shift) * GROUP

    imports, payoff_source, unit_source = _route(
        cells, parts, rows, unit_cell, size, turn_of_player
    )
    source = np.full(tile_term[-1], ONE, np.int32)
    payoff = np.full(tile_term[-1], NO_PAYOFF, np.int32)
    places = _places(first_place, shift, 0 * rows.payoffs, rows.payoffs)
    source[places] = payoff_source
    payoff[places] = cells.forest.term_payoff[spans(rows.first_payoff, rows.payoffs)]
    places = _places(first_place, shift, rows.payoffs, rows.units)
    source[places], payoff[places] = unit_source, UNIT_PAYOFF
    work_size = int(imports.work.max(initial=2 * size - 1)) + 1
    return Sums(
        size,
        work_size,
        rows,
        tile_start,
        shift[leader],
        tile_term,
        source,
        payoff,
        imports,
        result_player,
    )


def _places(first_place: Int64, shift: Int64, skipped: Int64, counts: Int64) -> Int64:
    """Where terms skipped .. skipped + counts - 1 of each row go."""
    term, lanes = spans(skipped, counts), np.repeat(shift.astype(np.int8), counts)
    places: Int64 = np.repeat(first_place, counts)
    places += term % (1 << lanes) * GROUP
    term >>= lanes
    places += term % GROUP
    places += term // GROUP * (GROUP * WARP)
    return places


def _list_rows(cells: Cells, parts: Partition) -> tuple[Rows, Int64, int]:
    """The rows; their unit terms as block * cells + cell; and the cells of a block."""
    forest, blocks, slots = cells.forest, parts.blocks, cells.forest.slots.count
    top_unit = parts.top[cells.choice]
    parent, above = forest.parent[cells.choice], forest.above[cells.choice]
    below_top = ~top_unit & (above >= 0) & parts.top[above]
    is_root = (above < 0) & (cells.block == parts.home[cells.choice])

    # A partial sum for each action of the top and each block with its subtrees or payoffs.
    top_slots = forest.slots_of(np.flatnonzero(parts.top))
    paid = top_slots[forest.term_counts(top_slots) > 0]
    partial = np.union1d(
        paid * blocks + parts.term_block[paid], (parent * blocks + cells.block)[below_top]
    )
    partial_slot, partial_block = np.divmod(partial, blocks)
    partial_cell = cells.used[partial_block] + numbered_within(partial_block)
    size = int(max(cells.used.max(), partial_cell.max(initial=0) + 1))

    unit, slot, cell = cells.actions(np.arange(len(cells.choice)))
    block, is_top = cells.block[unit], top_unit[unit]
    row_of_cell = np.zeros(blocks * size, np.int64)
    row_of_cell[block * size + cell] = np.arange(len(cell))

    # Each action adds its strategy * value to one row: its parent's, a partial one, or a result.
    adds_to = row_of_cell[
        cells.block * size + cells.of(np.where(below_top, slots, parent), cells.block)
    ]
    adds_to[below_top] = len(cell) + np.searchsorted(
        partial, (parent * blocks + cells.block)[below_top]
    )
    row = adds_to[unit]
    rooted = np.flatnonzero(is_root[unit])
    root_key = block[rooted] * 2 + forest.player[cells.choice[unit[rooted]]]
    pieces, piece = np.unique(
        numbered_within(root_key) // _RESULT_TERMS * 2 * blocks + root_key, return_inverse=True
    )
    row[rooted] = len(cell) + len(partial) + piece
    counted = np.flatnonzero((above >= 0)[unit] | is_root[unit])

    tops = np.flatnonzero(is_top)
    first, end = (np.searchsorted(partial_slot, slot[tops], side) for side in ("left", "right"))
    sent = spans(first, end - first)
    term_row = np.append(row[counted], np.repeat(tops, end - first))
    term_cell = np.append(
        (block * size + cell)[counted], ~(partial_block * size + partial_cell)[sent]
    )
    term_order = np.lexsort([np.append(slot[counted], slots + sent), term_row])

    # The payoffs of the empty sequences, in pieces.
    empty = chop(forest.term_start[slots:] - forest.term_start[slots], _RESULT_TERMS)
    empty += forest.term_start[slots]
    empty_player = (empty[:-1] >= forest.term_start[slots + 1]).astype(np.int64)

    def joined(*parts: Array | int) -> Int64:
        sizes = len(cell), len(partial), len(pieces), len(empty_player)
        return np.concatenate([np.broadcast_to(p, n) for p, n in zip(parts, sizes, strict=True)])

    role = joined(np.where(is_top, Role.TOP, Role.INNER), Role.PARTIAL, Role.RESULT, Role.RESULT)
    stage = np.zeros(len(role), np.int64)
    waits = counted[(above >= 0)[unit[counted]]]
    np.maximum.at(stage, row[waits], parts.height[cells.choice[unit[waits]]] + 1)
    units = np.bincount(term_row, minlength=len(role))
    sums_payoffs = parts.term_block[partial_slot] == partial_block
    split = forest.slots.slots_of(1).start
    rows = Rows(
        role=role,
        block=joined(
            block, partial_block, pieces // 2 % blocks, np.arange(len(empty_player)) % blocks
        ),
        player=joined(slot >= split, partial_slot >= split, pieces % 2, empty_player).astype(
            np.int64
        ),
        stage=stage,
        target=joined(cell, partial_cell, 0, 0),
        first_payoff=joined(
            forest.term_start[slot], forest.term_start[partial_slot], 0, empty[:-1]
        ),
        payoffs=joined(
            forest.term_counts(slot) * ~is_top,
            forest.term_counts(partial_slot) * sums_payoffs,
            0,
            np.diff(empty),
        ),
        first_unit=offsets(units)[:-1],
        units=units,
    )
    return rows, term_cell[term_order], size


def _route(
    cells: Cells, parts: Partition, rows: Rows, unit_cell: Int64, size: int, turn_of_player: Int64
) -> tuple[Imports, Array, Array]:
    """The imports, and the items of work that the rows' payoff terms and unit terms read."""
    forest, blocks = cells.forest, parts.blocks
    home_units = np.flatnonzero(cells.block == parts.home[cells.choice])
    unit, slot, cell = cells.actions(home_units)
    letter_of = np.full(forest.slots.count + 2, ONE, np.int32)  # [sequences] -> mailbox
    letter_of[slot] = cells.block[unit] * size + cell
    payoff_letter = letter_of[forest.term_source[spans(rows.first_payoff, rows.payoffs)]]
    unit_cell = unit_cell[spans(rows.first_unit, rows.units)]
    unit_source = size + unit_cell % size
    if blocks == 1:
        return Imports(*np.zeros((5, 0), np.int64)), payoff_letter, unit_source

    letters, turns = blocks * size, turn_of_player.max() + 1
    inbox = (rows.block * turns + turn_of_player[rows.player]) * 2  # + 1 for partial sums
    sent = unit_cell < 0
    heartbeats = np.arange(blocks * turns)[:, None] * 2 * letters + np.arange(blocks) * size + ONE
    wanted = np.concatenate(
        [
            np.repeat(inbox * letters, rows.payoffs) + payoff_letter,
            np.repeat((inbox + 1) * letters, rows.units)[sent] + ~unit_cell[sent],
            heartbeats.ravel(),
        ]
    )
    distinct, which = np.unique(wanted, return_inverse=True)
    box, letter = np.divmod(distinct, letters)
    block = box // (2 * turns)
    work = 2 * size + numbered_within(block)
    unit_source[sent] = work[which[len(payoff_letter) :][: np.count_nonzero(sent)]]
    imports = Imports(block, box // 2 % turns, box % 2, letter, work)
    return imports, work[which[: len(payoff_letter)]], unit_source
