"""Pack the rows into tiles of one warp each, and route what blocks need from one another.

A block's work array holds its cells' plans, then their shares, then its imports. A lone block
has no imports, and any products in their place.
"""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import numbered_within, offsets, owners, run_starts, spans
from cfrc_formats.base.arrays import Int32, Int64, Record
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.tree.forest import NO_PAYOFF, UNIT_PAYOFF, require_32_bits
from cfrc_runtime.tree.gpu.cells import ONE, Cells, chop
from cfrc_runtime.tree.gpu.partition import Partition
from cfrc_runtime.tree.gpu.rows import Listed, Role, Rows, list_rows

GROUP = 4  # terms that a lane loads at once


class Imports(Record):
    """All [imports], sorted. The plans of a turn come before its partial sums."""

    block: Int64
    turn: Int64
    is_partial: Int64
    letter: Int64  # -> mailbox: the sender's block * cells + its cell
    work: Int32


class Sums(Record):
    cells: int  # of every block
    work_size: int
    rows: Rows  # in tile order
    tile_start: Int64  # [tiles + 1] -> row
    tile_shift: Int64  # [tiles] log2 of the lanes that share a row
    tile_term: Int64  # [tiles + 1] -> term; laid out as [groups, WARP, GROUP]
    term_source: Int32  # [terms] -> work
    term_payoff: Int32  # [terms] as `Forest.term_payoff`
    imports: Imports
    item_work: Int32  # [items] -> work, in a lone block
    result_player: Int64  # [results]


class _Routes(NamedTuple):
    """Payoff term k of a row reads the work at `work[key[first_key[row] + k]]`."""

    imports: Imports
    first_key: Int64  # [rows]
    key: Int32
    work: Int32
    unit_source: Int32  # [unit terms] -> work, in the order of the rows


def lay_out_sums(
    cells: Cells, parts: Partition, turn_of_player: Int64, terms_per_lane: int
) -> Sums:
    listed = list_rows(cells, parts)
    rows, results = listed.rows, listed.rows.role == Role.RESULT
    rows.target[results], result_player = np.arange(results.sum()), rows.player[results]

    # The lanes of a row depend on its length alone, so that all copies of a top sum alike.
    length = rows.payoffs + rows.units
    shift = np.clip(np.ceil(np.log2(length / terms_per_lane)), 0, 5).astype(np.int64)
    groups = -(-length // (GROUP << shift))
    keys = [rows.block, turn_of_player[rows.player], rows.role, rows.stage, shift]
    order = np.lexsort([rows.target, -groups, *keys[::-1]])
    rows, shift, groups = rows[order], shift[order], groups[order]
    classes = run_starts(*(key[order] for key in keys))
    tile_start = chop(classes, WARP >> shift[classes[:-1]])
    tile, leader = owners(tile_start), tile_start[:-1]
    tile_term = offsets(groups[leader] * WARP * GROUP)
    require_32_bits(int(tile_term[-1]))
    first_place = tile_term[tile] + ((np.arange(len(tile)) - leader[tile]) << shift) * GROUP

    routes = _route(cells, parts, Listed(rows, listed.unit_cell, listed.cells), turn_of_player)
    source = np.full(tile_term[-1], ONE, np.int32)
    payoff = np.full(tile_term[-1], NO_PAYOFF, np.int32)
    payoff_terms = rows.payoffs, rows.first_payoff, cells.forest.term_payoff
    payoff_sources = routes.first_key, routes.key, routes.work
    unit_terms = rows.units, routes.unit_source
    _place_terms(first_place, shift, payoff_terms, payoff_sources, unit_terms, source, payoff)
    return Sums(
        cells=listed.cells,
        work_size=int(routes.work.max(initial=2 * listed.cells - 1)) + 1,
        rows=rows,
        tile_start=tile_start,
        tile_shift=shift[leader],
        tile_term=tile_term,
        term_source=source,
        term_payoff=payoff,
        imports=routes.imports,
        item_work=routes.work,
        result_player=result_player,
    )


@jit
def _place_terms(
    first_place: Int64,
    shift: Int64,
    payoff_terms: tuple[Int64, Int64, Int32],
    payoff_sources: tuple[Int64, Int32, Int32],
    unit_terms: tuple[Int64, Int32],
    source: Int32,
    payoff: Int32,
) -> None:
    """Deal each row's payoff terms, and then its unit terms, to its lanes in turn."""
    (payoffs, first_payoff, term_payoff), (first_key, key, work) = payoff_terms, payoff_sources
    (units, unit_source), unit = unit_terms, 0
    for row in range(len(shift)):
        bits, paid, first = shift[row], payoffs[row], first_place[row]
        for term in range(paid + units[row]):
            lane, within = term & ((1 << bits) - 1), term >> bits
            place = first + lane * GROUP + (within & (GROUP - 1)) + (within & -GROUP) * WARP
            if term < paid:
                source[place] = work[key[first_key[row] + term]]
                payoff[place] = term_payoff[first_payoff[row] + term]
            else:
                source[place], payoff[place] = unit_source[unit], UNIT_PAYOFF
                unit += 1


def _route(cells: Cells, parts: Partition, listed: Listed, turn_of_player: Int64) -> _Routes:
    forest, blocks, rows, size = cells.forest, parts.blocks, listed.rows, listed.cells
    at_home = (cells.block == parts.home[cells.choice])[cells.actions[0]]
    unit, slot, cell = (each[at_home] for each in cells.actions)
    letter_of = np.full(forest.products.items, ONE, np.int32)  # [items] -> mailbox
    letter_of[slot] = cells.block[unit] * size + cell
    unit_cell = listed.unit_cell[spans(rows.first_unit, rows.units)]
    unit_source = (size + unit_cell % size).astype(np.int32)
    if blocks == 1:
        products = letter_of[forest.slots.sequences :]
        products[:] = 2 * size + np.arange(len(products))
        none = Imports(*np.zeros((5, 0), np.int32))
        return _Routes(none, rows.first_payoff, forest.term_source, letter_of, unit_source)

    # A block has two inboxes for each turn: for plans, and for partial sums. The first also
    # gets the cell ONE of every block, which `execute` in operations.cuh explains.
    letters, turns = blocks * size, turn_of_player.max() + 1
    inbox, sent = (rows.block * turns + turn_of_player[rows.player]) * 2, unit_cell < 0
    payoff_letter = letter_of[forest.term_source[spans(rows.first_payoff, rows.payoffs)]]
    wanted = [
        np.repeat(inbox * letters, rows.payoffs) + payoff_letter,
        np.repeat((inbox + 1) * letters, rows.units)[sent] + ~unit_cell[sent],
        np.add.outer(
            np.arange(blocks * turns) * 2 * letters, np.arange(blocks) * size + ONE
        ).ravel(),
    ]
    distinct, which = np.unique(np.concatenate(wanted), return_inverse=True)
    box, letter = np.divmod(distinct, letters)
    block = box // (2 * turns)
    work = (2 * size + numbered_within(block)).astype(np.int32)
    ends = np.cumsum([len(each) for each in wanted[:2]])
    key, partial, _ = np.split(which.astype(np.int32), ends)
    unit_source[sent] = work[partial]
    imports = Imports(block, box // 2 % turns, box % 2, letter, work)
    return _Routes(imports, offsets(rows.payoffs), key, work, unit_source)
