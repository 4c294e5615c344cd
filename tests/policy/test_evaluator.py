"""Arrays and tensors in and out, against a plain recursion and a linear program."""

import numpy as np
import pytest
from scipy.optimize import linprog

import cfrc
from cfrc_formats import ArgumentError, PackError
from cfrc_runtime import Evaluator, SequenceForm, Solver
from support.random_games import random_game
from support.records import compiled
from support.reference import Game
from support.spots import make_spot

KUHN, KUHN_3 = "openspiel:kuhn_poker", "openspiel:kuhn_poker(players=3)"
SPEC = random_game("evaluated", 150, root_branches=3)


def random_profile(judge, seed=0):
    draw = np.random.default_rng(seed)
    sizes = (np.diff(judge.first(player)) for player in range(judge.players))
    return [np.concatenate([draw.dirichlet(np.ones(n)) for n in own]) for own in sizes]


def by_key(judge, x):
    return {
        (player, key): own.tolist()
        for player in (0, 1)
        for key, own in zip(
            judge.keys(player), np.split(x[player], judge.first(player)[1:-1]), strict=True
        )
    }


@pytest.fixture(params=["arrays", "cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def convert(request):
    """Turns arrays into what the test gives, and checks that results are of the same kind."""
    if request.param == "arrays":
        return lambda x: x, np.asarray
    torch = pytest.importorskip("torch")

    def back(tensor):
        assert tensor.device.type == request.param
        return tensor.cpu().numpy()

    return lambda x: [torch.tensor(own, device=request.param) for own in x], back


def test_it_agrees_with_a_plain_recursion(convert):
    (there, back), judge, game = convert, Evaluator(cfrc.compile(SPEC)), Game(SPEC)
    profile = by_key(judge, x := random_profile(judge))
    score = judge.evaluate(there(x))
    assert back(score.values) == pytest.approx([game.value(profile), -game.value(profile)])
    assert back(score.exploitability) == pytest.approx(game.exploitability(profile))
    for player in (0, 1):
        expected = game.counterfactual_values(profile, player)
        found = back(judge.counterfactual_values(player, there(x)))
        assert found == pytest.approx([expected[player, key] for key in judge.keys(player)])
        shares = back(judge.action_values(player, there(x))) * x[player]
        assert np.add.reduceat(shares, judge.first(player)[:-1]) == pytest.approx(found)
        response = back(judge.best_response(player, there(x)))
        assert set(response) == {0, 1}
        answered = by_key(judge, [response, x[1]] if player == 0 else [x[0], response])
        best = game.best_response_value(profile, player)
        assert (1 - 2 * player) * game.value(answered) == pytest.approx(best)
        assert back(score.gains)[player] == pytest.approx(best - back(score.values)[player])


def test_reaches_are_products_along_the_way(convert):
    (there, back), judge = convert, Evaluator(compiled(KUHN))
    x = [np.tile([0.8, 0.2], 6), np.tile([0.7, 0.3], 6)]
    at = list(judge.keys(0)).index("Q check bet")
    assert back(judge.reaches(0, there(x)))[at] == pytest.approx(0.8 * 0.3 / 3)
    assert back(judge.reaches(0, there(x), counterfactual=True))[at] == pytest.approx(0.3 / 3)


@pytest.mark.parametrize("source", [KUHN_3, "matrix"])
def test_a_batch_equals_its_rows(convert, source):
    payoffs = np.random.default_rng(0).normal(size=(3, 2, 3, 4))
    pack = cfrc.compile(payoffs, general=True) if source == "matrix" else compiled(source)
    (there, back), judge = convert, Evaluator(pack)
    rows = [random_profile(judge, seed) for seed in range(4)]
    x = there([rows[0][0], *(np.stack(own) for own in list(zip(*rows, strict=True))[1:])])
    score, response = judge.evaluate(x), back(judge.best_response(2, x))
    for at, row in enumerate(rows):
        alone = judge.evaluate(own := [rows[0][0], *row[1:]])
        for name in ("values", "gains", "nash_conv", "value", "exploitability_percent"):
            assert back(getattr(score, name))[at] == pytest.approx(getattr(alone, name))
        assert response[at].tolist() == judge.best_response(2, own).tolist()


def test_locks_bind_both_play_and_responses(convert):
    solver, (there, back) = Solver(compiled(KUHN), device="cpu"), convert
    solver.lock_all(1, locked := np.tile([0.9, 0.1], 6))
    judge = Evaluator(solver.policy().pack)
    assert back(judge.evaluate(there(judge.uniform())).gains) == pytest.approx(
        solver.evaluate().gains
    )
    assert back(judge.best_response(1, there(judge.uniform()))) == pytest.approx(locked)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("source", [KUHN, KUHN_3, "matrix"])
def test_gradients_match_finite_differences(source, device):
    torch = pytest.importorskip("torch")
    matrix = np.random.default_rng(0).normal(size=(3, 4))
    judge = Evaluator(cfrc.compile(matrix) if source == "matrix" else compiled(source), device)

    def scores(*x):
        score = judge.evaluate(x)
        return score.values, score.exploitability, judge.counterfactual_values(0, x)

    x = [torch.tensor(own, device=device, requires_grad=True) for own in random_profile(judge)]
    assert torch.autograd.gradcheck(scores, x, nondet_tol=1e-12)
    on_host = judge.evaluate(random_profile(judge)).exploitability
    assert float(on_host) == pytest.approx(scores(*x)[1].item())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda x: x[:1], "each of 2 players, not 1"),
        (lambda x: [x[0], x[1][:-1]], r"player 1's strategy must have 12 .* \(11,\)"),
        (
            lambda x: [x[0], np.where(np.arange(12) == 3, np.nan, x[1])],
            "player 1, infoset 'Q bet'.*nan",
        ),
        (lambda x: [x[0] * 2, x[1]], "player 0, infoset 'J'.*sum to 2"),
        (lambda x: [np.tile([1.5, -0.5], 6), x[1]], "player 0, infoset 'J'.*-0.5"),
        (lambda x: [np.stack([x[0], x[0] / 2]), x[1]], "infoset 'J'.*row 1.*sum to 0.5"),
        (lambda x: [np.stack([x[0]] * 2), np.stack([x[1]] * 3)], "not of 2 and 3"),
    ],
)
def test_bad_strategies_are_named(convert, change, words):
    judge = Evaluator(compiled(KUHN))
    for call in (judge.evaluate, lambda x: judge.best_response(0, x)):
        with pytest.raises(ArgumentError, match=words):
            call(convert[0](change(judge.uniform())))


