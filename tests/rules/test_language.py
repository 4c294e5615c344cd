"""Users' rules run on every engine, save and resume, and are told what cannot be traced."""

import inspect
import math

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError
from cfrc_runtime import Batch, Pack, Policy, Rule, Solver
from cfrc_runtime.devices.cpu import jit
from cfrc_runtime.rules import exp, largest, log, maximum, smallest, total, where
from cfrc_runtime.rules.builtin import BUILTIN, RULES
from cfrc_runtime.rules.trace import trace
from cfrc_runtime.rules.units import is_unitless
from support.records import RECORDS, compiled
from support.rules import RESTLESS, adagrad, cfr_plus
from support.spots import make_spot, uneven_turn

KUHN = "openspiel:kuhn_poker"
MATRIX = np.random.default_rng(0).normal(size=(4, 5))


def test_cfr_plus_in_three_lines_follows_openspiel(make_solver):
    record = RECORDS["games"][0]
    (entry,) = (
        e for e in record["entries"] if (e["rule"], e["updates"]) == ("cfr+", "alternating")
    )
    solver = make_solver(compiled(record["source"]), rule=cfr_plus)
    solver.step(10)
    assert len(inspect.getsourcelines(cfr_plus)[0]) == 3 and solver.rule == "cfr_plus"
    assert solver.evaluate().gains == pytest.approx(entry["points"][2]["gains"], abs=1e-9)


@pytest.mark.parametrize("storage", [32, 16])
def test_it_equals_the_built_in_one_on_a_spot(on, storage):
    ours, theirs = (
        Solver(cfrc.compile(uneven_turn()), rule=r, storage=storage, **on)
        for r in (cfr_plus, "cfr+")
    )
    ours.step(5), theirs.step(5)
    assert ours.exploitability() == pytest.approx(theirs.exploitability(), rel=1e-3)
    assert ours.memory_bytes <= theirs.memory_bytes


def test_a_rule_with_units_sees_the_games_own_numbers(make_solver):
    solver = make_solver(
        cfrc.compile(100 * MATRIX), rule=adagrad, params={"floor": 500}, updates="simultaneous"
    )
    solver.step(3)
    scores, squares, x = [np.zeros(4), np.zeros(5)], np.zeros(2), [np.ones(4) / 4, np.ones(5) / 5]
    for _ in range(3):
        for player, value in enumerate([100 * MATRIX @ x[1], -100 * x[0] @ MATRIX]):
            squares[player] += ((gain := value - value @ x[player]) ** 2).sum()
            scores[player] += gain / math.sqrt(squares[player] + 500)
        x = [np.exp(score) / np.exp(score).sum() for score in scores]
    assert solver.strategy(1, "last") == pytest.approx(x[1], abs=1e-12)


@pytest.mark.parametrize("updates", ["alternating", "simultaneous"])
@pytest.mark.parametrize("rule", [RESTLESS, adagrad], ids=["restless", "adagrad"])
def test_a_rule_does_the_same_in_both_forms_of_a_spot(on, rule, updates):
    options = {"rule": rule, "updates": updates, "dtype": "float64"}
    lanes = Solver(cfrc.compile(uneven_turn()), **options, **on)
    tree = Solver(
        cfrc.compile(uneven_turn(), expand=True), **options, engine="dataflow", device="cpu"
    )
    lanes.step(3), tree.step(3)
    expected = pytest.approx((tree.value(), tree.exploitability()), abs=1e-9)
    assert (lanes.value(), lanes.exploitability()) == expected


def test_every_operator_means_what_it_does_in_numpy():
    def weights(x, ops):
        sum_, least, choose = ops
        powers = abs(x) ** 1.5 + x**2 + 2**x + np.sqrt(np.abs(x)) + np.maximum(x, 0.1) - least(x)
        return powers + choose(x >= 0, 1, 2) + choose(np.float64(0) >= x, 3, 5) + sum_(x) ** 2

    def rule(at):
        at.strategy = weights(at.value, (total, smallest, where))

    solver = Solver(cfrc.compile(MATRIX), rule=rule, device="cpu")
    solver.step()
    expected = weights(MATRIX.mean(axis=1), (np.sum, np.min, np.where))
    assert solver.strategy(0, "last") == pytest.approx(expected / expected.sum())


def test_reach_is_the_parents_plan():
    def rule(at):
        at.strategy = where(at.value > at.mean, at.reach, 1)

    solver = Solver(compiled(KUHN), rule=rule, iterate="last", device="cpu")
    solver.step()
    assert solver.policy()[0, "K check bet"] == pytest.approx({"fold": 2 / 3, "call": 1 / 3})


