import numpy as np
import pytest

from cfrc.frontends.poker.expand import expand
from cfrc.frontends.poker.layout import count_nodes
from cfrc.frontends.poker.lower import lower_spot
from cfrc_formats.base.errors import ArgumentError, GameError
from cfrc_formats.base.game import CHANCE, LEAF
from cfrc_formats.base.limits import Limits
from support.paths import LIBRATUS, needs
from support.spots import lowered, make_spot, recorded, reference_spot

TURN = """
[turn]
bet = ["50%", "allin"]
[river]
bet = ["50%"]
[[lock]]
line = "b50 c As x"
hands = "KK"
strategy = { x = 0.25, b100 = 0.75 }
"""


def expanded(spot, **limits):
    return expand(*lower_spot(spot, isomorphism=False), Limits(**limits))


@pytest.fixture(scope="module")
def turn():
    return expanded(make_spot(TURN, board="Ks Js Th 7d", oop="AsAh,QsQh:0.5", ip="KhKd,Ah9h"))


def uniform_value(game):
    """Both players' EVs when every decision is even."""
    branches = np.bincount(game.parent[1:], minlength=len(game.parent))
    edge = np.where(game.actor[game.parent] == CHANCE, game.probability, 1)
    edge /= np.where(game.actor >= 0, branches, 1)[game.parent]
    reach = edge.tolist()
    for node, parent in enumerate(game.parent.tolist()[1:], 1):
        reach[node] *= reach[parent]
    return np.array(reach)[game.actor == LEAF] @ game.payoffs


def children(game, node):
    return {game.action_labels[game.action[n]]: n for n in np.flatnonzero(game.parent == node)}


def find(game, deal, line):
    node = 0
    for word in [deal, *line.split()]:
        node = children(game, node)[word]
    return node


def payoffs(game, deal, line):
    node = find(game, deal, line)
    assert game.actor[node] == LEAF
    return game.payoffs[np.count_nonzero(game.actor[:node] == LEAF)].tolist()


@pytest.mark.parametrize("name", ["river_polar", "river_small", "river_small_locked", "turn_small"])
def test_the_reference_value_of_uniform_play(name):
    spot, expected = reference_spot(name), recorded(name)
    game = expanded(spot)
    value = expected["uniform"]["ev_oop"]
    assert np.count_nonzero(game.parent == 0) == expected["deals"]
    assert uniform_value(game) == pytest.approx(
        [value, spot.stakes.pot - value], abs=1e-6 * spot.stakes.stack
    )


@needs(LIBRATUS)
@pytest.mark.parametrize(("name", "nodes"), [("libratus3", 93_168_610), ("libratus4", 36_098_785)])
def test_the_published_sizes_of_the_libratus_rivers(name, nodes):
    with pytest.raises(GameError, match=f"{nodes:,} nodes") as refusal:
        expanded(reference_spot(name), max_nodes=nodes - 1)
    assert refusal.value.kind == "too-large"


def test_deals_are_normalised_over_compatible_pairs(turn):
    chances = {deal: turn.probability[node] for deal, node in children(turn, 0).items()}
    assert chances == {"QsQh Ah9h": 0.25, "QsQh KhKd": 0.25, "AsAh KhKd": 0.5}
    assert turn.players == ("OOP", "IP")


def test_the_nodes_are_in_preorder(turn):
    path = [0]
    for node, parent in enumerate(turn.parent.tolist()[1:], 1):
        path[path.index(parent) + 1 :] = [node]


def test_every_chance_node_sums_to_one(turn):
    totals = np.bincount(turn.parent[1:], turn.probability[1:], len(turn.parent))
    assert totals[turn.actor == CHANCE] == pytest.approx(1)
    assert (turn.probability[1:][turn.actor[turn.parent[1:]] >= 0] == 1).all()


def test_a_river_is_any_unseen_card(turn):
    rivers = children(turn, find(turn, "QsQh Ah9h", "x x"))
    assert len(rivers) == 44
    assert not set(rivers) & {"Ks", "Js", "Th", "7d", "Qs", "Qh", "Ah", "9h"}


def check_infosets(game):
    """An infoset is the actor's own hand and the line, and every one occurs."""
    labels = list(game.infoset_labels)
    decisions = np.flatnonzero(game.actor >= 0)
    for node in decisions:
        deal, *line = game.path(node)
        assert labels[game.infoset[node]] == " ".join([deal.split()[game.actor[node]], *line])
    assert len(set(labels)) == len(labels) == len(set(game.infoset[decisions]))
    assert (game.infoset[game.actor < 0] == -1).all()


def test_infosets(turn):
    check_infosets(turn)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("b50 f", [100, 0]),
        ("x b50 f", [0, 100]),
        ("b50 c 2c x b100 f", [-50, 150]),
        ("b50 c 2c b100 c", [-150, 250]),
        ("b1000 c Qd", [1100, -1000]),
    ],
)
def test_payoffs_are_chips_collected_less_chips_paid(turn, line, expected):
    assert payoffs(turn, "AsAh KhKd", line) == expected


def test_a_tie_splits_an_odd_pot():
    game = expanded(make_spot(pot=55, oop="AhQh", ip="AdQd"))
    assert game.payoffs.tolist() == [[27.5, 27.5]]


def test_a_locked_hand_moves_by_chance(turn):
    node = find(turn, "QsQh KhKd", "b50 c As x")
    assert turn.actor[node] == CHANCE
    chances = {action: turn.probability[child] for action, child in children(turn, node).items()}
    assert chances == {"x": 0.25, "b100": 0.75}
    assert turn.actor[find(turn, "QsQh Ah9h", "b50 c As x")] == 1
    assert turn.actor[find(turn, "QsQh KhKd", "b50 c Ad x")] == 1


def test_a_flop_runs_out_exactly():
    # Of the 45 * 44 runouts, kings full loses the 2 with both deuces and ties the 2 with both 8s.
    spot = make_spot("[flop.oop]\nbet = ['allin']", board="Kd 8c 8h", oop="KsKh", ip="2s2h")
    game = expanded(spot)
    check_infosets(game)
    assert len(game.parent) == 1 + count_nodes(lower_spot(spot)[0])
    loss = (2 + 2 / 2) / (45 * 44)
    check_down, fold, call = 100 * (1 - loss), 100, 2100 * (1 - loss) - 1000
    assert uniform_value(game)[0] == pytest.approx(check_down / 2 + fold / 4 + call / 4)
    assert payoffs(game, "KsKh 2s2h", "b1000 c 2c 2d") == [-1000, 1100]


def test_allowed_hands_keep_their_deals():
    spot = make_spot(oop="AsAh", ip="9s9h")
    game = expand(*lower_spot(spot, allow=("QsQh", None), isomorphism=False))
    assert game.probability[game.parent == 0].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("limit", "value"), [("max_nodes", 4), ("max_depth", 3), ("max_label_bytes", 9 + 4 + 6)]
)
def test_the_limits(limit, value):
    spot = make_spot(oop="AsAh", ip="9s9h")
    expanded(spot, **{limit: value})
    with pytest.raises(GameError, match=limit.replace("_", "-")):
        expanded(spot, **{limit: value - 1})


def test_a_program_with_symmetries_is_refused():
    with pytest.raises(ArgumentError, match="isomorphism"):
        expand(*lowered(board="Ks 8s 4s 2s"))
