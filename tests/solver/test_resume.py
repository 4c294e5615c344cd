"""Save a solve, and go on with it here or elsewhere."""

from functools import cache

import numpy as np
import pytest

import cfrc
from cfrc_formats import Pack
from cfrc_formats.base.errors import ArgumentError, PackError
from cfrc_runtime import Solver
from support.parity import assert_follows, assert_same
from support.random_games import random_game, with_payoffs, with_root
from support.reference import Game, ReferenceSolver

SPEC = random_game("resume", 80, root_branches=3, zeros=0.4)
METHODS = [
    {"rule": "cfr+", "updates": "simultaneous"},
    {"rule": "dcfr-tuned"},
    {"rule": "pcfr+"},
    {"rule": "hs-pcfr+", "updates": "simultaneous", "planned_iterations": 700},
    {"rule": "dcfr-restart", "beta": 0.5, "predict": 0.25},
]
each_method = pytest.mark.parametrize("method", METHODS, ids=lambda method: method["rule"])


@cache
def compiled():
    return cfrc.compile(SPEC)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "solved.cfrpack"


def check_halves_equal_whole(make_solver, path, half, **options):
    whole = make_solver(compiled(), **options)
    whole.step(half)
    whole.save(path)
    resumed = make_solver(path, resume=True)
    assert_same(resumed, whole)
    whole.step(half)
    resumed.step(half)
    assert_same(resumed, whole)


@pytest.fixture
def repeatable(engine_setup):
    if not engine_setup.repeatable:
        pytest.skip("its sums are atomic")


def test_500_and_500_iterations_equal_1000_bit_for_bit(make_solver, repeatable, path):
    check_halves_equal_whole(make_solver, path, 500)


@each_method
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_method_resumes_bit_for_bit(make_solver, repeatable, path, method, dtype):
    check_halves_equal_whole(make_solver, path, 13, dtype=dtype, **method)


@each_method
def test_a_state_moves_between_engines_and_devices(make_solver, path, method):
    first = make_solver(compiled(), **method)
    first.step(7)
    first.save(path)
    second = Solver(path, resume=True, engine="fused", device="cpu")
    second.step(7)
    second.save(path)
    third = make_solver(path, resume=True)
    third.step(6)
    assert third.iterations == 20
    assert_follows(third, compiled(), ReferenceSolver(SPEC, **method))


@pytest.mark.parametrize("resume", [True, False])
def test_changed_payoffs_ranges_and_locks_are_saved(make_solver, path, resume):
    payoffs = np.random.default_rng(0).normal(size=len(SPEC.payoffs))
    key = next(key for key, count in Game(SPEC).actions.items() if count == 2)
    solver = make_solver(compiled(), rule="dcfr")
    solver.set_payoffs(payoffs)
    solver.set_root_ranges([1, 2, 4])
    solver.lock(*key, [0.25, 0.75])
    solver.step(10)
    solver.save(path)
    Pack.load(path).verify()
    again = make_solver(path, resume=resume, rule="dcfr")
    assert again.iterations == (10 if resume else 0)
    again.step(10)
    changed = with_root(with_payoffs(SPEC, payoffs), [1, 2, 4])
    reference = ReferenceSolver(changed, rule="dcfr", locks={key: [0.25, 0.75]})
    assert_follows(again, compiled(), reference)


def test_resuming_is_exact_after_zeros_came_and_went(make_solver, repeatable, path):
    solver = make_solver(compiled())
    solver.set_payoffs(SPEC.payoffs[:, 0] + 1)
    solver.set_payoffs(SPEC.payoffs[:, 0])
    solver.step(15)
    solver.save(path)
    resumed = make_solver(path, resume=True)
    solver.step(15)
    resumed.step(15)
    assert_same(resumed, solver)


@pytest.mark.parametrize(
    "option",
    [
        {"rule": "cfr+"},
        {"updates": "simultaneous"},
        {"averaging": "linear"},
        {"dtype": "float32"},
        {"alpha": 2},
        {"predict": 1},
    ],
    ids=str,
)
def test_options_may_repeat_the_saved_state_but_not_contradict_it(path, option):
    Solver(compiled(), rule="dcfr", device="cpu").save(path)
    repeated = {"rule": "dcfr", "averaging": "quadratic", "alpha": 1.5, "device": "cpu"}
    assert Solver(path, resume=True, **repeated).iterations == 0
    with pytest.raises(ArgumentError, match="cannot resume with"):
        Solver(path, resume=True, device="cpu", **option)


def test_a_pack_without_a_state_cannot_resume(path):
    solver = Solver(compiled(), device="cpu")
    solver.step(5)
    solver.save(path)
    full_size = path.stat().st_size
    Solver(path, resume=True, device="cpu").save(path, state=False)
    assert path.stat().st_size < full_size
    for pack in (path, compiled()):
        with pytest.raises(PackError, match="no section 'state'; resuming needs it"):
            Solver(pack, resume=True, device="cpu")
