"""ACPC games and preflop spots, against recorded results, OpenSpiel, and counts made by hand."""

import json
import re
import runpy
import sys
import tomllib
from dataclasses import replace
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pytest
from phevaluator import evaluate_cards

import cfrc
from cfrc.frontends.poker import acpc, equities
from cfrc.frontends.poker.lower import outline_spot
from cfrc.frontends.poker.spot_file import spot_from
from cfrc.frontends.poker.spot_writer import spot_text
from cfrc.frontends.sources import read_named_spot
from cfrc_formats import ArgumentError, GameError, Limits, NotFoundError, Pack, PackError
from cfrc_formats.container.section import Section
from cfrc_formats.poker.cards import COMBO_CARDS, parse_hand
from cfrc_formats.poker.dealing import count_boards
from cfrc_formats.poker.lines import listing
from cfrc_formats.poker.sections import summarise
from cfrc_runtime import Policy, Solver, evaluate
from cfrc_runtime.poker import equity
from support.paths import DATA, EXAMPLES

GAMES = DATA / "games"
RECORDED = json.loads((GAMES / "expected.json").read_text())
LARGE = "fhp.game", "fhp_four_bets.game", "flop_holdem.toml"  # `cfrc bench --study whole` has them
SMALL = [name for name in RECORDED if name not in LARGE]
EXACT = {"device": "cpu", "dtype": "float64", "threads": 1}
SWAPS = np.array(list(permutations(range(4))), np.int16)


def source(name):
    return "acpc:" * name.endswith(".game") + str(GAMES / name)


@cache
def compiled(name):
    return cfrc.compile(source(name))


@cache
def solved(name):
    solver = Solver(compiled(name), **EXACT)
    solver.solve(iterations=400 if name.startswith("push") else 150)
    return solver.policy()


def limit_game(name="leduc.game", **keys):
    """With other values for some keys; None drops one."""
    text = (GAMES / name).read_text()
    for key, value in keys.items():
        text = re.sub(rf"(?im)^{key}\b.*\n", "", text)
        if value is not None:
            text = re.sub("(?i)end gamedef", f"{key} = {value}\nEND GAMEDEF", text)
    return acpc.read_spot(text)


def preflop(**keys):
    document = tomllib.loads((GAMES / "push_fold_10.toml").read_text()) | keys
    return {key: value for key, value in document.items() if value is not None}


def lines(document):
    program, _ = outline_spot(spot_from(document), (None, None), False, Limits())
    return dict(line.split("|") for line in listing(program))


@pytest.mark.parametrize("name", RECORDED)
def test_counts(name):
    program, _ = outline_spot(read_named_spot(source(name), ""), (None, None), True, Limits())
    counts = summarise(program, "")
    assert counts.decision_nodes == RECORDED[name]["decisions"]
    assert counts.infosets == RECORDED[name].get("infosets", counts.infosets)
    if name in LARGE:
        cells = dict(zip(LARGE, (288_971_046, 375_654_006, 49_545_054), strict=True))
        assert (counts.boards, counts.cells) == ((1, 1755), cells[name])
        assert len(set(program.public.hands[0].swapped.min(axis=0))) == 169


def assert_uniform(name, **options):
    score, expected = Solver(compiled(name), **options).evaluate(), RECORDED[name]["uniform"]
    assert score.values == pytest.approx(expected["values"], abs=expected["tolerance"])
    assert score.gains == pytest.approx(expected["gains"], abs=expected["tolerance"])


@pytest.mark.parametrize("name", SMALL)
def test_uniform_play_and_the_value(name):
    assert_uniform(name, **EXACT)
    if name != "preflop_100.toml":
        policy, expected = solved(name), RECORDED[name]
        assert policy.exploitability < 0.005 * policy.pack.contents.stakes.worth
        allowed = expected["tolerance"] + 2 * policy.exploitability
        assert policy.value == pytest.approx(expected["values"][0], abs=allowed)


@pytest.mark.parametrize("name", ["one_round.game", "two_card_flop.game"])
def test_every_engine_agrees(on, name):
    assert_uniform(name, **on, dtype="float64")


