"""Where each hand finds its sums in the `terminals` kernel; terminals.cuh explains the sums."""

import numpy as np

from cfrc_formats.arrays import Array, spans
from cfrc_formats.poker.cards import DECK
from cfrc_runtime.public.lanes import Lanes

# These mirror the kernels.
WARP, QUAD, MEMBERS, MOST_WARPS, KEPT_STEPS = 32, 4, 8, 16, 4
_BOARDS_AT_ONCE = 64  # bounds the temporaries


def shared_bytes(threads: int, real: int) -> int:
    return real * (((KEPT_STEPS + 3) * QUAD + MEMBERS) * threads + 2 * MOST_WARPS + DECK)


def terminal_tables(own: Lanes, opponent: Lanes) -> tuple[int, dict[str, Array]]:
    """The threads of a block, and tables named as in rows.cuh."""
    boards, width = opponent.hand.shape
    first, end = _list_threads(opponent)
    # There is a place after the last lane, and after each list's last member.
    most = max(end.max(initial=0), width // QUAD + 1, own.hand.shape[1] // QUAD)
    threads = int(-(-most // WARP) * WARP)

    lists = np.tile(np.arange(threads) % WARP * (1 + WARP) | DECK << 10, (boards, 1))
    words = first % WARP | (end - 1) % WARP << 5 | np.arange(DECK) << 10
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


def _list_threads(opponent: Lanes) -> tuple[Array, Array]:
    """[boards, 52] the first thread of each card's list, and the one after its last."""
    boards = len(opponent.hand)
    live = np.broadcast_to((opponent.hand >= 0)[:, :, None], opponent.cards.shape)
    holders = (np.arange(boards)[:, None, None] * DECK + opponent.cards)[live]
    counts = np.bincount(holders, minlength=boards * DECK).reshape(boards, DECK) // MEMBERS + 1
    first, board = np.zeros((boards, DECK), np.int64), np.arange(boards)
    used = np.zeros((boards, MOST_WARPS), np.int64)
    for card in np.argsort(-counts, axis=1, kind="stable").T:  # longest first, each where it fits
        count = counts[board, card]
        warp = (used + count[:, None] <= WARP).argmax(axis=1)
        first[board, card] = warp * WARP + used[board, warp]
        used[board, warp] += count
    return first, first + counts


def _fill(
    own: Lanes, opponent: Lanes, part: slice, list_start: Array, members: Array, lookups: Array
) -> None:
    threads, width = members.shape[1] // MEMBERS, opponent.hand.shape[1]
    board, lane = np.nonzero(opponent.hand[part] >= 0)
    board, lane, cards = board[:, None], lane[:, None], opponent.cards[part][board, lane]
    # [boards, width + 1, 52] how many of the lanes before this one hold the card
    earlier = np.zeros((len(members), width + 1, DECK), np.uint8)
    earlier[board, lane + 1, cards] = 1
    np.cumsum(earlier, axis=1, out=earlier)
    members[board, list_start[board, cards] + earlier[board, lane, cards]] = _place(
        lane, QUAD, threads
    )

    board, lane = np.nonzero(own.hand[part] >= 0)
    ordered = (np.arange(len(members))[:, None] << 16 | opponent.strength[part]).ravel()
    strength, cards = board << 16 | own.strength[part][board, lane], own.cards[part][board, lane]
    for column, bound in enumerate((strength, strength + 1)):  # weaker, and not stronger
        beaten = np.searchsorted(ordered, bound) - board * width
        lookups[board, lane, column] = _place(beaten, QUAD, threads)
        for k, card in enumerate(cards.T):
            member = list_start[board, card] + earlier[board, beaten, card]
            lookups[board, lane, 2 + 2 * k + column] = QUAD * threads + _place(
                member, MEMBERS, threads
            )
    same = own.same[part][board, lane]
    lookups[board, lane, 6] = _place(np.where(same >= 0, same, width), QUAD, threads)
    lookups[board, lane, 7] = cards[:, 0] | cards[:, 1] << 8


def _place(item: Array | int, per_thread: int, threads: int) -> Array | int:
    return item % per_thread * threads + item // per_thread
