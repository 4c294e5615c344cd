"""Hold'em iterates against the plain recursive CFR, on a tree built from the rules of poker."""

from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from phevaluator import evaluate_cards

import cfrc
from cfrc_formats import CHANCE, LEAF
from cfrc_runtime import Policy, Solver
from support.emulator import emulate_gpu
from support.reference import ReferenceSolver

DECK = [rank + suit for rank in "23456789TJQKA" for suit in "shdc"]
POT, STACK = 100, 130
# The hands block one another, and AQ splits with AQ. Uneven weights leave no ties between
# actions for rounding to break.
RANGES = (
    {"AsQh": 0.37, "KhKd": 0.91, "6s5s": 0.83},
    {"AsQd": 0.29, "AhQc": 0.53, "KhTc": 0.97},
)
BOARDS = {"river": "Ks Js Th 7d 2c", "turn": "Ks Js Th 7d", "locked": "Ks Js Th 7d"}
# By line and hand. The second lock is on one river card only.
LOCKS = {
    ("x", "KhTc"): {"x": 0.25, "b50": 0.75},
    ("b50 c 2s", "6s5s"): {"x": 0.4, "b80": 0.6},
}


def spot_file(board, locks):
    oop, ip = (",".join(f"{hand}:{w}" for hand, w in hands.items()) for hands in RANGES)
    lines = [f'board = "{board}"', f"pot = {POT}", f"stack = {STACK}"]
    lines += ["[ranges]", f'oop = "{oop}"', f'ip = "{ip}"']
    for street in ("turn", "river")[len(board.split()) - 4 :]:
        lines += [f"[{street}]", 'bet = ["50%"]', 'raise = ["allin"]']
    for (line, hand), strategy in locks.items():
        mix = ", ".join(f"{action} = {share}" for action, share in strategy.items())
        lines += ["[[lock]]", f'line = "{line}"', f'hands = "{hand}"', f"strategy = {{ {mix} }}"]
    return "\n".join(lines)


class PokerTree:
    """Every deal and line, in preorder. A bet is half the pot, and a raise is all-in."""

    def __init__(self, board):
        self.rows, self.payoffs, self.infosets, self.actions = [], [], {}, {}
        root = self.add(-1, CHANCE)
        deals = {
            (oop, ip): RANGES[0][oop] * RANGES[1][ip]
            for oop, ip in product(*RANGES)
            if len(set(cards_of(oop, ip))) == 4
        }
        for hands, weight in deals.items():
            self.decide(root, hands, board.split(), [], chance=weight / sum(deals.values()))

    def spec(self):
        parent, actor, infoset, probability = map(np.array, zip(*self.rows, strict=True))
        return SimpleNamespace(
            parent=parent,
            actor=actor,
            infoset=infoset,
            probability=probability,
            payoffs=np.array([(won, -won) for won in self.payoffs]),
            infoset_labels=list(self.infosets),
        )

    def add(self, parent, actor, infoset=-1, chance=1.0):
        self.rows.append((parent, actor, infoset, chance))
        return len(self.rows) - 1

    def leaf(self, parent, winner, matched, chance=1.0):
        """`winner` is 1 for OOP, -1 for IP or 0. Each player has put in `matched` chips."""
        self.add(parent, LEAF, chance=chance)
        self.payoffs.append(winner * (POT / 2 + matched))

    def decide(self, parent, hands, board, line, player=0, paid=0, bets=(0, 0), chance=1.0):
        """`paid` came from each on earlier streets. `bets` are this street's, the actor's first."""
        (own, other), behind = bets, STACK - paid
        actions = ["f", "c"] if other else ["x"]
        if other < behind:
            actions.append(f"b{behind if other else min(POT // 2 + paid, behind)}")
        key = " ".join([hands[player], *line])
        self.actions[player, key] = actions
        node = self.add(parent, player, self.infosets.setdefault(key, len(self.infosets)), chance)
        for action in actions:
            after = node, hands, board, [*line, action]
            if action == "f":
                self.leaf(node, 1 if player else -1, paid + own)
            elif action == "c" or (action == "x" and player == 1):
                self.end_street(*after, paid + other)
            else:
                self.decide(*after, 1 - player, paid, (other, int(action[1:] or 0)))

    def end_street(self, parent, hands, board, line, paid):
        if len(board) == 5:
            self.leaf(parent, showdown(hands, board), paid)
            return
        node = self.add(parent, CHANCE)
        unseen = [card for card in DECK if card not in [*board, *cards_of(*hands)]]
        for card in unseen:
            if paid == STACK:
                self.leaf(node, showdown(hands, [*board, card]), paid, 1 / len(unseen))
            else:
                dealt = [*board, card], [*line, card]
                self.decide(node, hands, *dealt, paid=paid, chance=1 / len(unseen))


def cards_of(*hands):
    return [card for hand in hands for card in (hand[:2], hand[2:])]


def showdown(hands, board):
    oop, ip = (evaluate_cards(*cards_of(hand), *board) for hand in hands)  # the lower is better
    return np.sign(ip - oop)


@cache
def expected(name, rule, updates, iterations):
    """OOP's EV, the exploitability, and the average strategy by player and key."""
    tree, locks = PokerTree(BOARDS[name]), {}
    for (line, hand), strategy in (LOCKS if name == "locked" else {}).items():
        key = int(hand in RANGES[1]), f"{hand} {line}"
        locks[key] = [strategy[action] for action in tree.actions[key]]
    reference = ReferenceSolver(tree.spec(), rule=rule, updates=updates, locks=locks)
    reference.step(iterations)
    average = {
        key: dict(zip(tree.actions[key], shares, strict=True))
        for key, shares in reference.average().items()
    }
    return reference.value() + POT / 2, reference.exploitability(), average


@pytest.mark.parametrize("device", ["cpu", "emulated", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("name", "rule", "updates", "iterations"),
    [
        ("river", "dcfr", "alternating", 20),
        ("river", "cfr", "simultaneous", 20),
        ("river", "cfr+", "alternating", 20),
        ("river", "pdcfr+", "alternating", 20),
        ("river", "pcfr+", "simultaneous", 20),
        ("river", "hs-dcfr", "simultaneous", 20),
        ("river", "dcfr-restart", "alternating", 20),
        ("turn", "dcfr", "alternating", 4),
        ("turn", "pcfr+", "simultaneous", 3),
        ("locked", "lcfr", "alternating", 4),
    ],
)
def test_the_iterates_are_those_of_plain_cfr(
    monkeypatch, tmp_path, device, name, rule, updates, iterations
):
    if device == "emulated":
        emulate_gpu(monkeypatch)
        device = "cuda"
    spot = tmp_path / "spot.toml"
    spot.write_text(spot_file(BOARDS[name], LOCKS if name == "locked" else {}))
    solver = Solver(cfrc.compile(spot), rule=rule, updates=updates, dtype="float64", device=device)
    solver.step(iterations)
    solver.save(tmp_path / "solved.cfrpack")

    value, exploitability, average = expected(name, rule, updates, iterations)
    assert solver.value() == pytest.approx(value, abs=1e-9)
    assert solver.exploitability() == pytest.approx(exploitability, abs=1e-9)
    policy = Policy.load(tmp_path / "solved.cfrpack")
    for key in sorted(average, key=lambda key: key[1].partition(" ")[2]):  # a line at a time
        assert policy[key] == pytest.approx(average[key], abs=1e-7), key