def test_units_are_read_off_the_trace():
    def free(rule):
        return is_unitless(trace(rule if isinstance(rule, Rule) else Rule(rule), "float64"))

    def late(at):
        at.a, at.b, at.c = at.gain, at.a, at.b
        at.strategy = exp(at.c)

    def scaled(at):
        at.strategy = exp(at.gain / maximum(total(abs(at.gain)), at.tiny))

    assert all(map(free, [*RULES.values(), cfr_plus, RESTLESS, scaled]))
    assert not any(map(free, [adagrad, late, BUILTIN["omwu"], BUILTIN["rtcfr+"]]))


def test_a_sweep_equals_its_solo_solves(make_batch, engine_setup, tmp_path):
    steps, iterations = [0.3, 1.0, 2.0], 5 if engine_setup.emulated else 300
    batch = make_batch(compiled(KUHN), 3, rule="mmd", params={"step": steps})
    batch.step(iterations), batch.save(2, tmp_path / "x.cfrpack")
    for at, step in enumerate(steps):
        solo = Solver(compiled(KUHN), rule="mmd", params={"step": step}, device="cpu")
        solo.step(iterations)
        assert batch.strategies(0)[at] == pytest.approx(solo.strategy(0), abs=1e-9)
        assert batch.gaps()[at] == pytest.approx(solo.gap(), abs=1e-9)
    assert Solver(tmp_path / "x.cfrpack", resume=True, device="cpu").params["step"] == 2


def test_a_sweep_of_discounts_on_a_spot(on):
    pack, alphas, gammas = cfrc.compile(uneven_turn()), [1, math.inf], np.array([0, 3])
    options = {"rule": "dcfr", "dtype": "float64", **on}
    batch = Batch(pack, 2, params={"alpha": alphas, "gamma": gammas}, **options)
    batch.step(4)
    for found, alpha, gamma in zip(batch.exploitabilities(), alphas, gammas, strict=True):
        (solo := Solver(pack, alpha=alpha, gamma=gamma, **options)).step(4)
        assert found == pytest.approx(solo.exploitability(), abs=1e-9)


def test_new_parameters_compile_nothing(monkeypatch):
    def scheduled(at, early=1.0, late=1.0):
        adagrad(at, where(at.t <= 3, early, late))

    first, both = (
        Solver(compiled(KUHN), rule=r, device="cpu")
        for r in (adagrad, Rule(scheduled, {"late": 5}))
    )
    first.step(3), both.step(6)
    monkeypatch.setattr(jit, "link", None)
    first.set_params({"step": 5}), first.step(3)
    assert first.strategy(0, "last") == pytest.approx(both.strategy(0, "last"))
    Solver(compiled(KUHN), rule=adagrad, params={"step": 7, "floor": 2}, device="cpu").step()


def test_resuming_needs_the_same_rule(make_solver, tmp_path):
    def renamed(infoset, step=9.0, floor=9.0):
        adagrad(infoset, step, floor)

    def other(at, step=1.0, floor=1e-3):
        adagrad(at, step * 1.001, floor)

    whole, half = (make_solver(compiled(KUHN), rule=adagrad, params={"step": 2}) for _ in range(2))
    whole.step(6), half.step(3), half.save(path := tmp_path / "x.cfrpack")
    Pack.load(path).verify()
    assert Policy.load(path).iterations == 3
    for options, words in [
        ({}, "a pack holds no code"),
        ({"rule": other}, "computes something else"),
        ({"rule": "cfr"}, "computes something else"),
        ({"rule": adagrad, "params": {"step": 3}}, "has step 2.0"),
    ]:
        with pytest.raises(ArgumentError, match=words):
            Solver(path, resume=True, device="cpu", **options)
    resumed = make_solver(path, resume=True, rule=renamed)
    resumed.step(3)
    assert resumed.strategy(1) == pytest.approx(whole.strategy(1), abs=1e-12)


def divides_by_nothing(at):
    at.strategy = where(at.t > 2, log(at.gain), 1)


def overflows(at):
    at.regret = at.regret * 1e20 + at.gain
    at.strategy = at.regret


@pytest.mark.parametrize("rule", [divides_by_nothing, overflows])
def test_a_nan_is_an_error_that_names_the_infoset(make_solver, tmp_path, rule):
    solver = make_solver(compiled(KUHN), rule=rule)
    solver.step(2)
    for call in (lambda: solver.step(3), lambda: solver.save(tmp_path / "x.cfrpack")):
        with pytest.raises(ArgumentError, match=r"NaN.* at player \d, infoset '[JQK]"):
            call()
    solver.reset(), solver.step(2)
    assert not list(tmp_path.iterdir())


def test_a_nan_in_a_spot_names_a_key(on):
    pack = cfrc.compile(uneven_turn())
    with pytest.raises(ArgumentError, match=r"player \d, infoset '\w{4}") as caught:
        Solver(pack, rule=divides_by_nothing, **on).solve(iterations=4)
    player, key = str(caught.value).partition("at player ")[2].split(", infoset ")
    assert (int(player), key.strip("'")) in Solver(pack, device="cpu").policy()


