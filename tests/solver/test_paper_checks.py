"""The checks that the GPU-CFR paper runs on its own solver."""

import pytest

import cfrc
from cfrc_runtime import Solver
from support.engines import by_key, state_of
from support.parity import assert_follows, assert_same
from support.random_games import chance, decide, jittered, kuhn, random_game, spec_of
from support.reference import Game, ReferenceSolver

PROTOCOL = {"rule": "cfr+", "updates": "simultaneous", "averaging": "linear"}


def test_parity_with_an_unoptimised_solver(make_solver):
    spec = jittered(kuhn())
    solver = make_solver(pack := cfrc.compile(spec), **PROTOCOL)
    solver.step(50)
    assert_follows(solver, pack, ReferenceSolver(spec, **PROTOCOL), tolerance=1e-12)


@pytest.mark.parametrize("rule", ["cfr+", "hs-pcfr+"])
def test_split_calls_equal_one_call(make_solver, engine_setup, rule):
    pack = cfrc.compile(random_game("split"))
    whole, split = make_solver(pack, rule=rule), make_solver(pack, rule=rule)
    whole.step(20)
    for count in (1, 0, 2, 7, 10):
        split.step(count)
        split.exploitability()
        split.counterfactual_values(1)
    assert_same(split, whole, engine_setup.repeatable)


@pytest.mark.parametrize("iterations", [0, 1])
def test_play_starts_uniform(make_solver, iterations):
    solver = make_solver(cfrc.compile(kuhn()))
    solver.step(iterations)
    assert (solver.value(), solver.exploitability()) == pytest.approx((1 / 8, 11 / 24))


@pytest.mark.parametrize(
    ("tree", "value"),
    [(2.5, 2.5), (chance(a=(0.25, 8), b=(0.75, chance(c=(0.5, -2), d=(0.5, 6)))), 3.5)],
    ids=["a root that is a leaf", "only chance"],
)
def test_games_without_decisions(make_solver, tmp_path, tree, value):
    solver = make_solver(cfrc.compile(spec_of(tree)))
    solver.step(5)
    solver.save(tmp_path / "solved.cfrpack")
    result = make_solver(tmp_path / "solved.cfrpack", resume=True).solve(0, iterations=10)
    assert (result.value, result.exploitability, result.reached) == (value, 0, True)


@pytest.mark.parametrize("spec", [kuhn(), random_game("pure", 25)], ids=["kuhn", "random"])
def test_best_responses_against_every_pure_strategy(make_solver, spec):
    solver, game = make_solver(pack := cfrc.compile(spec)), Game(spec)
    solver.step(7)
    average = by_key(pack, pack.contents.slots.normalised(state_of(solver)["average"]))
    most = max(game.value(average | pure) for pure in game.pure_strategies(0))
    least = min(game.value(average | pure) for pure in game.pure_strategies(1))
    assert most > least
    assert solver.exploitability() == pytest.approx((most - least) / 2, abs=1e-12)


def test_a_range_of_only_the_nuts_wins_half_the_pot(make_solver):
    solver = make_solver(cfrc.compile(kuhn()))
    solver.set_root_ranges([deal[0] == "K" for deal in solver.root_branches()])
    assert solver.solve(iterations=100).value == pytest.approx(1, abs=2e-5)


def test_the_value_certificate(make_solver):
    pack = cfrc.compile(random_game("certificate", 800, ties=True))
    mine = make_solver(pack, dtype="float32", **PROTOCOL).solve(iterations=100)
    other = Solver(pack, rule="pdcfr+", device="cpu").solve(iterations=1000)
    assert abs(mine.value - other.value) <= 2 * (mine.exploitability + other.exploitability) + 1e-6


def test_the_value_is_in_the_games_own_payoffs(make_solver):
    def guess(heads, tails):
        return decide(1, "guess", heads=(heads, 10 - heads), tails=(tails, 10 - tails))

    pack = cfrc.compile(spec_of(decide(0, "hide", heads=guess(9, 5), tails=guess(6, 7))))
    result = make_solver(pack, rule="pdcfr+").solve(iterations=200)
    assert result.value == pytest.approx((9 * 7 - 5 * 6) / (9 + 7 - 5 - 6), abs=2e-6)
