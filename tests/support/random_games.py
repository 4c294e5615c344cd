"""Games for tests: written out by hand as nested calls, or drawn at random from a seed."""

import itertools
import random
from dataclasses import dataclass, field, replace

import numpy as np

from cfrc_formats.base.game import CHANCE, LEAF, GameSpec
from cfrc_formats.base.strings import Strings


@dataclass
class Branching:
    actor: int
    label: str | None
    edges: list = field(default_factory=list)  # (action label, probability, subtree)


def decide(player, label, **subtrees):
    """A subtree is a Branching, player 0's payoff, or a tuple of all the payoffs."""
    return Branching(player, label, [(name, 1.0, tree) for name, tree in subtrees.items()])


def chance(**branches):
    """Each branch is (probability, subtree)."""
    return Branching(CHANCE, None, [(name, *branch) for name, branch in branches.items()])


def spec_of(root, **fields):
    """Decisions with the same player and label share an infoset."""
    rows, payoffs, infosets, actions = [], [], {}, {}
    stack = [(-1, None, 1.0, root)]
    while stack:
        parent, name, probability, tree = stack.pop()
        action = -1 if name is None else actions.setdefault(name, len(actions))
        if not isinstance(tree, Branching):
            payoffs.append(tree if isinstance(tree, tuple) else (tree, -tree))
            rows.append((parent, LEAF, -1, action, probability))
            continue
        key = (tree.actor, tree.label)
        infoset = -1 if tree.actor == CHANCE else infosets.setdefault(key, len(infosets))
        stack += [(len(rows), *edge) for edge in reversed(tree.edges)]
        rows.append((parent, tree.actor, infoset, action, probability))
    parent, actor, infoset, action, probability = zip(*rows, strict=True)
    spec = GameSpec(
        parent=np.array(parent, np.int32),
        actor=np.array(actor, np.int16),
        infoset=np.array(infoset, np.int32),
        action=np.array(action, np.int32),
        probability=np.array(probability, np.float64),
        payoffs=np.array(payoffs, np.float64),
        infoset_labels=Strings.of(label for _, label in infosets),
        infoset_numbers=np.arange(1, len(infosets) + 1),
        action_labels=Strings.of(actions),
    )
    return replace(spec, **fields)


def kuhn():
    """Kuhn poker, whose value is -1/18. The root deals both cards."""

    def betting(mine, theirs):
        won = 1 if "JQK".index(mine) > "JQK".index(theirs) else -1
        answer = decide(0, f"{mine} check bet", fold=-1, call=2 * won)
        checked = decide(1, f"{theirs} check", check=won, bet=answer)
        return decide(0, mine, check=checked, bet=decide(1, f"{theirs} bet", fold=1, call=2 * won))

    deals = {a + b: (1 / 6, betting(a, b)) for a, b in itertools.permutations("JQK", 2)}
    return spec_of(chance(**deals), title="Kuhn poker")


def with_payoffs(spec, values):
    values = np.asarray(values, np.float64)
    return replace(spec, payoffs=np.column_stack([values, -values]))


def with_root(spec, weights):
    probability = spec.probability.copy()
    probability[spec.parent == 0] = np.divide(weights, np.sum(weights))
    return replace(spec, probability=probability)


def jittered(spec, seed=0):
    """Payoffs moved by up to a tenth of the largest, so that no two actions are exactly as good."""
    payoffs = spec.payoffs[:, 0]
    noise = np.random.default_rng(seed).uniform(-0.1, 0.1, len(payoffs))
    return with_payoffs(spec, payoffs + noise * np.abs(payoffs).max())


def random_game(
    seed,
    nodes=200,
    *,
    scale=1.0,
    zeros=0.2,
    players=(0, 1),
    most_actions=4,
    seen=0.5,
    root_branches=None,
    ties=False,
):
    """A zero-sum game of perfect recall with about that many nodes.

    A player knows their own moves and, with probability `seen`, each other move, but not how many
    they missed, so infosets span depths. Some nodes have one action and some chance branches are
    dead. Only `players` move. A share `zeros` of the payoffs is 0; with `ties` the rest are whole.
    """
    rng, infosets = random.Random(seed), {}

    def grow(budget, views, branches=None):
        if budget < 2:
            size = rng.randint(-3, 3) if ties else rng.uniform(-3, 3)
            return 0.0 if rng.random() < zeros else scale * size
        actor = CHANCE if branches else rng.choice([CHANCE, *players, *players])
        count = branches or (1 if rng.random() < 0.1 else rng.randint(2, most_actions))
        label, weights = None, [1.0] * count
        if actor == CHANCE:
            weights = [0.0 if at and rng.random() < 0.15 else rng.random() for at in range(count)]
            weights = [weight / sum(weights) for weight in weights]
        else:
            label, count = infosets.setdefault((actor, views[actor]), (f"s{len(infosets)}", count))
            weights = [1.0] * count
        node, shares = Branching(actor, label), [rng.random() + 0.05 for _ in range(count)]
        observes = [player == actor or rng.random() < seen for player in (0, 1)]
        for at, (weight, share) in enumerate(zip(weights, shares, strict=True)):
            following = tuple(
                (*view, (player == actor, at)) if observes[player] else view
                for player, view in enumerate(views)
            )
            subtree = grow(round((budget - 1) * share / sum(shares)), following)
            node.edges.append((f"a{at}", weight, subtree))
        return node

    return spec_of(grow(nodes, ((), ()), root_branches), title=f"Random game {seed}")


# name -> the arguments of `random_game`
VARIETIES = {
    "one node": {"nodes": 1, "zeros": 0},
    "tiny": {"nodes": 8},
    "small": {"nodes": 60},
    "medium": {"nodes": 400},
    "large": {"nodes": 3000, "root_branches": 12},
    "only player 0 moves": {"players": (0,)},
    "only player 1 moves": {"players": (1,)},
    "only chance moves": {"nodes": 40, "players": ()},
    "little is seen": {"nodes": 500, "seen": 0.1},
    "all is seen": {"seen": 1},
    "wide": {"nodes": 1500, "most_actions": 40},
    "binary": {"nodes": 500, "most_actions": 2},
    "mostly zeros": {"nodes": 400, "zeros": 0.85},
    "all zeros": {"nodes": 60, "zeros": 1},
    "tiny payoffs": {"scale": 1e-10},
    "huge payoffs": {"scale": 1e19},
}


def variety(name, seed=0):
    return random_game(f"{name} {seed}", **VARIETIES[name])
