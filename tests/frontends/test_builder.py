import numpy as np
import pytest

from cfrc.frontends.native.builder import TreeBuilder
from cfrc.frontends.native.states import read_native
from cfrc.games.kuhn import Kuhn
from cfrc_formats.base.errors import GameError
from cfrc_formats.base.game import LEAF


def build_kuhn():
    tree = TreeBuilder("Kuhn")
    first = np.arange(3)[:, None]
    second = np.array([[1, 2], [0, 2], [0, 1]])
    deals = tree.chance(tree.chance(tree.root, list("JQK")), list("JQK"), among=second)
    showdown = np.sign(first - second)

    def decide(nodes, player, line, actions):
        infosets = tree.infosets(player, [card + line for card in "JQK"], actions)
        return np.moveaxis(tree.decision(nodes, infosets[(first, second)[player]]), -1, 0)

    check, bet = decide(deals, 0, "", ["check", "bet"])
    fold, call = decide(bet, 1, " bet", ["fold", "call"])
    check_check, check_bet = decide(check, 1, " check", ["check", "bet"])
    late_fold, late_call = decide(check_bet, 0, " check bet", ["fold", "call"])
    tree.leaf([call, late_call], 2 * showdown)
    tree.leaf(check_check, showdown)
    tree.leaf(fold, 1)
    tree.leaf(late_fold, -1)
    return tree.build()


def described(spec):
    return [
        (spec.path(node), spec.infoset_labels[infoset] if infoset >= 0 else None)
        for node, infoset in enumerate(spec.infoset)
    ]


def test_batches_in_any_order_give_the_tree_of_a_walk():
    built, walked = build_kuhn(), read_native(Kuhn())
    for field in ("parent", "actor", "probability", "payoffs"):
        np.testing.assert_array_equal(getattr(built, field), getattr(walked, field), strict=True)
    assert described(built) == described(walked)


def test_the_root_may_be_a_leaf():
    tree = TreeBuilder()
    tree.leaf(tree.root, 3)
    spec = tree.build()
    assert (spec.actor.tolist(), spec.payoffs.tolist()) == ([LEAF], [[3, -3]])


def test_one_call_may_mix_players_and_action_labels():
    tree = TreeBuilder()
    nodes = tree.chance(tree.root, ["a", "b"], [0.25, 0.75])
    tree.infosets(0, ["unused"], ["x"])
    infosets = [*tree.infosets(1, ["A"], ["l", "r"]), *tree.infosets(0, ["B"], ["u", "d"])]
    tree.leaf(tree.decision(nodes, infosets), [[1, 2], [3, 4]])
    spec = tree.build()
    assert spec.actor[[1, 4]].tolist() == [1, 0]
    assert [spec.path(3), spec.path(6)] == [["a", "r"], ["b", "d"]]
    assert [spec.infoset_labels[infoset] for infoset in spec.infoset[[1, 4]]] == ["A", "B"]
    assert len(spec.infoset_labels) == 2
    assert spec.probability[[1, 4]].tolist() == [0.25, 0.75]
    assert spec.payoffs[:, 0].tolist() == [1, 2, 3, 4]


def test_an_empty_batch_adds_nothing():
    tree = TreeBuilder()
    nodes = tree.chance(tree.root, ["a", "b"])
    infosets = tree.infosets(0, ["A", "B"], ["x", "y"])
    none = np.zeros(2, bool)
    assert tree.decision(nodes[none], infosets[none]).size == 0
    assert tree.decision(nodes[none], infosets[0]).shape == (0, 2)
    assert tree.chance(nodes[none], ["c"]).shape == (0, 1)
    tree.leaf(nodes[none], 1)
    tree.leaf(nodes, 1)
    assert tree.build().parent.tolist() == [-1, 0, 0]


def test_the_caller_may_reuse_its_arrays():
    tree = TreeBuilder()
    nodes, payoffs = tree.chance(tree.root, ["a", "b"]), np.array([1.0, 2.0])
    tree.leaf(nodes, payoffs)
    nodes[:] = payoffs[:] = 0
    assert tree.build().payoffs[:, 0].tolist() == [1, 2]


def test_an_action_with_no_child_is_named():
    tree = TreeBuilder()
    nodes = tree.chance(tree.root, ["a", "b"])
    children = tree.decision(nodes, tree.infosets(0, ["A", "B"], ["x", "y"]))
    tree.leaf(children.ravel()[:3], 0)
    with pytest.raises(GameError, match="after b > y"):
        tree.build()


@pytest.mark.parametrize(
    ("misuse", "problem"),
    [
        (lambda tree: tree.leaf(tree.root, 0), "at the root is defined twice"),
        (lambda tree: tree.leaf([1, 2, 2], 0), "after b is defined twice"),
        (lambda tree: tree.leaf(3, 0), "nodes holds 3"),
        (lambda tree: tree.leaf(-1, 0), "nodes holds -1"),
        (lambda tree: tree.leaf([True, False], 0), "must be integers"),
        (lambda tree: tree.leaf([[1], [1, 2]], 0), "array of integers"),
        (lambda tree: tree.leaf([1, 2], [1, 2, 3]), r"shape \(3,\)"),
        (lambda tree: tree.leaf(1, np.inf), "must be finite"),
        (lambda tree: tree.leaf(1, "win"), "array of numbers"),
        (lambda tree: tree.chance(1, []), "at least one action"),
        (lambda tree: tree.chance(1, "ab"), "list of strings"),
        (lambda tree: tree.chance(1, [1, 2]), "must be strings"),
        (lambda tree: tree.chance(1, ["a", "b"], [2, -1]), "not be negative"),
        (lambda tree: tree.chance(1, ["a", "b"], [0.5, 0.3, 0.2]), "probabilities has shape"),
        (lambda tree: tree.chance(1, ["a", "b"], among=[0, 2]), "among holds 2"),
        (lambda tree: tree.infosets(2, ["C"], ["x"]), "not 0 or 1"),
        (lambda tree: tree.infosets(0, ["A"], ["x"]), "two infosets labelled 'A'"),
        (lambda tree: tree.infosets(0, ["C", "C"], ["x"]), "two infosets labelled 'C'"),
        (lambda tree: tree.decision(1, 2), "infosets holds 2"),
        (lambda tree: tree.decision([1, 2], [0, 1]), "equally many actions"),
    ],
)
def test_misuse_is_refused_and_leaves_the_tree_usable(misuse, problem):
    tree = TreeBuilder()
    nodes = tree.chance(tree.root, ["a", "b"])
    tree.infosets(0, ["A"], ["x"])
    tree.infosets(0, ["B"], ["x", "y"])
    with pytest.raises(GameError, match=problem):
        misuse(tree)
    tree.leaf(nodes, 0)
    assert tree.build().parent.tolist() == [-1, 0, 0]
