"""A factored game is solved and scored as its tree is."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, PackError
from cfrc_runtime import Evaluator, Policy, SequenceForm, Solver
from cfrc_runtime.rules import Rule, largest
from cfrc_runtime.rules.builtin import BUILTIN

GAMES = "bids", "2x2", "2x2 abrupt", "3x2", "3x2 abrupt", "2x3 abrupt"


def by_key(pack, player, numbers):
    """Of each action, or of each infoset."""
    judge = Evaluator(pack)
    keys, first = list(judge.keys(player)), judge.first(player)
    parts = np.split(numbers, first[1:-1]) if len(numbers) == first[-1] else numbers[:, None]
    return np.concatenate([part for _, part in sorted(zip(keys, parts, strict=True))])


def assert_same_play(ours, theirs, packs, within=1e-9):
    for player in (0, 1):
        for iterate in ("average", "last"):
            given = (each.strategy(player, iterate) for each in (ours, theirs))
            found, expected = (
                by_key(
                    *each,
                )
                for each in zip(packs, (player,) * 2, given, strict=True)
            )
            np.testing.assert_allclose(found, expected, rtol=0, atol=within)
    assert ours.evaluate().gains == pytest.approx(theirs.evaluate().gains, abs=within)
    assert ours.value() == pytest.approx(theirs.value(), abs=within)


def random_profile(pack, seed):
    """The same for both forms of a game, since it goes by the keys."""
    judge, profile = Evaluator(pack), []
    for player in (0, 1):
        keys, sizes = list(judge.keys(player)), np.diff(judge.first(player))
        draw = np.random.default_rng(seed + player)
        mixes = {
            key: draw.dirichlet([1] * size) for key, size in sorted(zip(keys, sizes, strict=True))
        }
        profile.append(np.concatenate([mixes[key] for key in keys]))
    return profile


@pytest.mark.parametrize("game", GAMES)
def test_the_iterates_are_the_trees(pair, game, make_solver):
    packs = factored, tree = pair(game)
    for count in ("leaves", "infosets", "sequences", "payoff_range"):
        assert getattr(factored.summary, count) == pytest.approx(getattr(tree.summary, count))
    solvers = make_solver(factored, rule="pcfr+"), Solver(tree, rule="pcfr+", device="cpu")
    for solver in solvers:
        solver.step(12)
    assert_same_play(*solvers, packs)


@pytest.mark.parametrize("rule", BUILTIN)
@pytest.mark.parametrize("updates", ["alternating", "simultaneous"])
def test_every_rule_runs_as_on_the_tree(pair, rule, updates):
    packs, params = pair("2x2 abrupt"), {"step": 0.5} if rule == "mmd" else {}
    solvers = [Solver(p, rule=rule, params=params, updates=updates, device="cpu") for p in packs]
    for solver in solvers:
        solver.step(10)
    # These two divide by sums as small as 1e-10, and so magnify rounding.
    assert_same_play(*solvers, packs, 1e-5 if rule in ("dcfr+", "rtcfr+") else 1e-9)


def test_a_rule_that_hands_up_its_own_result_and_its_gap(pair, make_solver):
    packs, options = pair("2x2 abrupt"), {"rule": "mmd", "params": {"step": 0.5}}
    solvers = make_solver(packs[0], **options), Solver(packs[1], **options, device="cpu")
    for solver in solvers:
        solver.step(5)
    assert_same_play(*solvers, packs)
    assert solvers[0].gap() == pytest.approx(solvers[1].gap())


def test_a_rules_setup_sees_the_same_forest(pair):
    def weigh(at):
        at.weight = at.result = 2 + 2 * largest(at.value)

    def update(at):
        at.strategy = at.weight + at.value

    packs, rule = pair("2x2 abrupt"), Rule(update, setup=weigh)
    solvers = [Solver(pack, rule=rule, device="cpu") for pack in packs]
    for solver in solvers:
        solver.step(3)
    assert_same_play(*solvers, packs)


def test_float32_reaches_the_known_value(pair, make_solver):
    """Two stones win. Player 0 takes a corner of the short diagonal, and guesses between two."""
    result = make_solver(pair("2x2 abrupt")[0], dtype="float32", rule="pcfr+").solve(1e-3)
    assert result.reached and result.value == pytest.approx(0.5, abs=2e-3)


def test_a_batch_has_a_solve_in_each_instance(pair, make_batch):
    factored, tree = pair("2x2 abrupt")
    batch = make_batch(factored, 3, rule="dcfr", params={"gamma": [0, 1, 3]})
    batch.step(6)
    for gamma, found in zip((0, 1, 3), batch.exploitabilities(), strict=True):
        alone = Solver(tree, rule="dcfr", gamma=gamma, device="cpu").solve(iterations=6)
        assert found == pytest.approx(alone.exploitability, abs=1e-9)


def test_locks_saving_and_resuming(pair, make_solver, tmp_path):
    packs, path = pair("2x2 abrupt"), tmp_path / "solved.cfrpack"
    first, oracle = make_solver(packs[0], rule="cfr+"), Solver(packs[1], rule="cfr+", device="cpu")
    for solver, iterations in (first, 4), (oracle, 9):
        solver.lock(1, "..\n.o\n3\n1,3 ", {"a1": 0.25, "a2": 0.75})
        solver.step(iterations)
    first.save(path)
    (resumed := make_solver(path, resume=True)).step(5)
    assert_same_play(resumed, oracle, packs)
    reports = (each.policy().report(0, "x.\n..\n2\n0,0 ") for each in (resumed, oracle))
    for found, expected in zip(*(vars(report).values() for report in reports), strict=True):
        assert found == pytest.approx(expected)
    assert Policy.load(path)[1, "..\n.o\n3\n1,3 "] == {"a1": 0.25, "b1": 0, "a2": 0.75}


def test_a_strategy_passes_between_the_two_forms_by_its_keys(pair):
    factored, tree = pair("2x2 abrupt")
    for source, target in (factored, tree), (tree, factored), (factored, factored):
        result = (solver := Solver(source, device="cpu")).solve(iterations=7)
        found = Evaluator(target).evaluate(solver.policy())
        assert found.gains == pytest.approx(result.gains, abs=1e-12)


@pytest.mark.parametrize("game", ["bids", "3x2 abrupt"])
@pytest.mark.parametrize("form", ["numpy", "cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_evaluator_answers_as_for_the_tree(pair, game, form):
    packs = pair(game)
    x, expected = (random_profile(pack, 0) for pack in packs)
    if form != "numpy":
        x = [pytest.importorskip("torch").tensor(own, device=form) for own in x]
    judge, oracle = map(Evaluator, packs)
    assert list(map(float, judge.evaluate(x).gains)) == pytest.approx(
        oracle.evaluate(expected).gains
    )
    for ask in ("action_values", "counterfactual_values", "reaches"):
        for player in (0, 1):
            found = np.array(getattr(judge, ask)(player, x).tolist())
            right = by_key(packs[1], player, getattr(oracle, ask)(player, expected))
            np.testing.assert_allclose(by_key(packs[0], player, found), right, atol=1e-12)


def test_a_batch_of_tensors_is_differentiable(pair):
    torch, packs, gradients = pytest.importorskip("torch"), pair("2x2 abrupt"), []
    for pack in packs:
        rows = zip(random_profile(pack, 0), random_profile(pack, 5), strict=True)
        x = [torch.tensor(np.stack(own), requires_grad=True) for own in rows]
        Evaluator(pack).evaluate(x).value.sum().backward()
        gradients.append(by_key(pack, 1, x[1].grad[1].numpy()))
    assert np.abs(gradients[1]).max() > 0.01
    np.testing.assert_allclose(*gradients, atol=1e-12)


def test_what_needs_histories_says_so(pair):
    pack = pair("2x2")[0]
    solver = Solver(pack, device="cpu")
    for call in (solver.payoffs, solver.root_branches, lambda: solver.set_root_ranges([1])):
        with pytest.raises(PackError, match="a factored game lists no histories"):
            call()
    for call in (lambda: Solver(pack, engine="dataflow"), SequenceForm(pack).payoffs):
        with pytest.raises(ArgumentError, match="a factored game"):
            call()


def test_payoffs_far_from_zero_keep_their_differences(make_solver):
    """Matching pennies, with a stake of a million that always changes hands."""
    forest = cfrc.Forest(parent=[0], sizes=[2], actions=[0, 1], action_keys=["heads", "tails"])
    sets, pairs = cfrc.Sets(listed=[1, 2]), [[0, 0], [0, 1], [1, 0], [1, 1]]
    terms = cfrc.Terms(sets=(sets, sets), pairs=pairs, payoff=1e6 + np.array([2, -1, -1, 1]))
    pack = cfrc.compile(cfrc.FactoredGame(forests=(forest, forest), terms=[terms]))
    solver = make_solver(pack, dtype="float32", rule="pcfr+")
    assert solver.solve(1e-3).value == pytest.approx(1e6 + 0.2, abs=2e-3)
    assert solver.policy()[0, "#0"]["heads"] == pytest.approx(0.4, abs=2e-3)
