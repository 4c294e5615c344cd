"""Warm starts, perturbed games, locks from arrays, and checks at set intervals."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError
from cfrc_runtime import Solver, evaluate
from support.records import compiled
from support.spots import uneven_turn

KUHN, LEDUC = "openspiel:kuhn_poker", "openspiel:leduc_poker"


def solved(pack, target="0.01%"):
    (solver := Solver(pack, rule="dcfr", device="cpu")).solve(target)
    return solver


@pytest.mark.parametrize("rule", ["dcfr", "sapcfr+", "omwu"])
def test_a_start_is_what_is_played_first(make_solver, rule):
    x = [np.random.default_rng(p).dirichlet([1, 1], 6).ravel() for p in (0, 1)]
    solver = make_solver(compiled(KUHN), rule=rule, iterate="average", updates="simultaneous")
    solver.step(3), solver.start_from(x)
    assert solver.iterations == 0
    for _ in range(2):  # the average of no iterations, and then of the first
        assert solver.strategy(0) == pytest.approx(x[0])
        assert solver.exploitability() == pytest.approx(evaluate(compiled(KUHN), x).exploitability)
        solver.step()
    solver.reset()
    assert solver.strategy(1) == pytest.approx(np.full(12, 0.5))


@pytest.mark.parametrize("rule", [None, "dcfr", "cfr+"])
def test_a_start_nearby_saves_iterations(rule):
    start = solved(compiled(LEDUC)).policy()
    cold, warm = (Solver(compiled(LEDUC), rule=rule, device="cpu") for _ in range(2))
    for solver in (cold, warm):
        solver.set_root_ranges([1.1, 1.1, 1, 1, 1, 1])
    warm.start_from(start)
    cold.step(40), warm.step(40)
    assert warm.exploitability() < cold.exploitability() / 1.5


def test_a_spot_starts_from_a_solved_pack(on):
    start = solved(pack := cfrc.compile(uneven_turn()), "0.05%").policy()
    cold, warm = Solver(pack, **on), Solver(pack, **on)
    warm.start_from(start)
    assert warm.exploitability() == pytest.approx(start.exploitability, rel=0.01)
    cold.step(5), warm.step(5)
    assert warm.exploitability() < cold.exploitability() / 5


def test_a_bad_start_changes_nothing():
    (solver := Solver(compiled(KUHN), device="cpu")).step(3)
    with pytest.raises(ArgumentError, match=r"player 1, infoset '.*sum to 2"):
        solver.start_from([np.full(12, 0.5), np.ones(12)])
    assert solver.iterations == 3


def test_a_perturbed_matrix_game_has_its_equilibrium(make_solver, engine_setup):
    # Both would shun their last action. With a tenth there, 2 x - y = 0.1 and x + y = 0.9 equalise.
    matrix = [[2, -1, 5], [-1, 1, 5], [-5, -6, 5]]
    solver = make_solver(cfrc.compile(matrix), rule="pcfr+", perturbation=0.1)
    result = solver.solve(iterations=30 if engine_setup.emulated else 300)
    tolerance = 0.02 if engine_setup.emulated else 1e-4
    assert solver.strategy(0) == pytest.approx([0.34, 0.56, 0.1], abs=tolerance)
    assert solver.strategy(1) == pytest.approx([0.36, 0.54, 0.1], abs=tolerance)
    assert result.gap < 5 * tolerance < result.exploitability and result.gap_name == "perturbed gap"


def test_a_perturbed_tree_closes_its_own_gap():
    solver = Solver(compiled(LEDUC), perturbation=0.01, device="cpu")
    result = solver.solve(gap=1e-4)
    assert result.reached and result.exploitability > 0.01
    assert solver.strategy(0).min() == pytest.approx(0.01, abs=1e-4)


def test_locks_from_arrays_equal_locks_by_key():
    x = np.random.default_rng(0).dirichlet([1, 1], 6)
    by_key, by_index, by_mask = (Solver(compiled(KUHN), device="cpu") for _ in range(3))
    keys = list(by_key.policy().keys(1))
    for at in (1, 4):
        by_key.lock(1, keys[at], x[at])
    x[0] = np.nan  # which is not locked
    (
        by_index.lock_all(1, x.ravel(), [1, 4]),
        by_mask.lock_all(1, x.ravel(), np.isin(range(6), [1, 4])),
    )
    for solver in (by_key, by_index, by_mask):
        solver.step(20)
        assert solver.strategy(1)[2:4] == pytest.approx(x[1])
        assert solver.strategy(0) == pytest.approx(by_key.strategy(0))
    for infosets, words in [(None, f"player 1, infoset '{keys[0]}'.*nan"), ([6], "mask of 6")]:
        with pytest.raises(ArgumentError, match=words):
            by_mask.lock_all(1, x.ravel(), infosets)
    assert by_mask.iterations == 20


def test_checks_come_at_the_interval_asked_for():
    solver, seen = Solver(compiled(LEDUC), device="cpu"), []
    result = solver.solve(
        0.01, check_every=7, on_check=lambda done, _, gap: seen.append((done, gap))
    )
    assert [done for done, _ in seen] == list(range(0, result.iterations + 1, 7))
    assert [gap <= 0.01 for _, gap in seen] == [False] * (len(seen) - 1) + [True]
    with pytest.raises(ArgumentError, match="check_every"):
        solver.solve(check_every=0)