def test_merging_suits_changes_no_iterate(on):
    """Two wide deals, the second to boards that keep different symmetries."""
    rounds = {"numRounds": 3, "raiseSize": "2 3 5", "maxRaises": "0 0 1", "firstPlayer": None}
    game = limit_game("two_card_flop.game", **rounds, numHoleCards=1, numBoardCards="0 1 2")
    merged = Solver(cfrc.compile(game), **on, dtype="float64", rule="cfr")
    plain = Solver(cfrc.compile(game, isomorphism=False), **EXACT, rule="cfr")
    assert merged.evaluate().gains == pytest.approx(plain.evaluate().gains, abs=1e-12)
    merged.step(1), plain.step(1)
    assert merged.evaluate().gains == pytest.approx(plain.evaluate().gains, abs=1e-12)


@pytest.mark.parametrize("stack", [5, 10, 20])
def test_the_shares_that_push_and_call(stack):
    policy, expected = solved(name := f"push_fold_{stack}.toml"), RECORDED[name]
    for line, key in (("", "push"), (f"b{stack}", "call")):
        share = policy.line_arrays(line).probability[:, 1].mean()
        assert share == pytest.approx(expected[key], abs=2e-3)


def test_equities_are_those_of_every_board_and_are_counted_once(tmp_path, monkeypatch):
    monkeypatch.setattr(equity, "cache_folder", lambda: tmp_path)
    hands = tuple(np.array([parse_hand(name)]) for name in ("AhKh", "QhQs"))
    ours, theirs = (COMBO_CARDS[hand[0]].tolist() for hand in hands)
    boards = combinations(set(range(52)) - {*ours, *theirs}, 3)
    margins = np.array([evaluate_cards(*b, *theirs) - evaluate_cards(*b, *ours) for b in boards])
    expected = [(margins > 0).sum(), (margins < 0).sum()]
    assert equities.count_runouts(hands, 3, 0).ravel().tolist() == expected
    monkeypatch.setattr(equities, "_classes", None)
    assert equities.count_runouts(hands, 3, 0).ravel().tolist() == expected
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1] + b"\x01")
    with pytest.raises(TypeError):  # a damaged file is counted again
        equities.count_runouts(hands, 3, 0)


@pytest.mark.parametrize(
    "stakes",
    [
        {"pot": 1.5},
        {"rake": {"rate": "10%", "cap": 1}},
        {"icm": {"payouts": [5, 3], "others": [4]}},
    ],
    ids=["dead money", "rake", "prizes"],
)
def test_a_matrix_pays_as_dealing_the_flop_does(on, stakes):
    small = {"ranges": {"oop": "QQ,AKs,87s:0.5", "ip": "JJ,AKs,AA"}, "deck": "short"}
    game = preflop(**small, **stakes, showdown="flop", preflop={"raise": ["3x", "allin"]})
    by_matrix = Solver(cfrc.compile(game), **on, dtype="float64").evaluate()
    dealt = Solver(cfrc.compile(game | {"last_street": "flop"}), **EXACT).evaluate()
    assert by_matrix.values == pytest.approx(dealt.values, abs=1e-10)
    assert by_matrix.gains == pytest.approx(dealt.gains, abs=1e-10)


def test_push_or_fold_needs_no_last_street():
    assert cfrc.compile(preflop(last_street=None)).digest() == cfrc.compile(preflop()).digest()


def test_preflop_sizes():
    sizes = {"raise": ["2.5x", "100%", "1.1x", "33.3%", "allin"]}
    found = lines(preflop(preflop=sizes, tree={"raise_cap": 1}))
    # The least raise is to 2, and so is 33.3% of a pot of 2 once it is lifted.
    assert found[""] == "f c b2 b2.5 b3 b10"
    assert found["c"] == "x b2 b2.5 b3 b10"
    assert found["b2"] == found["c b2"] == "f c"
    assert lines(preflop(pot=1.25, preflop={"raise": ["70%"]}))[""] == "f c b3.28"  # 1 + 2.275
    assert lines(preflop(preflop={"raise": ["4x", "1.1x"]}))["b4"] == "f c b7 b10"
    assert lines(preflop(preflop=sizes, tree={"raise_cap": 0})) == {"": "f c", "c": "x"}
    assert lines(preflop())["b10"] == "f c"
    own = {"raise": ["2x"], "oop": {"raise": ["3x"]}, "3bet": ["allin"]}
    assert [lines(preflop(preflop=own))[line] for line in ("", "c", "b2")] == [
        *("f c b2", "x b3", "f c b10")
    ]


