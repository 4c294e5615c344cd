import re
import runpy
from math import comb

import numpy as np
import pytest
from phevaluator import evaluate_cards
from scipy.optimize import linprog

import cfrc
from cfrc.frontends.native.states import read_native
from cfrc.frontends.openspiel.read import read_openspiel
from cfrc.frontends.text.efg_reader import read_efg
from cfrc.games import BUILTIN
from cfrc.games.subgames import river, turn
from cfrc_formats.base.errors import GameError
from cfrc_formats.base.game import CHANCE, LEAF
from cfrc_runtime import Solver
from support.paths import EXAMPLES


def value_by_lp(spec):
    """Player 0's value, from the sequence-form linear program."""
    numbers = {None: 0}, {None: 0}  # [players] (infoset, action) -> sequence
    flows = {}, {}  # [players] infoset -> {sequence: its sign in the infoset's constraint}
    last, reach = [(0, 0)], [1.0]  # [nodes]
    for node, parent in enumerate(spec.parent[1:], 1):
        sequences, player, infoset = list(last[parent]), spec.actor[parent], spec.infoset[parent]
        if player >= 0:
            own = numbers[player].setdefault((infoset, spec.action[node]), len(numbers[player]))
            flows[player].setdefault(infoset, {sequences[player]: -1})[own] = 1
            sequences[player] = own
        last.append(tuple(sequences))
        reach.append(reach[parent] * spec.probability[node])
    payoff = np.zeros(tuple(map(len, numbers)))
    for node, won in zip(np.flatnonzero(spec.actor == LEAF), spec.payoffs[:, 0], strict=True):
        payoff[last[node]] += reach[node] * won
    ours, theirs = (
        np.array([[row.get(at, 0) for at in range(size)] for row in [{0: 1}, *rows.values()]])
        for rows, size in zip(flows, payoff.shape, strict=True)
    )
    plan, duals = len(payoff), len(theirs)
    return -linprog(
        -np.eye(plan + duals)[plan],
        A_ub=np.hstack([-payoff.T, theirs.T]),
        b_ub=np.zeros(payoff.shape[1]),
        A_eq=np.hstack([ours, np.zeros((len(ours), duals))]),
        b_eq=np.eye(len(ours))[0],
        bounds=[(0, None)] * plan + [(None, None)] * duals,
    ).fun


def assert_same_game(ours, theirs):
    np.testing.assert_array_equal(ours.parent, theirs.parent)
    np.testing.assert_array_equal(ours.actor, theirs.actor)
    np.testing.assert_array_equal(ours.payoffs, theirs.payoffs)
    np.testing.assert_allclose(ours.probability, theirs.probability, rtol=1e-15)
    pairs = set(zip(ours.infoset, theirs.infoset, strict=True)) - {(-1, -1)}
    assert len(pairs) == len(ours.infoset_labels) == len(theirs.infoset_labels)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_kuhn_is_openspiels(players):
    pytest.importorskip("pyspiel")
    theirs = read_openspiel(f"kuhn_poker(players={players})", general=True)
    assert_same_game(read_native(BUILTIN["kuhn"](players)), theirs)


def test_leduc_is_openspiels():
    pytest.importorskip("pyspiel")
    assert_same_game(BUILTIN["leduc"](), read_openspiel("leduc_poker"))


def test_leduc_has_the_sizes_of_the_papers():
    """Leduc-5 has 780 infosets with suits ignored; Leduc-3 has 288."""
    for ranks, infosets in ((3, 288), (5, 780)):
        keys = cfrc.compile(f"builtin:leduc(ranks={ranks})").contents.labels.infoset_keys
        assert len({re.sub(r"\b(\w)[sh]\b", r"\1", key) for key in keys}) == infosets


def test_a_higher_kuhn_card_wins_beyond_the_named_ranks():
    solver = Solver(cfrc.compile("builtin:kuhn( ranks = 15 )"), device="cpu")
    assert solver.payoffs()[solver.leaf(["10", "9", "bet", "call"])] == 2


def test_the_search_game_pays_as_described():
    solver = Solver(cfrc.compile("builtin:search(steps=4)"), device="cpu")
    payoffs = solver.payoffs()
    assert payoffs[solver.leaf(["1-1", "a1"])] == 1
    through_the_middle = ["0-0", "a1", "1-0", "b1", "1-0", "c1", "1-0", "g1"]
    assert payoffs[solver.leaf(through_the_middle)] == -10
    assert payoffs[solver.leaf(["1-1", "wait"] * 4)] == 0
    keys = set(solver.policy().keys(0))
    assert {"start 0-0?? 1-0!?", "start 0-0?? 1-0??"} <= keys  # tracks, and none


