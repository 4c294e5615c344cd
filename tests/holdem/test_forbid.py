"""Locks that forbid an action, against trees that lack it."""

import numpy as np
import pytest

import cfrc
from cfrc.frontends.poker.spot_writer import spot_text
from cfrc_formats import ArgumentError, CfrcError, Pack
from cfrc_runtime import Policy, Solver, evaluate
from support.spots import make_spot, read_text

BETS = '[turn]\nbet = ["60%", "a"]\nraise = ["3x"]\n[river]\nbet = ["50%", "a"]\nraise = ["a"]\n'
HANDS = {"oop": "AsAh:0.7,9h8h:0.9,Ac5c:0.6", "ip": "TcTd:0.55,AdKd,AhQh:0.8,Ad5d:0.65"}
EXACT = {"dtype": "float64", "rule": "dcfr"}


def turn(rest=""):
    return make_spot(BETS + rest, board="Ks Js Th 7d", stack=300, **HANDS)


def ban(line, *actions, hands="random"):
    return f"[[lock]]\nline = '{line}'\nhands = '{hands}'\nforbid = {list(actions)}\n"


def same_scores(ours, theirs):
    ours, theirs = ours.evaluate(), theirs.evaluate()
    return (*ours.values, *ours.gains) == pytest.approx((*theirs.values, *theirs.gains), rel=1e-9)


@pytest.mark.parametrize("rule", ["dcfr", "pcfr+"])
def test_a_ban_on_all_hands_is_the_tree_without_the_action(on, rule):
    bans = ban("", "x") + ban("b60", "f") + ban("b60 c * x", "b110")
    edits = '[tree]\nremove = ["x", "b60 f", "b60 c x b110"]'
    ours, theirs = (
        Solver(cfrc.compile(turn(rest)), **on, **EXACT | {"rule": rule}) for rest in (bans, edits)
    )
    assert same_scores(ours, theirs)
    ours.step(4), theirs.step(4)
    assert same_scores(ours, theirs)


def test_a_ban_on_some_hands_follows_the_explicit_tree(on):
    fixed = "[[lock]]\nline = 'x'\nhands = 'TT'\nstrategy = { x = 0.25, b60 = 0.75 }\n"
    spot = turn(ban("", "x", hands="AA") + ban("x", "b60", "x", hands="AK") + fixed)
    ours = Solver(cfrc.compile(spot), **on, **EXACT)
    explicit = Solver(cfrc.compile(spot, expand=True), device="cpu", **EXACT)
    ours.step(3), explicit.step(3)
    assert same_scores(ours, explicit)
    assert list(explicit.policy()[0, "AsAh"]) == ["b60", "b300"]
    assert "AsAh x b60" not in explicit.policy().keys(0)


@pytest.mark.parametrize(
    "options",
    [{}, {"storage": 16}, {"rule": "rtcfr+"}, {"rule": "omwu", "params": {"step": 2}}],
    ids=str,
)
def test_a_bluff_catcher_who_may_not_call_loses_every_pot(options, tmp_path):
    """Left free, KK would call half of the time, and OOP would have 75."""
    spot = make_spot('[river]\noop.bet = ["100%"]\n', board="2s 3d 7h 8c Jd", oop="AA,44", ip="KK")
    solver = Solver(cfrc.compile(spot), device="cpu", **options)
    solver.forbid(1, "b100", ["c"])
    assert solver.solve("0.1%", iterations=5000).value == pytest.approx(100, abs=0.3)
    solver.save(tmp_path / "x.cfrpack")
    Pack.load(tmp_path / "x.cfrpack").verify()
    policy = Policy.load(tmp_path / "x.cfrpack")
    assert policy[1, "KsKh b100"] == {"f": 1, "c": 0}
    assert not any(hand.locked for hand in policy.line_report("b100").hands)
    assert evaluate(cfrc.compile(spot), policy).value == pytest.approx(policy.value, abs=1e-3)


def test_a_ban_holds_where_play_never_comes_and_in_a_street_solved_again(tmp_path):
    solver = Solver(cfrc.compile(turn(ban("", "x") + ban("x x * x", "x"))), device="cpu")
    solver.step(50)
    solver.save(tmp_path / "x.cfrpack", keep="turn")
    for policy in (solver.policy(), Policy.load(tmp_path / "x.cfrpack")):
        played = policy.line_arrays("x x 2c x").probability
        assert not played[:, 0].any() and played.sum(axis=1) == pytest.approx(1)


def test_bans_add_up_and_otherwise_the_later_lock_wins():
    solver = Solver(cfrc.compile(turn()), device="cpu")
    solver.lock(0, "", {"x": 1}, hands="AA")
    solver.forbid(0, "", "x")
    solver.forbid(0, "", ["b60"], hands="98s,A5s")
    solver.lock(0, "", {"x": 1}, hands="A5s")
    with pytest.raises(ArgumentError, match="leaves 9h8h no action"):
        solver.forbid(0, "", ["b300"])
    played = solver.policy().line_arrays()
    wanted = {"AsAh": [0, 0.5, 0.5], "9h8h": [0, 0, 1], "Ac5c": [1, 0, 0]}
    assert np.array_equal(played.probability, [wanted[hand] for hand in played.hands])


def test_a_ban_survives_writing(tmp_path):
    spot = turn(ban("x", "b60", "x", hands="top pair"))
    assert read_text(spot_text(spot, tmp_path)).locks == spot.locks


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        (ban(""), r"lock\[1\]: name the actions"),
        (ban("", "b7"), "the legal actions are x, b60, b300"),
        (ban("b300", "f", "c"), "no action: forbid fewer"),
        (ban("", "x") + "strategy = { x = 1 }", "cannot go with strategy"),
        ("[[lock]]\nline = ''\nforbid = 'x'", r"lock\[1\].forbid: 'x' is not a list"),
    ],
)
def test_a_bad_ban_is_named(rest, message):
    with pytest.raises(CfrcError, match=message):
        cfrc.compile(turn(rest))


def test_an_explicit_game_says_how_to_do_without():
    with pytest.raises(ArgumentError, match="leave the action out"):
        Solver(cfrc.compile("builtin:kuhn")).forbid(0, "0", ["p"])


def test_a_ban_leaves_a_mix_that_obeys_it():
    solver = Solver(cfrc.compile(turn()), device="cpu")
    solver.lock(0, "", {"x": 0.25, "b60": 0.75}, hands="AA")
    solver.forbid(0, "", ["b300"])
    solver.step(5)
    assert solver.policy()[0, "AsAh"] == {"x": 0.25, "b60": 0.75, "b300": 0}
    assert solver.policy()[0, "9h8h"]["b300"] == 0
