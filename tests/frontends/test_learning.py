"""OpenSpiel's tensors and masks in a pack, other keys, and policies of N players."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, GameError
from cfrc_runtime import Evaluator, Pack, Solver, evaluate

pyspiel = pytest.importorskip("pyspiel")
FORGETFUL = "dark_hex(num_rows=3,num_cols=2)"


def decisions(state):
    if state.is_player_node():
        yield state
    for action in state.legal_actions():
        yield from decisions(state.child(action))


@pytest.mark.parametrize("name", ["leduc_poker", "kuhn_poker(players=3)"])
def test_tensors_and_masks_are_openspiels(name, tmp_path):
    cfrc.compile(f"openspiel:{name}", tensors=True, general=True).save(tmp_path / "x.cfrpack")
    (pack := Pack.load(tmp_path / "x.cfrpack")).verify()
    judge, states = Evaluator(pack), list(decisions(pyspiel.load_game(name).new_initial_state()))
    for player in range(judge.players):
        own = {s.information_state_string(): s for s in states if s.current_player() == player}
        ordered = [own[key] for key in judge.keys(player)]
        assert judge.tensors(player).tolist() == [s.information_state_tensor() for s in ordered]
        mask = judge.legal_actions(player)
        assert mask.tolist() == [s.legal_actions_mask() for s in ordered]
        assert (mask / mask.sum(1, keepdims=True))[mask].tolist() == judge.uniform()[
            player
        ].tolist()


@pytest.mark.parametrize("keys", ["tensor", "observations"])
@pytest.mark.parametrize("name", ["kuhn_poker", "leduc_poker"])
def test_other_keys_give_the_same_game(name, keys):
    from open_spiel.python.algorithms.exploitability import exploitability

    from cfrc.openspiel_policy import to_openspiel

    pack = cfrc.compile(f"openspiel:{name}", keys=keys)
    assert pack.digest() == cfrc.compile(f"openspiel:{name}").digest()
    (solver := Solver(pack, device="cpu")).step(10)
    theirs = exploitability(pyspiel.load_game(name), to_openspiel(solver.policy(), name))
    assert theirs == pytest.approx(solver.exploitability())


def test_strings_that_forget_are_blamed_and_other_keys_do_not():
    with pytest.raises(GameError, match=r"OpenSpiel's strings.*try --keys tensor") as caught:
        cfrc.compile(f"openspiel:{FORGETFUL}")
    assert caught.value.kind == "imperfect-recall"
    small = "openspiel:dark_hex(num_rows=2,num_cols=2)"
    first, second = (cfrc.compile(small, keys=keys) for keys in ("tensor", "observations"))
    assert first.digest() == second.digest()


def test_a_game_without_strings_is_keyed_by_observations():
    name = "openspiel:phantom_go(board_size=2,komi=0.5,max_game_length=3)"
    with pytest.raises(GameError, match="--keys observations"):
        cfrc.compile(name)
    with pytest.raises(GameError, match="no information state tensors"):
        cfrc.compile(name, keys="tensor")
    assert cfrc.compile(name, keys="observations").summary.infosets[1] < 20


def test_keys_and_tensors_need_openspiel():
    for options in ({"tensors": True}, {"keys": "tensor"}):
        with pytest.raises(ArgumentError, match="OpenSpiel's games only"):
            cfrc.compile(np.eye(2), **options)


@pytest.mark.parametrize(
    "name", ["kuhn_poker(players=3)", "goofspiel(players=3,num_cards=2,imp_info=True)"]
)
def test_policies_of_three_players_go_both_ways(name):
    from open_spiel.python.algorithms.exploitability import nash_conv

    from cfrc.openspiel_policy import from_openspiel, to_openspiel

    pack = cfrc.compile(f"openspiel:{name}", general=True)
    (solver := Solver(pack, device="cpu")).step(5)
    theirs = to_openspiel(solver.policy(), name)
    assert nash_conv(theirs.game, theirs) == pytest.approx(solver.evaluate().nash_conv)
    back = from_openspiel(to_openspiel(solver.policy(), pyspiel.load_game(name)), name, pack)
    assert evaluate(pack, back).values == pytest.approx(solver.evaluate().values)
