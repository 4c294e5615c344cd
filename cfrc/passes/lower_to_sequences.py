"""The sequence form: merge the leaves that follow the same pair of sequences into one entry."""

from dataclasses import dataclass

import numpy as np

from cfrc.passes.lay_out_slots import SlotLayout
from cfrc.passes.validate import ValidGame
from cfrc_formats.arrays import Int32, run_starts
from cfrc_formats.game import LEAF
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.sequence import SequenceProgram


@dataclass(frozen=True, eq=False)
class SequenceForm:
    program: SequenceProgram
    leaf_entry: Int32  # [leaves] -> entry


def lower_to_sequences(game: ValidGame, layout: SlotLayout, leaves: Leaves) -> SequenceForm:
    row, column, leaf_entry = _distinct_pairs(game, layout)
    coefficients = leaves.merge(leaf_entry, row, column, layout.slots.count + 2)
    return SequenceForm(SequenceProgram(row, column, coefficients), leaf_entry)


def _distinct_pairs(game: ValidGame, layout: SlotLayout) -> tuple[Int32, Int32, Int32]:
    move = game.last_move[:, game.spec.actor == LEAF]
    # With no move, this reads the root's sentinel, which is also player 0's empty sequence.
    row, column = layout.edge_slot[move[0]], layout.edge_slot[move[1]] + (move[1] == 0)
    order = np.argsort(row.astype(np.int64) << 32 | column)
    row, column = row[order], column[order]
    start = run_starts(row, column)
    entry = np.empty(len(order), np.int32)
    entry[order] = np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))
    return row[start[:-1]], column[start[:-1]], entry