def test_a_spot_with_a_board_may_stop_betting_early():
    bets = {street: {"bet": ["100%"]} for street in ("turn", "river")}
    spot = {"board": "Ks Js Th 7d", "pot": 10, "stack": 50, "ranges": {"oop": "AA,88", "ip": "98s"}}
    early, plain = spot | bets | {"last_street": "turn"}, spot | {"turn": bets["turn"]}
    assert lines(early) == {"": "x b10", "x": "x b10", "x b10": "f c", "b10": "f c"}
    values = [evaluate(cfrc.compile(each), "uniform").value for each in (early, plain)]
    assert values[0] == pytest.approx(values[1], abs=1e-5)
    # Every hand of IP's has a straight by then.
    short = cfrc.compile(spot | {"last_street": "turn", "showdown": "turn"})
    assert evaluate(short, "uniform").values == pytest.approx((0, 10), abs=1e-5)


@pytest.mark.parametrize("name", ["flop_holdem.toml", "push_fold_5.toml"])
def test_convert_keeps_a_preflop_spot(name):
    spot = read_named_spot(source(name), "")
    again = spot_from(tomllib.loads(spot_text(spot, GAMES)))
    for field in ("stakes", "dealing", "last_street", "limp", "preflop", "big_blind"):
        assert getattr(again, field) == getattr(spot, field)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"nolimit": ""}, "nolimit.*spot file"),
        ({"numPlayers": 3}, "'numPlayers = 3'.*must be 2"),
        ({"numRounds": 5}, "'numRounds = 5'.*1 to 4"),
        ({"numRounds": "2 2"}, "numRounds takes one number"),
        ({"numSuits": 5}, "'numSuits = 5'"),
        ({"numRanks": 14}, "'numRanks = 14'"),
        ({"numHoleCards": 3}, "'numHoleCards = 3'"),
        ({"firstPlayer": "0 1"}, "'firstPlayer = 0 1'"),
        ({"ante": 1}, "'ante = 1': unknown key"),
        ({"blind": "1 1\nBLIND = 2 2"}, "'BLIND = 2 2': blind is repeated"),
        ({"maxRaises": None}, "'maxRaises' is missing"),
        ({"raiseSize": 2}, "'raiseSize = 2'.*one for each round"),
        ({"blind": "-1 1"}, "'blind = -1 1'"),
        ({"blind": "0.5 1"}, "'0.5' is not one"),
        ({"raiseSize": "2 0"}, "'raiseSize = 2 0'.*round 2"),
        ({"numBoardCards": "3 3", "numRanks": 13}, "'numBoardCards = 3 3'.*makes 6"),
        ({"numRanks": 1}, "'numRanks = 1'.*too small"),
        ({"stack": "100 13"}, "'stack = 100 13'.*goes to 13"),
    ],
)
def test_acpc_refusals(keys, message):
    with pytest.raises(GameError, match=message):
        limit_game(**keys)


def test_a_stack_out_of_reach_changes_nothing_and_the_scheme_is_needed():
    assert cfrc.compile(limit_game(stack="14 14")).digest() == compiled("leduc.game").digest()
    with pytest.raises(GameError, match="give it as acpc:"):
        cfrc.compile(GAMES / "leduc.game")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"board": "Ks Js Th"}, r"blinds: \[1, 0.5\].*'Ks Js Th'"),
        ({"board": "Ks Js Th", "blinds": None}, "preflop: .*allin"),
        ({"blinds": None}, "board: ''.*blinds"),
        ({"blinds": [0.5, 1]}, r"blinds: \[0.5, 1\]"),
        ({"blinds": [1, 0]}, r"blinds: \[1, 0\]"),
        ({"blinds": [1]}, r"blinds: \[1\]"),
        ({"stack": 1}, "stack: 1 is not above the big blind"),
        ({"blinds": [1, 0.505]}, "blinds: 0.505"),
        ({"blinds": [2, 1], "preflop": {"raise": ["2.5c"]}}, "preflop.raise: '2.5c'"),
        ({"preflop": {"bet": ["50%"]}}, r"preflop.bet: \['50%'\]"),
        ({"preflop": {"donk": []}}, "preflop.donk"),
        ({"preflop": {"limp": "no"}}, "preflop.limp: 'no'"),
        ({"preflop": {"limp": False}}, "preflop.limp: every line"),
        ({"last_street": "turn", "showdown": "flop"}, "last_street: 'turn' .*'flop'"),
        ({"showdown": "preflop"}, "showdown: 'preflop'"),
    ],
)
def test_spot_refusals(keys, message):
    with pytest.raises(GameError, match=message):
        cfrc.compile(preflop(**keys))


