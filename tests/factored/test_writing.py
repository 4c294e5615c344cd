"""Any way to write the same game gives the same A, and a wrong one is refused by name."""

from dataclasses import replace

import numpy as np
import pytest

import cfrc
from cfrc import FactoredGame, Forest, Notation, Sets, Terms
from cfrc_formats import GameError, NotFoundError
from cfrc_runtime import Evaluator, Solver

COIN = Forest(parent=[0], sizes=[2], actions=[0, 1], action_keys=["heads", "tails"])
SIDES = Sets(listed=[1, 2])
PENNIES = Terms(sets=(SIDES, SIDES), pairs=[[0, 0], [0, 1], [1, 0], [1, 1]], payoff=[1, -1, -1, 1])
TWICE = Forest(parent=[0, 2, 1], sizes=[2, 1, 1], actions=[0, 1, 0, 0], action_keys=["a", "b"])
TWICE_TERMS = replace(PENNIES, sets=(Sets(listed=[4, 3]), SIDES))


def game(forest=COIN, terms=PENNIES, second=COIN, **rest):
    return FactoredGame(forests=(forest, second), terms=[terms], **rest)


def spelled(steps, of_infosets=(0, 1, 2), **rest):
    notation = Notation(blank=["-", "-"], steps=steps, **rest)
    forests = replace(TWICE, steps=of_infosets), replace(COIN, steps=[0])
    return FactoredGame(forests=forests, terms=[TWICE_TERMS], notation=notation)


def random_sets(draw, actions, copies):
    """With a matrix of how often each set holds each action, for each copy."""
    listed = draw.integers(actions, size=(draw.integers(1, 6), copies))
    holds, unions = list(np.eye(actions)[listed]), []
    for _ in range(draw.integers(12)):
        unions.append(draw.integers(len(holds), size=draw.integers(1, 4)))
        holds.append(sum(holds[member] for member in unions[-1]))
    members = [member for union in unions for member in union]
    return Sets(listed=listed + 1, sizes=list(map(len, unions)), members=members), holds


@pytest.mark.parametrize("seed", range(12))
def test_any_nest_of_unions_and_copies_gives_its_matrix(seed, make_solver):
    """Single pairs take up the chance that the random terms leave."""
    draw, shape, families = np.random.default_rng(seed), (5, 4), []
    chance, payoff = np.zeros((2, *shape))
    for copies in draw.choice([1, 3, 8, 13], size=3):
        sets, holds = zip(*(random_sets(draw, count, copies) for count in shape), strict=True)
        pairs = draw.integers(list(map(len, holds)), size=(draw.integers(1, 7), 2))
        blocks = np.array([holds[0][i].T @ holds[1][j] for i, j in pairs])
        share, pays = 0.3 / blocks.sum(axis=0).max(), draw.integers(-2, 3, size=len(pairs))
        families.append(Terms(sets=sets, pairs=pairs, payoff=pays, chance=share))
        chance += share * blocks.sum(axis=0)
        payoff += share * np.tensordot(pays, blocks, 1)
    singles = tuple(Sets(listed=np.arange(count) + 1) for count in shape)
    families.append(
        Terms(sets=singles, pairs=np.argwhere(chance < 1), payoff=0, chance=1 - chance.ravel())
    )
    forests = tuple(
        Forest(parent=[0], sizes=[n], actions=range(n), action_keys=list("abcde")) for n in shape
    )
    (pack := cfrc.compile(FactoredGame(forests=forests, terms=families))).verify()
    (solver := make_solver(pack, rule="cfr")).step(2)
    x = [solver.strategy(player) for player in (0, 1)]
    assert solver.exploitability() == pytest.approx(
        ((payoff @ x[1]).max() - (x[0] @ payoff).min()) / 2
    )
    np.testing.assert_allclose(Evaluator(pack).action_values(1, x), -x[0] @ payoff, atol=1e-12)