@pytest.mark.parametrize(
    ("text", "words", "kind"),
    [
        ("kuhn(cards=3)", "kuhn takes players, ranks", "malformed"),
        ("kuhn(ranks=3,ranks=4)", "each once", "malformed"),
        ("kuhn(ranks=1.5)", "whole number", "malformed"),
        ("kuhn(players=4,ranks=3)", "4 to 10,000 cards", "malformed"),
        ("kuhn(players=3)", "--general", "players"),
        ("leduc(suits=5)", "at most 4 suits", "malformed"),
        ("leduc(players=6)", "nodes", "too-large"),
        ("kuhn(", "the built-in games are", "malformed"),
    ],
)
def test_bad_parameters_are_named(text, words, kind):
    with pytest.raises(GameError, match=words) as caught:
        cfrc.compile(f"builtin:{text}")
    assert caught.value.kind == kind


@pytest.mark.parametrize(
    ("file", "peer"),
    [("kuhn.efg", "kuhn_poker"), ("leduc.efg", "leduc_poker(suit_isomorphism=True)")],
)
def test_an_example_file_is_openspiels_game(file, peer):
    pytest.importorskip("pyspiel")
    assert_same_game(read_efg(EXAMPLES / file), read_openspiel(peer))


@pytest.mark.parametrize(("nights", "patrols"), [(2, 1), (7, 3)])
def test_smuggling_has_dreshers_value(nights, patrols):
    game = runpy.run_path(str(EXAMPLES / "native_game.py"))["Smuggling"](nights, patrols)
    assert cfrc.compile(game).summary.constant_sum == 0
    value = comb(nights - 1, patrols) / sum(comb(nights, used) for used in range(patrols + 1))
    assert value_by_lp(read_native(game)) == pytest.approx(value)


@pytest.mark.parametrize(("file", "value"), [("kuhn.efg", -1 / 18), ("leduc.efg", -0.0856064)])
def test_an_example_file_has_the_known_value(file, value):
    assert value_by_lp(read_efg(EXAMPLES / file)) == pytest.approx(value, abs=1e-7)


@pytest.mark.parametrize(("name", "deals", "states"), [("river", 9_152, 15), ("turn", 138, 3_310)])
def test_a_subgame_has_the_papers_states_for_each_deal(name, deals, states):
    spec = BUILTIN[name]()
    assert np.count_nonzero(spec.parent == 0) == deals
    assert np.count_nonzero(spec.actor != CHANCE) == deals * states


@pytest.mark.parametrize(
    ("spec", "board"), [(river(8), "Ks Js Th 7d 2c"), (turn(2, seed=1), "Ks Js Th 7d")]
)
def test_a_subgame_follows_the_rules_of_holdem(spec, board):
    """Replay each node from its path of labels alone."""
    payoffs = iter(spec.payoffs.tolist())
    for node in range(1, len(spec.parent)):
        deal, *line = spec.path(node)
        hands, cards, paid, player = deal.split(), board.split(), [10.0, 10.0], 0
        for move in line:
            if move[0] not in "bcf":
                cards, player = [*cards, move], 0
                continue
            if move.startswith("bet"):
                assert float(move[3:]) in (paid[player], 2 * paid[player])
                paid[player] += float(move[3:])
            elif move == "call":
                paid[player] = paid[1 - player]
            player = 1 - player
        sevens = [[*cards, hand[:2], hand[2:]] for hand in hands]
        assert len({*sevens[0], *sevens[1]}) == len(cards) + 4
        if spec.actor[node] >= 0:
            assert spec.actor[node] == player
            assert spec.infoset_labels[spec.infoset[node]] == " ".join([hands[player], *line])
        elif spec.actor[node] == LEAF:
            if line[-1] == "fold":
                won = paid[1] if player == 0 else -paid[0]
            else:
                won = paid[0] * np.sign(evaluate_cards(*sevens[1]) - evaluate_cards(*sevens[0]))
            assert next(payoffs) == [won, -won]


@pytest.mark.parametrize("hands", [0, 1_082])
def test_a_range_must_fit_the_deck(hands):
    with pytest.raises(GameError, match="1 to 1,081 hands"):
        river(hands)
