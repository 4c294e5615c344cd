"""New payoffs, ranges and locks in place, against the reference on the changed game."""

import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import cfrc
from cfrc_formats.base.errors import ArgumentError, NotFoundError
from cfrc_runtime import Solver
from support.parity import assert_follows, assert_same
from support.random_games import (
    chance,
    decide,
    jittered,
    kuhn,
    random_game,
    spec_of,
    with_payoffs,
    with_root,
)
from support.reference import Game, ReferenceSolver

SPEC = with_root(random_game("changes", 300, root_branches=4, zeros=0.5), [1, 0, 2, 3])
FRESH = np.random.default_rng(0).normal(size=len(SPEC.payoffs))


@cache
def compiled():
    return cfrc.compile(SPEC)


@pytest.fixture
def solver(make_solver):
    """Some way into a solve, which a change must forget."""
    solver = make_solver(compiled(), rule="pdcfr+")
    solver.step(7)
    return solver


def check(solver, spec, locks=None):
    assert solver.iterations == 0
    solver.step(20)
    assert_follows(solver, compiled(), ReferenceSolver(spec, rule="pdcfr+", locks=locks))


def test_the_game_has_merged_leaves_and_entries_of_zero():
    summary = compiled().summary
    assert summary.nonzeros < summary.entries < summary.leaves


def test_reset(solver):
    solver.reset()
    check(solver, SPEC)


@pytest.mark.parametrize("scale", [1, 1e-10, 1e19, 0])
def test_new_payoffs_where_there_were_zeros(solver, scale):
    solver.set_payoffs(FRESH * scale)
    check(solver, with_payoffs(SPEC, FRESH * scale))


@pytest.mark.parametrize(
    "weights", [[3, 0, 1, 1], [1, 5, 0, 2], [0, 1, 0, 0], [1e300, 0, 1e299, 0]]
)
def test_new_ranges(solver, weights):
    solver.set_root_ranges(weights)
    check(solver, with_root(SPEC, weights))


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_new_payoffs_vastly_smaller_than_the_compiled_ones(make_solver):
    solver = make_solver(cfrc.compile(spec_of(decide(0, "root", a=1e19, b=0))))
    solver.set_payoffs([1e-300, 3e-300])
    assert solver.value() == pytest.approx(2e-300, abs=0)


def test_changes_add_up_and_can_be_undone(solver):
    solver.set_root_ranges([1, 1, 1, 1])
    solver.set_payoffs(FRESH)
    solver.reset()
    check(solver, with_root(with_payoffs(SPEC, FRESH), [1, 1, 1, 1]))
    solver.set_payoffs(SPEC.payoffs[:, 0])
    solver.set_root_ranges([1, 0, 2, 3])
    check(solver, SPEC)


def test_a_change_equals_compiling_the_changed_game(make_solver, engine_setup, solver):
    payoffs = SPEC.payoffs[:, 0] * FRESH
    fresh = make_solver(cfrc.compile(with_payoffs(SPEC, payoffs)), rule="pdcfr+")
    solver.set_payoffs(payoffs)
    solver.step(20)
    fresh.step(20)
    assert_same(solver, fresh, engine_setup.repeatable)


def test_merged_leaves_that_cancelled_when_compiled(make_solver):
    gamble = chance(win=(0.5, 1), lose=(0.5, -1))
    solver = make_solver(
        cfrc.compile(spec_of(decide(0, "play", gamble=gamble, rest=0.5))), rule="dcfr+"
    )
    solver.set_payoffs([5, -1, 0.5])
    assert solver.solve(iterations=50).value == pytest.approx(2, abs=2e-6)


def test_a_change_touches_neither_the_pack_nor_the_callers_array(make_solver, solver):
    payoffs, weights = FRESH.copy(), np.array([4.0, 3, 2, 1])
    solver.set_payoffs(payoffs)
    solver.set_root_ranges(weights)
    assert weights.tolist() == [4, 3, 2, 1]
    payoffs[:] = solver.payoffs()[:] = 0
    assert solver.payoffs().tolist() == FRESH.tolist()
    check(make_solver(compiled(), rule="pdcfr+"), SPEC)


@pytest.mark.parametrize("seed", range(3))
def test_locks_bind_the_iterates_and_the_best_responses(solver, seed):
    rng, locks = np.random.default_rng(seed), {}
    for key, count in Game(SPEC).actions.items():
        if rng.random() < 0.2:
            pure = rng.random() < 0.5
            locks[key] = list(
                rng.permutation(np.eye(count))[0] if pure else rng.dirichlet([1] * count)
            )
            solver.lock(*key, locks[key])
    assert {player for player, _ in locks} == {0, 1}
    solver.set_payoffs(FRESH)
    check(solver, with_payoffs(SPEC, FRESH), locks)


