"""Lists of boards with weights: from a file, all the flops, or a subset that stands for them."""

import math
import re
from collections import Counter
from functools import cache
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

from cfrc_formats.base import ArgumentError, GameError, Int64, read_text
from cfrc_formats.poker.cards import DECK, SIDE, card_name, parse_cards

Boards = dict[str, float]  # each as written, with its weight

_WEIGHT = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
_MOST_IN_A_SUBSET = 500
_SWAP_ROUNDS = 20


def list_boards(name: str, stripped: int = 0) -> Boards:
    """A file's, or else `all`, or a subset of so many flops, from a deck that lacks low cards."""
    if Path(name).exists() or not re.fullmatch("all|[0-9]{1,9}", name):
        return read_boards(Path(name))
    flops, counts = all_flops(stripped)
    if name == "all":
        return dict(zip(map(_name, flops), counts.tolist(), strict=True))
    if not 0 < int(name) <= _MOST_IN_A_SUBSET:
        raise ArgumentError(f"a subset has 1 to {_MOST_IN_A_SUBSET} flops; or give --boards all")
    return dict.fromkeys(map(_name, flops[_subset(flops, counts, int(name))]), 1)


def read_boards(path: Path) -> Boards:
    """`#` starts a comment. A bad board is kept, so that it fails alone."""
    boards: Boards = {}
    firsts: dict[object, str] = {}  # by the cards, in any order
    for number, line in enumerate(read_text(path, errors="replace").splitlines(), 1):
        line = line.partition("#")[0].strip()
        pieces = [piece for piece in line.split(",") if piece.strip()]
        for piece in pieces if all(map(_is_board, pieces)) else [line]:
            board, colon, text = (part.strip() for part in piece.partition(":"))
            text, where = text.rstrip(", "), f"{path}, line {number}"
            if colon and not (_WEIGHT.fullmatch(text) and 0 < float(text) < math.inf):
                raise ArgumentError(f"{where}: the weight {text!r} is not a number above 0")
            cards = frozenset(parse_cards(board)) if _is_board(board) else board
            first, weight = firsts.setdefault(cards, board), float(text or 1)
            if boards.setdefault(first, weight) != weight:
                raise ArgumentError(f"{where}: {board} already has the weight {boards[first]:g}")
    if not boards:
        raise ArgumentError(f"{path} lists no board")
    return boards


@cache
def all_flops(stripped: int = 0) -> tuple[Int64, Int64]:
    """[flops, 3] one for each class under suit swaps, from the aces down; and how many it has."""
    flops = np.array(list(combinations(range(stripped, DECK), 3)))
    # Within a rank, spades sort last here, so that the largest code starts with them.
    swapped = (flops - flops % 4 + np.array(suits)[flops % 4] for suits in permutations(range(4)))
    codes = np.max([np.sort(cards) @ DECK ** np.arange(3) for cards in swapped], axis=0)
    counted = sorted(Counter(codes.tolist()).items(), reverse=True)
    code, counts = np.array(counted).T
    return code[:, None] // DECK ** np.arange(3)[::-1] % DECK ^ 3, counts


def _subset(flops: Int64, counts: Int64, size: int) -> list[int]:
    """Equally weighted flops whose features have nearly the means of all. It is exact in integers.

    They are taken greedily, and then each is swapped for the best other, until none is.
    """
    features = _features(flops)
    away = np.rint(1000 * (features - counts @ features / counts.sum())).astype(np.int64)
    overlaps = (away.astype(float) @ away.T.astype(float)).astype(np.int64)  # [flops, flops]
    chosen: list[int] = []

    def best(others: list[int]) -> int:
        errors = overlaps.diagonal() + 2 * overlaps[others].sum(axis=0)
        errors[others] = np.iinfo(np.int64).max
        return int(errors.argmin())

    for _ in range(size):
        chosen.append(best(chosen))
    for _ in range(_SWAP_ROUNDS):
        before = list(chosen)
        for at in range(size):
            chosen[at] = best(chosen[:at] + chosen[at + 1 :])
        if chosen == before:
            break
    return sorted(chosen)


def _features(flops: Int64) -> Int64:
    """[flops, features] what decides how hands fare on them."""
    ranks, suits = flops // 4, np.sort(flops % 4)
    copies = (ranks[:, :, None] == np.arange(SIDE)).sum(axis=1)  # [flops, ranks]
    held = (copies > 0)[:, [-1, *range(SIDE)]]  # with the ace below too
    in_runs = np.lib.stride_tricks.sliding_window_view(held, 5, axis=1).sum(axis=2)
    suit_count = 1 + (np.diff(suits) > 0).sum(axis=1, keepdims=True)
    at_least = (ranks[:, :, None] >= np.arange(SIDE)).reshape(len(flops), -1)
    pairing = copies.max(axis=1, keepdims=True) == [2, 3]
    kinds = np.hstack([suit_count == [1, 2, 3], pairing, in_runs.max(axis=1)[:, None] == [1, 2, 3]])
    return np.hstack(
        [2 * copies, copies > 1, at_least, in_runs == 2, 2 * (in_runs == 3), 3 * kinds]
    )


def _name(cards: Int64) -> str:
    return "".join(map(card_name, cards))


def _is_board(piece: str) -> bool:
    try:
        return len(parse_cards(piece.partition(":")[0])) >= 3
    except GameError:
        return False
