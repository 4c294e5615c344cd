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


@pytest.mark.parametrize("name", ["kuhn", "leduc"])
def test_a_built_in_game_is_openspiels(name):
    pytest.importorskip("pyspiel")
    assert_same_game(read_native(BUILTIN[name]()), read_openspiel(f"{name}_poker"))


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
