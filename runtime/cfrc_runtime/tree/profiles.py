"""Check the strategies that users give as arrays, naming the infoset at fault."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Float64, Int32
from cfrc_formats.contents import TreeContents
from cfrc_runtime.devices.arrays import Buffer, on_host
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.solve.numbers import SUM_TOLERANCE
from cfrc_runtime.tree.keys import describe_infoset

Profile = Sequence[Buffer]  # [players][slots], or [players][batch, slots]; None plays evenly
_ROUNDING = 1e-15  # a sum this near 1 is left as it is


def is_profile(given: object) -> bool:
    return isinstance(given, list | tuple | np.ndarray) or hasattr(given, "detach")


def shaped(contents: TreeContents, profile: Profile) -> tuple[list[Buffer], tuple[int, ...]]:
    """Each player's array or tensor, and the shape of the batch: () if there is none."""
    slots = contents.slots
    if (count := len(profile) if np.shape(profile[:0]) else 0) != slots.players:
        raise ArgumentError(f"give a strategy for each of {slots.players} players, not {count}")
    arrays = [of_player(contents, player, own) for player, own in enumerate(profile)]
    batches = {tuple(own.shape[:-1]) for own in arrays} - {()}
    if len(batches) > 1 or (0,) in batches:
        sizes = " and ".join(str(each[0]) for each in sorted(batches))
        raise ArgumentError(f"the players' batches must be of one size above 0, not of {sizes}")
    return arrays, next(iter(batches), ())


def of_player(contents: TreeContents, player: int, given: Any) -> Buffer:
    slots, own = contents.slots, contents.slots.slots_of(player)
    if given is None:
        return 1 / slots.actions[slots.infoset[own]]
    if not hasattr(given, "detach"):
        try:
            given = np.asarray(given).astype(np.float64, casting="same_kind", copy=False)
        except (TypeError, ValueError):
            raise ArgumentError(f"player {player}'s strategy must be an array of numbers") from None
    if given.ndim not in (1, 2) or given.shape[-1] != own.stop - own.start:
        raise ArgumentError(
            f"player {player}'s strategy must have {own.stop - own.start:,} numbers, one for each "
            f"action of each infoset, or rows of those; not the shape {tuple(given.shape)}"
        )
    return given


def normalised(contents: TreeContents, arrays: Sequence[Buffer], row: int | None = None) -> Float64:
    """[slots + 1] from what `shaped` gives, or from one row of its batch. The last is 1."""
    slots, out = contents.slots, np.empty(contents.slots.count + 1)
    for player, own in enumerate(arrays):
        own = np.ascontiguousarray(on_host(own[row] if own.ndim > 1 else own))
        infosets = slots.infosets_of(player)
        first = slots.first[infosets.start : infosets.stop + 1]
        if (bad := _normalise(first, own, out)) >= 0:
            where = describe_infoset(contents, infosets[bad]) + f", row {row}" * (row is not None)
            raise ArgumentError(
                f"{where}: {_fault(own[first[bad] - first[0] : first[bad + 1] - first[0]])}"
            )
    out[-1] = 1
    return out


def single(contents: TreeContents, profile: Profile) -> Float64:
    """[slots]"""
    arrays, batch = shaped(contents, profile)
    if batch:
        raise ArgumentError("give one strategy for each player here, not a batch")
    return normalised(contents, arrays)[:-1]


def _fault(probabilities: Array) -> str:
    for bad in probabilities[~(probabilities >= 0)][:1]:
        return f"it has the probability {bad:g}"
    return f"its probabilities sum to {probabilities.sum():g}, not 1"


@jit
def _normalise(first: Int32, given: Float64, out: Float64) -> int:
    """Returns the first infoset that is no distribution, or -1."""
    start = np.uint64(first[0])
    is_any_negative, own = False, out[first[0] : first[-1]]
    for slot in range(len(given)):
        own[slot] = given[slot]
        is_any_negative |= given[slot] < 0
    for infoset in range(len(first) - 1):
        low, high = np.uint64(first[infoset]) - start, np.uint64(first[infoset + 1]) - start
        total = 0.0
        for slot in range(low, high):
            total += given[slot]
        if abs(total - 1) <= _ROUNDING and not is_any_negative:
            continue
        for slot in range(low, high):
            if given[slot] < 0 or not abs(total - 1) <= SUM_TOLERANCE:
                return infoset
            own[slot] /= total
    return -1
