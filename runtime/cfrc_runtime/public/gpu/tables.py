"""Where each hand finds its sums in shared memory; terminals.cuh explains the sums."""

from dataclasses import replace

import numpy as np

from cfrc_formats.base import Array, DeviceError, spans
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.public.lanes import Lanes

QUAD, MEMBERS, MOST_WARPS, MOST_BLOCKERS, MOST_LIST_THREADS = 4, 8, 16, 64, 8
_BOARDS_AT_ONCE = 64  # bounds the temporaries

# The layout of `Sums` and `Tile`, in reals.
_UNBLOCKED, _SUMS = QUAD, QUAD + MOST_BLOCKERS + 2 * MOST_WARPS
_REACH, _PREFIX, _LISTED, _TILE = (WARP * n for n in (0, 2 * QUAD, 3 * QUAD, 3 * QUAD + MEMBERS))


def tile_items(ranks: bool) -> int:
    return _TILE if ranks else WARP * QUAD


def shared_items(threads: int, ranks: bool, slots: int) -> int:
    """The reals in a block's shared memory."""
    return _SUMS + threads // WARP * tile_items(ranks) + slots * threads * QUAD


def terminal_tables(
    own: Lanes, opponent: Lanes, held: int, blockers: int, ranks: bool
) -> tuple[int, dict[str, Array]]:
    """The threads of a block, and tables named as in `arguments`.

    An opponent's first `held` blockers are real, and `blockers` counts the spare ones too.
    """
    boards, width = opponent.hand.shape
    opponent = replace(opponent, blockers=opponent.blockers[:, :, :held])
    first, end = _list_threads(opponent, blockers)
    # There is a place after the last hand, and after each list's last member.
    nobody = int((opponent.hand >= 0).sum(axis=1).max())
    most = max(end.max(initial=0), nobody // QUAD + 1, max(width, own.hand.shape[1]) // QUAD)
    threads = int(-(-most // WARP) * WARP)
    _require(threads <= MOST_WARPS * WARP and blockers <= MOST_BLOCKERS)

    # A thread without a list is the last of none.
    lane = np.arange(threads) % WARP
    lists = np.tile(lane | (lane ^ 1) << 5, (boards, 1))
    words = first % WARP | (end - 1) % WARP << 5 | np.arange(blockers) << 10
    counts, starts = (end - first).ravel(), first + threads * np.arange(boards)[:, None]
    lists.ravel()[spans(starts.ravel(), counts)] = np.repeat(words.ravel(), counts)

    reach_at = _places(_REACH, QUAD, 1, tile_items(ranks))
    members = np.full((boards, threads * MEMBERS), nobody, np.int16)
    lookups = np.zeros((*own.hand.shape, 8), np.uint16)
    for at in range(0, boards, _BOARDS_AT_ONCE):
        part = slice(at, at + _BOARDS_AT_ONCE)
        _fill(own, opponent, part, first[part] * MEMBERS, members[part], lookups[part])
    lookups[:, :, 6] = reach_at[np.where(own.same >= 0, own.same, nobody)]
    by_thread = own.twin.reshape(boards, own.twin.shape[1] // QUAD, QUAD).swapaxes(1, 2)
    by_thread = by_thread + np.arange(boards)[:, None, None] * own.twin.shape[1]
    return threads, {
        "members": reach_at[members].view(np.int32).reshape(boards, threads, -1).swapaxes(1, 2),
        "lists": lists.astype(np.uint16).view(np.int16),
        "lookups": lookups.reshape(-1, 8).take(by_thread.ravel(), axis=0).view(np.int32),
    }


def _require(fits: bool | np.bool_) -> None:
    if not fits:
        raise DeviceError("the game has more hands or blockers than the GPU's kernels take")


def _list_threads(opponent: Lanes, blockers: int) -> tuple[Array, Array]:
    """[boards, blockers] the first thread of each blocker's list, and the one after its last."""
    boards = len(opponent.hand)
    live = np.broadcast_to((opponent.hand >= 0)[:, :, None], opponent.blockers.shape)
    holders = (np.arange(boards)[:, None, None] * blockers + opponent.blockers)[live]
    held = np.bincount(holders, minlength=boards * blockers).reshape(boards, blockers)
    counts = held // MEMBERS + 1
    _require(counts.max(initial=0) <= MOST_LIST_THREADS)
    first, board = np.zeros((boards, blockers), np.int64), np.arange(boards)
    used = np.zeros((boards, MOST_WARPS + 1), np.int64)
    longest_first = np.argsort(-counts, axis=1, kind="stable")
    for blocker in longest_first.T:  # each where it fits
        count = counts[board, blocker]
        warp = (used + count[:, None] <= WARP).argmax(axis=1)
        first[board, blocker] = warp * WARP + used[board, warp]
        used[board, warp] += count
    return first, first + counts


def _fill(
    own: Lanes, opponent: Lanes, part: slice, list_start: Array, members: Array, lookups: Array
) -> None:
    width = opponent.hand.shape[1]
    board, lane = np.nonzero(opponent.hand[part] >= 0)
    board, lane, pairs = board[:, None], lane[:, None], opponent.blockers[part][board, lane]
    # [boards, width + 1, blockers] how many of the lanes before this one hold each
    earlier = np.zeros((len(members), width + 1, list_start.shape[1]), np.uint8)
    earlier[board, lane + 1, pairs] = 1
    np.cumsum(earlier, axis=1, out=earlier)
    member = list_start[board, pairs] + earlier[board, lane, pairs]
    members[board, member] = lane

    board, lane = np.nonzero(own.hand[part] >= 0)
    ordered = (np.arange(len(members))[:, None] << 16 | opponent.strength[part]).ravel()
    strength, pairs = board << 16 | own.strength[part][board, lane], own.blockers[part][board, lane]
    for column, bound in enumerate((strength, strength + 1)):  # weaker, and not stronger
        beaten = np.searchsorted(ordered, bound) - board * width
        lookups[board, lane, column] = _PREFIX_AT[beaten]
        for k, blocker in enumerate(pairs.T):
            member = list_start[board, blocker] + earlier[board, beaten, blocker]
            lookups[board, lane, 2 + 2 * k + column] = _LISTED_AT[member]
    lookups[board, lane, 7] = _UNBLOCKED + pairs[:, 0] | _UNBLOCKED + pairs[:, 1] << 8


def _places(start: int, per_thread: int, together: int, tile: int = _TILE) -> Array:
    """[items] -> bytes, in each tile's array of [per_thread / together, WARP, together]."""
    thread, k = np.divmod(np.arange(MOST_WARPS * WARP * per_thread), per_thread)
    within = (k // together * WARP + thread % WARP) * together + k % together
    return np.uint16(4) * np.asarray(_SUMS + thread // WARP * tile + start + within, np.uint16)


_PREFIX_AT, _LISTED_AT = _places(_PREFIX, QUAD, 1), _places(_LISTED, MEMBERS, QUAD)
