"""When `Solver.solve` stops, and what it reports."""

import math
import signal
from itertools import count

import pytest

import cfrc
from cfrc_formats.base.errors import ArgumentError
from cfrc_runtime import Solver
from support.parity import assert_same
from support.paths import EXAMPLES
from support.random_games import decide, kuhn, spec_of


def kuhn_solver(**options):
    return Solver(cfrc.compile(kuhn()), device="cpu", **options)


@pytest.fixture
def solver():
    return kuhn_solver()


@pytest.mark.parametrize(
    ("target", "goal"), [(1e-3, 1e-3), ("1e-3", 1e-3), ("0.1%", 4e-3), (None, 4e-4)]
)
def test_a_target(solver, target, goal):
    result = solver.solve(target)
    assert (result.stopped_by, result.reached) == ("target", True)
    assert result.exploitability <= result.target == pytest.approx(goal)
    assert result.exploitability_percent == pytest.approx(100 * result.exploitability / 4)
    assert abs(result.value + 1 / 18) <= 2 * result.exploitability
    assert (result.iterations, result.exploitability) == (
        solver.iterations,
        solver.exploitability(),
    )


def test_a_percentage_follows_new_payoffs(solver):
    solver.set_payoffs(solver.payoffs() * 100)
    assert solver.solve("1%").target == pytest.approx(4)


def test_a_target_already_met_costs_no_iteration(solver):
    assert solver.solve(0.5).iterations == 0
    first = solver.solve(1e-4)
    assert solver.solve(1e-4).iterations == first.iterations


def test_watching_a_solve_does_not_move_its_end(solver):
    checks = []
    watched = solver.solve(1e-5, on_check=lambda *point: checks.append(point))
    assert watched.iterations == kuhn_solver().solve(1e-5).iterations
    iterations, seconds, gaps = zip(*checks, strict=True)
    assert list(iterations) == sorted(set(iterations))
    assert list(seconds) == sorted(seconds)
    assert (iterations[-1], gaps[-1]) == (watched.iterations, watched.exploitability)
    assert gaps[0] == pytest.approx(11 / 24)


def test_checks_are_few_and_the_last_falls_soon_after_the_target(monkeypatch):
    pack = cfrc.compile(EXAMPLES / "turn.toml")
    solver, checks = Solver(pack, device="cpu"), count()
    measure = solver._driver.engine.exploitabilities
    monkeypatch.setattr(
        solver._driver.engine, "exploitabilities", lambda: [next(checks), measure()][1]
    )
    result = solver.solve("0.1%")
    assert result.reached and next(checks) <= 10
    earlier = Solver(pack, device="cpu").solve(iterations=result.iterations - 8)
    assert earlier.exploitability_percent > 0.1


def test_iterations_count_earlier_ones(solver):
    solver.step(30)
    result = solver.solve(iterations=50)
    assert (result.iterations, result.stopped_by) == (50, "iterations")
    assert (result.target, result.reached) == (None, None)
    assert solver.solve(iterations=20).iterations == 50


def test_the_first_limit_wins(solver):
    missed = solver.solve(1e-12, iterations=10, seconds=1e6)
    assert (missed.iterations, missed.stopped_by, missed.reached) == (10, "iterations", False)
    assert solver.solve(1e-2, iterations=10**9).stopped_by == "target"
    assert solver.solve(0, iterations=10**15, seconds=0.01).stopped_by == "seconds"


def test_a_target_met_on_the_last_iteration_counts(solver):
    assert solver.solve(0.1, iterations=20).reached


def test_a_target_under_the_rounding_error_ends():
    result = kuhn_solver(rule="pdcfr+", dtype="float32").solve(1e-30)
    assert result.stopped_by == ("target" if result.exploitability == 0 else "stalled")


def test_equal_payoffs_are_solved_at_once():
    spec = spec_of(decide(0, "root", a=0.1, b=0.1, c=decide(1, "next", a=0.1, b=0.1, c=0.1)))
    result = Solver(cfrc.compile(spec), device="cpu").solve()
    assert (result.iterations, result.exploitability, result.reached) == (0, 0, True)


def test_a_stopped_solve_goes_on_where_it_was(solver):
    asked, plain = count(), kuhn_solver()
    result = solver.solve(iterations=10**15, stop=lambda: next(asked) == 3)
    assert result.stopped_by == "interrupted"
    plain.step(result.iterations)
    assert_same(solver, plain)


def test_ctrl_c_keeps_the_state_and_its_count_together(solver, monkeypatch):
    engine, plain = solver._driver.engine, kuhn_solver()
    run = engine.run

    def interrupted_run(done, burst):
        signal.raise_signal(signal.SIGINT)
        run(done, burst)

    monkeypatch.setattr(engine, "run", interrupted_run)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.step(10**9)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert solver.iterations > 0
    plain.step(solver.iterations)
    assert_same(solver, plain)


def test_checkpoints_and_progress(solver, tmp_path):
    path, reports = tmp_path / "checkpoint.cfrpack", []
    solver.solve(
        iterations=5000,
        checkpoint=path,
        checkpoint_seconds=0,
        progress=lambda *report: reports.append(report),
    )
    assert reports[-1] == ("Solving", 5000, 5000)
    resumed = Solver(path, resume=True, device="cpu")
    assert resumed.iterations > 0
    resumed.solve(iterations=5000)
    assert_same(resumed, solver)


@pytest.mark.parametrize(
    "limits",
    [
        {"target": -1},
        {"target": math.nan},
        {"target": "%"},
        {"iterations": -1},
        {"iterations": 1.5},
        {"seconds": -1},
        {"seconds": math.nan},
        {"seconds": "1"},
        {"checkpoint": "unused.cfrpack", "checkpoint_seconds": math.nan},
        {"checkpoint": "unused.cfrpack", "checkpoint_seconds": "1"},
    ],
    ids=str,
)
def test_bad_limits(solver, limits):
    with pytest.raises(ArgumentError):
        solver.solve(**limits)
    assert solver.iterations == 0
