"""On how many boards each combo beats each other, counted exactly, once, and kept on disk."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import permutations
from math import comb

import numpy as np

from cfrc.frontends.poker.strength import rank_hands
from cfrc_formats.base import Int16, Int32, Int64, Progress, no_progress, usable_cores
from cfrc_formats.poker.cards import CELL_OF, COMBOS, DECK, RANKS, compatible, swap_combos
from cfrc_formats.poker.dealing import card_sets
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.poker.equity import counted_once

_VERSION = 1  # of the files in the cache
_BOARDS_AT_ONCE = 4096  # that are ranked
_BOARDS_IN_CACHE = 512  # that are compared
_MOST_THREADS = 8
_ALL = np.arange(COMBOS, dtype=np.int16)


def count_runouts(
    hands: tuple[Int16, Int16], cards: int, stripped: int, progress: Progress = no_progress
) -> Int32:
    """As `SpotProgram.runouts`, for boards of so many cards."""
    count = partial(_count_wins, cards, stripped, progress)
    wins = counted_once(f"{_VERSION}-{DECK - stripped}-{cards}", (COMBOS, COMBOS), count)
    return np.array([wins[np.ix_(*hands)], wins.T[np.ix_(*hands)]], np.int32)


def _classes(cards: int, stripped: int) -> list[tuple[int, Int16]]:
    """One board of each class under suit swaps, in batches whose classes are equally large."""
    boards = card_sets(range(stripped, DECK), cards)
    by_suit = np.zeros((len(boards), 4), np.int16)  # a bit for each rank
    for card in boards.T:
        by_suit[np.arange(len(boards)), card % 4] |= 1 << card // 4
    keys = np.sort(by_suit) @ (1 << len(RANKS) * np.arange(4))
    _, firsts, sizes = np.unique(keys, return_index=True, return_counts=True)
    return [
        (int(size), alike[first : first + _BOARDS_AT_ONCE])
        for size in np.unique(sizes)
        for alike in [boards[np.sort(firsts[sizes == size])]]
        for first in range(0, len(alike), _BOARDS_AT_ONCE)
    ]


def _count_wins(cards: int, stripped: int, progress: Progress) -> Int64:
    """[combos, combos] the boards on which the first is the stronger; 0 if they cannot meet."""
    batches, wins = _classes(cards, stripped), np.zeros((COMBOS, COMBOS), np.int64)
    count = partial(wins_on, is_short=stripped > 0)
    pool = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS))
    try:
        for done, found in enumerate(pool.map(count, (boards for _, boards in batches))):
            wins += batches[done][0] * found
            progress("Counting all-in equities, once", done + 1, len(batches))
    finally:
        pool.shutdown(cancel_futures=True)
    # A class is its one board under every swap, each of its boards coming equally often.
    swaps = [swap_combos(_ALL, np.array(suits)) for suits in permutations(range(4))]
    firsts = np.unique(CELL_OF, return_index=True)[1]
    rows = sum(wins[swap[firsts]][:, swap] for swap in swaps) // len(swaps)
    for swap in swaps:
        wins[np.ix_(swap[firsts], swap)] = rows
    # A hand also beat the other wherever the board blocked only that one.
    deck = DECK - stripped
    blocked = comb(deck - 2, cards) - comb(deck - 4, cards)
    return np.asarray(np.maximum(wins - blocked, 0) * compatible(_ALL, _ALL))


def wins_on(boards: Int16, is_short: bool) -> Int32:
    """[combos, combos] on how many of [boards, cards] the first is the stronger."""
    strength, _ = rank_hands(boards, (_ALL, _ALL[:0]), is_short)
    wins = np.zeros((COMBOS, COMBOS), np.int32)
    for first in range(0, len(boards), _BOARDS_IN_CACHE):
        _add_wins(strength[first : first + _BOARDS_IN_CACHE].T.copy(), wins)
    return wins


@jit
def _add_wins(strength: Int16, wins: Int32) -> None:
    """From [combos, boards]. Two hands meet two at a time, in sums narrow enough for vectors."""
    for ours in range(0, len(strength), 2):
        a, b = strength[ours], strength[ours + 1]
        for theirs in range(0, len(strength), 2):
            x, y = strength[theirs], strength[theirs + 1]
            ax = ay = bx = by = np.int16(0)
            for board in range(len(a)):
                ax = np.int16(ax + np.int16(a[board] > x[board]))
                ay = np.int16(ay + np.int16(a[board] > y[board]))
                bx = np.int16(bx + np.int16(b[board] > x[board]))
                by = np.int16(by + np.int16(b[board] > y[board]))
            wins[ours, theirs] += ax
            wins[ours, theirs + 1] += ay
            wins[ours + 1, theirs] += bx
            wins[ours + 1, theirs + 1] += by
