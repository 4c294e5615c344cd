"""Check the numbers that users pass in."""

from numbers import Real

import numpy as np

from cfrc_formats.base import ArgumentError, Float64, NotFoundError
from cfrc_runtime.devices.arrays import on_host


def check_player(player: object) -> int:
    if player not in (0, 1):
        raise NotFoundError(f"the players are 0 and 1, not {player!r}")
    return int(player == 1)


def as_numbers(values: object, count: int, name: str, each: str) -> Float64:
    """A copy, as `count` finite float64 numbers."""
    try:
        given = np.asarray(on_host(values))
        # NumPy holds fractions, and integers of over 64 bits, as objects.
        if given.dtype == object and all(isinstance(item, Real) for item in given.flat):
            given = given.astype(np.float64)
        numbers = given.astype(np.float64, casting="same_kind")
    except OverflowError:
        raise ArgumentError(f"{name} must each fit in a 64-bit float") from None
    except (TypeError, ValueError):
        raise ArgumentError(f"{name} must be numbers, one for each {each}") from None
    if numbers.shape != (count,):
        raise ArgumentError(
            f"{name} must be {count:,} numbers, one for each {each}, not of shape {numbers.shape}"
        )
    if not np.isfinite(numbers).all():
        at = np.isfinite(numbers).argmin()
        raise ArgumentError(f"{name}[{at}] is {numbers[at]}, which is not finite")
    return numbers
