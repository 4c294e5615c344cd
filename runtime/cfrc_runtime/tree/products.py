"""What a fused engine works out from the plans before it sums: the forms of A beyond a sparse pair.

A term reads one *item*: a sequence's plan, or one of these products, which are numbered after them.
"""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Int32, Record, offsets
from cfrc_runtime.tree.circuits import Circuit


class Joints(Record):
    """Each is the product of two earlier items, and so the plan of several opponents."""

    player: int
    first: int  # -> item
    left: Int32  # [joints] -> item
    right: Int32


class Dense(Record):
    """A player's gradient in a matrix game: items `source` times a [rows, actions] matrix."""

    player: int
    first: int  # -> item
    actions: int
    source: Int32  # [rows] -> item


class Placed(NamedTuple):
    """A circuit whose inputs are items, and whose outputs are the items from `first` on."""

    player: int
    first: int
    circuit: Circuit


class Products:
    def __init__(self, sequences: int) -> None:
        self.items = sequences
        self.joints: list[Joints] = []  # in an order in which they can be worked out
        self.dense: list[Dense] = []  # after those
        self.circuits: list[Placed] = []  # by player

    def joint(self, player: int, factors: list[Int32]) -> Int32:
        """-> the item that holds each product of these items. Equal products share one."""
        items, *later = factors
        for right in later:
            pairs, which = np.unique(items.astype(np.int64) << 32 | right, return_inverse=True)
            halves = np.array(np.divmod(pairs, 2**32), np.int32)
            self.joints.append(Joints(player, self.items, *halves))
            items, self.items = (self.items + which).astype(np.int32), self.items + len(pairs)
        return items

    def times_matrix(self, player: int, source: Int32, actions: int) -> Int32:
        """[actions] -> item"""
        self.dense.append(Dense(player, self.items, actions, source))
        self.items += actions
        return np.arange(self.items - actions, self.items, dtype=np.int32)

    def through(self, player: int, circuit: Circuit) -> Int32:
        """[output rows * copies] -> item"""
        self.circuits.append(Placed(player, first := self.items, circuit))
        self.items += circuit.outputs.size
        return np.arange(first, self.items, dtype=np.int32)

    def circuit_tables(self, item_work: Int32) -> tuple[Int32, Int32, Int32]:
        """Of all circuits in turn: inputs, in an engine's own numbers; `start`; and `source`."""
        circuits, nothing = [each.circuit for each in self.circuits], np.empty(0, np.int32)
        return (
            np.concatenate([nothing, *(item_work[each.inputs].ravel() for each in circuits)]),
            offsets(np.concatenate([nothing, *(np.diff(c.start) for c in circuits)])).astype(
                np.int32
            ),
            np.concatenate([nothing, *(each.source for each in circuits)]),
        )
