import numpy as np
import pytest

from cfrc_formats.base.errors import ArgumentError, NotFoundError
from cfrc_formats.poker.cards import COMBOS, combo_name
from cfrc_formats.poker.lines import find_place
from cfrc_formats.poker.program import Lock, Situation
from cfrc_formats.poker.situation import check_situation
from cfrc_runtime.poker.changes import add_lock, range_weights
from cfrc_runtime.poker.ranges import parse_range
from support.spots import lowered


@pytest.fixture(scope="module")
def spot():
    """Diamonds and clubs are merged. OOP has 10 hands, and IP 9."""
    sizes = "[turn]\nbet = ['50%']\n[river]\nbet = ['50%']"
    return lowered(sizes, board="Ks Js 8h 7h", oop="AA,AQs", ip="KK,AA")


def with_ranges(program, situation, oop, ip):
    return Situation(range_weights(program, oop, ip), situation.locks)


def with_lock(program, situation, line, *lock):
    locks = {each.line: each for each in situation.locks}
    add_lock(locks, [find_place(program, line)], *lock)
    return Situation(situation.weights, tuple(locks.values()))


def rows(program, player, lock):
    named = zip(map(combo_name, program.hands[player]), lock.strategy.tolist(), strict=True)
    return {name: row for name, row in named if any(row)}


def test_text_and_arrays_give_the_same_ranges(spot):
    from_text = with_ranges(*spot, "AA:0.5", "KK")
    from_arrays = with_ranges(*spot, parse_range("AA") / 2, parse_range("KK").astype(int).tolist())
    for situation in (from_text, from_arrays):
        assert sorted(situation.weights[0]) == [0] * 4 + [0.5] * 6
        assert situation.weights[1].tolist() == [1] * 3 + [0] * 6


def test_new_ranges_drop_blocked_combos(spot):
    assert with_ranges(*spot, "AA,KsQd", "KK").weights[0].sum() == 6


@pytest.mark.parametrize(
    ("oop", "ip", "words"),
    [
        ("AA,2s2h", "KK", "2s2h.*--allow-oop RANGE"),
        ("AA", "KK,22:1e-30", "--allow-ip RANGE"),
        ("AdQd", "KK", "OOP's range tells AdQd from AcQc.*--no-isomorphism"),
        ("AA", "KhKd:0.5,KK", "IP's range.*--no-isomorphism"),
        ("AsAh", "AsAh", "no compatible pair"),
        (np.zeros(COMBOS), "KK", "no compatible pair"),
        ("AZ", "KK", "OOP's range.*'AZ'"),
        (np.ones(10), "KK", "1326"),
        (-parse_range("AA"), "KK", "-1.0"),
        ("AA", np.full(COMBOS, np.nan), "nan"),
        ("AA", np.full(COMBOS, np.inf), "inf"),
        ("AA", {"KK": 1}, "range text or 1,326 weights"),
    ],
)
def test_ranges_that_the_program_cannot_hold(spot, oop, ip, words):
    with pytest.raises(ArgumentError, match=words):
        with_ranges(*spot, oop, ip)


def test_a_later_lock_on_a_line_replaces_only_its_own_hands(spot):
    program, situation = spot
    with pytest.warns(UserWarning, match="'KK:0' is locked all the same"):
        situation = with_lock(program, situation, "b50", "22,KK:0", {"f": 0.75, "c": 0.25})
    situation = with_lock(program, situation, " B50 ", "KdKc,AsAh", {"C": 1})
    (lock,) = situation.locks
    assert lock.line == "b50"
    assert rows(program, 1, lock) == {
        "KhKd": [0.75, 0.25],
        "KhKc": [0.75, 0.25],
        "KdKc": [0, 1],
        "AsAh": [0, 1],
    }


def test_a_lock_skips_hands_that_its_line_blocks(spot):
    (lock,) = with_lock(*spot, "x x ah x", None, {"b50": 1}).locks
    assert lock.line == "x x Ah x"
    assert set(rows(spot[0], 1, lock)) == {"KhKd", "KhKc", "KdKc", "AsAd", "AsAc", "AdAc"}


@pytest.mark.parametrize(
    ("line", "hands", "strategy", "error", "words"),
    [
        ("b45", None, {"f": 1}, NotFoundError, "legal actions are x, b50"),
        ("b50", None, {"x": 1}, NotFoundError, "legal actions are f, c"),
        ("x x", None, {"x": 1}, NotFoundError, "a card comes"),
        ("b50 f", None, {"x": 1}, NotFoundError, "over"),
        ("", None, {"x": 0.5}, ArgumentError, "sum to 0.5"),
        ("", None, {}, ArgumentError, "sum to 0"),
        ("", None, {"x": 1.5, "b50": -0.5}, ArgumentError, "1.5"),
        ("", None, {"x": float("nan")}, ArgumentError, "nan"),
        ("", None, [1, 0], ArgumentError, "maps actions"),
        ("", "AZ", {"x": 1}, ArgumentError, "'AZ'"),
        ("x", "AQs", {"x": 1}, ArgumentError, "--allow-ip"),
        ("x x Ah", "AhQh", {"x": 1}, ArgumentError, "no hand of 'AhQh'"),
        ("", "AdQd", {"x": 1}, ArgumentError, "AdQd from AcQc.*--no-isomorphism"),
        ("x x 2d", None, {"x": 1}, ArgumentError, "2d.*--no-isomorphism"),
    ],
)
def test_a_bad_lock(spot, line, hands, strategy, error, words):
    with pytest.raises(error, match=words):
        with_lock(*spot, line, hands, strategy)


EVEN = np.full((10, 2), 0.5)


@pytest.mark.parametrize(
    ("oop", "locks", "words"),
    [
        (np.ones(9), (), "shape"),
        (np.ones(10, np.int32), (), "float64"),
        (np.full(10, np.nan), (), "finite"),
        (np.arange(10.0), (), "--no-isomorphism"),
        (np.ones(10), (Lock("", EVEN), Lock("", EVEN)), "two locks"),
        (np.ones(10), (Lock(" ", EVEN),), "spelled"),
        (np.ones(10), (Lock("x", EVEN),), "shape"),
        (np.ones(10), (Lock("", EVEN / 2),), "sum to 1"),
        (np.ones(10), (Lock("", EVEN * [3, -1]),), "not negative"),
        (np.ones(10), (Lock("", EVEN * [4, -2]),), "sum to 1"),  # -1 forbids, in a free row only
    ],
)
def test_a_damaged_situation(spot, oop, locks, words):
    program, situation = spot
    check_situation(program, Situation(situation.weights, (Lock("", EVEN),)))
    with pytest.raises(ArgumentError, match=words):
        check_situation(program, Situation((oop, situation.weights[1]), locks))
