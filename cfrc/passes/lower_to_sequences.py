"""The sequence form: merge the leaves that follow the same pair of sequences into one entry."""

import numpy as np

from cfrc.passes.lay_out_slots import SlotLayout
from cfrc.passes.validate import ValidGame
from cfrc_formats.base import LEAF, Int32, Record
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.sequence import SequenceProgram


class SequenceForm(Record):
    program: SequenceProgram
    leaf_entry: Int32  # [leaves] -> entry


def lower_to_sequences(game: ValidGame, layout: SlotLayout, leaves: Leaves) -> SequenceForm:
    move = game.last_move[:, game.spec.actor == LEAF]
    # With no move, this reads the root's sentinel, which is also player 0's empty sequence.
    row, column = layout.edge_slot[move[0]], layout.edge_slot[move[1]] + (move[1] == 0)
    pairs, inverse = np.unique(row.astype(np.int64) << 32 | column, return_inverse=True)
    row, column = np.array(np.divmod(pairs, 2**32), np.int32)
    leaf_entry = inverse.astype(np.int32)
    coefficients = leaves.merge(leaf_entry, row, column, layout.slots.count + 2)
    return SequenceForm(SequenceProgram(row, column, coefficients), leaf_entry)
