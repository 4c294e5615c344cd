"""What validation refuses, and how it says where."""

import math
from dataclasses import replace

import numpy as np
import pytest

import cfrc
from cfrc_formats.base.errors import GameError
from cfrc_formats.base.game import CHANCE, LEAF
from cfrc_formats.base.limits import Limits
from cfrc_formats.base.strings import Strings
from support.random_games import chance, decide, spec_of

# Nodes in preorder: root, B, leaf, leaf, B, leaf, leaf.
PENNIES = spec_of(decide(0, "A", h=decide(1, "B", h=1, t=-1), t=decide(1, "B", h=-1, t=1)))


def refusal(spec, kind="malformed", **options):
    with pytest.raises(GameError) as caught:
        cfrc.compile(spec, **options)
    assert caught.value.kind == kind
    return str(caught.value)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"parent": []}, "no nodes"),
        ({"parent": [-1, 0, 1, 1, 0, 4, 7]}, "parent[6] is 7, outside -1..6"),
        ({"parent": [-1, 0, 1, 1, 0, 4, 1]}, "node 6 is out of depth-first order"),
        ({"parent": [-1, 2, 1, 1, 0, 4, 4]}, "node 1 is out of depth-first order"),
        ({"parent": [-1, 0, 1, 1, -1, 4, 4]}, "node 4 is out of depth-first order"),
        ({"parent": [0, 0, 1, 1, 0, 4, 4]}, "node 0 is out of depth-first order"),
        ({"parent": [-1.0, 0, 1, 1, 0, 4, 4]}, "parent must hold one integer"),
        ({"parent": [-1, 0, 1, 2, 0, 4, 4]}, "after 'h', 'h' is a leaf, yet has children"),
        ({"parent": [-1, 0, 0, 0, 0, 4, 4]}, "the node after 'h' has no actions"),
        ({"actor": [0, 1, LEAF]}, "actor must hold one integer for each of the 7 nodes"),
        ({"actor": [2, 1, LEAF, LEAF, 1, LEAF, LEAF]}, "actor[0] is 2"),
        ({"actor": [CHANCE, 1, LEAF, LEAF, 1, LEAF, LEAF]}, "node 0 must have an infoset if"),
        ({"actor": [0, 1, LEAF, LEAF, 0, LEAF, LEAF]}, "after 't' has another player than"),
        ({"infoset": [1, 1, -1, -1, 1, -1, -1]}, "infoset 0 has no node"),
        ({"action": [-1, 0, 0, -1, 1, 0, 1]}, "node 3 has no action label"),
        ({"action": [-1, 0, 0, 1, 1, 1, 0]}, "other actions than the node after 'h', though"),
        ({"payoffs": np.zeros((3, 2))}, "payoffs has shape (3, 2), not (4, 2)"),
        ({"payoffs": [[1, -1], [1], [1, -1], [1, -1]]}, "payoffs must be an array of float64"),
        ({"probability": "even"}, "probability must be an array"),
        ({"action_ids": [1, 2, 3]}, "action_ids has shape"),
        ({"lines": [1, 2]}, "lines has shape"),
    ],
)
def test_arrays_that_are_no_tree(fields, message):
    assert message in refusal(replace(PENNIES, **fields))


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (chance(a=(0.5, 1), b=(0.4, 2)), "the probabilities at the root sum to 0.9, not 1"),
        (chance(a=(1.5, 1), b=(-0.5, 2)), "the root has the probability -0.5"),
        (chance(a=(math.nan, 1)), "the root has the probability nan"),
        (chance(a=(math.inf, 1)), "sum to inf"),
        (decide(0, "A", x=1, y=math.nan), "the node after 'y' has a payoff that is not a number"),
        (decide(0, "A", x=1, y=1e300), "the node after 'y' has a payoff"),
        (
            decide(0, "A", x=decide(1, "B", l=1), y=decide(1, "B", l=1, r=2)),
            "after 'y' has other actions than the node after 'x', though both are in infoset 'B'",
        ),
    ],
)
def test_malformed_games(tree, message):
    assert message in refusal(spec_of(tree))


def test_two_infosets_with_one_number():
    spec = spec_of(decide(0, "A", x=decide(0, "B", y=1)), infoset_numbers=[4, 4])
    assert refusal(spec) == "player 0 has two infosets numbered 4"


@pytest.mark.parametrize("players", [1, 3])
def test_other_numbers_of_players(players):
    spec = spec_of(decide(0, "A", x=(0,) * players), players=("Player",) * players)
    assert f"has {players} player" in refusal(spec, "players")


@pytest.mark.parametrize("unit", [1, 1e-10, 1e19])
def test_general_sum_in_any_units(unit):
    spec = spec_of(decide(0, "A", x=(unit, -unit), y=(unit, -0.999 * unit)))
    message = refusal(spec, "general-sum")
    assert "add up to 0 at the node after 'x'" in message
    assert "at the node after 'y'; --general" in message


def test_rounding_in_sums_and_probabilities_is_forgiven():
    thirds = chance(a=(0.33333, (0.1, 0.2)), b=(0.33333, (0.3, 0.0)), c=(0.33333, (-0.7, 1.0)))
    pack = cfrc.compile(spec_of(thirds))
    assert pack.summary.constant_sum == pytest.approx(0.3)
    assert pack.contents.leaves.root == pytest.approx([1 / 3] * 3, abs=1e-15)


def later():
    return decide(0, "B", l=1, r=2)


@pytest.mark.parametrize(
    "tree",
    [
        decide(0, "A", x=later(), y=later()),
        decide(0, "B", l=later(), r=0),
        chance(a=(0.5, decide(0, "A", x=later())), b=(0.5, decide(0, "C", x=later()))),
        chance(a=(0.5, decide(0, "A", x=later())), b=(0.5, later())),
        chance(a=(0, later()), b=(1, decide(0, "A", x=later()))),
    ],
    ids=["an action", "absent-minded", "a signal", "having moved", "on a dead branch"],
)
def test_forgetting(tree):
    assert "infoset 'B' of 'Player 0' holds" in refusal(spec_of(tree), "imperfect-recall")


def test_messages_give_lines_where_there_are_any():
    spec = spec_of(decide(0, "A", x=later(), y=later()), lines=np.arange(7) + 10)
    assert "on line 11 and the node on line 14" in refusal(spec, "imperfect-recall")


def test_messages_stay_short_on_long_paths():
    tree = math.nan
    for _ in range(3000):
        tree = chance(**{"step" * 100: (1, tree)})
    message = refusal(spec_of(tree))
    assert "(2984 more)" in message
    assert len(message) < 1000


@pytest.mark.parametrize(
    ("limit", "size"), [("max_nodes", 7), ("max_depth", 2), ("max_label_bytes", 4)]
)
def test_limits(limit, size):
    assert cfrc.compile(PENNIES, limits=Limits(**{limit: size})).summary.nodes == 7
    message = refusal(PENNIES, "too-large", limits=Limits(**{limit: size - 1}))
    assert f"--{limit.replace('_', '-')}" in message


def test_lists_other_types_and_equal_labels_are_accepted():
    spec = replace(
        PENNIES,
        parent=PENNIES.parent.tolist(),
        actor=PENNIES.actor.astype(np.int64),
        payoffs=np.asfortranarray(PENNIES.payoffs, np.int8),
        action=np.array([-1, 0, 0, 1, 1, 2, 3]),
        action_labels=Strings.of("htht"),
    )
    assert cfrc.compile(spec).digest() == cfrc.compile(PENNIES).digest()
