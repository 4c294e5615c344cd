from itertools import combinations

import numpy as np
import pytest
from phevaluator import evaluate_cards

from cfrc.frontends.poker.lower import lower_spot
from cfrc.frontends.poker.spot_file import read_spot
from cfrc.frontends.poker.strength import rank_hands
from cfrc_formats.base.errors import GameError
from cfrc_formats.poker.cards import COMBO_CARDS, combo_name, compatible
from cfrc_formats.poker.lines import find_place
from support.paths import EXAMPLES
from support.spots import (
    each_reference_spot,
    lowered,
    make_spot,
    recorded,
    reference_spot,
)


def names(program, player):
    return [combo_name(combo) for combo in program.hands[player]]


@each_reference_spot
def test_the_reference_hands_and_equity(name):
    program, situation = lower_spot(reference_spot(name), isomorphism=False)
    expected = recorded(name)
    pairs = compatible(*program.hands)
    assert [len(hands) for hands in program.hands] == expected["hands"]
    assert pairs.sum() == expected["deals"]

    joint = np.outer(*situation.weights) * pairs
    lead = total = 0
    for oop, ip in zip(*program.strength, strict=True):
        lead += (oop >= 0) @ (joint * np.sign(oop[:, None] - ip)) @ (ip >= 0)
        total += (oop >= 0) @ joint @ (ip >= 0)
    assert (1 + lead / total) / 2 == pytest.approx(expected["equity_oop"], abs=2e-6)


def test_strengths_are_those_of_the_seven_cards():
    rng = np.random.default_rng(0)
    # From few suits or few ranks come flushes, straight flushes, full houses and quads.
    decks = [np.arange(52), np.arange(0, 52, 2), np.arange(1, 52, 4), np.arange(40, 52)]
    rivers = np.array([rng.choice(deck, 5, replace=False) for deck in decks * 8], np.int16)
    hands = np.arange(0, 1326, 2, dtype=np.int16), np.arange(1, 1326, 2, dtype=np.int16)
    for combos, strength in zip(hands, rank_hands(rivers, hands), strict=True):
        for board, row in zip(rivers.tolist(), strength.tolist(), strict=True):
            sevens = [{*board, *held} for held in COMBO_CARDS[combos].tolist()]
            assert row == [7462 - evaluate_cards(*s) if len(s) == 7 else -1 for s in sevens]


@pytest.mark.parametrize(("name", "cards"), [("river", 5), ("turn", 4), ("flop", 3)])
def test_the_examples_lower(name, cards):
    program, _ = lower_spot(read_spot(EXAMPLES / f"{name}.toml"))
    assert len(program.board) == cards


def test_only_blocked_and_weightless_combos_are_dropped():
    program, situation = lowered(oop="KhKd:0,KK:0.0003")
    assert names(program, 0) == ["KhKc", "KdKc"]
    assert situation.weights[0].tolist() == [0.0003, 0.0003]


def test_allowed_hands_get_lanes_and_no_weight():
    program, situation = lower_spot(make_spot(oop="AsAh"), allow=("KK,AsAh:0.5", None))
    assert names(program, 0) == ["KhKd", "KhKc", "KdKc", "AsAh"]
    assert situation.weights[0].tolist() == [0, 0, 0, 1]
    with pytest.raises(GameError, match=r"--allow-ip.*'KZ'"):
        lower_spot(make_spot(), allow=(None, "KZ"))


def test_strength_follows_the_order_of_poker_hands():
    rising = ["4d3d", "Ad3d", "KdKc", "AdAc", "QdJd", "As3s", "9d9c", "2d2c", "QsJs"]
    program, _ = lowered(board="Ts 9s 8s 2s 2h", oop=",".join(rising), ip="4c3c")
    strength = dict(zip(names(program, 0), program.strength[0][0], strict=True))
    assert (np.diff([strength[name] for name in rising]) > 0).all()
    assert program.strength[1][0, 0] == strength["4d3d"]


