"""Hand classes: what each combo has made on a board, and what it draws to."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from cfrc_formats.base import Bool, Int64
from cfrc_formats.poker.cards import COMBO_CARDS, COMBO_RANKS, SIDE

# A combo is in the first of each list that it fits.
MADE = (
    *("straight flush", "quads", "full house", "flush", "straight", "set", "trips", "two pair"),
    *("overpair", "top pair", "second pair", "underpair", "weak pair", "ace high", "no pair"),
)
DRAWS = ("combo draw", "flush draw", "open-ended", "gutshot", "backdoor flush draw", "no draw")
CLASSES = (*MADE, *DRAWS)

_LOW, _HIGH = COMBO_RANKS
_ACE = SIDE - 1
_RANK_BITS = 1 << np.arange(SIDE)
_HOLE = np.eye(4 * SIDE, dtype=np.int64)[COMBO_CARDS].sum(axis=1).reshape(-1, SIDE, 4)


def has_classes(board: tuple[int, ...], hole: int) -> bool:
    return hole == 2 and len(board) >= 3


def classify(board: tuple[int, ...], stripped: int = 0) -> tuple[Int64, Int64]:
    """[combos] -> MADE, and -> DRAWS. It means nothing for a combo that the board blocks."""
    shared = np.bincount(board, minlength=4 * SIDE).reshape(SIDE, 4)
    cards, on_board = np.minimum(_HOLE + shared, 1), shared.sum(axis=1)  # [combos, ranks, suits]
    by_rank, by_suit, is_straight = cards.sum(axis=2), cards.sum(axis=1), straights(stripped)
    ranks, board_ranks = (by_rank > 0) @ _RANK_BITS, (on_board > 0) @ _RANK_BITS
    top, second = [*np.flatnonzero(on_board)[::-1], -1][:2]
    pocket, low_hits, high_hits = _LOW == _HIGH, on_board[_LOW], on_board[_HIGH]
    flush, straight = by_suit.max(axis=1) >= 5, is_straight[ranks]
    full_house = (by_rank >= 3).any(axis=1) & ((by_rank >= 2).sum(axis=1) >= 2)
    made = [
        is_straight[cards.swapaxes(1, 2) @ _RANK_BITS].any(axis=1),
        (by_rank == 4).any(axis=1),
        full_house,
        flush,
        straight,
        pocket & (low_hits > 0),
        (low_hits == 2) | (high_hits == 2),
        (low_hits > 0) & (high_hits > 0),
        pocket & (top < _LOW),
        (top == _LOW) | (top == _HIGH),
        (second == _LOW) | (second == _HIGH),
        pocket,
        (low_hits > 0) | (high_hits > 0),
        _HIGH == _ACE,
    ]

    # A draw needs a hole card, and something to gain.
    in_hand, below_flush = _HOLE.sum(axis=1), ~np.any(made[:4], axis=0) & (len(board) < 5)
    to_flush = ((by_suit == 4) & (in_hand > 0)).any(axis=1) & below_flush
    dealt = _RANK_BITS[stripped // 4 :]
    fills = is_straight[ranks[:, None] | dealt] & ~is_straight[board_ranks | dealt]
    outs = fills.sum(axis=1) * (below_flush & ~straight)
    backdoor = ((by_suit == 3) & (in_hand == 2)).any(axis=1) & below_flush & (len(board) == 3)
    draws = [to_flush & (outs > 0), to_flush, outs > 1, outs == 1, backdoor]
    return _first(made), _first(draws)


def in_classes(names: Iterable[str], board: tuple[int, ...], stripped: int) -> Bool:
    """[combos] whether each is in any of them."""
    (made, draw), wanted = classify(board, stripped), [CLASSES.index(name) for name in names]
    return np.isin(made, wanted) | np.isin(len(MADE) + draw, wanted)


def _first(conditions: list[Bool]) -> Int64:
    return np.select(conditions, list(range(len(conditions))), len(conditions))


@cache
def straights(stripped: int) -> Bool:
    """[sets of ranks, as bits] whether five run together. An ace also plays below the lowest."""
    ranks = np.arange(2**SIDE)
    runs = ranks << 1 | (ranks >> _ACE) << stripped // 4
    return np.asarray(runs & runs >> 1 & runs >> 2 & runs >> 3 & runs >> 4 > 0)
