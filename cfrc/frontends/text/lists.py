"""A list for each node, such as its actions or its payoffs, held as one array."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfrc_formats.arrays import Array, Bool, Int64, offsets
from cfrc_runtime.devices.cpu.jit import jit


@dataclass(frozen=True, eq=False)
class Lists:
    items: Array  # [items] one list after another
    start: Int64  # [lists + 1] -> item

    @classmethod
    def of_ranges(cls, first: Int64, counts: Array) -> "Lists":
        start = offsets(counts)
        items = np.empty(start[-1], np.int64)
        _fill_ranges(first, start, items)
        return cls(items, start)

    @cached_property
    def counts(self) -> Int64:
        return np.diff(self.start)

    def __getitem__(self, index: int) -> Array:
        return self.items[self.start[index] : self.start[index + 1]]

    def holding(self, items: Array) -> "Lists":
        """Lists of the same lengths with other items."""
        return Lists(items, self.start)

    def differ(self, these: Array, those: Array) -> Bool:
        """[pairs] whether list these[i] is unlike list those[i]."""
        unlike = np.empty(len(these), np.bool_)
        _compare(self.items, self.start, these.astype(np.int64), those.astype(np.int64), unlike)
        return unlike


@jit
def _fill_ranges(first: Int64, start: Int64, items: Int64) -> None:
    for index in range(len(first)):
        for item in range(start[index], start[index + 1]):
            items[item] = first[index] + item - start[index]


@jit
def _compare(items: Array, start: Int64, these: Int64, those: Int64, unlike: Bool) -> None:
    for pair in range(len(these)):
        ours, theirs = start[these[pair]], start[those[pair]]
        count = start[these[pair] + 1] - ours
        same, offset = start[those[pair] + 1] - theirs == count, 0
        while same and offset < count:
            same = items[ours + offset] == items[theirs + offset]
            offset += 1
        unlike[pair] = not same