def test_what_is_missing_is_named():
    with pytest.raises(ArgumentError, match="--expand"):
        Evaluator(cfrc.compile(make_spot()))
    with pytest.raises(PackError, match="--tensors"):
        Evaluator(compiled(KUHN)).tensors(0)
    for strategy in (None, 3, ["a", "b"]):
        with pytest.raises(ArgumentError, match="array"):
            Evaluator(compiled(KUHN)).evaluate(strategy)


def solve_as_lp(form):
    """Player 0's plan that maximises what player 1's dual bounds."""
    payoffs, (ours, e), (theirs, f) = form.payoffs().toarray(), *map(form.constraints, (0, 1))
    count, duals = len(payoffs), theirs.shape[0]
    found = linprog(
        np.append(np.zeros(count), -f),
        np.hstack([-payoffs.T, theirs.to_scipy().toarray().T]),
        np.zeros(theirs.shape[1]),
        np.hstack([ours.toarray(), np.zeros((len(e), duals))]),
        e,
        [(0, None)] * count + [(None, None)] * duals,
    )
    return -found.fun, found.x[:count]


def test_the_sequence_form_gives_the_value_to_an_lp_solver():
    form = SequenceForm(compiled(KUHN))
    value, plan = solve_as_lp(form)
    assert value == pytest.approx(-1 / 18)
    strategy = form.strategy(0, plan)
    assert form.plan(0, strategy) == pytest.approx(plan)
    score = Evaluator(compiled(KUHN)).evaluate([strategy, None])
    assert score.values[1] + score.gains[1] == pytest.approx(1 / 18)


def test_the_constraints_hold_the_locks():
    solver = Solver(compiled(KUHN), device="cpu")
    solver.lock_all(1, np.full(12, 0.5))
    assert solve_as_lp(SequenceForm(solver.policy().pack))[0] == pytest.approx(0.5)


def test_three_players_payoffs_are_a_tensor():
    form, judge = SequenceForm(compiled(KUHN_3)), Evaluator(compiled(KUHN_3))
    plans = [form.plan(player, own) for player, own in enumerate(judge.uniform())]
    assert np.einsum("ijk,i,j,k", form.payoffs(2).toarray(), *plans) == pytest.approx(-0.1875)