def test_a_game_that_will_not_fit_is_counted_without_dealing(monkeypatch):
    monkeypatch.setattr("cfrc_formats.poker.program.deal_boards", None)
    rounds = {"raiseSize": "10 10 20 20", "firstPlayer": "2 1 1 1", "maxRaises": "3 4 4 4"}
    holdem = limit_game("fhp.game", numRounds=4, blind="10 5", numBoardCards="0 3 1 1", **rounds)
    # Johanson, "Measuring the size of large no-limit poker games" (2013), has 3.19e14.
    with pytest.raises(GameError, match=r"319,365,922,522,608 infosets.*TiB") as refusal:
        cfrc.compile(holdem)
    assert refusal.value.kind == "too-large"
    with pytest.raises(GameError, match="too large"):
        cfrc.compile(preflop(last_street="flop", preflop={"limp": True}))
    counts = [count_boards(range(52), deals, SWAPS) for deals in ([2], [3], [5], [2, 3])]
    assert counts == [169, 1755, 134_459, 1_286_792]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("preflop_10.toml", "b80"),
        ("leduc.game", "x b3 c Kh"),
        ("two_card_flop.game", "c x"),
        ("one_round.game", "Ks"),
    ],
)
def test_reports_add_up_to_the_pot(name, line):
    both = [solved(name).line_report(line, player) for player in (0, 1)]
    assert both[0].equity + both[1].equity == pytest.approx(1)
    assert both[0].ev + both[1].ev == pytest.approx(both[0].pot)


def test_the_root_has_a_grid_and_the_games_value():
    policy = solved("push_fold_10.toml")
    report = policy.line_report()
    assert (report.player, report.pot, report.to_call) == (1, 1.5, 0.5)
    assert report.ev - 0.5 == pytest.approx(-policy.value)
    cells = {cell.hand: cell for row in report.grid for cell in row}
    assert len(cells) == 169
    assert cells["AA"].equity == pytest.approx(0.852037, abs=1e-6)  # as all tables have it
    assert cells["AA"].strategy["b10"] > 0.99 < cells["72o"].strategy["f"]


