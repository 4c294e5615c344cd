"""Any number of players and any sums, on every engine, against OpenSpiel's recorded results."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, GameError, NotFoundError
from cfrc_runtime import Evaluator, Pack, Policy, Solver, evaluate
from support.random_games import chance, decide, spec_of
from support.records import compiled, each_record

KUHN_3 = "openspiel:kuhn_poker(players=3)"
SHAPLEY = [np.diag([2, 1, 1]), [[0, 1, 0], [0, 0, 1], [1, 0, 0]]]


def assert_scores(score, point):
    for name in ("values", "gains", "nash_conv"):
        assert getattr(score, name) == pytest.approx(point[name], abs=1e-9), point


@each_record("games")
def test_sizes_and_uniform_play(record):
    pack = compiled(record["source"])
    assert (pack.summary.players, pack.summary.leaves) == (record["players"], record["leaves"])
    assert list(pack.summary.infosets) == record["infosets"]
    assert list(pack.summary.sequences) == record["sequences"]
    assert_scores(score := evaluate(pack, "uniform"), record["uniform"])
    assert score.exploitability == pytest.approx(score.nash_conv / record["players"])
    assert_scores(Evaluator(pack).evaluate([None] * record["players"]), record["uniform"])


@each_record("games")
def test_trajectories(make_solver, engine_setup, record):
    if record["leaves"] > 10**5 and engine_setup.emulated:
        pytest.skip("too long to emulate")
    for entry in record["entries"]:
        solver = make_solver(
            compiled(record["source"]), rule=entry["rule"], updates=entry["updates"]
        )
        for point in entry["points"][: 3 if engine_setup.emulated else None]:
            solver.step(point["iterations"] - solver.iterations)
            assert_scores(solver.evaluate(), point)


@each_record("cce")
def test_the_cce_gap(make_solver, engine_setup, record):
    pack = compiled(record["source"])
    solver, judge = make_solver(pack, rule=record["rule"], cce=True), Evaluator(pack)
    values, weights = [], []
    for point in record["points"][: 3 if engine_setup.emulated else None]:
        while solver.iterations < point["iterations"]:
            played = [solver.strategy(player, "last") for player in range(solver.players)]
            values.append(judge.evaluate(played).values)
            solver.step()
            weights.append(solver.iterations if record["rule"] == "cfr+" else 1)
        gains = [solver.gap(player) for player in range(solver.players)]
        assert gains == pytest.approx(point["gains"], abs=1e-9)
        assert solver.gap() == pytest.approx(point["gap"], abs=1e-9)
        assert np.average(values, 0, weights) == pytest.approx(point["values"], abs=1e-9)


def test_a_solve_that_cycles_says_so_and_stalls():
    pack = cfrc.compile(SHAPLEY, general=True)
    result = Solver(pack, rule="cfr", updates="simultaneous", device="cpu").solve()
    assert (result.stopped_by, result.reached) == ("stalled", False)
    assert result.nash_conv > 0.2 and "nothing guarantees" in result.caveat
    result = Solver(pack, rule="cfr", cce=True, device="cpu").solve(gap=1e-3)
    assert result.reached and result.gap <= 1e-3 < result.exploitability
    assert result.target_of == result.gap_name == "CCE gap"


def test_the_cce_gap_of_no_play_is_that_of_the_even_profile():
    solver = Solver(cfrc.compile("builtin:kuhn(players=3)", general=True), cce=True, device="cpu")
    assert solver.gap() == pytest.approx(2.0625)  # OpenSpiel's NashConv of the uniform policy
    assert solver.solve().iterations > 0


def test_two_players_with_a_constant_sum_compile_as_ever():
    plain, general = (cfrc.compile("builtin:kuhn", general=flag) for flag in (False, True))
    assert plain.digest() == general.digest()
    assert Solver(general, device="cpu").solve(iterations=1).caveat is None


def test_one_player_finds_the_best_plan(make_solver):
    sure, risky = (2.0,), chance(low=(0.5, (0.0,)), high=(0.5, decide(0, "b", x=(1.0,), y=(6.0,))))
    spec = spec_of(decide(0, "a", sure=sure, risky=risky), players=("Alone",))
    with pytest.raises(GameError, match="1 player, not two; --general"):
        cfrc.compile(spec)
    result = make_solver(cfrc.compile(spec, general=True), rule="dcfr").solve(iterations=30)
    assert result.values == pytest.approx([3], abs=0.01)
    assert result.values[0] + result.gains[0] == pytest.approx(3)


def test_a_player_may_never_move(make_solver):
    tree = decide(
        2, "c", left=(1.0, 5.0, 0.0), right=decide(0, "a", x=(0.0, 1.0, 4.0), y=(2.0, 3.0, 2.0))
    )
    pack = cfrc.compile(spec_of(tree, players=("A", "B", "C")), general=True)
    score = make_solver(pack).evaluate()
    assert (score.values, score.gains) == (
        pytest.approx([1, 3.5, 1.5]),
        pytest.approx([0.5, 0, 1.5]),
    )
    Pack.verify(pack)


def test_a_solve_resumes_and_is_looked_up(make_solver, engine_setup, tmp_path):
    whole, half = (make_solver(compiled(KUHN_3), rule="dcfr") for _ in range(2))
    whole.step(8), half.step(4), half.save(tmp_path / "half.cfrpack")
    Pack.load(tmp_path / "half.cfrpack").verify()
    resumed = make_solver(tmp_path / "half.cfrpack", resume=True)
    resumed.step(4), resumed.save(tmp_path / "whole.cfrpack")
    policy = Policy.load(tmp_path / "whole.cfrpack")
    assert policy.arrays(2).probability == pytest.approx(whole.strategy(2), abs=1e-12)
    assert policy[2, "K check check"]["bet"] > 0.5
    assert policy.report(2, "K check bet").counterfactual_reach > 0
    assert evaluate(compiled(KUHN_3), policy).values == pytest.approx(whole.evaluate().values)
    with pytest.raises(NotFoundError, match="players are 0 to 2"):
        policy.keys(3)


def test_locked_players_gain_nothing(make_solver):
    solver = make_solver(compiled(KUHN_3), rule="cfr+")
    solver.lock_all(0, np.full(32, 0.5)), solver.lock_all(1, np.full(32, 0.5))
    result = solver.solve(iterations=40)
    # Against uniform play, the recorded gain is what the third player can reach.
    assert result.gains[:2] == pytest.approx([0, 0], abs=1e-12)
    assert result.values[2] + result.gains[2] == pytest.approx(-0.1875 + 0.82291666666667)
    assert result.gains[2] < 0.01


def test_new_payoffs_and_ranges_equal_a_new_compile(make_solver):
    solver = make_solver(compiled(KUHN_3), rule="cfr+")
    payoffs = np.random.default_rng(0).normal(size=solver.payoffs().shape)
    solver.set_payoffs(payoffs), solver.set_root_ranges([1, 2, 3, 0])
    with pytest.raises(ArgumentError, match="3 by 312 numbers"):
        solver.set_payoffs(payoffs[0])
    fresh = cfrc.compile(solver.policy().pack.contents.game_spec(), general=True)
    assert fresh.contents.leaves.payoff.tolist() == payoffs.tolist()
    other = Solver(fresh, rule="cfr+", device="cpu")
    solver.step(5), other.step(5)
    assert_scores(solver.evaluate(), vars(other.evaluate()))


def test_a_batch_equals_its_solo_solves(make_batch):
    batch, solo = (
        make_batch(compiled(KUHN_3), 2, rule="dcfr"),
        Solver(compiled(KUHN_3), rule="dcfr"),
    )
    payoffs = np.random.default_rng(0).normal(size=(2, 3, 312))
    batch.set_payoffs(payoffs), solo.set_payoffs(payoffs[1])
    batch.step(4), solo.step(4)
    assert batch.evaluate().gains[1] == pytest.approx(solo.evaluate().gains, abs=1e-9)
    assert batch.counterfactual_values(2)[1] == pytest.approx(solo.counterfactual_values(2))


def test_the_builder_takes_a_payoff_for_each_player():
    tree = cfrc.TreeBuilder("Three", players=3)
    children = tree.decision(tree.root, tree.infosets(2, ["only"], ["left", "right"])[0])
    with pytest.raises(GameError, match="last axis of 3"):
        tree.leaf(children, [1, 2])
    tree.leaf(children, [[1, 2, 3], [5, 6, 9]])
    assert evaluate(cfrc.compile(tree.build(), general=True), "uniform").values == (3, 4, 6)
