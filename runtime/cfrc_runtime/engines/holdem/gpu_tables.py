"""Where each hand finds its sums in the `terminals` kernel; terminals.cuh explains the sums."""

import numpy as np

from cfrc_formats.arrays import Array
from cfrc_formats.holdem.cards import DECK
from cfrc_runtime.engines.holdem.lanes import Lanes

# These mirror the kernels.
WARP, QUAD, MEMBERS, MOST_WARPS = 32, 4, 8, 12
_BOARDS_AT_ONCE = 64  # bounds the temporaries


def shared_bytes(threads: int, real: int) -> int:
    return real * (QUAD * MOST_WARPS + 2 * (DECK + 2) + (3 * QUAD + MEMBERS) * threads)


def terminal_tables(own: Lanes, opponent: Lanes) -> tuple[int, dict[str, Array]]:
    """The threads of a block, and tables named as in rows.cuh."""
    boards, width = opponent.hand.shape
    live = np.broadcast_to((opponent.hand >= 0)[:, :, None], opponent.cards.shape)
    holders = (np.arange(boards)[:, None, None] * DECK + opponent.cards)[live]
    sizes = np.bincount(holders, minlength=boards * DECK).reshape(boards, DECK)
    # [boards, 53] -> thread; an empty list takes one too, to mark its edge.
    list_start = np.pad(np.maximum(-(-sizes // MEMBERS), 1).cumsum(axis=1), ((0, 0), (1, 0)))
    # One thread more than the lists or lanes need, so that the place after the last exists.
    most = max(list_start.max(initial=0), width // QUAD, own.hand.shape[1] // QUAD - 1) + 1
    threads = int(-(-most // WARP) * WARP)

    card_started = np.full((boards, threads), -1, np.int16)
    np.put_along_axis(card_started, list_start, np.arange(DECK + 1, dtype=np.int16), axis=1)
    members = np.full((boards, threads * MEMBERS), _place(width, QUAD, threads), np.uint16)
    lookups = np.zeros((*own.hand.shape, 8), np.uint16)
    for first in range(0, boards, _BOARDS_AT_ONCE):
        part = slice(first, first + _BOARDS_AT_ONCE)
        _fill(own, opponent, part, list_start[part] * MEMBERS, members[part], lookups[part])
    lookups = np.take_along_axis(lookups, own.twin[:, :, None], axis=1)
    return threads, {"members": members, "card_started": card_started, "lookups": lookups}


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
