"""Oracles that share no code with cfrc: a plain recursive CFR, and the sequence-form LP."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import scipy.optimize
import scipy.sparse

from cfrc_formats.base.game import CHANCE, LEAF

INF = math.inf
# alpha, beta, gamma and the prediction, given the share s of the planned iterations that is done.
RULES = {
    "cfr": lambda s: (INF, INF, 0, 0),
    "cfr+": lambda s: (INF, -INF, 1, 0),
    "lcfr": lambda s: (1, 1, 1, 0),
    "dcfr": lambda s: (1.5, 0, 2, 0),
    "dcfr+": lambda s: (1.5, -INF, 4, 0),
    "pcfr+": lambda s: (INF, -INF, 2, 1),
    "pdcfr+": lambda s: (2.3, -INF, 5, 1),
    "sapcfr+": lambda s: (INF, -INF, 2, 1 / 3),
    "hs-dcfr": lambda s: (1 + 3 * s, -1 - 2 * s, 30 - 5 * s, 0),
    "hs-pcfr+": lambda s: (INF, -INF, 30 - 5 * s, 1),
    "dcfr-restart": lambda s: (1.5, 0, 3, 0),
    "dcfr-tuned": lambda s: (1.25, 1, 4, 0),
}
GAMMAS = {"uniform": 0, "linear": 1, "quadratic": 2}


@dataclass(eq=False)
class Node:
    actor: int
    key: tuple | None  # (player, infoset label) at a decision
    chance: float  # the product of the chance probabilities above it
    payoff: float = 0.0  # player 0's, at a leaf
    children: list = field(default_factory=list)


class Game:
    """A GameSpec with unique infoset labels. A profile maps (player, label) to probabilities."""

    def __init__(self, spec):
        self.nodes, payoffs = [], iter(spec.payoffs[:, 0].tolist())
        self.constant_sum = float(spec.payoffs[0].sum())
        self.members = defaultdict(list)
        for at, (parent, actor) in enumerate(zip(spec.parent, spec.actor.tolist(), strict=True)):
            key = (actor, spec.infoset_labels[spec.infoset[at]]) if actor >= 0 else None
            above = self.nodes[parent].chance if at else 1.0
            node = Node(actor, key, above * float(spec.probability[at]))
            if actor == LEAF:
                node.payoff = next(payoffs)
            if key:
                self.members[key].append(node)
            if at:
                self.nodes[parent].children.append(node)
            self.nodes.append(node)
        self.root = self.nodes[0]
        self.actions = {key: len(nodes[0].children) for key, nodes in self.members.items()}

    def uniform(self):
        return {key: [1 / count] * count for key, count in self.actions.items()}

    def value(self, profile, node=None):
        """Player 0's payoff below a node, times the chance of getting there."""
        node = node or self.root
        if node.actor == LEAF:
            return node.chance * node.payoff
        weights = profile[node.key] if node.key else itertools.repeat(1)
        return sum(w * self.value(profile, c) for w, c in zip(weights, node.children, strict=False))

    def opponent_reach(self, profile, player):
        reach = {self.root: 1.0}
        for node in self.nodes:
            for at, child in enumerate(node.children):
                step = profile[node.key][at] if node.actor == 1 - player else 1
                reach[child] = reach[node] * step
        return reach

    def counterfactual_values(self, profile, player):
        reach, sign = self.opponent_reach(profile, player), 1 - 2 * player
        shift = player * self.constant_sum
        return {
            key: sum(reach[node] * (shift + sign * self.value(profile, node)) for node in nodes)
            for key, nodes in self.members.items()
            if key[0] == player
        }

    def best_response_value(self, profile, player, locks=()):
        """The most that `player` can get, with player 1 paid the negative of player 0."""
        reach, sign = self.opponent_reach(profile, player), 1 - 2 * player
        worths, choices = {}, {}

        def choice(key):
            if key not in choices:
                choices[key] = max(
                    range(self.actions[key]),
                    key=lambda at: sum(worth(node.children[at]) for node in self.members[key]),
                )
            return choices[key]

        def worth(node):
            if node in worths:
                return worths[node]
            if node.actor == LEAF:
                total = sign * node.payoff * node.chance * reach[node]
            elif node.actor != player:
                total = sum(map(worth, node.children))
            elif node.key in locks:
                total = _dot(profile[node.key], map(worth, node.children))
            else:
                total = worth(node.children[choice(node.key)])
            return worths.setdefault(node, total)

        return worth(self.root)

    def exploitability(self, profile, locks=()):
        return sum(self.best_response_value(profile, player, locks) for player in (0, 1)) / 2

    def pure_strategies(self, player):
        keys = [key for key in self.actions if key[0] == player]
        rows = (np.eye(self.actions[key]).tolist() for key in keys)
        return (dict(zip(keys, picks, strict=True)) for picks in itertools.product(*rows))

    def magnitude(self, node=None):
        """The sum of |chance * payoff| over the leaves below a node: the scale of any error."""
        node = node or self.root
        return abs(node.chance * node.payoff) + sum(map(self.magnitude, node.children))

    def lp_value(self):
        """Maximise v[0] over plans x and vectors v with F'v <= A'x, Ex = e and x >= 0."""
        size = max(abs(node.chance * node.payoff) for node in self.nodes) or 1.0
        payoff, (own, other) = self._sequence_form()
        sequences, duals = own.shape[1], other.shape[0]
        result = scipy.optimize.linprog(
            c=-np.eye(1, sequences + duals, sequences)[0],
            A_ub=scipy.sparse.hstack([-payoff.T / size, other.T]),
            b_ub=np.zeros(other.shape[1]),
            A_eq=scipy.sparse.hstack([own, scipy.sparse.coo_array((own.shape[0], duals))]),
            b_eq=np.eye(1, own.shape[0])[0],
            bounds=[(0, None)] * sequences + [(None, None)] * duals,
        )
        assert result.success, result.message
        return -result.fun * size

    def _sequence_form(self):
        """The payoff matrix, and each player's constraints on a realization plan."""
        counts, first, last = [1, 1], {}, {self.root: (0, 0)}
        payoff, constraints = [], ([(0, 0, 1.0)], [(0, 0, 1.0)])
        for node in self.nodes:
            player = node.actor
            if player == LEAF:
                payoff.append((*last[node], node.chance * node.payoff))
            if node.key and node.key not in first:
                first[node.key], row = counts[player], constraints[player][-1][0] + 1
                counts[player] += len(node.children)
                constraints[player].append((row, last[node][player], -1.0))
                constraints[player].extend(
                    (row, column, 1.0) for column in range(first[node.key], counts[player])
                )
            for at, child in enumerate(node.children):
                last[child] = tuple(
                    first[node.key] + at if each == player else last[node][each] for each in (0, 1)
                )
        return _sparse(payoff, counts), [_sparse(entries) for entries in constraints]


