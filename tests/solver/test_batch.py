"""Each instance of a batch against a solve of its own."""

from functools import cache

import numpy as np
import pytest

import cfrc
from cfrc_formats.base.errors import ArgumentError
from cfrc_runtime import Batch, Solver
from support.parity import assert_follows
from support.random_games import random_game, with_payoffs, with_root
from support.reference import ReferenceSolver

SPEC, SIZE = random_game("batch", 200, root_branches=4), 5
# Instances far apart in scale, so that no tolerance or unit can be shared between them.
SCALES = np.array([1, 1e-10, 1e19, 3, 1e-3])
PAYOFFS = np.random.default_rng(0).normal(size=(SIZE, len(SPEC.payoffs))) * SCALES[:, None]
WEIGHTS = np.random.default_rng(1).random((SIZE, 4)) * (1 - np.eye(SIZE, 4))


@cache
def compiled():
    return cfrc.compile(SPEC)


def varied(batch, convert=np.asarray):
    batch.set_payoffs(convert(PAYOFFS))
    batch.set_root_ranges(convert(WEIGHTS))
    return batch


@pytest.mark.parametrize("updates", ["alternating", "simultaneous"])
def test_instances_equal_solo_solves(make_batch, make_solver, updates):
    batch = varied(make_batch(compiled(), SIZE, updates=updates))
    batch.step(20)
    assert (len(batch), batch.iterations) == (SIZE, 20)
    results = [batch.values(), batch.exploitabilities(), *map(batch.counterfactual_values, (0, 1))]
    solo = make_solver(compiled(), updates=updates)
    for instance, scale in enumerate(SCALES):
        solo.set_payoffs(PAYOFFS[instance])
        solo.set_root_ranges(WEIGHTS[instance])
        solo.step(20)
        expected = [solo.value(), solo.exploitability(), *map(solo.counterfactual_values, (0, 1))]
        for rows, row in zip(results, expected, strict=True):
            assert rows[instance] == pytest.approx(row, abs=1e-9 * scale)


def test_tensors_go_in_and_come_out(make_batch):
    torch = pytest.importorskip("torch")
    plain, batch = varied(make_batch(compiled(), SIZE)), make_batch(compiled(), SIZE, tensors=True)
    varied(batch, lambda rows: torch.tensor(rows, device=batch.device, requires_grad=True))
    for ask in (
        lambda each: each.solve(iterations=20),
        lambda each: each.values(),
        lambda each: each.counterfactual_values(0),
        lambda each: each.counterfactual_values(1),
    ):
        tensor, array = ask(batch), ask(plain)
        assert tensor.device.type == batch.device
        np.testing.assert_allclose(tensor.cpu().numpy().T / SCALES, array.T / SCALES, atol=1e-9)


def test_every_instance_reaches_its_own_percentage(make_batch):
    gaps = varied(make_batch(compiled(), SIZE)).solve("0.1%", iterations=100)
    assert (gaps <= 1e-3 * np.ptp(PAYOFFS, axis=1)).all()


def test_a_saved_instance_resumes_alone(make_batch, tmp_path):
    batch = varied(make_batch(compiled(), SIZE, rule="pcfr+"))
    batch.step(3)
    batch.reset()
    batch.step(10)
    batch.save(3, tmp_path / "one.cfrpack")
    solver = Solver(tmp_path / "one.cfrpack", resume=True, device="cpu")
    solver.step(10)
    spec = with_root(with_payoffs(SPEC, PAYOFFS[3]), WEIGHTS[3])
    assert_follows(solver, compiled(), ReferenceSolver(spec, rule="pcfr+"))


def test_one_bad_row_changes_no_instance(make_batch, tmp_path):
    batch = varied(make_batch(compiled(), SIZE))
    batch.step(5)
    before = batch.values()
    with pytest.raises(ArgumentError, match="instance 4: weights must not be negative"):
        batch.set_root_ranges([[1, 1, 1, 1]] * 4 + [[1, 1, 1, -1]])
    with pytest.raises(ArgumentError, match="one row for each"):
        batch.set_payoffs(PAYOFFS[1:])
    with pytest.raises(ArgumentError, match="none is 5"):
        batch.save(5, tmp_path / "none.cfrpack")
    assert (batch.iterations, batch.values().tolist()) == (5, before.tolist())


@pytest.mark.parametrize(("size", "engine"), [(0, "fused"), (2.0, "fused"), (2, "dataflow")])
def test_bad_batches(size, engine):
    with pytest.raises(ArgumentError):
        Batch(compiled(), size, engine=engine, device="cpu")
