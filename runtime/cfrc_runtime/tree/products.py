"""What a fused engine works out from the plans before it sums: the forms of A beyond a sparse pair.

A term reads one *item*: a sequence's plan, or one of these products, which are numbered after them.
"""

import numpy as np

from cfrc_formats.base import Int32, Record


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


class Products:
    def __init__(self, sequences: int) -> None:
        self.items = sequences
        self.joints: list[Joints] = []  # in an order in which they can be worked out
        self.dense: list[Dense] = []  # after those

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
