"""The committed packs of format 1, read by cfrc and by the format page, against theory."""

import hashlib
from itertools import combinations

import msgpack
import numpy as np
import pytest

import cfrc
from cfrc_formats import Pack
from cfrc_runtime import Policy, Solver
from support.plain_pack import COMMITTED, PlainPack
from support.random_games import jittered, kuhn
from support.reference import ReferenceSolver

KUHN, TURN = COMMITTED / "kuhn-1.0.cfrpack", COMMITTED / "polar-turn-1.0.cfrpack"


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [("kuhn", -1 / 18, 1e-3), ("kuhn-raw", -1 / 18, 1e-3), ("polar-turn", 75, 0.2)],
)
def test_a_committed_pack_verifies_and_solves(name, value, error):
    pack = Pack.load(COMMITTED / f"{name}-1.0.cfrpack")
    pack.verify()
    assert pack.version == "1.0"
    assert Solver(pack, device="cpu").solve().value == pytest.approx(value, abs=error)


@pytest.mark.parametrize(("solved", "value"), [(KUHN, -1 / 18), (TURN, 75)], ids=["kuhn", "turn"])
def test_a_committed_state_resumes(solved, value):
    solver = Solver(solved, resume=True, device="cpu")
    solver.step(10)
    assert solver.iterations > 1000
    assert solver.value() == pytest.approx(value, rel=1e-3)
    assert solver.exploitability() < 1e-3 * abs(value)


def test_committed_strategies_are_the_known_equilibria():
    policy = Policy.load(KUHN)
    assert policy[1, "Q bet"] == pytest.approx({"fold": 2 / 3, "call": 1 / 3}, abs=1e-4)
    assert policy[0, "K"]["bet"] == pytest.approx(3 * policy[0, "J"]["bet"], abs=1e-4)
    policy = Policy.load(TURN)
    assert policy[0, "7c6c x x 4s"]["b100"] == pytest.approx(0.5, abs=0.02)
    assert policy[0, "7c6c x x 7d"]["b100"] == pytest.approx(1, abs=0.05)


def test_the_page_is_enough_to_read_an_explicit_strategy(kuhn_pack):
    slots, labels, matrix = kuhn_pack["slots"], kuhn_pack["labels"], kuhn_pack["sequence"]
    average, plan, strategy = kuhn_pack["strategy"]["average"], np.ones(26), {}
    text, start = labels["infoset_keys.text"].tobytes(), labels["infoset_keys.start"]
    for infoset, parent in enumerate(slots["parent"]):
        own = slice(*slots["first"][infoset : infoset + 2])
        key = text[start[infoset] : start[infoset + 1]].decode()
        strategy[key] = average[own] / average[own].sum()
        plan[own] = plan[parent] * strategy[key]
    assert strategy["J check"] == pytest.approx([2 / 3, 1 / 3], abs=1e-4)
    value = matrix["payoff"] @ (plan[matrix["row"]] * plan[matrix["column"]])
    assert value == pytest.approx(-1 / 18, abs=1e-6)


def test_the_page_is_enough_to_read_a_holdem_strategy(turn_pack):
    def card(name):
        return 4 * "23456789TJQKA".index(name[0]) + "shdc".index(name[1])

    program, combos = turn_pack["holdem"], list(combinations(range(52), 2))
    rivers = [
        each
        for each in range(52)
        if each not in program["board"] and program["symmetries"][:, each % 4].min() == each % 4
    ]
    assert turn_pack.summary["boards"] == [1, len(rivers)]

    def bets(river):
        """OOP has one decision on the river, so its rows are the check and the bet."""
        strength = program["strength.0"][board := rivers.index(card(river))]
        lanes = [hand for hand in np.argsort(strength, kind="stable") if strength[hand] >= 0]
        check, bet = turn_pack["strategy"]["average.1.0"][board, :, : len(lanes)]
        return dict(
            zip((combos[at] for at in program["hands.0"][lanes]), bet / (check + bet), strict=True)
        )

    nuts, clubs, diamonds = (
        (card(a), card(b)) for a, b in (("Ts", "Js"), ("6c", "7c"), ("6d", "7d"))
    )
    assert bets("4s") == pytest.approx({nuts: 1, clubs: 0.5, diamonds: 0.5}, abs=0.02)
    assert bets("Ts") == pytest.approx({clubs: 0, diamonds: 0}, abs=0.02)
    assert bets("7d") == pytest.approx({nuts: 1, clubs: 1}, abs=0.05)


def test_explicit_regrets_are_in_the_pages_units(path):
    spec = jittered(kuhn())
    solver, reference = Solver(cfrc.compile(spec), rule="dcfr"), ReferenceSolver(spec, rule="dcfr")
    solver.set_payoffs(100 * solver.payoffs())
    solver.step(5)
    reference.step(5)
    solver.save(path)
    pack = PlainPack.read(path.read_bytes())
    unit = 2 ** np.ceil(np.log2(100 * pack["sequence"]["magnitude"].max()))
    assert pack["state"]["regret"][:2] * unit / 100 == pytest.approx(reference.regret[0, "J"])


def test_holdem_regrets_are_in_the_pages_units(path):
    solver = Solver(cfrc.compile(COMMITTED / "polar-turn.toml"), rule="cfr", device="cpu")
    solver.step(1)
    solver.save(path)
    # On the first river, 2s, the nuts are in the last of three lanes. Against each of IP's two
    # hands, a check wins half a pot, and a bet that is called half the time wins a whole one.
    regret = PlainPack.read(path.read_bytes())["state"]["regret.1.0"]
    assert regret[0, :, 2] == pytest.approx([-0.5, 0.5])


@pytest.mark.parametrize("solved", [KUHN, TURN], ids=["kuhn", "turn"])
def test_the_digest_is_the_pages(solved):
    pack = PlainPack.read(solved.read_bytes())
    sections, digest = ["slots", "sequence"], hashlib.sha256()
    if pack.summary["kind"] == "holdem":
        sections = ["holdem"]
        digest.update(msgpack.packb([pack.summary["pot"], pack.summary["stack"]]))
    for section in sections:
        for name, array in sorted(pack[section].items()):
            digest.update(msgpack.packb([section, name, array.dtype.name, array.shape]))
            digest.update(array.tobytes())
    assert Pack.load(solved).digest() == digest.hexdigest()
