"""Search in games that start before the flop."""

import random

import pytest

from cfrc_formats import ArgumentError, NotFoundError
from cfrc_formats.poker.cards import deal_name
from cfrc_runtime import Agent, Policy, evaluate, resolve
from support.paths import DATA

EXACT = {"dtype": "float64", "device": "cpu", "threads": 1}
GAMES = ["leduc", "two_card_flop", "four_rounds", "one_round", "no_board", "big_blind_first"]
PREFLOP = {
    "board": "",
    "pot": 0,
    "stack": 40,
    "blinds": [2, 1],
    "ranges": {"oop": "AA,KQs", "ip": "99,87s"},
    "preflop": {"raise": ["3x"], "limp": False},
    "tree": {"raise_cap": 2},
}


def acpc(name):
    return f"acpc:{DATA / 'games' / name}.game"


def play(agent, program, rng, seat):
    """Against random actions, any bet included. Gives each line at which the agent acted."""
    hole, lines = program.dealing.hole, []
    hand = deal_name(cards := rng.sample(program.deck, hole))
    if not program.stakes.limit:
        hand, cards = ("AsAh", "9s9h")[seat], [48, 49, 28, 29]
    deck, deals = [c for c in program.deck if c not in cards], filter(None, program.deals)
    rng.shuffle(deck)
    agent.deal(seat, hand)
    while not agent.is_over:
        if agent.actor is None:
            agent.observe(" ".join(deal_name([deck.pop()]) for _ in range(next(deals))))
        elif agent.actor == seat:
            lines.append(agent.line)
            agent.act()
        else:
            agent.observe(rng.choice([word for word in agent.legal if word != "f"]))
    return lines


@pytest.mark.parametrize("name", GAMES)
def test_limit_games(solved, tmp_path, name):
    solver, rng = solved(acpc(name), 10), random.Random(0)
    blueprint = solver.policy()
    program, before = blueprint._game.program, evaluate(blueprint.pack, blueprint)
    agent = Agent(blueprint, seconds=None, iterations=3, **EXACT)
    for seat in (0, 1):
        line = max((line for _ in range(3) for line in play(agent, program, rng, seat)), key=len)
        found = resolve(blueprint, line, iterations=1, **EXACT)
        after, other = evaluate(blueprint.pack, found.policy()), 1 - seat
        rise = after.values[other] + after.gains[other] - before.values[other] - before.gains[other]
        assert found.players == (seat,) and rise <= found.error + 1e-9
        assert resolve(blueprint, line, **EXACT).stopped_by == "target"
    if name in ("leduc", "no_board"):
        solver.save(tmp_path / "kept.cfrpack", keep="preflop")
        kept = Policy.load(tmp_path / "kept.cfrpack")
        assert kept.complete().exploitability < blueprint.exploitability + 0.01
        play(Agent(kept, seconds=None, iterations=3, **EXACT), program, rng, 1)


def test_a_game_without_blinds_is_searched_while_its_pot_is_empty(solved, tmp_path):
    text = (DATA / "games" / "leduc.game").read_text().replace("blind = 1 1", "blind = 0 0")
    (tmp_path / "free.game").write_text(text)
    blueprint = solved(f"acpc:{tmp_path / 'free.game'}", 2).policy()
    found = resolve(blueprint, "x x Ks", iterations=5, **EXACT)
    before, after = (evaluate(blueprint.pack, each) for each in (blueprint, found.policy()))
    assert (
        after.values[1] + after.gains[1] <= before.values[1] + before.gains[1] + found.error + 1e-9
    )
    assert resolve(blueprint, "x x Ks", **EXACT).stopped_by == "target"


def test_a_limit_game_has_no_other_bets(solved):
    blueprint = solved(acpc("leduc")).policy()
    (agent := Agent(blueprint, search=None)).deal(1, "Ks")
    with pytest.raises(NotFoundError, match="legal actions"):
        agent.observe("b7")
    with pytest.raises(ArgumentError, match="limit"):
        resolve(blueprint, "", bets=["50%"])


@pytest.mark.parametrize(
    "streets",
    [
        {"last_street": "preflop"},
        {"showdown": "flop", "last_street": "flop", "flop": {"bet": ["50%"]}},
    ],
    ids=["runouts", "flop"],
)
def test_preflop_spots(solved, streets):
    blueprint, rng = solved(PREFLOP | streets, 2).policy(), random.Random(1)
    found = resolve(blueprint, "b5", iterations=2, **EXACT)
    assert list(found[0, "AsAh b5"]) == ["f", "c", "b15"]
    found.policy().pack.verify()
    with pytest.raises(NotFoundError, match="b4 to b40"):
        resolve(blueprint, "b3")
    agent = Agent(blueprint, seconds=0.2, iterations=2, **EXACT)
    for hand in range(8):
        play(agent, blueprint._game.program, rng, hand % 2)
