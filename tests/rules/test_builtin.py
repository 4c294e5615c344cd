"""Every rule, order, averaging and number type against the plain recursive CFR."""

import math
from functools import cache

import pytest

import cfrc
from cfrc_runtime.rules.builtin import RULES
from cfrc_runtime.rules.trace import WINDOW
from support.engines import state_of
from support.parity import assert_follows
from support.random_games import decide, kuhn, random_game, spec_of, with_payoffs
from support.reference import Game, ReferenceSolver

SPEC = random_game("rules", 120, root_branches=3)
each_order = pytest.mark.parametrize("updates", ["alternating", "simultaneous"])


@cache
def compiled():
    return cfrc.compile(SPEC)


def check(make_solver, iterations=20, **options):
    solver = make_solver(compiled(), **options)
    solver.step(iterations)
    assert_follows(solver, compiled(), ReferenceSolver(SPEC, **options))


def test_the_oracles_know_kuhn_poker():
    game, reference = Game(kuhn()), ReferenceSolver(kuhn(), rule="pcfr+")
    assert game.lp_value() == pytest.approx(-1 / 18)
    assert game.exploitability(game.uniform()) == pytest.approx(11 / 24)
    reference.step(200)
    assert reference.exploitability() < 1e-4
    assert reference.value() == pytest.approx(-1 / 18, abs=2e-4)


@each_order
@pytest.mark.parametrize("rule", RULES)
def test_each_rule(make_solver, rule, updates):
    check(make_solver, rule=rule, updates=updates)


@pytest.mark.parametrize("averaging", ["uniform", "linear", "quadratic"])
@pytest.mark.parametrize("rule", ["cfr+", "hs-dcfr"])
def test_each_averaging(make_solver, rule, averaging):
    check(make_solver, rule=rule, averaging=averaging)


@each_order
@pytest.mark.parametrize(
    "options",
    [
        {"rule": "cfr", "alpha": 0.7, "beta": -0.3, "gamma": 1.6, "predict": 0.4},
        {"rule": "cfr", "predict": 2},
        {"rule": "cfr+", "beta": 0.5},
        {"rule": "dcfr", "beta": math.inf},
        {"rule": "dcfr", "alpha": math.inf, "beta": -math.inf},
        {"rule": "dcfr-tuned", "beta": 0},
        {"rule": "pcfr+", "predict": 0},
        {"rule": "hs-dcfr", "alpha": 2, "planned_iterations": 20},
        {"rule": "hs-pcfr+", "planned_iterations": 12},
    ],
    ids=lambda options: ",".join(f"{key}={value}" for key, value in options.items()),
)
def test_parameters_override_the_rule(make_solver, options, updates):
    check(make_solver, updates=updates, **options)


@each_order
@pytest.mark.parametrize("rule", ["cfr", "dcfr", "pcfr+"])
def test_float32_follows_to_its_own_precision(make_solver, rule, updates):
    solver = make_solver(compiled(), rule=rule, updates=updates, dtype="float32")
    solver.step(6)
    reference = ReferenceSolver(SPEC, rule=rule, updates=updates, tie=0)
    assert_follows(solver, compiled(), reference, tolerance=2e-5)
    state = state_of(solver)
    assert (state["regret"].dtype, state["average"].dtype) == ("float32", "float64")


@pytest.mark.parametrize("rule", ["hs-dcfr", "dcfr-restart"])
def test_discounts_run_on_past_the_end_of_a_table_of_factors(make_solver, rule):
    spec = spec_of(decide(0, "only", best=3, worst=1))  # too plain for rounding errors to grow
    options = {"rule": rule, "planned_iterations": 3 * WINDOW}
    solver = make_solver(pack := cfrc.compile(spec), **options)
    solver.step(WINDOW + 5)
    assert_follows(solver, pack, reference := ReferenceSolver(spec, **options), tolerance=1e-12)
    (best, worst), expected = state_of(solver)["regret"], reference.regret[0, "only"]
    assert worst / best == pytest.approx(expected[1] / expected[0], rel=1e-9)


@pytest.mark.parametrize("scale", [1, 1e-10, 1e19])
def test_the_tie_threshold_does_not_depend_on_the_units(make_solver, scale):
    spec = with_payoffs(kuhn(), kuhn().payoffs[:, 0] * scale)
    solver = make_solver(pack := cfrc.compile(spec), rule="cfr+")
    solver.step(20)
    assert_follows(solver, pack, ReferenceSolver(spec, rule="cfr+"))
