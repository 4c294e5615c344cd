"""Index arithmetic on items that lie in runs, and on arrays that grow."""

import numpy as np

from cfrc_formats.base.arrays import Array, Float64, Int32, Int64


def offsets(counts: Array) -> Int64:
    """[n] lengths to [n + 1] starts, the last being the total."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def owners(starts: Array) -> Int32:
    """[n + 1] starts to [total] -> the run that each position lies in."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def spans(first: Array, counts: Array) -> Int64:
    """The ranges first[i] : first[i] + counts[i], concatenated."""
    starts = offsets(counts)
    positions: Int64 = np.repeat(first - starts[:-1], counts) + np.arange(starts[-1])
    return positions


def run_starts(*keys: Array) -> Int64:
    """[runs + 1] starts of the runs over which every key stays the same."""
    changes = np.zeros(len(keys[0]) + 1, np.bool_)
    changes[[0, -1]] = True
    for key in keys:
        changes[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(changes)


def stable_order(keys: Array) -> Int64:
    """Sorts whole numbers from 0 up. NumPy has a radix sort for the narrowest types."""
    return np.argsort(keys.astype(np.min_scalar_type(keys.max(initial=0))), kind="stable")


def numbered_within(group: Array) -> Int64:
    """0, 1, 2, ... among the items with the same group, in their order."""
    order = np.argsort(group, kind="stable")
    runs = run_starts(group[order])
    number = np.empty(len(group), np.int64)
    number[order] = np.arange(len(group)) - runs[owners(runs)]
    return number


def sums(index: Array, values: Array, count: int) -> Float64:
    """[count, ...] the total of the values at each index."""
    if values.ndim > 1:
        flat = index[:, None].astype(np.int64) * (width := values.shape[1]) + np.arange(width)
        return sums(flat.ravel(), values.ravel(), count * width).reshape(count, width)
    return np.bincount(index, values, count).astype(np.float64, copy=False)


def with_room(values: Array, size: int) -> Array:
    """The array, or if it is shorter than `size`, a copy with room to spare at the end."""
    if size <= len(values):
        return values
    grown = np.empty(max(size, 2 * len(values)), values.dtype)
    grown[: len(values)] = values
    return grown
