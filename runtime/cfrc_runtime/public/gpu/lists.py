"""Which threads of a block sum each blocker's list of hands; sums.cuh explains the sums."""

import numpy as np

from cfrc_formats.base import Array, Bool, DeviceError, Int16, spans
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
    holds = (held[:, :, None] == np.arange(blockers)).any(axis=1)
    # There is a place after each list's last member, and after the last hand.
    counts = (live.astype(np.float32) @ holds.astype(np.float32)).astype(int) // MEMBERS + 1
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
    first, board = np.zeros_like(counts), np.arange(len(counts))
    used = np.zeros((len(counts), MOST_WARPS + 1), int)
    for blocker in np.argsort(-counts, axis=1, kind="stable").T:  # each where it first fits
        count = counts[board, blocker]
        warp = (used + count[:, None] <= WARP).argmax(axis=1)
        first[board, blocker] = warp * WARP + used[board, warp]
        used[board, warp] += count
    return first
