"""Rake, prizes, decimal amounts, more sizes and edits, against peers' recorded trees and values."""

import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import cfrc
from cfrc.frontends.poker.lower import outline_spot
from cfrc.frontends.poker.spot_file import read_spot
from cfrc.frontends.poker.spot_writer import spot_text
from cfrc_formats import GameError, Pack
from cfrc_formats.poker.lines import listing
from cfrc_formats.poker.stakes import expected_prizes
from cfrc_runtime import Batch, Solver, evaluate
from support.paths import DATA
from support.spots import make_spot, read_text

STUDY = DATA / "study"
RECORDED = json.loads((STUDY / "expected.json").read_text())
SMALL = [name for name in RECORDED if not name.startswith(("pio", "srp"))]
RAKE = '[rake]\nrate = "10%"\ncap = 14\n'
ICM = "[icm]\npayouts = [50, 30, 20]\nothers = [700, 90]\n"


def lines_of(spot):
    return list(listing(outline_spot(spot, (None, None), True, cfrc.Limits())[0]))


def actions(rest, line="", **keys):
    return dict(row.split("|") for row in lines_of(make_spot(rest, **keys)))[line]


@pytest.mark.parametrize("name", RECORDED)
def test_the_tree_is_as_recorded_and_survives_writing(name):
    spot = read_spot(STUDY / f"{name}.toml")
    again = read_text(spot_text(spot, STUDY))
    assert lines_of(spot) == lines_of(again) == (STUDY / f"{name}.lines").read_text().splitlines()
    assert again.stakes == spot.stakes and np.array_equal(again.ranges, spot.ranges)
    assert spot.stakes.worth == pytest.approx(RECORDED[name].get("pot_worth", 55))


@pytest.mark.parametrize("name", [*SMALL, "pio_rake"])
def test_even_play_scores_as_recorded(name):
    score, wanted = (
        evaluate(cfrc.compile(STUDY / f"{name}.toml"), "uniform"),
        RECORDED[name]["uniform"],
    )
    assert score.values == pytest.approx(wanted["values"], abs=wanted["tolerance"])
    assert score.gains == pytest.approx(wanted["gains"], abs=wanted["tolerance"])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("name", SMALL)
def test_the_values_are_as_recorded(name, device, tmp_path):
    cfrc.compile(STUDY / f"{name}.toml").save(tmp_path / "x.cfrpack")
    result = Solver(tmp_path / "x.cfrpack", device=device).solve("0.02%")
    assert result.reached and bool(result.caveat) == ("rake" in name or "icm" in name)
    assert result.values == pytest.approx(RECORDED[name]["values"], abs=RECORDED[name]["tolerance"])


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["pio", "pio_rake"])
def test_the_flops_score_and_solve_as_recorded(name):
    solver, wanted = Solver(cfrc.compile(STUDY / f"{name}.toml"), device="cuda"), RECORDED[name]
    even, uniform = solver.evaluate(), wanted["uniform"]
    assert even.values == pytest.approx(uniform["values"], abs=uniform["tolerance"])
    assert even.gains == pytest.approx(uniform["gains"], abs=uniform["tolerance"])
    assert solver.solve("0.1%").values == pytest.approx(wanted["values"], abs=wanted["tolerance"])


BETS = '[turn]\nbet = ["60%"]\nraise = ["3x"]\n[river]\nbet = ["50%", "a"]\nraise = ["a"]\n'
EDITS = '[tree]\nremove = ["b60 c", "x b60 b180 c", "x x x b50 c", "x x x b50 b300", "x x b50 f"]\n'


