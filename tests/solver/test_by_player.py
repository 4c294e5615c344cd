"""Engines take each player's own payoffs, and are not misled by what all payoffs share."""

from dataclasses import replace

import numpy as np
import pytest

import cfrc
from cfrc_runtime import Solver, evaluate
from support.random_games import kuhn, random_game, with_payoffs
from support.reference import Game, GeneralSumReference


def test_payoffs_that_do_not_cancel(make_solver):
    spec = random_game("general", 100, root_branches=3)
    theirs = np.random.default_rng(1).normal(size=len(spec.payoffs))
    general = replace(spec, payoffs=np.column_stack([spec.payoffs[:, 0], theirs + 1000]))
    solver = make_solver(cfrc.compile(general, general=True), rule="dcfr")
    reference = GeneralSumReference(general, rule="dcfr")
    solver.step(10), reference.step(10)
    assert solver.evaluate().values == pytest.approx(reference.values(), abs=1e-9)
    assert solver.exploitability() == pytest.approx(reference.exploitability(), abs=1e-9)


@pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "set later"])
@pytest.mark.parametrize("constant", [1e8, -1e8])
def test_float32_is_not_blinded_by_a_constant(make_solver, constant, compiled):
    shifted = with_payoffs(kuhn(), kuhn().payoffs[:, 0] + constant)
    pack = cfrc.compile(shifted if compiled else kuhn(), tree=not compiled)
    solver = make_solver(pack, dtype="float32", rule="cfr+")
    if not compiled:
        solver.set_payoffs(shifted.payoffs[:, 0])
    assert solver.exploitability() == pytest.approx(11 / 24, abs=1e-5)
    game = Game(shifted)
    expected = sorted(game.counterfactual_values(game.uniform(), 1).values())
    assert sorted(solver.counterfactual_values(1)) == pytest.approx(expected, abs=1e-5)
    solver.step(100)
    assert 0 < solver.exploitability() < 0.005
    assert solver.value() == pytest.approx(constant - 1 / 18, abs=0.01)


def test_a_shifted_game_is_scored_as_it_was_solved(tmp_path):
    pack = cfrc.compile(with_payoffs(kuhn(), kuhn().payoffs[:, 0] + 1e8))
    solver = Solver(pack, dtype="float32", device="cpu")
    result = solver.solve(iterations=10)
    solver.save(tmp_path / "solved.cfrpack")
    score = evaluate(pack, tmp_path / "solved.cfrpack")
    assert score.exploitability == pytest.approx(result.exploitability, abs=1e-5)
