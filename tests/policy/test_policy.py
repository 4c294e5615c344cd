import random
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, NotFoundError, PackError
from cfrc_runtime import Policy
from support.random_games import chance, decide, random_game, spec_of, with_payoffs, with_root
from support.reference import Game, ReferenceSolver
from support.spots import make_spot


def profile_of(policy):
    return {(p, key): list(policy[p, key].values()) for p in (0, 1) for key in policy.keys(p)}


def test_the_policy_is_the_average_of_plain_cfr(solve):
    spec = random_game(1, zeros=0)
    reference = ReferenceSolver(spec, rule="cfr")
    reference.step(5)
    policy = Policy.load(solve(spec, 5))
    assert profile_of(policy) == {k: pytest.approx(row) for k, row in reference.average().items()}


@pytest.mark.parametrize("seed", range(3))
def test_reports_match_a_walk_of_the_changed_game(solve, seed):
    spec, rng = random_game(seed, root_branches=3), np.random.default_rng(seed)
    payoffs, weights = rng.normal(size=len(spec.payoffs)), [1, 0, 3]

    def change(solver):
        solver.set_payoffs(payoffs)
        solver.set_root_ranges(weights)

    policy = Policy.load(solve(spec, change=change))
    game, profile = Game(with_root(with_payoffs(spec, payoffs), weights)), profile_of(policy)
    for player in (0, 1):
        others, own = (game.opponent_reach(profile, each) for each in (player, 1 - player))
        for report in policy.reports(player):
            nodes = game.members[player, report.key]
            allowed = sum(others[node] * node.chance for node in nodes)
            assert report.counterfactual_reach == pytest.approx(allowed)
            assert report.reach == pytest.approx(allowed * own[nodes[0]])
            for at, action in enumerate(report.strategy):
                below = (others[node] * game.value(profile, node.children[at]) for node in nodes)
                worth = sum(below) * (1 - 2 * player)
                assert report.counterfactual_values[action] == pytest.approx(worth)
                assert report.values[action] == (
                    pytest.approx(worth / allowed) if allowed else None
                )


def test_player_1_is_paid_what_is_left_of_a_constant_sum(solve):
    tree = chance(a=(0.25, decide(1, "s", left=(3, 7), right=(6, 4))), b=(0.75, (5, 5)))
    report = Policy.load(solve(spec_of(tree))).report(1, "s")
    assert report.values == {"left": 7, "right": 4}
    assert report.counterfactual_values == {"left": 1.75, "right": 1}


def test_a_lock_is_played_even_where_its_player_never_goes(solve):
    def change(solver):
        solver.lock(0, "J", {"bet": 1})
        solver.lock(0, "J check bet", {"fold": 0.3, "call": 0.7})

    report = Policy.load(solve("builtin:kuhn", change=change)).report(0, "J check bet")
    assert report.strategy == pytest.approx({"fold": 0.3, "call": 0.7})
    assert (report.locked, report.reach) == (True, 0)
    assert report.values == pytest.approx({"fold": -1, "call": -2})


@pytest.mark.parametrize("rng", [random.Random(0), np.random.default_rng(0)])
def test_sampling_follows_the_strategy(solve, rng):
    spec = spec_of(decide(0, "s", never=0, rare=1, often=2, nor=3))
    policy = Policy.load(solve(spec, change=lambda solver: solver.lock(0, "s", [0, 0.2, 0.8, 0])))
    drawn = Counter(policy.sample(0, "s", rng) for _ in range(2000))
    assert set(drawn) == {"rare", "often"}
    assert drawn["rare"] / 2000 == pytest.approx(0.2, abs=0.03)


def test_arrays_need_no_labels_and_follow_the_order_of_keys(solve, kuhn):
    bare = Policy.load(solve("builtin:kuhn", 500, labels=False, tree=False))
    labelled = Policy.load(kuhn)
    for player in (0, 1):
        arrays, values = bare.arrays(player), bare.values(player)
        for at, key in enumerate(labelled.keys(player)):
            own, report = slice(*arrays.first[at : at + 2]), labelled.report(player, key)
            assert list(arrays.probability[own]) == list(report.strategy.values())
            assert list(values.counterfactual_value[own]) == [
                *report.counterfactual_values.values()
            ]
            assert values.reach[at] == report.reach
    with pytest.raises(PackError, match="--no-labels"):
        bare[0, "J"]


def test_changing_the_arrays_leaves_the_policy_alone(kuhn):
    policy = Policy.load(kuhn)
    policy.arrays(0).probability[:] = 0
    assert sum(policy[0, "J"].values()) == pytest.approx(1)


def test_blank_labels_are_looked_up_by_number(solve):
    spec = spec_of(decide(0, " ", a=1, b=0))
    policy = Policy.load(solve(replace(spec, infoset_numbers=np.array([7]))))
    assert (list(policy.keys(0)), list(policy.keys(1))) == (["#7"], [])


def test_bad_look_ups_say_what_is_wrong(kuhn):
    policy = Policy.load(kuhn)
    assert (0, "J") in policy and (1, "J") not in policy
    wrong = {(0, "J bet"): "player 1 has", (2, "J"): "0 and 1", "J": "player, key", (0, 3): "str"}
    for infoset, message in wrong.items():
        with pytest.raises(NotFoundError, match=message):
            policy[infoset]
    with pytest.raises(ArgumentError, match="hold'em"):
        policy.line_arrays()
    with pytest.raises(PackError, match="not solved"):
        Policy.load(cfrc.compile("builtin:kuhn"))


def test_look_ups_import_no_solver_and_no_compiler(kuhn, solve):
    script = """
import random, sys
from cfrc_runtime import Policy, evaluate
game, spot = map(Policy.load, sys.argv[1:])
game.sample(0, "J", random), game.report(1, "Q bet"), game.values(0), evaluate(game.pack, game)
spot[0, "AsAh"], spot.line_arrays("x")
print(sorted({"torch", "numba", "cfrc"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, kuhn, solve(make_spot(), 0)]
    assert subprocess.check_output(command, text=True).strip() == "[]"


def test_asking_for_a_missing_key_looks_for_no_similar_one(solve, monkeypatch):
    policy = Policy.load(solve(random_game(1), 1))
    monkeypatch.delattr("difflib.get_close_matches")
    assert (0, next(policy.keys(0))) in policy
    assert not any(each in policy for each in [(0, "missing"), (2, ""), (0, 1), "missing"])
