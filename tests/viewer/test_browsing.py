"""The parts of the Python API that are for finding one's way about a game."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import NotFoundError
from cfrc_runtime import Policy, Solver
from cfrc_runtime.poker.unmerge import unmerged
from cfrc_runtime.solve import browsing
from viewer.serving import TURN


def leaves(policy, path=()):
    """Each one's path and nodes."""
    nodes = policy.walk(path)
    if not nodes[-1].actions:
        yield path, nodes
    for action in nodes[-1].actions:
        yield from leaves(policy, (*path, action))


@pytest.fixture(scope="module")
def dice():
    solver = Solver(cfrc.compile("builtin:liars_dice(dice=1,sides=3)"), dtype="float64")
    solver.set_root_ranges([1, 2, 4], [3, 1, 1])
    solver.lock(1, "2 1-2", {"2-2": 0.25, "Liar": 0.75})
    solver.step(5)
    return solver.policy()


@pytest.mark.parametrize("name", ["three", "matrix", "dice"])
def test_a_walk_adds_up_to_the_value_and_meets_the_links(folder, name):
    policy = Policy.load(folder / f"{name}.cfrpack")
    ends = list(leaves(policy))
    assert sum(nodes[-1].reach for _, nodes in ends) == pytest.approx(1)
    value = sum(nodes[-1].reach * nodes[-1].payoffs[0] for _, nodes in ends)
    assert value == pytest.approx(policy.value, abs=1e-5)
    for path, nodes in ends:
        own = [(at.key, taken) for at, taken in zip(nodes, path, strict=False) if at.actor == 0]
        assert policy.links(0, own[-1][0]).before == own[:-1]
        for key, taken in own[-2:-1]:
            assert own[-1][0] in policy.links(0, key).after[taken]
    with pytest.raises(NotFoundError, match="no action 'nonsense'"):
        policy.walk(["nonsense"])


def test_dice_reports_equal_sums_over_every_history(dice):
    reach, worth = {}, {}
    for path, nodes in leaves(dice):
        for at, (node, action) in enumerate(zip(nodes[2:], path[2:], strict=False), 2):
            steps = zip(nodes[at + 1 :], path[at + 1 :], strict=False)
            onward = np.prod([later.actions[taken] for later, taken in steps])
            infoset = node.actor, node.key
            reach.setdefault(infoset, {})[path[:at]] = node.reach
            won = node.reach * onward * nodes[-1].payoffs[node.actor]
            worth[infoset, action] = worth.get((infoset, action), 0) + won
    for infoset, histories in reach.items():
        report = dice.report(*infoset)
        assert report.reach == pytest.approx(total := sum(histories.values()))
        assert report.locked == (infoset == (1, "2 1-2"))
        for action, value in report.values.items():
            assert (value or 0) * total == pytest.approx(worth[infoset, action], abs=1e-12)


@pytest.mark.parametrize(("name", "text"), [("hex", "X"), ("dice", "2 1-1"), ("three", "")])
def test_a_search_that_goes_on_finds_each_key_once(folder, monkeypatch, name, text):
    monkeypatch.setattr(browsing, "_MOST_READ", 7)
    policy = Policy.load(folder / f"{name}.cfrpack")
    keys = (found := policy.search(1, text, count=3)).keys
    while found.read < found.total:
        keys += (found := policy.search(1, text, start=found.read, count=3)).keys
    assert sorted(keys) == sorted(key for key in policy.keys(1) if text.lower() in key.lower())


def test_steps_name_and_size_the_moves(folder):
    *_, facing, end = Policy.load(folder / "river.cfrpack").line_steps("x b214 f")
    assert (facing.player, facing.pot, facing.stacks, end.kind) == (0, 428, [895, 681], "fold")
    assert [(move.verb, move.amount, move.pots) for move in facing.moves] == [
        ("fold", 0, None),
        ("call", 214, None),
        ("raise", 599, 385 / 642),
        ("all-in", 895, 681 / 642),
    ]
    deal = Policy.load(folder / "kept.cfrpack").line_steps("x x")[-1]
    assert (deal.street, deal.coming, len(deal.cards), deal.resolved) == ("river", 1, 48, True)


def test_unmerging_equals_compiling_without_isomorphism():
    merged = cfrc.compile(TURN)
    assert merged.summary.symmetries == 6
    assert unmerged(merged.contents).digest() == cfrc.compile(TURN, isomorphism=False).digest()
