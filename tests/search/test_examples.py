"""The examples of the agent, and its study."""

import random
import re
import runpy
import statistics
import sys
from types import SimpleNamespace

import pytest

from cfrc.bench.studies import search
from cfrc_runtime import Agent
from support.paths import DATA, EXAMPLES


def run(monkeypatch, capsys, name, *words):
    monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
    runpy.run_path(str(EXAMPLES / name), run_name="__main__")
    return [float(number) for number in re.findall(r"[-+]\d+\.\d+", capsys.readouterr().out)]


def test_search_beats_a_blueprint_that_plays_evenly(solved, tmp_path, monkeypatch, capsys):
    solved("river", 0).save(path := tmp_path / "even.cfrpack")
    words = path, "--deals", 60, "--search", "unsafe"
    mean, least, most = run(monkeypatch, capsys, "agent_against_blueprint.py", *words)
    assert 0 < least < mean < most


def test_the_duplicate_match_pays_the_blueprints_value(river):
    example = runpy.run_path(str(EXAMPLES / "agent_against_blueprint.py"))
    dealer, agents = (
        example["Dealer"](river, random.Random(0)),
        [Agent(river, search=None) for _ in "ab"],
    )
    won = [example["play"](agents, dealer, *dealer.deal(), seed) for seed in range(600)]
    error = statistics.stdev(won) / len(won) ** 0.5
    assert statistics.mean(won) == pytest.approx(river.value - dealer.pot / 2, abs=3 * error)


@pytest.mark.parametrize("name", ["leduc", "two_card_flop", "no_board"])
def test_openspiel_pays_what_the_agent_has_counted(solved, name):
    pyspiel = pytest.importorskip("pyspiel")
    play_hand = runpy.run_path(str(EXAMPLES / "agent_in_openspiel.py"))["play_hand"]
    path = DATA / "games" / f"{name}.game"
    game = pyspiel.universal_poker.load_universal_poker_from_acpc_gamedef(path.read_text())
    agent, rng = (
        Agent(solved(f"acpc:{path}").policy(), iterations=2, dtype="float64"),
        random.Random(0),
    )
    for hand in range(10):
        won = play_hand(game, agent, hand % 2, rng)
        assert agent.is_over and abs(won) in (0, min(agent.paid))


def test_the_study_times_decisions_that_reach_their_target():
    small = search.SPOT | {"ranges": {"oop": "AsTs,QQ,97s", "ip": "AsTs,KK,JTs"}}
    rows = list(
        search.measure(small, SimpleNamespace(device="cpu", target="5%", options={"threads": 1}))
    )
    assert [(row["street"], row["decisions"], row["reached"]) for row in rows] == [
        ("turn", 5, True),
        ("river", 5, True),
    ]
