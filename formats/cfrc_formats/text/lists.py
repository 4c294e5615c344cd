"""A list for each node, such as its actions or its payoffs, held as one array."""

from dataclasses import dataclass

import numpy as np

from cfrc_formats.arrays import Array, Bool, Int64, offsets, owners, spans


@dataclass(frozen=True, eq=False)
class Lists:
    items: Array  # [items] one list after another
    start: Int64  # [lists + 1] -> item

    @classmethod
    def of_ranges(cls, first: Array, counts: Array) -> "Lists":
        return cls(spans(first, counts), offsets(counts))

    @property
    def counts(self) -> Int64:
        return np.diff(self.start)

    def __getitem__(self, index: int) -> Array:
        return self.items[self.start[index] : self.start[index + 1]]

    def holding(self, items: Array) -> "Lists":
        """Lists of the same lengths with other items."""
        return Lists(items, self.start)

    def keep(self, wanted: Bool) -> "Lists":
        """Drop the items for which `wanted` is false."""
        return Lists(self.items[wanted], offsets(wanted)[self.start])

    def differ(self, these: Array, those: Array) -> Array:
        """[pairs] whether list these[i] is unlike list those[i]."""
        counts = self.counts
        unlike: Array = counts[these] != counts[those]
        compared = np.where(unlike, 0, counts[these])
        ours = self.items[spans(self.start[these], compared)]
        theirs = self.items[spans(self.start[those], compared)]
        unlike[owners(offsets(compared))[ours != theirs]] = True
        return unlike
