"""Rules beyond the built-in ones run on every engine, and follow their authors' code."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError
from cfrc_runtime import Solver, evaluate
from cfrc_runtime.rules import RULES
from cfrc_runtime.rules.trace import Rule, trace
from support.engines import by_key, state_of
from support.paths import DATA
from support.rules import RESTLESS, mmd, rtcfr
from support.spots import make_spot

RECORDS = json.loads((DATA / "last_iterates.json").read_text())


@cache
def compiled(source):
    """The built-in games have OpenSpiel's trees."""
    return cfrc.compile(source.replace("openspiel", "builtin").removesuffix("_poker"))


def check_last_iterates(make_solver, engine_setup, monkeypatch, record, rule, updates):
    monkeypatch.setitem(RULES, "tested", rule)
    pack = compiled(record["source"])
    solver = make_solver(pack, rule="tested", updates=updates)
    slots, names = pack.contents.slots, pack.contents.labels
    actions = by_key(pack, np.array(list(names.action_keys))[names.slot_action])
    for point in record["points"][: 3 if engine_setup.emulated else 4]:
        solver.step(point["iterations"] - solver.iterations)
        last = by_key(pack, slots.normalised(state_of(solver)["current"]))
        score = evaluate(pack, {k: dict(zip(actions[k], last[k], strict=True)) for k in last})
        expected = pytest.approx((point["exploitability"], point["value"]), abs=1e-9)
        assert (score.exploitability, score.value) == expected, point["iterations"]


@pytest.mark.parametrize("record", RECORDS["mmd"])
def test_mmd_follows_openspiel(make_solver, engine_setup, monkeypatch, record):
    rule = mmd(temperature=record["temperature"], step=record["step"])
    check_last_iterates(make_solver, engine_setup, monkeypatch, record, rule, "simultaneous")


@pytest.mark.parametrize("record", RECORDS["rtcfr+"])
def test_rtcfr_follows_its_authors(make_solver, engine_setup, monkeypatch, record):
    rule = rtcfr(**{name: record[name] for name in ("mu", "period", "epsilon")})
    check_last_iterates(make_solver, engine_setup, monkeypatch, record, rule, "alternating")


@pytest.mark.parametrize("updates", ["alternating", "simultaneous"])
def test_a_rule_does_the_same_in_both_forms_of_a_spot(on, monkeypatch, updates):
    monkeypatch.setitem(RULES, "restless", RESTLESS)
    bets = '[turn]\nbet = ["60%"]\n[river]\nbet = ["20%", "50%", "100%", "allin"]\n'
    spot = make_spot(bets, board="Ks Js Th 7d", oop="AsAh,9h8h,Ac5c", ip="TcTd,AdKd,QhJh")
    weights = np.random.default_rng(0).uniform(0.5, 1, (2, 1326))
    spot = replace(spot, ranges=tuple(spot.ranges * weights))
    options = {"rule": "restless", "updates": updates, "dtype": "float64"}
    lanes = Solver(cfrc.compile(spot), **options, **on)
    tree = Solver(cfrc.compile(spot, expand=True), **options, engine="dataflow", device="cpu")
    lanes.step(3), tree.step(3)
    expected = pytest.approx((tree.value(), tree.exploitability()), abs=1e-9)
    assert (lanes.value(), lanes.exploitability()) == expected


def test_all_built_in_rules_share_one_kernel():
    assert len({trace(rule, "float32") for rule in RULES.values()}) == 1


def test_only_a_rule_that_predicts_needs_room_for_its_strategy():
    stored = [name for name, rule in RULES.items() if trace(rule, "float32", True).implied_by != 0]
    assert stored == ["pcfr+", "pdcfr+", "sapcfr+", "hs-pcfr+"]


@pytest.mark.parametrize(
    ("update", "words"),
    [
        (lambda at: 1 if at.mean > 0 else 0, "use where"),
        (lambda at: setattr(at, "result", at.value), "one number for the infoset"),
    ],
)
def test_what_cannot_be_traced_is_refused(update, words):
    with pytest.raises(ArgumentError, match=words):
        trace(Rule(update), "float64")
