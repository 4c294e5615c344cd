"""MMD, OMWU and RTCFR+ follow their authors' code on every engine."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError
from cfrc_runtime import Pack, Policy, Solver, evaluate
from support.records import compiled, each_record
from support.spots import make_spot, uneven_turn

KUHN = "openspiel:kuhn_poker"


def check(solver, engine_setup, record):
    for point in record["points"][: 3 if engine_setup.emulated else None]:
        solver.step(point["iterations"] - solver.iterations)
        found = {"exploitability": solver.exploitability(), "value": solver.value()}
        found |= {"gap": solver.gap()} if "gap" in point else {}
        assert found == pytest.approx({key: point[key] for key in found}, abs=1e-9), point


@each_record("mmd")
def test_mmd_follows_openspiel(make_solver, engine_setup, record):
    names = ["temperature"] + ["step"] * (not record["default_step"])
    params = {name: record[name] for name in names}
    solver = make_solver(compiled(record["source"]), rule="mmd", params=params)
    assert solver.params["step"] == pytest.approx(record["step"])
    check(solver, engine_setup, record)


@each_record("omwu")
def test_omwu_follows_liteefg(make_solver, engine_setup, record):
    solver = make_solver(compiled(record["source"]), rule="omwu", params={"step": record["step"]})
    check(solver, engine_setup, record)


@each_record("rtcfr+")
def test_rtcfr_follows_its_authors(make_solver, engine_setup, record):
    params = {name: record[name] for name in ("mu", "period", "epsilon")}
    check(
        make_solver(compiled(record["source"]), rule="rtcfr+", params=params), engine_setup, record
    )


@each_record("qre")
def test_mmd_reaches_the_qre(make_solver, engine_setup, record):
    if engine_setup.emulated or (engine_setup.options["engine"], record["temperature"]) == (
        "dataflow",
        0.01,
    ):
        pytest.skip("too long for this engine")
    params = {"temperature": record["temperature"], "step": 0.5}
    solver = make_solver(compiled(record["source"]), rule="mmd", params=params)
    result = solver.solve(iterations=round(70 / record["temperature"]))
    assert result.gap < 1e-12 and "regularized gap falls" in result.caveat
    expected = pytest.approx((record["exploitability"], record["value"]), abs=1e-9)
    assert (result.exploitability, result.value) == expected
    words = {"p": "check", "b": "bet"}
    for player, strategies in enumerate(record["strategy"]):
        for key, strategy in strategies.items():
            ours = " ".join(["JQK"[int(key[0])], *map(words.get, key[1:])])
            assert list(solver.policy()[player, ours].values()) == pytest.approx(strategy, abs=1e-9)


def test_with_no_limit_mmd_stops_on_its_gap():
    result = Solver(compiled(KUHN), rule="mmd", device="cpu").solve()
    assert (result.reached, result.target_of) == (True, "regularized gap")
    assert result.gap <= result.target < result.exploitability
    assert Solver(compiled(KUHN), rule="mmd", device="cpu").solve(1e-3).stopped_by == "stalled"


@pytest.mark.parametrize(
    ("rule", "iterate"), [("dcfr", "last"), ("omwu", "average"), ("mmd", None)]
)
def test_either_iterate_is_scored_saved_and_resumed(make_solver, tmp_path, rule, iterate):
    pack, path = compiled(KUHN), tmp_path / "x.cfrpack"
    whole, half = (make_solver(pack, rule=rule, iterate=iterate) for _ in range(2))
    whole.step(8), half.step(4), half.save(path)
    Pack.load(path).verify()
    assert half.iterate == (iterate or "last")
    answer = [half.strategy(player, half.iterate) for player in (0, 1)]
    assert Policy.load(path).arrays(1).probability == pytest.approx(answer[1], abs=1e-12)
    assert half.exploitability() == pytest.approx(evaluate(pack, answer).exploitability)
    expected = Policy.load(path).values(0).counterfactual_value * answer[0]
    assert half.counterfactual_values(0) == pytest.approx(expected.reshape(-1, 2).sum(axis=1))
    resumed = make_solver(path, resume=True)
    resumed.step(4)
    assert resumed.iterate == half.iterate
    for each in ("average", "last"):
        assert resumed.strategy(0, each) == pytest.approx(whole.strategy(0, each), abs=1e-12)
    assert not np.allclose(whole.strategy(0, "average"), whole.strategy(0, "last"))


@pytest.mark.parametrize(
    "options",
    [
        {"rule": "mmd", "params": {"temperature": 0.05, "step": 2}},
        {"rule": "omwu"},
        {"rule": "rtcfr+", "params": {"mu": 0.1, "period": 2, "epsilon": 0.01}},
        {"rule": "cfr+", "iterate": "last"},
        {"rule": "dcfr", "perturbation": 0.05},
    ],
    ids=str,
)
def test_a_spot_equals_its_expanded_tree(on, tmp_path, options):
    options = options | {"dtype": "float64"}
    lanes = Solver(pack := cfrc.compile(uneven_turn()), **options, **on)
    tree = Solver(cfrc.compile(uneven_turn(), expand=True), **options, device="cpu")
    lanes.step(2), lanes.save(tmp_path / "x.cfrpack")
    lanes = Solver(tmp_path / "x.cfrpack", resume=True, **on)
    lanes.step(2), tree.step(4)
    expected = pytest.approx((tree.value(), tree.exploitability()), abs=1e-9)
    assert (lanes.value(), lanes.exploitability()) == expected
    saved = evaluate(pack, lanes.policy())
    assert (saved.value, saved.exploitability) == expected


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rule": "mmd", "params": {"temp": 1}}, "no parameter 'temp', only temperature, step"),
        ({"rule": "mmd", "params": {"temperature": -1}}, "temperature must be a number from 0"),
        ({"rule": "mmd", "params": {"temperature": 0}}, "needs --param step"),
        ({"rule": "omwu", "params": {"step": "big"}}, "step must be a number"),
        ({"rule": "omwu", "params": {"step": np.nan}}, "step must be a number"),
        ({"rule": "omwu", "params": {"step": [1, 2]}}, "2 values, not one"),
        ({"rule": "omwu", "alpha": 1}, "no parameter 'alpha'"),
        ({"rule": "omwu", "cce": True}, "leaves at.result alone"),
        ({"params": {"alpha": 1}, "alpha": 2}, "contradicts"),
        ({"cce": True, "updates": "alternating"}, "simultaneous"),
        ({"perturbation": 0.5}, "2 actions, so the perturbation is under 1/2"),
        ({"iterate": "first"}, "average, last"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ArgumentError, match=words):
        Solver(compiled(KUHN), device="cpu", **options)


def test_a_spot_refuses_what_it_cannot_do():
    pack = cfrc.compile(make_spot())
    for options, words in [
        ({"rule": "mmd"}, "needs --param step"),
        ({"rule": "omwu", "storage": 16}, "has units"),
        ({"cce": True}, "--expand"),
    ]:
        with pytest.raises(ArgumentError, match=words):
            Solver(pack, device="cpu", **options)
