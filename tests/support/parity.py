"""Compare a solver with the reference, or with another solver."""

import numpy as np
import pytest

from support.engines import by_key, state_of


def assert_follows(solver, pack, reference, tolerance=1e-9):
    """The same value, exploitability and strategies, after the same number of iterations."""
    reference.step(solver.iterations - reference.iterations)
    error = tolerance * reference.game.magnitude()
    assert solver.value() == pytest.approx(reference.value(), abs=error)
    assert solver.exploitability() == pytest.approx(reference.exploitability(), abs=error)
    state, expected = state_of(solver), reference.average()
    current = by_key(pack, state["current"])
    average = by_key(pack, pack.contents.slots.normalised(state["average"])) | reference.locks
    assert current.keys() == expected.keys()
    # An infoset's regrets can be far smaller than the game's payoffs, and so less exact.
    for mine, theirs in ((current, reference.current), (average, expected)):
        errors = {key: np.abs(np.subtract(mine[key], theirs[key])).max() for key in theirs}
        assert not {key: error for key, error in errors.items() if not error <= 100 * tolerance}


def assert_same(solver, other, exactly=True):
    assert solver.iterations == other.iterations
    state, expected = state_of(solver), state_of(other)
    tolerance = 0 if exactly else 1e-8
    for name in expected:
        np.testing.assert_allclose(state[name], expected[name], tolerance, tolerance, err_msg=name)
    np.testing.assert_allclose(
        [solver.value(), solver.exploitability()],
        [other.value(), other.exploitability()],
        tolerance,
        tolerance,
    )