class ReferenceSolver:
    """Takes the options of `Solver` that shape the iterates; `locks` is a partial profile."""

    def __init__(
        self,
        spec,
        *,
        rule,
        updates="alternating",
        averaging=None,
        alpha=None,
        beta=None,
        gamma=None,
        predict=None,
        planned_iterations=1000,
        tie=1e-15,
        locks=None,
    ):
        self.game, self.locks, self.iterations = Game(spec), dict(locks or {}), 0
        self._rule, self._updates, self._planned = rule, updates, planned_iterations
        self._given = (alpha, beta, GAMMAS.get(averaging, gamma), predict)
        self._threshold = {
            key: tie * sum(map(self.game.magnitude, nodes))
            for key, nodes in self.game.members.items()
        }
        self.current = self.game.uniform() | self.locks
        self.regret = {key: [0.0] * count for key, count in self.game.actions.items()}
        self._sum = dict(self.regret)

    def step(self, iterations=1):
        for _ in range(iterations):
            self.iterations += 1
            if self._updates == "simultaneous":
                self.current |= self._update(0) | self._update(1)
            else:
                self.current |= self._update(0)
                self.current |= self._update(1)

    def average(self):
        return {key: _normalised(sums, 0) for key, sums in self._sum.items()} | self.locks

    def value(self):
        return self.game.value(self.average())

    def exploitability(self):
        return self.game.exploitability(self.average(), self.locks)

    def _update(self, player):
        """Learn from the current strategies, and return the player's next one."""
        t = self.iterations
        named = RULES[self._rule](min(t / self._planned, 1))
        alpha, beta, gamma, predict = (
            default if given is None else given
            for default, given in zip(named, self._given, strict=True)
        )
        offset = 20 if self._rule == "dcfr-tuned" and self._given[1] is None else 1
        positive, negative = _discount(t, alpha, 1), _discount(t, beta, offset)
        fade, following = self._fade(gamma), {}
        for key, (reach, q) in self._action_values(player).items():
            played = self.current[key]
            self._sum[key] = [
                s * fade + reach * p for s, p in zip(self._sum[key], played, strict=True)
            ]
            if key in self.locks:
                continue
            value = _dot(played, q)
            gains = [each - value for each in q]
            added = [old + gain for old, gain in zip(self.regret[key], gains, strict=True)]
            self.regret[key] = [r * (positive if r > 0 else negative) for r in added]
            theta = [max(r + predict * g, 0) for r, g in zip(self.regret[key], gains, strict=True)]
            following[key] = _normalised(theta, self._threshold[key])
        return following

    def _fade(self, gamma):
        start = 1  # the first iteration that the average counts
        while self._rule == "dcfr-restart" and 4 * start <= self.iterations:
            start *= 4
        counted = self.iterations - start + 1
        return ((counted - 1) / counted) ** gamma if counted > 1 else 0

    def _action_values(self, player):
        """For each of the player's infosets, its own reach and each action's value."""
        found = {}

        def walk(node, own, other):
            if node.actor == LEAF:
                return (1 - 2 * player) * node.payoff * node.chance * other
            if node.actor == CHANCE:
                return sum(walk(child, own, other) for child in node.children)
            moves = list(zip(self.current[node.key], node.children, strict=True))
            if node.actor != player:
                return sum(walk(child, own, other * p) for p, child in moves)
            values = [walk(child, own * p, other) for p, child in moves]
            _, q = found.setdefault(node.key, (own, [0.0] * len(moves)))
            q[:] = [total + value for total, value in zip(q, values, strict=True)]
            return _dot(self.current[node.key], values)

        walk(self.game.root, 1.0, 1.0)
        return found


