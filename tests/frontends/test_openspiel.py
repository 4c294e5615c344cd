import sys

import numpy as np
import pytest

import cfrc
from cfrc.frontends.openspiel.keys import infoset_labeller
from cfrc.frontends.openspiel.load import load_turn_based
from cfrc.frontends.openspiel.read import read_openspiel
from cfrc_formats.base.errors import DeviceError, GameError

pyspiel = pytest.importorskip("pyspiel")

BATTLESHIP = "battleship(board_width=2,board_height=2,ship_sizes=[2],ship_values=[1],num_shots=2"

COMPILES = [
    "kuhn_poker",
    "python_kuhn_poker",
    "coordinated_mp",
    "universal_poker(numRanks=3,numSuits=2,stack=400 400)",
    "liars_dice(dice_sides=2,numdice=2)",
    "dark_hex(num_rows=2,num_cols=2,gameversion=adh)",
    f"{BATTLESHIP})",
    "go_fish(ranks=2,suits=2,initial_cards=1)",
    "start_at(game=phantom_ttt(),history=4;0;8;2;1;7;6)",
    "misere(game=kuhn_poker())",
    "cached_tree(game=kuhn_poker())",
    "restricted_nash_response(game=kuhn_poker())",
    "add_noise(game=kuhn_poker(),epsilon=0.1,seed=1)",
    "zerosum(game=first_sealed_auction(max_value=3))",
    "zerosum(game=sheriff(num_rounds=1))",
    "goofspiel(num_cards=3,imp_info=True)",
    "goofspiel(num_cards=3,points_order=descending)",
    "blotto(coins=5,fields=3)",
    "matrix_rps",
    "repeated_game(stage_game=matrix_rps(),num_repetitions=3)",
    "nim(pile_sizes=1;2;3)",
    "go(board_size=2,komi=0.5,max_game_length=6)",
    "checkers(rows=4,columns=4)",
    "breakthrough(rows=3,columns=2)",
    "pig(winscore=3,horizon=5,diceoutcomes=3)",
    "markov_soccer(horizon=2)",
    "turn_based_simultaneous_game(game=markov_soccer(horizon=2))",
    "laser_tag(horizon=1,zero_sum=True)",
]

REFUSED = {
    "phantom_go(board_size=2,komi=0.5,max_game_length=4)": "malformed",
    "zerosum(game=negotiation(num_items=1,enable_utterances=False,rng_seed=1))": "malformed",
    "go_fish(ranks=3,suits=2,initial_cards=2)": "malformed",
    "kuhn_poker(players=3)": "players",
    "catch": "players",
    f"{BATTLESHIP},loss_multiplier=2.0)": "general-sum",
    "goofspiel(num_cards=3,imp_info=True,returns_type=total_points)": "general-sum",
    "snake(rows=4,columns=4,horizon=2)": "general-sum",
    "bargaining": "general-sum",
    "dark_hex_ir(num_rows=2,num_cols=2)": "imperfect-recall",
    "liars_dice_ir(dice_sides=4)": "imperfect-recall",
    "goofspiel(num_cards=4,points_order=descending)": "imperfect-recall",
    "chess": "too-large",
    "goofspiel": "too-large",
    "cursor_go(board_size=2,max_cursor_moves=1)": "too-large",
    "quoridor(board_size=3,wall_count=0)": "too-large",
    "yacht(num_dice=1,dice_sides=2,rolls_per_turn=1)": "too-large",
    "twixt(board_size=5)": "too-large",
}


def preorder(state):
    yield state
    for action in state.legal_actions():
        yield from preorder(state.child(action))


@pytest.mark.parametrize("game", COMPILES)
def test_a_solvable_game_compiles(game):
    summary = cfrc.compile(read_openspiel(game)).summary
    states = list(preorder(load_turn_based(game).new_initial_state()))
    won = [state.returns()[0] for state in states if state.is_terminal()]
    assert (summary.nodes, summary.leaves) == (len(states), len(won))
    assert summary.payoff_range == pytest.approx((min(won), max(won)))


@pytest.mark.parametrize(("game", "kind"), REFUSED.items())
def test_other_games_are_refused_for_the_true_reason(game, kind):
    with pytest.raises(GameError) as caught:
        cfrc.compile(read_openspiel(game))
    assert caught.value.kind == kind


