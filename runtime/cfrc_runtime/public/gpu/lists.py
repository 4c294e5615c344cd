"""Which threads of a block sum each blocker's list of hands; sums.cuh explains the sums."""

from functools import lru_cache

import numpy as np

from cfrc_formats.base import Array, Bool, DeviceError, Int16, offsets, spans
from cfrc_runtime.devices.cuda.source import WARP

QUAD, MEMBERS, MOST_WARPS, MOST_BLOCKERS, MOST_LIST_THREADS = 4, 12, 16, 64, 8
_NO_LIST = 1  # it ends before it starts


def sums_size(lists: Array, ranks: bool) -> int:
    """The reals of `Layout`, for a block with these [boards, threads] lists."""
    plane = QUAD + len(lists[0]) // WARP * QUAD * (WARP + 1)
    listing = WARP * int((lists[:, ::WARP] != _NO_LIST).sum(axis=1).max())
    planes = 3 * plane + listing * (MEMBERS + 1) if ranks else plane
    return 2 * MOST_WARPS + QUAD + MOST_BLOCKERS + planes


def assign_lists(live: Bool, held: Int16, blockers: int, width: int) -> Array:
    """[boards, threads] each thread's `List`, in a block that also has threads for `width` lanes.

    `live` is [boards, the opponent's hands], and `held` [their hands, blockers a hand].
    """
    holders = np.argsort(held, axis=None, kind="stable") // max(held.shape[1], 1)
    starts = offsets(np.bincount(held.ravel(), minlength=blockers))
    running = np.zeros((len(live), len(holders) + 1), np.int16)
    np.cumsum(live.take(holders, axis=1), axis=1, out=running[:, 1:])
    # There is a place after each list's last member, and after the last hand.
    counts = np.diff(running[:, starts]).astype(int) // MEMBERS + 1
    first = _first_threads(counts)
    most = max((first + counts).max(initial=0), live.sum(axis=1).max() // QUAD + 1, width // QUAD)
    threads = -(-most // WARP) * WARP
    if (
        threads > MOST_WARPS * WARP
        or blockers > MOST_BLOCKERS
        or (counts > MOST_LIST_THREADS).any()
    ):
        raise DeviceError("the game has more hands or blockers than the GPU's kernels take")
    lists = np.full((len(live), threads), _NO_LIST, np.uint16)
    words = first % WARP | (first + counts - 1) % WARP << 5 | np.arange(blockers) << 10
    starts = first + threads * np.arange(len(live))[:, None]
    lists.ravel()[spans(starts.ravel(), counts.ravel())] = np.repeat(words, counts.ravel())
    return lists


def _first_threads(counts: Array) -> Array:
    """[boards, blockers] from the threads that each list needs. None straddles two warps."""
    order = np.argsort(-counts, axis=1, kind="stable")
    falling, first = np.take_along_axis(counts, order, axis=1), np.empty_like(counts)
    np.put_along_axis(first, order, [_first_fit(tuple(row)) for row in falling.tolist()], axis=1)
    return first


@lru_cache(2**10)  # boards differ in few ways
def _first_fit(counts: tuple[int, ...]) -> list[int]:
    used, first = [0] * (MOST_WARPS + 1), []
    for count in counts:
        warp = next((warp for warp, taken in enumerate(used) if taken + count <= WARP), 0)
        first.append(warp * WARP + used[warp])
        used[warp] += count
    return first