def test_equities_at_the_root_are_kept_for_each_game(tmp_path, monkeypatch):
    programs = [compiled(name).contents.program for name in ("flushes.game", "two_card_flop.game")]
    fresh = [equity.showdown_leads(program, ()) for program in programs]
    monkeypatch.setattr(equity, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(equity, "_PAIRS_WORTH_KEEPING", 0)
    for _ in range(2):
        for program, leads in zip(programs, fresh, strict=True):
            assert np.array_equal(equity.showdown_leads(program, ()), leads)
        monkeypatch.setattr(equity, "_wins_less_losses", None)


def test_lines_name_a_deal_in_any_order():
    policy = solved("flushes.game")
    assert policy.line_report("r c 9h AS Ks").line == "b4 c AsKs9h"
    assert policy[0, "QsJs b4 c Ks9hAs"] == policy[0, "QhJh b4 c AhKh9s"]
    for line, message in {
        "c x": "3 cards come",
        "c x AsKs": "not 3 different",
        "c x As Ks Ks": "not 3 different",
        "c x AsKs9d": "no 9d",
    }.items():
        with pytest.raises(NotFoundError, match=message):
            policy.line_arrays(line)
    over_flops = policy.card_report("c x *")
    assert len(over_flops.rows) == 110
    assert over_flops.mean.ev[0] == pytest.approx(policy.line_report("c x", 0).ev)


def test_keys_are_the_infosets():
    policy = solved("leduc.game")
    assert sum(len(set(policy.keys(player))) for player in (0, 1)) == 936


def test_one_card_hands_take_ranges_and_locks():
    solver = Solver(compiled("leduc.game"), **EXACT)
    solver.set_root_ranges("A", "Q:0.5")
    solver.lock(1, "b3", {"c": 1}, hands="Q")
    solver.solve(iterations=50)
    policy = solver.policy()
    assert policy[1, "Qs b3"] == {"f": 0, "c": 1, "b5": 0}
    # Of the four cards left, one is a queen.
    assert policy.line_report().equity == pytest.approx(0.75)
    with pytest.raises(ArgumentError, match="one card"):
        solver.set_root_ranges("AKs", "random")


def test_streets_that_were_not_kept_are_solved_again_across_rounds_with_no_card(tmp_path):
    game = limit_game("four_rounds.game", numBoardCards="0 0 1 0", maxRaises="1 0 0 1")
    solver = Solver(cfrc.compile(game), **EXACT)
    solver.solve("0.01%")
    solver.save(tmp_path / "kept.cfrpack", keep="preflop")
    line = "r c x x Ks x x"
    whole, kept = solver.policy().line_report(line), Policy.load(tmp_path / "kept.cfrpack")
    assert (again := kept.line_report(line)).resolved
    assert again.ev == pytest.approx(whole.ev, abs=0.02)


def test_a_preflop_line_starts_a_postflop_spot(tmp_path):
    solved("preflop_10.toml").pack.save(path := tmp_path / "preflop.cfrpack")
    flop = {"board": "Ks 8s 4s", "ranges": {"solved": str(path), "line": "b80 c"}}
    spot = spot_from(flop)
    assert (spot.stakes.pot, spot.stakes.stack, spot.big_blind) == (160, 240, 32)
    policy = Policy.load(path)
    assert spot.ranges[1] == pytest.approx(policy.line_arrays("").probability[:, 2])
    assert spot.ranges[0] == pytest.approx(policy.line_arrays("b80").probability[:, 1])
    assert cfrc.compile(flop).summary.symmetries == 6
    assert spot_from(flop | {"pot": 150}).stakes.pot == 150
    for line in ("b80", "f", "b320 c", "b81 c"):
        with pytest.raises(ValueError, match=f"ranges.line: '{line}'"):
            spot_from(flop | {"ranges": {"solved": str(path), "line": line}})


@pytest.mark.parametrize(
    ("name", "meta"),
    [
        ("leduc.game", {"hole": 2}),
        ("leduc.game", {"deals": [2]}),
        ("leduc.game", {"deals": []}),
        ("leduc.game", {"suits": 1}),
        ("leduc.game", {"blinds": [2, 1]}),
        ("flushes.game", {"ranks": 13, "suits": 4, "deals": [5]}),
        ("push_fold_5.toml", {"runout": 3}),
    ],
)
def test_a_pack_with_other_rules_is_refused(name, meta):
    pack = compiled(name)
    Pack(pack.summary, pack.sections.values()).verify()
    stakes = Section("stakes", {}, {**pack.sections["stakes"].meta, **meta})
    with pytest.raises(PackError):
        Pack(pack.summary, (pack.sections | {"stakes": stakes}).values()).verify()


def test_runouts_that_tell_suits_apart_are_refused():
    pack = compiled("push_fold_5.toml")
    runouts = pack.contents.program.runouts.copy()
    runouts[0, 1325, 0] -= 1
    section = pack.sections["holdem"]
    damaged = replace(section, arrays={**section.arrays, "runouts": runouts})
    with pytest.raises(PackError, match="runouts"):
        Pack(pack.summary, (pack.sections | {"holdem": damaged}).values()).verify()


@pytest.mark.parametrize(
    "keys",
    [
        {"maxRaises": "2 0"},
        {"blind": "3 1", "numBoardCards": "1 0", "maxRaises": "0 1", "firstPlayer": "1 2"},
        {"numBoardCards": "0 2", "maxRaises": "1 0", "blind": "1 2"},
    ],
    ids=["antes", "a round with no card", "two cards at once"],
)
def test_openspiel_finds_our_exploitability(keys):
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python.algorithms import exploitability

    from cfrc.frontends.poker.universal import _parameters
    from cfrc.openspiel_policy import to_openspiel

    solver = Solver(cfrc.compile(spot := limit_game(**keys)), **EXACT)
    solver.solve(iterations=20)
    game = pyspiel.load_game("universal_poker", _parameters(spot))
    theirs = exploitability.nash_conv(game, to_openspiel(solver.policy(), game))
    assert theirs == pytest.approx(2 * solver.exploitability(), abs=1e-9)
    for other in (source("big_blind_first.game"), "leduc_poker", "universal_poker"):
        with pytest.raises(ArgumentError, match=r"another game|is played in"):
            to_openspiel(solver.policy(), other)


def test_the_example_beats_a_random_player(monkeypatch, capsys):
    pytest.importorskip("pyspiel")
    monkeypatch.setattr(sys, "argv", ["", str(EXAMPLES / "leduc.game"), "--hands", "1000"])
    runpy.run_path(str(EXAMPLES / "play_acpc.py"), run_name="__main__")
    mean, error = map(float, re.findall(r"-?\d+\.\d+", capsys.readouterr().out))
    assert mean > 3 * error
