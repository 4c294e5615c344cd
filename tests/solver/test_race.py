"""The race of rules at the start of a solve with a target."""

from functools import cache

import pytest

import cfrc
from cfrc_runtime import Batch, Solver
from cfrc_runtime.solve import choose
from support.parity import assert_same


@pytest.fixture(autouse=True)
def _even_tiny_games_race(monkeypatch):
    monkeypatch.setattr(choose, "_LEAST_RACED_SECONDS", 0)


@cache
def pack_of(name):
    return cfrc.compile(f"builtin:{name}")


def solver_of(name, **options):
    return Solver(pack_of(name), device="cpu", **options)


def after_32(name, rule):
    return solver_of(name, rule=rule).solve(iterations=32).exploitability


@pytest.mark.parametrize(
    ("name", "winner", "loser"), [("kuhn", "pdcfr+", "dcfr"), ("leduc", "dcfr", "pdcfr+")]
)
def test_the_leader_goes_on_as_if_it_had_been_named(make_solver, engine_setup, name, winner, loser):
    if engine_setup.options["engine"] != "fused":
        pytest.skip("only the fused engine races")
    assert after_32(name, winner) < after_32(name, loser)
    raced, named = make_solver(pack_of(name)), make_solver(pack_of(name), rule=winner)
    raced.solve(0, iterations=40), named.step(40)
    assert raced.rule == winner
    assert_same(raced, named)


@pytest.mark.parametrize("name", ["kuhn", "leduc"])
def test_a_saved_state_resumes_with_the_winner(name, tmp_path):
    whole, half = solver_of(name), solver_of(name)
    whole.solve(0, iterations=100), half.solve(0, iterations=50)
    half.save(tmp_path / "half.cfrpack")
    resumed = Solver(tmp_path / "half.cfrpack", resume=True, device="cpu")
    resumed.solve(0, iterations=100)
    assert resumed.rule == whole.rule != "sapcfr+"
    assert_same(resumed, whole)


def test_a_reset_forgets_the_winner():
    solver, fresh = solver_of("leduc"), solver_of("leduc")
    first = solver.solve("0.1%")
    solver.reset()
    solver.step(40), fresh.step(40)
    assert solver.rule == "sapcfr+"
    assert_same(solver, fresh)
    solver.reset()
    assert solver.solve("0.1%").exploitability == first.exploitability


@pytest.mark.parametrize("name", ["kuhn", "leduc"])
def test_a_watcher_sees_the_winners_path_alone(name):
    def watched(**options):
        points, solver = [], solver_of(name, **options)
        solver.solve(0, iterations=64, on_check=lambda done, _, gap: points.append((done, gap)))
        return solver.rule, points

    winner, points = watched()
    assert [done for done, _ in points] == sorted({done for done, _ in points})
    assert points[:12] == watched(rule=winner)[1][:12]


@pytest.mark.parametrize(
    ("options", "limits"),
    [
        ({"rule": "sapcfr+"}, {}),
        ({"gamma": 2}, {}),
        ({"updates": "simultaneous"}, {}),
        ({}, {"target": None}),
        ({}, {"iterations": 31}),
    ],
    ids=str,
)
def test_when_there_is_no_race(options, limits):
    solver = solver_of("kuhn", **options)
    solver.solve(**{"target": 0, "iterations": 40} | limits)
    assert solver.rule == "sapcfr+"


def test_a_tiny_game_is_not_raced(monkeypatch):
    monkeypatch.undo()
    (solver := solver_of("kuhn")).solve()
    assert solver.rule == "sapcfr+"


def test_a_solve_stopped_in_the_race_is_whole():
    solver = solver_of("leduc")
    result = solver.solve(0, stop=lambda: True)
    assert result.stopped_by == "interrupted" and 0 < result.iterations <= 32
    (named := solver_of("leduc", rule=solver.rule)).step(result.iterations)
    assert_same(solver, named)
    assert result.exploitability == named.exploitability()


def test_a_batch_has_one_winner():
    batch, solo = Batch(pack_of("leduc"), 2, device="cpu"), solver_of("leduc")
    gaps = batch.solve(0, iterations=40)
    assert gaps.tolist() == [solo.solve(0, iterations=40).exploitability] * 2
    assert batch.rule == solo.rule
