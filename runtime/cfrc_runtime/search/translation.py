"""Read a bet as one of the tree's, by the mapping of Ganzfried and Sandholm (2013)."""

from bisect import bisect_left
from collections.abc import Sequence
from numbers import Real

from cfrc_formats.base import ArgumentError


def translate(low: float, size: float, high: float) -> float:
    """The chance that `size` is read as `low`, and not as `high`.

    Sizes are parts of the pot after calling, with 0 for a check or a call.
    """
    are_numbers = all(isinstance(each, Real) for each in (low, size, high))
    if not (are_numbers and 0 <= low <= size <= high and low < high < float("inf")):
        raise ArgumentError(f"the sizes {low!r}, {size!r} and {high!r} do not rise from 0 or more")
    return (high - size) * (1 + low) / ((high - low) * (1 + size))


def read_as(size: float, sizes: Sequence[float], draw: float) -> int:
    """Which of these rising sizes, by a draw from 0 to 1."""
    above = bisect_left(sizes, size)
    if above in (0, len(sizes)):
        return min(above, len(sizes) - 1)
    return above - (draw < translate(sizes[above - 1], size, sizes[above]))
