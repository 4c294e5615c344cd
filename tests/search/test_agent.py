"""The agent, at a table that the tests keep."""

import itertools
import random
import subprocess
import sys

import pytest

from cfrc_formats import ArgumentError, NotFoundError
from cfrc_runtime import Agent, resolve, translate
from cfrc_runtime.search import effort

QUICK = {"seconds": None, "iterations": 5, "device": "cpu", "threads": 1}
CARDS = "9d", "4s", "Qh", "3c"


def play(agent, rng, player):
    """Against any legal action. The test counts the chips for itself, and gives the line."""
    agent.deal(player, ("AsAh", "AdKd")[player])
    paid, before = [0, 0], 0
    while not agent.is_over:
        if (actor := agent.actor) is None:
            agent.observe(rng.choice(CARDS))
            before = paid[0]
            continue
        owed = paid[1 - actor] - paid[actor]
        least, most = min(max(paid) + max(owed, 1), 400) - before, 400 - before
        bets = [f"b{total}" for total in range(least, most + 1)] * (max(paid) < 400)
        passive = ["f", "c"] if owed else ["x"]
        if actor == player:
            assert (word := agent.act()) in passive + bets
        else:
            agent.observe(
                word := rng.choice([passive[-1], *rng.sample(bets, bool(bets)), *bets[:1]])
            )
        paid[actor] = (
            before + int(word[1:]) if word[0] == "b" else paid[actor] + owed * (word == "c")
        )
        assert list(agent.paid) == paid
    return agent.line


@pytest.mark.parametrize("search", [None, "gadget", "max-margin", "unsafe"])
def test_it_plays_legally_whatever_the_opponent_bets_and_repeats_itself(turn, search):
    def lines(seed):
        agent, rng = Agent(turn, seed=seed, search=search, **QUICK), random.Random(0)
        return [play(agent, rng, hand % 2) for hand in range(8 if search else 100)]

    assert lines(1) == lines(1)
    assert search or lines(1) != lines(2)


def test_it_searches_after_translating_where_time_allows(turn, monkeypatch):
    agent, rng = Agent(turn, bets=["150%"], **QUICK), random.Random(0)
    monkeypatch.setattr(agent, "_can_search", lambda position: len(position.place.cards) == 5)
    assert any(play(agent, rng, hand % 2) and agent.last for hand in [*range(30)])
    for hand in range(30):
        play(agent, rng, hand % 2)


def test_a_kept_pack_is_a_blueprint_too(solved, tmp_path, monkeypatch):
    solved().save(tmp_path / "kept.cfrpack", keep="turn")
    agent, rng = Agent(tmp_path / "kept.cfrpack", **QUICK), random.Random(0)
    monkeypatch.setattr(agent, "_can_search", lambda position: len(position.place.cards) == 5)
    for hand in range(12):
        play(agent, rng, hand % 2)
    agent.deal(1, "AdKd")
    agent.observe("x x 9c x")
    assert agent.last.line == "x x 9c"


def test_it_answers_a_bet_off_the_tree_as_resolve_does(turn):
    (agent := Agent(turn, **QUICK)).deal(1, "AdKd")
    agent.observe("b45")
    assert agent.strategy() == resolve(turn, "b45", target="0.25%", **QUICK)[1, "AdKd b45"]
    assert agent.last.line == "b45"


def test_it_translates_by_the_mapping(river):
    agent, counts = Agent(river, search=None), {"b50": 0, "b100": 0}
    for _ in range(700):
        agent.deal(1, "AdKd")
        agent.observe("b75")
        (read,) = [bet for bet in counts if agent.strategy() == river[1, f"AdKd {bet}"]]
        counts[read] += 1
    assert counts["b50"] / 700 == pytest.approx(translate(0.5, 0.75, 1), abs=0.06)


@pytest.mark.parametrize(
    ("before", "call", "error", "message"),
    [
        ("", ("observe", "c"), NotFoundError, "legal actions are x, b1 to b400"),
        ("", ("observe", "b45.5"), NotFoundError, "steps of 1"),
        ("", ("observe", "b45 b50"), NotFoundError, "b90 to b400"),
        ("", ("observe", "9d"), NotFoundError, "not an action"),
        ("", ("observe", None), ArgumentError, "name an action"),
        ("", ("act",), ArgumentError, "the opponent acts"),
        ("", ("deal", 0, "KsKd"), NotFoundError, "Ks is already on the board"),
        ("", ("deal", 0, "AdAd"), NotFoundError, "two different cards"),
        ("", ("deal", 0, "3c3d"), NotFoundError, "range does not hold"),
        ("b45 c", ("observe", "Ad"), NotFoundError, "Ad is already in the agent's hand"),
        ("b45 c", ("observe", "7s"), NotFoundError, "7s is already on the board"),
        ("x x", ("act",), ArgumentError, "cards come"),
    ],
)
def test_a_refusal_leaves_it_as_it_was(turn, before, call, error, message):
    hurt, spared = agents = [Agent(turn, search=None) for _ in range(2)]
    for agent in agents:
        agent.deal(1, "AdKd")
        before and agent.observe(before)
    with pytest.raises(error, match=message):
        getattr(hurt, call[0])(*call[1:])
    assert hurt.line == spared.line == before
    first, second = ([play(agent, random.Random(k), 1) for k in range(20)] for agent in agents)
    assert first == second


@pytest.mark.parametrize(
    ("tick", "line", "is_used"), [(0.02, "x", False), (0.02, "b30", True), (0.2, "b30", False)]
)
def test_a_search_that_the_clock_ends(solved, monkeypatch, tick, line, is_used):
    blueprint, ticks = solved("river", 2000).policy(), itertools.count()
    agent = Agent(blueprint, seconds=0.5, search="max-margin", target=0, device="cpu")
    monkeypatch.setattr(effort.Effort, "elapsed", property(lambda _: next(ticks) * tick))
    agent.deal(1, "AdKd")
    agent.observe(line)
    agent.act()
    assert (agent.last and agent.last.stopped_by) == ("seconds" if is_used else None)


def test_what_cannot_be_solved_in_time_is_not_tried(turn):
    (agent := Agent(turn, seconds=1e-4)).deal(1, "AdKd")
    agent.observe("b45")
    assert agent.act() in ("f", "c") and agent.last is None


def test_it_needs_no_compiler(turn, tmp_path):
    turn.pack.save(tmp_path / "turn.cfrpack")
    script = (
        "import sys, cfrc_runtime\n"
        "agent = cfrc_runtime.Agent(sys.argv[1], seconds=None, iterations=2, dtype='float64')\n"
        "agent.deal(1, 'AdKd'); agent.observe('b45'); agent.act()\n"
        "assert agent.last and not {'cfrc', 'phevaluator', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "turn.cfrpack"], check=True)