def _discount(t, power, offset):
    return float(power > 0) if math.isinf(power) else t**power / (t**power + offset)


def _dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def _normalised(weights, threshold):
    total = sum(weights)
    return [weight / total if total > threshold else 1 / len(weights) for weight in weights]


def _sparse(entries, shape=None):
    rows, columns, values = zip(*entries, strict=True)
    return scipy.sparse.coo_array((values, (rows, columns)), shape).tocsr()


class GeneralSumReference:
    """Each player learns from its own payoffs, in a zero-sum game against an imagined opposite."""

    def __init__(self, spec, **options):
        own = [spec.payoffs[:, [0]] * [1, -1], spec.payoffs[:, [1]] * [-1, 1]]
        self._sides = [ReferenceSolver(replace(spec, payoffs=each), **options) for each in own]

    def step(self, iterations):
        """With alternating updates."""
        for _ in range(iterations):
            for player, side in enumerate(self._sides):
                side.iterations += 1
                following = side._update(player)
                for each in self._sides:
                    each.current |= following

    def values(self):
        return [
            (1 - 2 * p) * side.game.value(self._average()) for p, side in enumerate(self._sides)
        ]

    def exploitability(self):
        best = (s.game.best_response_value(self._average(), p) for p, s in enumerate(self._sides))
        return (sum(best) - sum(self.values())) / 2

    def _average(self):
        sides = enumerate(side.average() for side in self._sides)
        return {key: mix for player, side in sides for key, mix in side.items() if key[0] == player}
