"""Every engine against the plain recursive CFR and the LP, on games that nobody designed."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import cfrc
from cfrc.frontends.text.efg_writer import write_efg
from cfrc.frontends.text.liteefg_writer import write_liteefg
from cfrc_runtime import Solver
from support.engines import by_key, state_of
from support.parity import assert_follows, assert_same
from support.random_games import VARIETIES, random_game, variety
from support.reference import Game, ReferenceSolver

each_variety = pytest.mark.parametrize("name", VARIETIES)


@cache
def compiled(name):
    return cfrc.compile(variety(name))


@cache
def reference_after_20(name, rule, updates):
    reference = ReferenceSolver(variety(name), rule=rule, updates=updates)
    reference.step(20)
    return reference


@cache
def lp_value(name):
    return Game(variety(name)).lp_value()


def test_the_generator_makes_the_awkward_cases():
    spec = variety("medium")
    depth = compiled("medium").contents.tree.depth
    decisions = spec.actor >= 0
    places = set(zip(spec.infoset[decisions], depth[decisions], strict=True))
    assert len(places) > len(spec.infoset_labels)
    assert (np.bincount(spec.parent[1:], minlength=len(decisions))[decisions] == 1).any()
    assert (spec.probability == 0).any()
    assert (spec.payoffs == 0).any()


@each_variety
@pytest.mark.parametrize(("rule", "updates"), [("dcfr", "alternating"), ("pcfr+", "simultaneous")])
def test_iterates_match_the_reference(make_solver, name, rule, updates):
    solver = make_solver(compiled(name), rule=rule, updates=updates)
    solver.step(20)
    assert_follows(solver, compiled(name), reference_after_20(name, rule, updates))


def test_many_small_games_match_the_reference(make_solver):
    for seed in range(30):
        spec = random_game(seed, nodes=2 + 3 * seed)
        options = {"rule": "cfr+", "updates": ("alternating", "simultaneous")[seed % 2]}
        solver = make_solver(pack := cfrc.compile(spec), **options)
        solver.step(10)
        assert_follows(solver, pack, ReferenceSolver(spec, **options))


@pytest.mark.parametrize(
    ("name", "dtype", "rounding"),
    [(name, "float64", 1e-8) for name in VARIETIES]
    + [(name, "float32", 1e-5) for name in ("medium", "tiny payoffs", "huge payoffs")],
)
def test_the_value_is_within_nash_conv_of_the_lp(make_solver, name, dtype, rounding):
    solver = make_solver(compiled(name), dtype=dtype, rule="dcfr+")
    result = solver.solve("0.1%", iterations=80)
    assert result.reached
    slack = rounding * np.abs(variety(name).payoffs).max()
    assert abs(result.value - lp_value(name)) <= 2 * result.exploitability + slack


@pytest.mark.parametrize("seed", range(3))
def test_results_describe_the_average_strategy_despite_ties(make_solver, seed):
    spec = random_game(seed, ties=True)
    solver, game = make_solver(pack := cfrc.compile(spec)), Game(spec)
    solver.step(30)
    average = by_key(pack, pack.contents.slots.normalised(state_of(solver)["average"]))
    assert solver.value() == pytest.approx(game.value(average), abs=1e-12)
    assert solver.exploitability() == pytest.approx(game.exploitability(average), abs=1e-12)
    for player in (0, 1):
        expected = game.counterfactual_values(average, player)
        in_order = [expected[key] for key in average if key[0] == player]
        assert solver.counterfactual_values(player) == pytest.approx(in_order, abs=1e-12)


@each_variety
@pytest.mark.parametrize(("suffix", "write"), [("efg", write_efg), ("game", write_liteefg)])
def test_an_export_compiles_to_the_same_game(tmp_path, name, suffix, write):
    pack, path = compiled(name), tmp_path / f"export.{suffix}"
    with path.open("w", encoding="utf-8") as out:
        write(pack.contents.game_spec(), out)
    again = cfrc.compile(path)
    assert replace(again.summary, title="") == replace(pack.summary, title="")
    solver = Solver(again, rule="dcfr", device="cpu")
    solver.step(20)
    reference = reference_after_20(name, "dcfr", "alternating")
    error = 1e-9 * reference.game.magnitude()
    assert solver.value() == pytest.approx(reference.value(), abs=error)
    assert solver.exploitability() == pytest.approx(reference.exploitability(), abs=error)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_same_options_give_the_same_bits(make_solver, engine_setup, dtype):
    if not engine_setup.repeatable:
        pytest.skip("its sums are atomic")
    pack = cfrc.compile(random_game("bits", 3000, ties=True))
    first, second = make_solver(pack, dtype=dtype), make_solver(pack, dtype=dtype)
    first.step(15)
    second.step(15)
    assert_same(first, second)


@pytest.mark.parametrize("updates", ["alternating", "simultaneous"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_thread_count_changes_no_bit(dtype, updates):
    pack = cfrc.compile(random_game("threads", 8000, root_branches=30, ties=True))
    solvers = [
        Solver(pack, device="cpu", threads=threads, dtype=dtype, updates=updates)
        for threads in (1, 2, 5, None)
    ]
    for solver in solvers:
        solver.step(25)
        assert_same(solver, solvers[0])