@pytest.mark.parametrize(
    "rest", [RAKE, ICM, EDITS, EDITS + RAKE], ids=["rake", "icm", "edits", "both"]
)
def test_engines_follow_the_explicit_tree(rest, on):
    hands = {"oop": "AsAh:0.7,9h8h:0.9,Ac5c:0.6", "ip": "TcTd:0.55,AdKd,AhQh:0.8,Ad5d:0.65"}
    spot = make_spot(BETS + rest, board="Ks Js Th 7d", stack=[300, 450], **hands)
    options = {"rule": "dcfr", "dtype": "float64"}
    ours = Solver(cfrc.compile(spot), **on, **options)
    explicit = Solver(cfrc.compile(spot, expand=True), device="cpu", **options)
    ours.step(3), explicit.step(3)
    assert ours.evaluate().values == pytest.approx(explicit.evaluate().values, rel=1e-9)
    assert ours.evaluate().gains == pytest.approx(explicit.evaluate().gains, rel=1e-9)


def test_a_raked_batch_equals_its_solo_solve():
    pack = cfrc.compile(STUDY / "turn_rake.toml")
    solver, batch = Solver(pack, device="cpu"), Batch(pack, 2, device="cpu")
    solver.step(5), batch.step(5)
    assert batch.evaluate().values[1] == pytest.approx(solver.evaluate().values)


def test_prizes_are_the_mean_over_finishing_orders():
    stacks, payouts, wanted = np.array([30.0, 5, 12, 20, 9]), (50, 30, 15, 5), np.zeros(5)
    for order in map(list, permutations(range(5))):
        chance = np.prod(stacks[order] / np.cumsum(stacks[order][::-1])[::-1])
        wanted[order[:4]] += chance * np.array(payouts)
    assert expected_prizes(stacks[:, None], payouts)[:, 0] == pytest.approx(wanted)
    assert expected_prizes(np.array([[0.0], [5]]), (60, 40)).tolist() == [[40], [60]]


@pytest.mark.parametrize("rest", ["", RAKE, ICM])
def test_a_later_street_has_the_payoffs_that_it_had_from_the_root(rest):
    whole, more = make_spot(rest, stack=[300, 450]).stakes, np.array([0, 70, 240])
    later = whole.after(60)
    assert later.payoffs(more) * later.worth == pytest.approx(
        whole.payoffs(60 + more) * whole.worth
    )


def test_the_stakes_are_part_of_the_game(tmp_path):
    rests = "", RAKE, RAKE.replace("14", "15"), ICM, '[rake]\nrate = "5%"\ncap = 0\n'
    packs = [cfrc.compile(make_spot(rest)) for rest in rests]
    assert len({pack.digest() for pack in packs}) == 4 and packs[0].digest() == packs[4].digest()
    for pack in packs:
        pack.save(tmp_path / "x.cfrpack")
        (loaded := Pack.load(tmp_path / "x.cfrpack")).verify()
        assert loaded.digest() == pack.digest()


def test_each_raise_may_have_its_own_sizes():
    sizes = '[river]\nbet = ["10c"]\nraise = ["3x"]\n3bet = ["2x"]\n4bet = ["2.5x call"]\n'
    wanted = {"b10": "b30", "b10 b30": "b60", "b10 b30 b60": "b105", "b10 b30 b60 b105": "b315"}
    assert {line: actions(sizes, line).split()[-1] for line in wanted} == wanted


def test_a_probe_a_barrel_and_a_donk_are_apart():
    sizes = '[turn]\nbet = ["10c"]\n[river]\nbet = ["20c"]\nprobe = ["30c"]\ndonk = ["40c"]\n'
    wanted = {"b10 c": "x b20", "x x": "x b30", "x b10 c": "x b40", "x x x": "x b20"}
    assert {line: actions(sizes, line, board="Ks Js Th 7d") for line in wanted} == wanted


def test_all_in_may_depend_on_the_pot_or_on_what_is_left():
    assert actions('[river]\nbet = ["allin<=250%"]', stack=250) == "x b250"
    assert actions('[river]\nbet = ["allin<=250%"]', stack=251) == "x"
    sizes = '[tree]\nallin_behind = 30\n[river]\nbet = ["69c", "70c"]'
    assert actions(sizes, stack=100) == "x b69 b100"


