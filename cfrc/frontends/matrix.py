"""Matrix games from arrays and `.npy` files."""

import math
from pathlib import Path

import numpy as np

from cfrc_formats.base import Array, Float64, GameError, Limits, Record, Strings
from cfrc_runtime.devices.arrays import on_host


class Matrix(Record):
    """Each player picks one action, knowing nothing."""

    payoffs: Float64  # [players, actions of player 0, of player 1, ...], in C order
    zero_sum: bool  # if so, `payoffs` holds player 0's alone
    title: str
    players: tuple[str, ...]
    actions: list[Strings]  # [players] labels, which may be blank or equal


def read_npy(path: Path, limits: Limits) -> Matrix:
    try:
        array = np.lib.format.open_memmap(path, "r")
    except (ValueError, OverflowError) as error:
        raise GameError(
            f"{path} is not an array of numbers that numpy.save wrote: {error}"
        ) from None
    return read_array(array, limits, path.stem)


def read_array(given: object, limits: Limits, title: str = "Matrix") -> Matrix:
    """Two axes are what player 0 wins from player 1. More have a first axis of players."""
    try:
        array: Array = np.asarray(on_host(given))
    except ValueError:
        raise GameError("a matrix's rows must be equally long") from None
    if array.dtype.kind not in "biuf":
        raise GameError(f"a matrix holds real numbers, and this array holds {array.dtype}")
    if not array.size or array.ndim < 2 or (array.ndim > 2 and len(array) != array.ndim - 1):
        raise GameError(
            "a matrix game has the shape [rows, columns], or [player, actions of player 0, of "
            f"player 1, ...], with an action at least for each; this has {list(array.shape)}"
        )
    array = array[None] if array.ndim == 2 else array
    limits.check_nodes(math.prod(shape := array.shape[1:]), "has over")
    return Matrix(
        payoffs=np.add(array, 0.0, dtype=np.float64, order="C").view(
            np.ndarray
        ),  # a copy with no -0
        zero_sum=len(array) < len(shape),
        title=title,
        players=tuple(f"Player {player}" for player in range(len(shape))),
        actions=[Strings.of(map(str, range(count))) for count in shape],
    )