def test_lanes_that_hold_no_hand_may_hold_anything(on, tmp_path):
    def rule(at):
        at.spoilt = at.spoilt + at.value / total(abs(at.value))
        cfr_plus(at)

    pack = cfrc.compile(make_spot(oop="AA,KK", ip="QQ"))
    (solver := Solver(pack, rule=rule, **on)).step(1)
    solver.save(tmp_path / "x.cfrpack")
    Pack.load(tmp_path / "x.cfrpack").verify()
    (plain := Solver(pack, rule="cfr+", **on)).step(1)
    assert solver.exploitability() == pytest.approx(plain.exploitability())


def test_all_rules_of_the_family_of_cfr_share_one_kernel():
    assert len({trace(rule, "float32") for rule in RULES.values()}) == 1


def test_only_a_rule_that_predicts_needs_room_for_its_strategy():
    stored = [name for name, rule in RULES.items() if trace(rule, "float32", True).implied_by != 0]
    assert stored == ["pcfr+", "pdcfr+", "sapcfr+", "hs-pcfr+"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("x = 1 if at.mean > 0 else 0", "use where"),
        ("x = max(at.gain, 0)", "maximum"),
        ("x = 1 if at.t > 5 else 0", "To branch on at.t"),
        ("x = at.value[0]", "pick actions"),
        ("x = sum(at.value)", "total"),
        ("x = at.value == 0", "equality"),
        ("x = math.exp(at.mean)", "functions of cfrc_runtime.rules"),
        ("x = np.tanh(at.value)", "functions of cfrc_runtime.rules"),
        ("x = at.value * np.ones(2)", "made from at.t"),
        ("x = at.value * (at.value > 0)", "use where"),
        ("x = undefined", "NameError"),
        ("at.result = at.value", "one number for the infoset"),
        ("at.fade = at.mean", "at.t and the parameters alone"),
        ("at.value = at.gain", "another name"),
        ("at.strategy = 'even'", "not a number"),
    ],
)
def test_what_cannot_be_traced_points_at_its_line(tmp_path, line, words):
    text = (
        f"import math\nimport numpy as np\ndef rule(at):\n    {line}\n    at.strategy = at.gain\n"
    )
    (tmp_path / "my rule.py").write_text(text)
    with pytest.raises(ArgumentError, match=rf"my rule\.py:4: .*{words}"):
        Solver(compiled(KUHN), rule=f"{tmp_path}/my rule.py:rule", device="cpu")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def rule(at):\n at.regret = at.gain\n at.strategy = at.regert", "line 3 reads at.regert"),
        ("def rule(at):\n at.regret = at.regret + at.gain", "never sets at.strategy"),
        ("def rule(at):\n return at.gain", "what it returns"),
        ("def rule(at, rate):\n at.strategy = at.gain * rate", "needs --param rate"),
        ("def other(at): pass", "defines nothing named 'rule'"),
        ("rule = 3", "a rule is a function"),
        ("def rule(at:", "SyntaxError"),
        ("import sys\nsys.exit(0)", r"r\.py:2: SystemExit"),
        ("import random\ndef rule(at):\n at.strategy = at.gain * random.random()", "same steps"),
    ],
)
def test_a_faulty_rule_is_named(tmp_path, text, words):
    (tmp_path / "r.py").write_text(text)
    with pytest.raises(ArgumentError, match=words):
        Solver(compiled(KUHN), rule=f"{tmp_path}/r.py:rule", device="cpu")


def weigh(at):
    at.weight = at.result = 2 + 2 * largest(at.value)


def test_a_setup_gives_states_their_first_values(make_solver, tmp_path):
    def rule(at):
        at.strategy = where(at.value > at.mean, at.weight, 1)

    solver = make_solver(compiled(KUHN), rule=Rule(rule, setup=weigh), iterate="last")
    solver.step(2), solver.reset(), solver.step()
    # A king bets or calls against even play. Its opening has one infoset below, and so weighs 6.
    policy = solver.policy()
    assert (policy[0, "K"]["bet"], policy[0, "K check bet"]["call"]) == pytest.approx(
        (6 / 7, 2 / 3)
    )
    solver.save(tmp_path / "x.cfrpack")
    other = Rule(rule, setup=lambda at: setattr(at, "weight", 1))
    with pytest.raises(ArgumentError, match="something else"):
        Solver(tmp_path / "x.cfrpack", resume=True, rule=other, device="cpu")
    with pytest.raises(ArgumentError, match="--expand"):
        Solver(cfrc.compile(make_spot()), rule=other, device="cpu")
