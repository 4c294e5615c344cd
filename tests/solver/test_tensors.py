"""Ranges that lie on a batch's GPU give what the same ranges give through the host."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError
from cfrc_formats.poker.cards import COMBO_RANKS, COMBOS
from cfrc_runtime import Batch, Pack, Solver
from support.emulator import emulate_gpu, force_gpu_shape
from support.engines import by_key
from support.random_games import random_game
from support.spots import make_spot

torch = pytest.importorskip("torch")
SIZE, SPEC = 3, random_game("tensors", 120, root_branches=4)
RNG = np.random.default_rng(0)
ROOTS = RNG.random((SIZE, 4)) * (1 - np.eye(SIZE, 4)) * [[1], [1e-200], [1e300]]
PAYOFFS = RNG.normal(size=(SIZE, len(SPEC.payoffs))) * [[1], [1e-9], [1e19]] + [[1e3], [0], [0]]
BY_RANK = RNG.random((2, SIZE, 13, 13))[:, :, *COMBO_RANKS]  # [players, instances, combos]
PAIRS = COMBO_RANKS[0] == COMBO_RANKS[1]
PAIRED = "22+"
GUESS_A_COIN = """EFG 2 R "" { "guesser" "other" }
c "" 1 "" { "heads" 1/2 "tails" 1/2 } 0
p "" 1 1 "" { "heads" "tails" } 0
t "" 1 "" { 1 -1 }
t "" 2 "" { -1 1 }
p "" 1 1 "" { "heads" "tails" } 0
t "" 2 "" { -1 1 }
t "" 1 "" { 1 -1 }
"""


@pytest.fixture(params=["emulated", pytest.param("cuda", marks=pytest.mark.gpu)])
def batches(request, monkeypatch):
    """Makes one batch for arrays and one for tensors."""
    if request.param == "emulated":
        emulate_gpu(monkeypatch)
    return lambda pack, **options: [
        Batch(pack, SIZE, device="cuda", dtype="float64", **options) for _ in range(2)
    ]


def give(batch, *ranges):
    tensors = [torch.tensor(rows, device=batch.device) for rows in ranges]
    batch.set_root_ranges(*tensors)
    for tensor in tensors:  # the caller may reuse them
        tensor.zero_()


def give_both(monkeypatch, plain, fast, *ranges):
    plain.set_root_ranges(*ranges)
    fast.step(1)
    with monkeypatch.context() as patch:
        patch.setattr(type(fast._driver.problem), "with_ranges", None)
        give(fast, *ranges)


def assert_alike(plain, fast):
    def answers(batch):
        batch.step(3)
        values = (batch.counterfactual_values(player) for player in (0, 1))
        return np.column_stack([batch.values(), batch.exploitabilities(), *values])

    expected = answers(plain)
    scale = np.abs(expected).max(axis=1, keepdims=True)
    np.testing.assert_allclose(answers(fast) / scale, expected / scale, rtol=0, atol=1e-9)


@pytest.mark.parametrize("streams", [False, True])
def test_a_tree_with_locks_and_its_own_payoffs(batches, monkeypatch, tmp_path, streams):
    if streams:
        force_gpu_shape(monkeypatch, 0, 2, 8)
    solver, path = Solver(pack := cfrc.compile(SPEC), device="cpu"), tmp_path / "solved.cfrpack"
    strategies = by_key(pack, np.arange(1, pack.summary.slots + 1))
    for (player, key), weights in list(strategies.items())[::3]:
        solver.lock(player, key, np.divide(weights, sum(weights)))
    solver.save(path)
    plain, fast = batches(Pack.load(path))
    give_both(monkeypatch, plain, fast, ROOTS)
    assert_alike(plain, fast)
    plain.set_payoffs(PAYOFFS), fast.set_payoffs(PAYOFFS)
    assert_alike(plain, fast)
    give_both(monkeypatch, plain, fast, ROOTS[::-1].copy())
    assert_alike(plain, fast)
    fast.save(2, path)
    assert Pack.load(path).contents.situation.root == pytest.approx(ROOTS[0] / ROOTS[0].sum())


def test_payoffs_that_cancelled_when_compiled_come_to_count(batches, tmp_path):
    (source := tmp_path / "guess.efg").write_text(GUESS_A_COIN)
    pack = cfrc.compile(source)
    assert not pack.contents.sequence.coefficients.payoff.any()
    batch = batches(pack)[1]
    give(batch, np.array([[1, 0], [1, 1], [1, 3]]))
    batch.step(50)
    assert batch.values() == pytest.approx([1, 0, 0.5], abs=1e-3)


def test_a_spot(batches, monkeypatch, tmp_path):
    plain, fast = batches(cfrc.compile(make_spot(board="Qs 8s 4s 2s", oop=PAIRED, ip=PAIRED)))
    for ranges in (BY_RANK * PAIRS, BY_RANK[::-1] * PAIRS):
        give_both(monkeypatch, plain, fast, *ranges)
        assert_alike(plain, fast)
    fast.save(1, tmp_path / "solved.cfrpack")
    saved = Pack.load(tmp_path / "solved.cfrpack").contents
    np.testing.assert_array_equal(saved.situation.weights[0], BY_RANK[1, 1, saved.program.hands[0]])


def spoilt(rows, where, value):
    rows = rows.copy()
    rows[1, where] = value
    return rows


@pytest.mark.parametrize(
    ("rows", "fault"),
    [
        (spoilt(ROOTS, 0, -1), "instance 1: weights must not be negative"),
        (spoilt(ROOTS, slice(None), 0), "instance 1: .* one at least must be positive"),
        (spoilt(ROOTS, 2, np.nan), r"instance 1: weights\[2\] is nan"),
        (spoilt(ROOTS, 2, np.inf), r"instance 1: weights\[2\] is inf"),
        (ROOTS[:, 1:], "must be 4 numbers"),
        (ROOTS[1:], "one row for each"),
    ],
)
def test_a_trees_faults_are_named_and_change_nothing(batches, monkeypatch, rows, fault):
    plain, fast = batches(cfrc.compile(SPEC))
    give_both(monkeypatch, plain, fast, ROOTS)
    with pytest.raises(ArgumentError, match=fault):
        give(fast, rows)
    assert_alike(plain, fast)


def test_a_spots_faults_are_named_and_change_nothing(batches, monkeypatch):
    plain, fast = batches(cfrc.compile(make_spot(board="Qs 8s 4s 2s", oop=PAIRED, ip=PAIRED)))
    oop, ip = BY_RANK * PAIRS
    give_both(monkeypatch, plain, fast, oop, ip)
    aces = np.flatnonzero(PAIRS & (COMBO_RANKS[0] == 12))
    for rows, fault in [
        (spoilt(ip, aces, -1), "not negative"),
        (spoilt(ip, aces, np.inf), "must be finite"),
        (spoilt(ip, ~PAIRS, 1), "not compiled for"),
        (spoilt(ip, aces[0], 0), "merges those suits"),
        (spoilt(ip, slice(None), 0), "no compatible pair"),
        (ip[:, : COMBOS - 1], "of shape"),
    ]:
        with pytest.raises(ArgumentError, match=fault):
            give(fast, oop, rows)
    assert_alike(plain, fast)
