"""Check the numbers that users pass in."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from cfrc_formats.base import ArgumentError, Float64, NotFoundError
from cfrc_runtime.devices.arrays import on_host

SUM_TOLERANCE = 1e-4  # lets probabilities that were rounded for print through


def check_player(player: object, players: int = 2) -> int:
    if player not in range(players):
        known = {1: "only player is 0", 2: "players are 0 and 1"}.get(players)
        raise NotFoundError(f"the {known or f'players are 0 to {players - 1}'}, not {player!r}")
    return next(each for each in range(players) if each == player)


def as_numbers(values: object, count: int | tuple[int, ...], name: str, each: str) -> Float64:
    """A copy, as finite float64 numbers: `count` of them, or of that shape."""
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
    if numbers.shape != (shape := count if isinstance(count, tuple) else (count,)):
        size = " by ".join(f"{length:,}" for length in shape)
        raise ArgumentError(
            f"{name} must be {size} numbers, one for each {each}, not of shape {numbers.shape}"
        )
    if not np.isfinite(numbers).all():
        at = np.argwhere(~np.isfinite(numbers))[0].tolist()
        raise ArgumentError(f"{name}{at} is {numbers[*at]}, which is not finite")
    return numbers


def as_probabilities(
    strategy: Mapping[str, float] | Sequence[float], actions: Sequence[str], where: str
) -> Float64:
    """[actions] from one number for each, or from a mapping in which those left out get 0."""
    if isinstance(strategy, Mapping):
        for stray in (action for action in strategy if action not in actions):
            raise NotFoundError(f"{where} has no action {stray!r}, only {listed_keys(actions)}")
        strategy = [strategy.get(action, 0.0) for action in actions]
    numbers = as_numbers(strategy, len(actions), f"the probabilities at {where}", "action")
    if numbers.min() < 0:
        raise ArgumentError(f"{where} has the negative probability {numbers.min():g}")
    if abs(numbers.sum() - 1) > SUM_TOLERANCE:
        raise ArgumentError(f"the probabilities at {where} sum to {numbers.sum():g}, not 1")
    normalised: Float64 = numbers / numbers.sum()
    return normalised


def listed_keys(keys: Sequence[str]) -> str:
    return ", ".join(map(repr, keys[:12])) + (", ..." if len(keys) > 12 else "")