@pytest.mark.parametrize(
    "game",
    [
        "kuhn_poker",
        "nim(pile_sizes=1;2;3)",
        "goofspiel(num_cards=3,imp_info=True)",
        "repeated_game(stage_game=matrix_rps(),num_repetitions=2)",
    ],
)
def test_openspiels_strings_ids_and_returns_are_kept(game):
    spec = read_openspiel(game)
    states = list(preorder(load_turn_based(game).new_initial_state()))
    assert (spec.title, len(spec.parent)) == (game, len(states))
    assert spec.payoffs.tolist() == [state.returns() for state in states if state.is_terminal()]
    for node, state in enumerate(states):
        labels = spec.action[spec.parent == node]
        assert spec.action_ids[labels].tolist() == state.legal_actions()
        assert [spec.action_labels[label] for label in labels] == [
            state.action_to_string(action) for action in state.legal_actions()
        ]
        if state.is_player_node():
            assert spec.infoset_labels[spec.infoset[node]] == state.information_state_string()


@pytest.mark.parametrize("game", ["markov_soccer(horizon=2)", "breakthrough(rows=3,columns=2)"])
def test_the_labeller_gives_the_labels_of_the_tree(game):
    spec, walked = read_openspiel(game), load_turn_based(game)
    label = infoset_labeller(walked)
    states = preorder(walked.new_initial_state())
    labels = [label(state) for state in states if state.is_player_node()]
    assert labels == [spec.infoset_labels[infoset] for infoset in spec.infoset[spec.actor >= 0]]


def test_a_history_hides_the_pending_simultaneous_move():
    spec = read_openspiel("markov_soccer(horizon=2)")
    for first in np.flatnonzero(spec.actor == 0):
        assert len(set(spec.infoset[spec.parent == first])) == 1
    assert len(spec.infoset_labels) == 2 * np.count_nonzero(spec.actor == 0)


def test_strings_that_merge_histories_give_way_to_the_history():
    game = load_turn_based("yacht(num_dice=1,dice_sides=2,rolls_per_turn=1)")
    state = game.new_initial_state().child(game.new_initial_state().legal_actions()[0])
    assert infoset_labeller(game)(state) == state.history_str() != state.information_state_string()


def python_kuhn(**methods):
    """OpenSpiel's Kuhn poker in Python, with these methods in place of `_action_to_string`."""
    from open_spiel.python.games import kuhn_poker

    def start(self, game):
        pyspiel.State.__init__(self, game)
        vars(self).update(vars(kuhn_poker.KuhnPokerState(game)))

    kept = {
        name: value for name, value in vars(kuhn_poker.KuhnPokerState).items() if callable(value)
    }
    del kept["_action_to_string"]
    state = type("State", (pyspiel.State,), kept | methods | {"__init__": start})
    # OpenSpiel clones a state by copying its attributes into a new initial one.
    game = type(
        "Game", (kuhn_poker.KuhnPokerGame,), {"new_initial_state": lambda self: state(self)}
    )
    return game()


@pytest.mark.parametrize(
    ("methods", "label"),
    [
        ({}, "1"),
        ({"action_to_string": lambda self, action: f"move {action}"}, "move 1"),
        ({"_action_to_string": lambda self, action: f"move {action}"}, "move 1"),
        ({"action_to_string": lambda self, player, action: action}, "1"),
        ({"action_to_string": lambda self, action, player=None: f"{action} {player}"}, "1 None"),
    ],
)
def test_a_python_game_may_name_its_actions_in_any_way(methods, label):
    spec = read_openspiel(python_kuhn(**methods))
    assert spec.action_labels[spec.action[-1]] == label
    assert cfrc.compile(spec).summary.sequences == (13, 13)


def test_a_fault_inside_the_naming_of_an_action_is_reported():
    with pytest.raises(GameError, match="unsupported operand"):
        read_openspiel(python_kuhn(_action_to_string=lambda self, player, action: action + ""))


def test_a_loaded_game_is_read_like_its_string():
    spec = read_openspiel(pyspiel.load_game("matrix_rps"))
    assert spec.title == "matrix_rps()"
    assert np.array_equal(spec.payoffs, read_openspiel("matrix_rps").payoffs)


@pytest.mark.parametrize(
    ("game", "problem"),
    [
        ("kuhn", "did you mean kuhn_poker"),
        ("misere(game=nonesuch())", "no game 'nonesuch'"),
        ("kuhn_poker(cards=4)", "Unknown parameter 'cards'"),
        ("kuhn_poker(", "closing bracket"),
        ("", "cannot load"),
    ],
)
def test_a_bad_string_gets_one_short_line(game, problem, capfd):
    with pytest.raises(GameError, match=problem) as caught:
        read_openspiel(game)
    assert "\n" not in str(caught.value)
    assert len(str(caught.value)) < 200
    assert capfd.readouterr() == ("", "")


def test_without_openspiel_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(DeviceError, match=r'pip install "\.\[openspiel\]"'):
        read_openspiel("kuhn_poker")
