"""Infoset numbers for sources that have none of their own."""

import numpy as np

from cfrc_formats.arrays import Array, Int64


def number_within_players(player: Array) -> Int64:
    """[infosets] owners to [infosets] numbers, each player's counting from 0."""
    numbers = np.empty(len(player), np.int64)
    for owner in np.unique(player):
        owned = np.flatnonzero(player == owner)
        numbers[owned] = np.arange(len(owned))
    return numbers
