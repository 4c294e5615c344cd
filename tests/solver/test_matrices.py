"""Matrix games, against recorded results and a plain solver in NumPy."""

import json
from functools import reduce

import numpy as np
import pytest

import cfrc
from cfrc_formats import GameError, Limits
from cfrc_runtime import Evaluator, Pack, SequenceForm, Solver, evaluate
from support.paths import DATA

EXPECTED = json.loads((DATA / "matrices" / "expected.json").read_text())


def each_file(*verdicts):
    return pytest.mark.parametrize(
        "name", [n for n, e in EXPECTED.items() if e["verdict"] in verdicts]
    )


def gradient(payoffs, mixes, player):
    own = np.moveaxis(payoffs[player], player, 0)
    return reduce(np.matmul, reversed(mixes[:player] + mixes[player + 1 :]), own)


def plain_cfr_plus(payoffs, iterations):
    regrets = [np.zeros(count) for count in payoffs.shape[1:]]
    sums, mixes = [r.copy() for r in regrets], [np.full(len(r), 1 / len(r)) for r in regrets]
    for t in range(1, iterations + 1):
        for player, regret in enumerate(regrets):
            value = gradient(payoffs, mixes, player)
            sums[player] += t * mixes[player]
            regret[:] = np.maximum(regret + value - value @ mixes[player], 0)
            mixes[player] = regret / regret.sum() if regret.sum() > 1e-13 else mixes[player]
    return [each / each.sum() for each in sums]


@each_file("general-sum", "players", "malformed")
def test_a_file_is_refused_for_its_reason(name):
    with pytest.raises(GameError, match=r"line \d|--general") as caught:
        cfrc.compile(DATA / "matrices" / name, general=EXPECTED[name]["verdict"] == "malformed")
    assert caught.value.kind == EXPECTED[name]["verdict"]


@each_file("ok", "general-sum", "players")
def test_a_file_has_its_recorded_results(make_solver, engine_setup, name):
    expected = EXPECTED[name]
    pack = cfrc.compile(DATA / "matrices" / name, general=expected["verdict"] != "ok")
    assert [count - 1 for count in pack.summary.sequences] == expected["strategies"]
    assert pack.summary.constant_sum == expected.get("constant_sum")
    solver = make_solver(pack, rule="pcfr+")
    for score in (solver.evaluate(), evaluate(pack, "uniform")):
        for key, value in expected["uniform"].items():
            assert getattr(score, key) == pytest.approx(value, abs=1e-9)
    if "value" in expected:
        result = solver.solve(iterations=20 if engine_setup.emulated else 1000)
        assert abs(result.value - expected["value"]) <= result.nash_conv + 1e-9
        assert engine_setup.emulated or result.exploitability_percent < 0.01


@pytest.mark.parametrize("shape", [(37, 70), (1, 5), (3, 4, 2), (2, 3, 1, 9)], ids=str)
def test_iterates_equal_plain_numpy(make_solver, shape):
    payoffs = np.random.default_rng(0).normal(size=(len(shape), *shape))
    if shape == (37, 70):
        payoffs = np.array([payoffs[0] + 100, -payoffs[0]])
    solver = make_solver(cfrc.compile(payoffs, general=True), rule="cfr+")
    solver.step(6)
    mixes = plain_cfr_plus(payoffs, 6)
    values = [gradient(payoffs, mixes, player) for player in range(len(shape))]
    for player, mix in enumerate(mixes):
        assert solver.strategy(player) == pytest.approx(mix, abs=1e-9)
    gains = [value.max() - value @ mix for value, mix in zip(values, mixes, strict=True)]
    assert solver.evaluate().gains == pytest.approx(gains, abs=1e-9)


def test_a_batch_takes_a_matrix_for_each_instance(make_batch):
    matrices = np.random.default_rng(0).normal(size=(3, 5, 9))
    batch = make_batch(cfrc.compile(matrices[0]), 3, rule="cfr+")
    batch.set_payoffs(matrices), batch.step(5)
    for found, matrix in zip(batch.strategies(1), matrices, strict=True):
        assert found == pytest.approx(plain_cfr_plus(np.array([matrix, -matrix]), 5)[1], abs=1e-9)


def test_a_pack_holds_no_tree_and_still_gives_one(tmp_path):
    np.save(tmp_path / "m.npy", matrix := np.array([[3, -1, 0], [-2, 4, 1]], np.int8, order="F"))
    cfrc.compile(tmp_path / "m.npy").save(tmp_path / "m.cfrpack")
    (pack := Pack.load(tmp_path / "m.cfrpack")).verify()
    assert set(pack.sections) == {"slots", "matrix", "labels"}
    assert pack.digest() == cfrc.compile(matrix.tolist()).digest()
    assert SequenceForm(pack).payoffs().toarray()[1:, 1:].tolist() == matrix.tolist()
    solver = Solver(pack, device="cpu")
    assert solver.payoffs()[solver.leaf(["1", "1"])] == 4
    solver.lock(1, "Player 1", {"0": 1})
    assert solver.solve(1e-6).value == pytest.approx(3, abs=1e-5)
    tree = cfrc.compile(pack.contents.game_spec())
    assert not tree.summary.dense and tree.summary.nodes == pack.summary.nodes == 9
    x = [[0.25, 0.75], [0.5, 0.3, 0.2]]
    assert evaluate(tree, x).value == pytest.approx(x[0] @ matrix @ x[1])
    assert Evaluator(pack).action_values(0, x) == pytest.approx(matrix @ x[1])


def test_labels_that_are_blank_or_equal_give_way():
    policy = Solver(cfrc.compile(DATA / "matrices" / "outcome_list.nfg"), device="cpu").policy()
    assert list(policy[1, "Receiver"]) == ["step out", "stay", "step in"]
    pack = cfrc.compile(DATA / "matrices" / "blank_labels.nfg")
    pack.verify()


@pytest.mark.parametrize(
    ("array", "words"),
    [
        ([[1, 2], [3]], "equally long"),
        ([1, 2], r"this has \[2\]"),
        (np.zeros((0, 3)), "an action at least"),
        (np.zeros((4, 2, 2)), r"\[player, "),
        ([["a", "b"]], "real numbers"),
        (np.eye(2) * 1j, "real numbers"),
        ([[0, 1], [np.nan, 0]], r"cell \[1, 0\]"),
        (np.zeros((3, 2, 2, 2)), "3 players, not two; --general"),
        ([np.eye(2), np.eye(2)], r"cell \[0, 1\]; --general"),
    ],
)
def test_a_bad_array_is_named(array, words):
    with pytest.raises(GameError, match=words):
        cfrc.compile(array)


def test_bad_files_are_named(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[{}, {}]]))
    np.save(tmp_path / "cut.npy", np.eye(30))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-8])
    (tmp_path / "text.npy").write_text("1 2\n3 4\n")
    (tmp_path / "empty.npy").touch()
    for path in tmp_path.iterdir():
        with pytest.raises(GameError, match=r"numpy.save"):
            cfrc.compile(path)
    (tmp_path / "huge.nfg").write_text('NFG 1 R "" { "a" "b" } { 999999999 999999999 } 1 -1')
    with pytest.raises(GameError, match="found 2"):
        cfrc.compile(tmp_path / "huge.nfg")
    with pytest.raises(GameError, match="limit is 100"):
        cfrc.compile(np.broadcast_to(0, (10**6, 10**6)), limits=Limits(max_nodes=100))
