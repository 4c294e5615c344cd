"""Re-solving explicit games."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, NotFoundError
from cfrc_runtime import Solver, evaluate, resolve


def best_against(policy, hero):
    score = evaluate(policy.pack, policy)
    return score.values[1 - hero] + score.gains[1 - hero]


@pytest.fixture(scope="module")
def tree(spot, solved):
    return solved(
        spot(oop="AsAh,9s8s,QdQc", ip="AdKd,JsTs,Ah5h"), 20, expand=True, dataflow=False
    ).policy()


@pytest.mark.parametrize("method", [{}, {"max_margin": True}, {"unsafe": True}], ids=str)
@pytest.mark.parametrize("hero", [0, 1])
def test_stitched_subgames_lose_at_most_their_errors(tree, hero, method):
    policy, errors = tree, 0
    for key in ("AsAh x x 9d", "AdKd b60"):
        found = resolve(policy, key, player=hero, iterations=2, **method)
        policy, errors = found.policy(), errors + found.error
    assert 0 < best_against(policy, hero) - best_against(tree, hero) <= errors + 1e-9
    assert np.array_equal(policy.arrays(1 - hero).probability, tree.arrays(1 - hero).probability)


def test_the_subgame_is_the_public_state(tree):
    new = resolve(tree, "AsAh x x 9d", iterations=50).policy()
    changed = {key for key in tree.keys(0) if new[0, key] != tree[0, key]}
    assert {key[5:11] for key in changed} == {"x x 9d"}
    assert {key[:4] for key in changed} == {"AsAh", "9s8s", "QdQc"}


def test_the_margin_is_that_of_the_same_spot_range_against_range(spot, solved):
    """The blueprint plays evenly."""
    small = spot(oop="AsAh,9s8s,6d5d", ip="AdKd,JsTs,8h8d")
    tree, lanes = (solved(small, 0, expand=flag).policy() for flag in (True, False))
    found = resolve(tree, "AsAh x x 9d", max_margin=True, iterations=3000)
    same = resolve(lanes, "x x 9d", max_margin=True, iterations=3000, dtype="float64")
    assert found.margin == pytest.approx(same.margin, abs=0.05) and found.margin > 1


@pytest.mark.parametrize("iterations", [0, 1000])
def test_kuhn(solved, iterations):
    blueprint = solved("builtin:kuhn", iterations).policy()
    runs = [resolve(blueprint, "Q bet", iterations=count) for count in (2, 2000)]
    assert all(run.error_percent <= run.gap_percent + 1e-9 for run in runs)
    assert runs[1].error < 1e-4
    assert not iterations or runs[1][1, "Q bet"]["call"] == pytest.approx(1 / 3, abs=0.01)


def test_unsafe_resolving_makes_rock_paper_scissors_exploitable():
    """The opponent's mix is off by a speck, and the unsafe answer is a pure best response."""
    solver = Solver(cfrc.compile(np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])), device="cpu")
    solver.start_from([[0.34, 0.33, 0.33], [1 / 3] * 3])
    blueprint = solver.policy()
    (key,) = blueprint.keys(1)
    safe, unsafe = (
        resolve(blueprint, key, player=1, unsafe=u, iterations=500) for u in (False, True)
    )
    assert best_against(safe.policy(), 1) < 1e-3 and best_against(unsafe.policy(), 1) > 0.9


def test_refusals(solved):
    kuhn = solved("builtin:kuhn").policy()
    with pytest.raises(NotFoundError, match="no infoset"):
        resolve(kuhn, "A bet")
    with pytest.raises(ArgumentError, match="further sizes"):
        resolve(kuhn, "Q bet", bets=["50%"])
    with pytest.raises(ArgumentError, match="constant sum"):
        resolve(solved(np.arange(8.0).reshape(2, 2, 2), general=True).policy(), "#1")