@pytest.mark.parametrize(
    ("board", "winner", "loser"),
    [
        ("Ks Js 9s Kd 6h", "7s6s", "JhJd"),  # a flush beats a full house
        ("7s 8d 9c Kd Qh", "As6h", "KhKs"),  # A6789 is a straight, and beats a set
        ("7s 8d 9c Kd Qh", "Th6d", "As6h"),  # the lowest one
        ("7s 8s 9s 9d Qh", "As6s", "9h9c"),  # and in one suit, a straight flush
    ],
)
def test_the_short_deck_has_its_own_order(board, winner, loser):
    spot = replace(make_spot(board=board, oop=winner, ip=loser), stripped=16)
    assert evaluate(cfrc.compile(spot), "uniform").value == pytest.approx(100)


def test_the_short_deck_deals_only_its_own_cards():
    spot = {"board": "Ks Qd 8c 6h", "pot": 28, "stack": 9, "deck": "short"}
    spot["ranges"] = {"oop": "AsAh,22", "ip": "JcTc"}
    for expand in (False, True):  # of 28 rivers, two aces and four nines make the straight
        assert evaluate(cfrc.compile(spot, expand=expand), "uniform").value == pytest.approx(22)


@pytest.mark.parametrize(
    ("rest", "keys", "message"),
    [
        ("", {"pot": 5.555}, "pot: 5.555 has more than two decimals"),
        ("", {"stack": [1, 2, 3]}, "stack: .* not one amount, or two"),
        ("", {"pot": "10\nchip = 0.001"}, "chip: 0.001 is not a multiple of 0.01"),
        ("", {"pot": "10.1\nchip = 0.25"}, "pot: 10.1 is not a multiple of 0.25"),
        ('[river]\nbet = ["6.5c"]', {}, "river.bet: '6.5c' .* set `chip`"),
        ('[river]\nbet = ["0e"]', {}, "from 1 to 100"),
        ('[river]\nbet = ["e0%"]', {}, "not above 0"),
        ('[river]\nbet = ["20c3r"]', {}, "can only be a raise"),
        ("[tree]\nmerge = -1", {}, "tree.merge"),
        ('[tree]\nadd = [""]', {}, "empty"),
        ('[tree]\nadd = ["x 2h b5"]', {}, "names the card 2h"),
        ('[tree]\nadd = ["b7 b20"]', {}, "the legal actions are x"),
        ('[tree]\nadd = ["b7", "b7"]', {}, "there already"),
        ('[tree]\nadd = ["c"]', {}, "only a bet or raise"),
        ('[tree]\nadd = ["b7", "b7 b13"]', {}, "from b14 to b1000"),
        ('[tree]\nadd = ["b1000", "b1000 b2000"]', {}, "all-in"),
        ('[tree]\nadd = ["x x b5"]', {}, "the hand is over"),
        ('[tree]\nremove = ["x"]', {}, "no action at the root"),
        ('[tree]\nadd = ["b7"]\nremove = ["x", "b7 c"]', {}, "every line now ends in a fold"),
        ("[rake]\nrate = 5", {}, "rake.rate: 5 is not a rate"),
        ("[rake]\ncap = 5", {}, "'rake.rate' is missing"),
        (RAKE + ICM, {}, "cannot go together"),
        ("[icm]\npayouts = [1, 2]", {}, "rises"),
        ("[icm]\npayouts = [3, 2, 1]", {}, "more places"),
        ("[icm]\npayouts = [2, 2]", {}, "nothing is at stake"),
        ("[icm]\npayouts = [2]\nothers = [0]", {}, "icm.others: 0 is not above 0"),
        (f"[icm]\npayouts = [2]\nothers = {[1] * 9}", {}, "11 players"),
        ("", {"pot": '10\ndeck = "short"'}, "the short deck has no 2c"),
    ],
)
def test_refusals_name_the_key(rest, keys, message):
    with pytest.raises(GameError, match=message):
        cfrc.compile(make_spot(rest, **keys))