def test_strength_is_negative_just_where_the_board_blocks():
    program, _ = lowered(board="Ks Js Th")
    for hands, strength in zip(program.hands, program.strength, strict=True):
        rivers = program.boards[-1].cards[:, None, None, :]
        blocked = (COMBO_CARDS[hands][:, :, None] == rivers).any(axis=(2, 3))
        assert np.array_equal(strength < 0, blocked)


@pytest.mark.parametrize(
    ("board", "symmetries", "next_cards"),
    [
        ("Ks 8h 4d", 1, 49),
        ("Ks 8s 4h", 2, 36),
        ("Ks 8s 4s", 6, 23),
        ("8s 8h 4d", 2, 37),
        ("8s 8h 4h", 2, 36),
        ("8s 8h 8d", 6, 25),
        ("8s 8h 4s 4h", 4, 24),
        ("8s 8h 8d 8c", 24, 12),
    ],
)
def test_the_symmetries_of_a_board(board, symmetries, next_cards):
    program, _ = lowered(board=board)
    assert (len(program.symmetries), len(program.boards[1])) == (symmetries, next_cards)
    assert program.symmetries[0].tolist() == [0, 1, 2, 3]


def lock(line, hands="random", action="x"):
    return f"[[lock]]\nline = '{line}'\nhands = '{hands}'\nstrategy = {{ {action} = 1 }}\n"


@pytest.mark.parametrize(
    ("rest", "oop", "allow", "symmetries"),
    [
        ("", "AQs", None, 6),
        ("", "AQs,AsJs,KsQh", None, 6),
        ("", "AQs,AhJh", None, 2),
        ("", "AhQh:0.5,AdQd:0.25,AQs", None, 1),
        ("", "AQs", "AhJh", 2),
        (lock(""), "AQs", None, 6),
        (lock("", "AhQh"), "AQs", None, 2),
        (lock("", "AhQh") + lock("", "AdQd,AcQc"), "AQs", None, 6),
        (lock("", "AhQh", "b50") + lock("", "AdQd,AcQc"), "AQs", None, 2),
        (lock("x x 3s"), "AQs", None, 6),
        (lock("x x 3h"), "AQs", None, 2),
        (lock("x x 3h") + lock("x x 3d"), "AQs", None, 1),
    ],
)
def test_what_breaks_a_symmetry(rest, oop, allow, symmetries):
    spot = make_spot("[turn]\nbet = ['50%']\n" + rest, board="Ks 8s 4s 2s", oop=oop)
    assert len(lower_spot(spot, allow=(allow, None))[0].symmetries) == symmetries


@pytest.mark.parametrize("board", ["Ks 8s 4s", "8s 8h 4d"])
def test_every_runout_has_the_same_strengths_with_isomorphism_off(board):
    spot = make_spot(board=board, oop="AQ,55", ip="76s")
    merged, plain = lower_spot(spot)[0], lower_spot(spot, isomorphism=False)[0]
    assert (len(plain.symmetries), len(plain.boards[-1])) == (1, 49 * 48)
    for turn, river in combinations(["Ah", "5c", "2s", "9d", "5d", "4h", "4c", "Qs", "3h"], 2):
        there, here = (find_place(each, f"x x {turn} x x {river}") for each in (merged, plain))
        for player in (0, 1):
            stored = merged.strength[player][there.board, merged.swap_hands(player, there.suits)]
            assert np.array_equal(stored, plain.strength[player][here.board])


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (lock("b45"), "'b45'.*legal actions are x, b50"),
        (lock("b50"), "'x'.*legal actions are f, c"),
        (lock("", "33"), "'33'"),
    ],
)
def test_a_bad_lock_is_named(bad, words):
    with pytest.raises(GameError, match=rf"lock\[2\]: .*{words}"):
        lowered("[river]\nbet = ['50%']\n" + lock("x") + bad)
