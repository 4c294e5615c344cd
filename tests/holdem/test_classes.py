"""Hand classes, against a plain classifier that asks an evaluator about every five cards."""

from itertools import combinations

import numpy as np
import pytest
from phevaluator.evaluator import evaluate_cards

from cfrc_formats.poker.cards import COMBO_CARDS, parse_cards
from cfrc_runtime.poker.classes import DRAWS, MADE, classify

BEST = {10: "straight flush", 166: "quads", 322: "full house", 1599: "flush", 1609: "straight"}
RUNS = [{12, 0, 1, 2, 3}, *(set(range(low, low + 5)) for low in range(9))]


def made(hole, board):
    best = min(evaluate_cards(*five) for five in combinations(hole + board, 5))
    if name := next((name for worst, name in BEST.items() if best <= worst), None):
        return name
    (low, high), shared = sorted(card // 4 for card in hole), [card // 4 for card in board]
    places, hits = sorted(set(shared), reverse=True), [r for r in (high, low) if r in shared]
    if low == high:
        return "set" if hits else "overpair" if low > places[0] else "underpair"
    if any(shared.count(rank) == 2 for rank in hits):
        return "trips"
    if hits:
        pair = ("top pair", "second pair", "weak pair")[min(places.index(hits[0]), 2)]
        return "two pair" if len(hits) == 2 else pair
    return "ace high" if high == 12 else "no pair"


def draw(hole, board, has):
    if len(board) == 5 or has in list(BEST.values())[:4]:
        return "no draw"
    suits = [[card % 4 for card in hole + board].count(own % 4) for own in hole]

    def runs(cards, rank):
        return any(run <= {rank, *(card // 4 for card in cards)} for run in RUNS)

    outs = sum(runs(hole + board, r) > runs(board, r) for r in range(13)) * (has != "straight")
    if 4 in suits:
        return "combo draw" if outs else "flush draw"
    if outs:
        return "gutshot" if outs == 1 else "open-ended"
    is_backdoor = len(board) == 3 and suits == [3, 3] and hole[0] % 4 == hole[1] % 4
    return "backdoor flush draw" if is_backdoor else "no draw"


BOARDS = [
    "AsKsQs",
    "5h5d5c",
    "2c3d4h",
    "9s9h8s",
    "KsKh7s7d",
    "6s7s8s9s",
    "TsJhQdKcAs",
    "3s3h3d3cAs",
]
RANDOM = [np.random.default_rng(seed).permutation(52)[: 3 + seed % 3].tolist() for seed in range(9)]


@pytest.mark.parametrize("board", [*map(parse_cards, BOARDS), *RANDOM], ids=str)
def test_every_combo(board):
    ours = classify(tuple(board))
    for hole, has, draws in zip(COMBO_CARDS.tolist(), *ours, strict=True):
        if not set(hole) & set(board):
            wanted = made(hole, board)
            assert (MADE[has], DRAWS[draws]) == (wanted, draw(hole, board, wanted)), hole
