"""List the sums of an iteration on a GPU: a row for each action, partial sum and result.

A row has payoff terms, over the opponent's plan, and unit terms, over the shares of the actions
below it or over partial sums from other blocks. A share is an action's probability * value.
"""

from dataclasses import fields, replace
from enum import IntEnum

import numpy as np

from cfrc_formats.base import Array, Bool, Int64, Record, numbered_within, offsets, spans
from cfrc_runtime.tree.gpu.cells import Cells, chop
from cfrc_runtime.tree.gpu.partition import Partition

_RESULT_TERMS = 512  # in one row; the host adds the rows up


class Role(IntEnum):
    INNER = 0  # an action below the top
    PARTIAL = 1  # one block's part of an action of the top
    TOP = 2  # an action of the top
    RESULT = 3  # a part of a player's payoff


class Rows(Record):
    """All [rows]. A row may run once those of its phase with a lower stage have."""

    role: Int64
    block: Int64
    player: Int64
    target: Int64  # -> cell, or result
    first_payoff: Int64  # -> the forest's terms
    payoffs: Int64
    stage: Int64
    first_unit: Int64  # -> `Listed.unit_cell`
    units: Int64

    def __getitem__(self, index: Array) -> "Rows":
        return Rows(*(getattr(self, field.name)[index] for field in fields(self)))


class Listed(Record):
    rows: Rows
    unit_cell: Int64  # [unit terms] block * cells + cell of a share, or ~that of a partial sum
    cells: int  # of every block


class _Actions(Record):
    """Every action of every unit; all [actions]. The first rows are theirs, in this order."""

    choice: Int64
    slot: Int64
    block: Int64
    cell: Int64
    top: Bool
    under_top: Bool  # it is below the top, and its parent is in it
    root: Bool


def list_rows(cells: Cells, parts: Partition) -> Listed:
    actions = _list_actions(cells, parts)
    partial_slot, partials = _partial_rows(cells, parts, actions)
    size = int(max(cells.used.max(), partials.target.max(initial=0) + 1))
    # Of the copies of a root, only one counts towards the results.
    counted = actions.root & (actions.block == parts.home[actions.choice])
    piece, results = _result_rows(cells, actions, counted)
    rows = _joined(_action_rows(cells, actions), partials, results, _rootless_rows(cells))

    adds_to = _parent_rows(cells, actions, size, partial_slot * parts.blocks + partials.block)
    adds_to[counted] = len(actions.slot) + len(partial_slot) + piece
    waited = ~actions.root
    np.maximum.at(rows.stage, adds_to[waited], parts.height[actions.choice[waited]] + 1)

    shares, tops = np.flatnonzero(waited | counted), np.flatnonzero(actions.top)
    first, end = (np.searchsorted(partial_slot, actions.slot[tops] + k) for k in (0, 1))
    sent = spans(first, end - first)
    term_row = np.append(adds_to[shares], np.repeat(tops, end - first))
    term_cell = np.append(
        (actions.block * size + actions.cell)[shares],
        ~(partials.block * size + partials.target)[sent],
    )
    # By slot and then by sender, so that every copy of a top adds its terms in one order.
    order = np.lexsort([np.append(actions.slot[shares], cells.forest.slots.count + sent), term_row])
    units = np.bincount(term_row, minlength=len(rows.role))
    rows = replace(rows, first_unit=offsets(units)[:-1], units=units)
    return Listed(rows[rows.payoffs + units > 0], term_cell[order], size)


def _list_actions(cells: Cells, parts: Partition) -> _Actions:
    unit, slot, cell = cells.actions
    choice = cells.choice[unit]
    top, above = parts.top[choice], cells.forest.above[choice]
    under_top = ~top & (above >= 0) & parts.top[above]
    return _Actions(choice, slot, cells.block[unit], cell, top, under_top, above < 0)


def _action_rows(cells: Cells, actions: _Actions) -> Rows:
    """The payoff terms of the top go to partial rows, so that no block has them all."""
    forest, role = cells.forest, np.where(actions.top, Role.TOP, Role.INNER)
    payoffs = forest.term_start[actions.slot], forest.term_counts(actions.slot) * ~actions.top
    return _rows(role, actions.block, forest.player[actions.choice], actions.cell, *payoffs)


def _partial_rows(cells: Cells, parts: Partition, actions: _Actions) -> tuple[Int64, Rows]:
    """One for each slot of the top and each block with its payoffs or subtrees; and their slots."""
    forest, blocks = cells.forest, parts.blocks
    top_slots = forest.slots_of(np.flatnonzero(parts.top))
    paid = top_slots[forest.term_counts(top_slots) > 0]
    fed = (forest.parent[actions.choice] * blocks + actions.block)[actions.under_top]
    slot, block = np.divmod(np.union1d(paid * blocks + parts.term_block[paid], fed), blocks)
    player = forest.player[forest.slot_choice[slot]]
    cell = cells.used[block] + numbered_within(block)
    payoffs = forest.term_counts(slot) * (parts.term_block[slot] == block)
    return slot, _rows(Role.PARTIAL, block, player, cell, forest.term_start[slot], payoffs)


def _result_rows(cells: Cells, actions: _Actions, counted: Bool) -> tuple[Int64, Rows]:
    """[counted actions] -> the row that takes its share, and those rows."""
    blocks, players = len(cells.used), cells.forest.slots.players
    owner = actions.block[counted] * players + cells.forest.player[actions.choice[counted]]
    piece = numbered_within(owner) // _RESULT_TERMS * players * blocks + owner
    pieces, which = np.unique(piece, return_inverse=True)
    return which, _rows(Role.RESULT, pieces // players % blocks, pieces % players, 0, 0, 0)


def _rootless_rows(cells: Cells) -> Rows:
    """The payoffs that come before any choice of the player's."""
    bounds = cells.forest.term_start[cells.forest.slots.count :]  # of the empty sequences
    start = bounds[0] + chop(bounds - bounds[0], _RESULT_TERMS)
    block = np.arange(len(start) - 1) % len(cells.used)
    player = np.searchsorted(bounds, start[:-1], side="right") - 1
    return _rows(Role.RESULT, block, player, 0, start[:-1], np.diff(start))


def _parent_rows(cells: Cells, actions: _Actions, size: int, partial_keys: Int64) -> Int64:
    """[actions] -> the row that takes its share, for any but a root's."""
    blocks, parent = len(cells.used), cells.forest.parent[actions.choice]
    row_of_cell = np.zeros(blocks * size, np.int64)
    row_of_cell[actions.block * size + actions.cell] = np.arange(len(parent))
    row: Int64 = row_of_cell[actions.block * size + cells.of(parent, actions.block)]
    keys = (parent * blocks + actions.block)[actions.under_top]
    row[actions.under_top] = len(parent) + np.searchsorted(partial_keys, keys)
    return row


def _rows(*columns: Array | int) -> Rows:
    """From the fields up to `payoffs`; the rest are filled in once all rows are known."""
    return Rows(*np.broadcast_arrays(*columns, 0, 0, 0))


def _joined(*groups: Rows) -> Rows:
    columns = ([getattr(rows, field.name) for rows in groups] for field in fields(Rows))
    return Rows(*(np.concatenate(column).astype(np.int64) for column in columns))
