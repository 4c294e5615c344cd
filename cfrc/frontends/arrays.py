"""Array operations that several front ends share."""

import numpy as np

from cfrc_formats.arrays import Array, Int64


def number_within_players(player: Array) -> Int64:
    """[infosets] owners to [infosets] numbers, each player's counting from 0."""
    numbers = np.empty(len(player), np.int64)
    for owner in np.unique(player):
        owned = np.flatnonzero(player == owner)
        numbers[owned] = np.arange(len(owned))
    return numbers


def with_room(values: Array, size: int) -> Array:
    """The array, or if it is shorter than `size`, a copy with room to spare at the end."""
    if size <= len(values):
        return values
    grown = np.empty(max(size, 2 * len(values)), values.dtype)
    grown[: len(values)] = values
    return grown