def test_a_player_may_have_no_move_and_nobody_need_be_paid(make_solver):
    idle = Forest(parent=[], sizes=[], actions=[], action_keys=[])
    for payoff, best in ([1, 3], 3), (0, 0):
        terms = Terms(sets=(SIDES, Sets(listed=[0])), pairs=[[0, 0], [1, 0]], payoff=payoff)
        (pack := cfrc.compile(game(terms=terms, second=idle))).verify()
        assert make_solver(pack).solve(1e-3).value == pytest.approx(best, abs=2e-3)


def test_keys_and_tensors_follow_their_infosets_into_the_packs_order():
    steps = [{}, {0: "b", 1: "10"}, {0: "a", 1: "1"}]
    judge = Evaluator(pack := cfrc.compile(spelled(steps, ignored=[1], tensors=[[1], [20], [300]])))
    assert list(judge.keys(0)) == ["--", "a1", "b10"]
    assert judge.tensors(0).tolist() == [[1], [301], [21]]
    assert judge.tensors(0, slice(2, 9)).tolist() == [[21]]
    assert judge.legal_actions(0, slice(0, 2)).tolist() == [[True, True], [True, False]]
    policy = Solver(pack, device="cpu").policy()
    assert policy.report(0, "b777").key == "b10"
    with pytest.raises(NotFoundError, match="player 1 has no infoset 'a1'; player 0 has"):
        policy[1, "a1"]
    listed = cfrc.compile(game(replace(TWICE, keys=["root", "b", "a"]), TWICE_TERMS))
    assert list(Evaluator(listed).keys(0)) == ["root", "a", "b"]


def test_a_key_that_an_ignored_field_could_cut_two_ways_finds_its_own_infoset():
    steps = [{}, {0: "12", 1: "3"}, {0: "1", 1: "9" * 70}]
    policy = Solver(cfrc.compile(spelled(steps, ignored=[1])), device="cpu").policy()
    assert [policy.report(0, key).key for key in policy.keys(0)] == ["--", "1" + "9" * 70, "123"]
    assert (0, "18") in policy and (0, "128") not in policy  # which could be either


def chain(depth, actions):
    """Player 0's first action leads on, and the others end the game. Player 1 never moves."""
    forest = Forest(
        parent=[0, *range(1, (depth - 1) * actions, actions)],
        sizes=[actions] * depth,
        actions=[*range(actions)] * depth,
        action_keys=list(map(str, range(actions))),
    )
    ends = sorted({*range(depth * actions + 1)} - {*forest.parent})
    return forest, Forest(parent=[], sizes=[], actions=[], action_keys=[]), ends


def paid_at(ends):
    pairs = [(at, 0) for at in range(len(ends))]
    return Terms(sets=(Sets(listed=ends), Sets(listed=[0])), pairs=pairs, payoff=1)


@pytest.mark.parametrize("actions", [10, 11])
def test_a_leaf_is_missed_however_rarely_play_gets_there(actions):
    forest, idle, ends = chain(12, actions)
    cfrc.compile(game(forest, paid_at(ends), idle)).verify()
    for wrong in ends[:-1], [*ends, ends[-1]]:
        with pytest.raises(GameError, match="miss a leaf"):
            cfrc.compile(game(forest, paid_at(wrong), idle))
    forest, idle, ends = chain(3000, 2)  # too deep for that check, which must not misfire
    cfrc.compile(game(forest, paid_at(ends), idle))


def test_a_look_up_does_not_try_every_way_to_cut_a_key():
    forest, idle, ends = chain(60, 2)
    notation = Notation(blank=[""] * 60, steps=[{field: "a"} for field in range(60)])
    forests = replace(forest, steps=range(60)), replace(idle, steps=[])
    pack = cfrc.compile(FactoredGame(forests=forests, terms=[paid_at(ends)], notation=notation))
    policy = Solver(pack, device="cpu").policy()
    assert (0, "a" * 30) in policy and (0, "a" * 30 + "b") not in policy


