"""Where each hand finds its sums in the `terminals` kernel; terminals.cuh explains the sums."""

from dataclasses import replace

import numpy as np

from cfrc_formats.base import Array, DeviceError, spans
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.public.lanes import Lanes

QUAD, MEMBERS, MOST_WARPS = 4, 8, 16
_MOST_BLOCKERS = _MOST_HOLDERS = 63  # of one blocker; `List` and `scan` have room for no more
_BOARDS_AT_ONCE = 64  # bounds the temporaries


def shared_items(threads: int, blockers: int, kept_steps: int, ranks: bool) -> int:
    """The reals in `Shared`."""
    per_thread = (kept_steps + 2) * QUAD + (QUAD + MEMBERS) * ranks
    return per_thread * threads + 2 * MOST_WARPS + blockers


def terminal_tables(
    own: Lanes, opponent: Lanes, held: int, blockers: int
) -> tuple[int, dict[str, Array]]:
    """The threads of a block, and tables named as in `arguments`.

    An opponent's first `held` blockers are real, and `blockers` counts the spare ones too.
    """
    boards, width = opponent.hand.shape
    opponent = replace(opponent, blockers=opponent.blockers[:, :, :held])
    first, end = _list_threads(opponent, blockers)
    # There is a place after the last lane, and after each list's last member.
    most = max(end.max(initial=0), width // QUAD + 1, own.hand.shape[1] // QUAD)
    threads = int(-(-most // WARP) * WARP)
    _require(threads <= MOST_WARPS * WARP and blockers <= _MOST_BLOCKERS)

    lists = np.tile(np.arange(threads) % WARP * (1 + WARP) | blockers << 10, (boards, 1))
    words = first % WARP | (end - 1) % WARP << 5 | np.arange(blockers) << 10
    counts, starts = (end - first).ravel(), first + threads * np.arange(boards)[:, None]
    lists.ravel()[spans(starts.ravel(), counts)] = np.repeat(words.ravel(), counts)

    members = np.full((boards, threads * MEMBERS), _place(width, QUAD, threads), np.uint16)
    lookups = np.zeros((*own.hand.shape, 8), np.uint16)
    for at in range(0, boards, _BOARDS_AT_ONCE):
        part = slice(at, at + _BOARDS_AT_ONCE)
        _fill(own, opponent, part, first[part] * MEMBERS, members[part], lookups[part])
    by_thread = own.twin.reshape(boards, own.twin.shape[1] // QUAD, QUAD).swapaxes(1, 2)
    lookups = np.take_along_axis(lookups, by_thread.reshape(*own.twin.shape, 1), axis=1)
    return threads, {"members": members, "lists": lists.astype(np.uint16), "lookups": lookups}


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
    _require(counts.max(initial=0) <= _MOST_HOLDERS // MEMBERS + 1)
    first, board = np.zeros((boards, blockers), np.int64), np.arange(boards)
    used = np.zeros((boards, blockers), np.int64)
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
    threads, width = members.shape[1] // MEMBERS, opponent.hand.shape[1]
    board, lane = np.nonzero(opponent.hand[part] >= 0)
    board, lane, pairs = board[:, None], lane[:, None], opponent.blockers[part][board, lane]
    # [boards, width + 1, blockers] how many of the lanes before this one hold each
    earlier = np.zeros((len(members), width + 1, list_start.shape[1]), np.uint8)
    earlier[board, lane + 1, pairs] = 1
    np.cumsum(earlier, axis=1, out=earlier)
    member = list_start[board, pairs] + earlier[board, lane, pairs]
    members[board, member] = _place(lane, QUAD, threads)

    board, lane = np.nonzero(own.hand[part] >= 0)
    ordered = (np.arange(len(members))[:, None] << 16 | opponent.strength[part]).ravel()
    strength, pairs = board << 16 | own.strength[part][board, lane], own.blockers[part][board, lane]
    for column, bound in enumerate((strength, strength + 1)):  # weaker, and not stronger
        beaten = np.searchsorted(ordered, bound) - board * width
        lookups[board, lane, column] = _place(beaten, QUAD, threads)
        for k, blocker in enumerate(pairs.T):
            member = list_start[board, blocker] + earlier[board, beaten, blocker]
            place = QUAD * threads + _place(member, MEMBERS, threads)
            lookups[board, lane, 2 + 2 * k + column] = place
    same = own.same[part][board, lane]
    lookups[board, lane, 6] = _place(np.where(same >= 0, same, width), QUAD, threads)
    lookups[board, lane, 7] = pairs[:, 0] | pairs[:, 1] << 8


def _place(item: Array | int, per_thread: int, threads: int) -> Array | int:
    return item % per_thread * threads + item // per_thread
