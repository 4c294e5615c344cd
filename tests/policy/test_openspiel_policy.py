import re
import subprocess
import sys

import pytest

pytest.importorskip("pyspiel")

import pyspiel
from open_spiel.python.algorithms import expected_game_score, exploitability
from open_spiel.python.policy import TabularPolicy, UniformRandomPolicy

import cfrc
from cfrc.frontends.openspiel.load import load_turn_based
from cfrc.openspiel_policy import from_openspiel, to_openspiel
from cfrc_formats import ArgumentError, NotFoundError
from cfrc_runtime import Policy, evaluate
from support.paths import EXAMPLES

GOOFSPIEL = "goofspiel(num_cards=3,imp_info=true)"
# Leduc and Liar's Dice leave gaps in their action ids, and Nim's root has a blank label.
GAMES = ["kuhn_poker", "leduc_poker", "liars_dice(dice_sides=3)", "nim(pile_sizes=1;2)", GOOFSPIEL]


@pytest.mark.parametrize("name", [*GAMES, "matrix_brps"])
def test_openspiel_finds_our_exploitability(solve, name):
    policy = Policy.load(solve(f"openspiel:{name}"))
    converted = to_openspiel(policy, name)
    assert exploitability.exploitability(converted.game, converted) == pytest.approx(
        policy.exploitability, abs=1e-9
    )


@pytest.mark.parametrize("name", GAMES)
def test_we_find_openspiels_exploitability(name):
    game, pack = load_turn_based(name), cfrc.compile(f"openspiel:{name}")
    solver = pyspiel.CFRSolver(game)
    for _ in range(3):
        solver.evaluate_and_update_policy()
    average = solver.average_policy()
    score = evaluate(pack, from_openspiel(average, name, pack))
    assert score.exploitability == pytest.approx(pyspiel.exploitability(game, average), abs=1e-9)


def test_a_simultaneous_game_converts_in_its_own_form(solve):
    game, policy = pyspiel.load_game(GOOFSPIEL), Policy.load(solve(f"openspiel:{GOOFSPIEL}", 3))
    converted = to_openspiel(policy, game)
    gap = exploitability.nash_conv(game, converted) / 2
    value, _ = expected_game_score.policy_value(game.new_initial_state(), converted)
    assert (value, gap) == pytest.approx((policy.value, policy.exploitability), abs=1e-9)
    back = from_openspiel(converted, game, policy.pack)
    assert back.arrays(1).probability == pytest.approx(policy.arrays(1).probability)


def test_a_converted_policy_saves_as_a_solved_pack(tmp_path):
    game = pyspiel.load_game("kuhn_poker")
    from_openspiel(TabularPolicy(game), game, cfrc.compile(game)).pack.save(tmp_path / "x.cfrpack")
    policy = Policy.load(tmp_path / "x.cfrpack")
    policy.pack.verify()
    assert (policy.value, policy.exploitability) == pytest.approx((1 / 8, 11 / 24))


def test_another_game_is_refused(kuhn):
    leduc, pack = pyspiel.load_game("leduc_poker"), cfrc.compile("openspiel:kuhn_poker")
    with pytest.raises(NotFoundError, match="no infoset"):
        from_openspiel(UniformRandomPolicy(leduc), leduc, pack)
    with pytest.raises(NotFoundError, match="no answer"):
        from_openspiel(TabularPolicy(leduc), "kuhn_poker", pack)
    with pytest.raises(ArgumentError, match="action ids"):
        to_openspiel(Policy.load(kuhn), "kuhn_poker")


def test_the_leduc_agent_beats_a_random_player(solve):
    solved = solve("openspiel:leduc_poker", 200)
    command = [sys.executable, EXAMPLES / "play_leduc.py", solved, "--hands", "2000"]
    mean, error = map(float, re.findall(r"-?\d+\.\d+", subprocess.check_output(command, text=True)))
    assert mean > 3 * error