def with_sets(**changes):
    return game(terms=replace(PENNIES, sets=(SIDES, replace(SIDES, **changes))))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (game(replace(COIN, parent=[1])), "infoset 0 follows infoset 0"),
        (game(replace(COIN, parent=[3])), r"forests\[0\].parent\[0\] is 3, outside 0..2"),
        (game(replace(COIN, parent=[0.0])), "must hold whole numbers"),
        (game(replace(COIN, sizes=[0])), r"sizes\[0\] is 0"),
        (game(replace(COIN, sizes=[2**29 + 1])), "the limit is"),
        (game(replace(COIN, actions=[1, 0])), "rising order"),
        (game(replace(COIN, actions=[0])), r"actions has the shape \(1,\), not \(2,\)"),
        (game(replace(COIN, action_keys="ht")), "must be a list of strings"),
        (game(replace(COIN, action_keys=["h", "h"])), "holds 'h' twice"),
        (game(replace(COIN, keys=[1])), "not a string"),
        (game(replace(COIN, keys=["a", "b"])), "2 keys for 1 infosets"),
        (game(replace(COIN, steps=[0])), "need the game's notation"),
        (replace(game(), forests=(COIN,) * 3), "two forests, not 3"),
        (replace(game(), terms=[]), "needs terms"),
        (replace(game(), terms=PENNIES), "terms must be a list of Terms"),
        (replace(game(), title=3), "title must be a str"),
        (replace(game(), terms=[PENNIES] * 2), "add up to 2, not 1"),
        (game(terms=replace(PENNIES, pairs=[[0, 0], [0, 1], [1, 0], [1, 0]])), "miss a leaf"),
        (game(terms=replace(PENNIES, pairs=[[0, 0], [0, 2]])), r"pairs\[:, 1\]\[1\] is 2"),
        (game(terms=replace(PENNIES, pairs=[[0, 0], [0]])), "rows of one length"),
        (game(terms=replace(PENNIES, payoff=[1, 2])), "one for each of 4 terms"),
        (game(terms=replace(PENNIES, payoff=[1, 1, np.nan, 1])), r"payoff\[2\] is nan"),
        (game(terms=replace(PENNIES, chance=0)), r"chance\[0\] is 0"),
        (game(terms=replace(PENNIES, sets=SIDES)), "sets must be a list of Sets"),
        (with_sets(listed=[1, 3]), r"listed\[1\] is 3"),
        (with_sets(listed=[]), "lists no sequence"),
        (with_sets(listed=1), "has the shape"),
        (with_sets(listed=[[1, 1], [2, 2]]), "1 copies, and the other's 2"),
        (with_sets(sizes=[1], members=[2]), "set 2 holds set 2"),
        (with_sets(sizes=[2], members=[0]), "members has the shape"),
        (spelled([{}, {0: "a"}, {0: "a"}]), "the same key"),
        (spelled([{}, {0: "a", 1: "bc"}, {0: "ab", 1: "c"}]), "the same key"),
        (spelled([{}, {0: "a", 1: "bc"}, {0: "ab", 1: "c"}], ignored=[1]), "the same key"),
        (spelled([{}, {0: "a", 1: "b"}, {0: "a", 1: "c"}], ignored=[1]), "the same key"),
        (spelled([[], ["a"], ["b"]]), "steps must be a list of Mapping"),
        (spelled(None), "steps must be a list of Mapping"),
        (game(notation={"blank": []}), "must be a Notation"),
        (spelled([{0: "r"}, {0: "a"}, {1: "b"}]), "write the same field"),
        (spelled([{}, {0: "-"}, {1: "b"}]), "blank text"),
        (spelled([{}, {2: "a"}, {1: "b"}]), r"steps\[1\]\[0\] is 2"),
        (spelled([{}, {0: "a"}]), r"steps\[2\] is 2"),
        (spelled([{}, {0: "a"}, {0: "b"}], tensors=[[1]]), "each of 3 steps"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_fault_is_named(wrong, message):
    with pytest.raises(GameError, match=message):
        cfrc.compile(wrong)
