"""The sequence form: merge the leaves that follow the same sequences into one entry."""

import numpy as np

from cfrc.passes.lay_out_slots import SlotLayout
from cfrc.passes.validate import ValidGame
from cfrc_formats.base import LEAF, Int32, Record
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.sequence import SequenceProgram


class Merged(Record):
    program: SequenceProgram
    leaf_entry: Int32  # [leaves] -> entry


def lower_to_sequences(game: ValidGame, layout: SlotLayout, leaves: Leaves) -> Merged:
    slots, move = layout.slots, game.last_move[:, game.spec.actor == LEAF]
    # With no move, this reads the root's sentinel, which is also player 0's empty sequence.
    last = [
        layout.edge_slot[own] + (own == 0) * np.int32(player) for player, own in enumerate(move)
    ]
    key = last[0].astype(np.int64)  # [leaves] sorts as the sequences do
    for own in last[1:-1]:
        key = np.unique(key << 32 | own, return_inverse=True)[1]
    distinct, inverse = np.unique(key << 32 | last[-1], return_inverse=True)
    leaf = np.empty(len(distinct), np.int64)  # [entries] -> one of its leaves
    leaf[inverse] = np.arange(len(inverse))
    sequences, leaf_entry = tuple(own[leaf] for own in last), inverse.astype(np.int32)
    coefficients = leaves.merge(leaf_entry, sequences, slots.sequences)
    return Merged(SequenceProgram(sequences, coefficients), leaf_entry)