def test_a_locked_mistake_is_exploited(make_solver):
    def answer(rock, paper, scissors):
        return decide(1, "second", rock=rock, paper=paper, scissors=scissors)

    root = decide(
        0, "first", rock=answer(0, -1, 1), paper=answer(1, 0, -1), scissors=answer(-1, 1, 0)
    )
    solver = make_solver(cfrc.compile(spec_of(root)), rule="dcfr+")
    solver.lock(1, "second", {"paper": 1})
    solver.lock(1, "second", {"rock": 0.75, "scissors": 0.25})
    result = solver.solve(1e-6, iterations=50)
    assert (result.reached, result.value) == (True, pytest.approx(0.5, abs=2e-6))
    assert solver.counterfactual_values(1) == pytest.approx([-0.5], abs=2e-6)


def test_leaves_and_branches_are_found_by_path():
    solver = Solver(cfrc.compile(kuhn()), device="cpu")
    assert solver.root_branches() == ["JQ", "JK", "QJ", "QK", "KJ", "KQ"]
    assert solver.leaf(["JQ", "check", "check"]) == 0
    assert solver.leaf(["JK", "check", "bet", "call"]) == 7
    assert solver.payoffs()[solver.leaf(["KQ", "bet", "call"])] == 2
    with pytest.raises(
        NotFoundError, match=r"no action 'raise' after \['JQ'\], only 'check', 'bet'"
    ):
        solver.leaf(["JQ", "raise"])
    with pytest.raises(NotFoundError, match="is no leaf"):
        solver.leaf(["JQ", "bet"])
    with pytest.raises(NotFoundError, match="the game is over"):
        solver.leaf(["JQ", "bet", "fold", "bet"])


def test_a_root_that_is_not_chance_has_no_ranges():
    solver = Solver(cfrc.compile(spec_of(decide(0, "root", a=1, b=2))), device="cpu")
    with pytest.raises(ArgumentError, match="not a chance node"):
        solver.set_root_ranges([1, 1])


REFUSED = [
    ("set_payoffs", ([1] * 29,), ArgumentError, "must be 30 numbers"),
    ("set_payoffs", ([[1, -1]] * 30,), ArgumentError, r"shape \(30, 2\)"),
    ("set_payoffs", ([1] * 29 + [math.nan],), ArgumentError, r"payoffs\[29\] is nan"),
    ("set_payoffs", ([1e300] * 30,), ArgumentError, "must lie within"),
    ("set_payoffs", (["1"] * 30,), ArgumentError, "must be numbers"),
    ("set_payoffs", ([1j] * 30,), ArgumentError, "must be numbers"),
    ("set_payoffs", (None,), ArgumentError, "must be numbers"),
    ("set_root_ranges", ([1] * 5,), ArgumentError, "must be 6 numbers"),
    ("set_root_ranges", ([0] * 6,), ArgumentError, "must be positive"),
    ("set_root_ranges", ([1] * 5 + [-1],), ArgumentError, "not be negative"),
    ("set_root_ranges", ([1] * 5 + [math.inf],), ArgumentError, "not finite"),
    ("set_root_ranges", ("AA", "KK"), ArgumentError, "must be numbers"),
    ("lock", (2, "K", [1, 0]), NotFoundError, "players are 0 and 1"),
    ("lock", (1, "K", [1, 0]), NotFoundError, "player 0 has"),
    ("lock", (1, "K bets", [1, 0]), NotFoundError, "did you mean 'K bet'"),
    ("lock", (0, "K", {"raise": 1}), NotFoundError, "no action 'raise'"),
    ("lock", (0, "K", {}), ArgumentError, "sum to 0"),
    ("lock", (0, "K", [0.5, 0.6]), ArgumentError, "sum to 1.1"),
    ("lock", (0, "K", [1.5, -0.5]), ArgumentError, "negative"),
    ("lock", (0, "K", [1]), ArgumentError, "must be 2 numbers"),
    ("step", (-1,), ArgumentError, "whole number"),
    ("step", (2.5,), ArgumentError, "whole number"),
    ("solve", ("soon",), ArgumentError, "a target is"),
    ("counterfactual_values", (-1,), NotFoundError, "players are 0 and 1"),
]


def test_bad_arguments_leave_the_solver_as_it_was(make_solver):
    spec = jittered(kuhn())
    solver = make_solver(pack := cfrc.compile(spec), rule="dcfr")
    solver.step(10)
    for method, arguments, error, message in REFUSED:
        with pytest.raises(error, match=message):
            getattr(solver, method)(*arguments)
    solver.step(10)
    assert solver.iterations == 20
    assert_follows(solver, pack, ReferenceSolver(spec, rule="dcfr"))


@pytest.mark.parametrize("payoff", [Fraction(1, 3), 10**20])
def test_fractions_and_long_integers_are_numbers(payoff):
    solver = Solver(cfrc.compile(kuhn()))
    solver.set_payoffs([payoff] * 30)
    assert solver.value() == pytest.approx(float(payoff))
    with pytest.raises(ArgumentError, match="64-bit"):
        solver.set_payoffs([10**400] * 30)


def test_a_key_that_is_no_string_is_not_found():
    with pytest.raises(NotFoundError, match="is a string"):
        Solver(cfrc.compile(kuhn())).lock(0, ["K"], [1, 0])
