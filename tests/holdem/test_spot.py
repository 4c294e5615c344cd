import warnings
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from cfrc.frontends.poker.lower import lower_spot
from cfrc.frontends.poker.spot import SpotLock
from cfrc.frontends.poker.spot_file import read_spot
from cfrc_formats.base.errors import GameError
from cfrc_formats.poker.cards import combo_name, parse_cards
from cfrc_formats.poker.sizes import Size
from support.paths import EXAMPLES
from support.spots import make_spot, read_text, spot_text

EVERY_KEY = """
board = "ksJs Th"
pot = 61
stack = 150
big_blind = 2
[ranges]
oop = "KK,AQs:0.5"
ip = "TT+"
[tree]
add_allin = 1.5
force_allin = 0.15
raise_cap = 2
[turn]
bet = ["50%", "All-in"]
raise = ["2.5x"]
donk = []
[turn.ip]
bet = ["40c"]
[[lock]]
line = "x"
strategy = { x = 1 }
"""


def test_every_key_is_read():
    spot = read_text(EVERY_KEY)
    assert (spot.board, spot.stakes.pot, spot.stakes.stack, spot.big_blind) == (
        (44, 36, 33),
        61,
        150,
        2,
    )
    assert [weights.sum() for weights in spot.ranges] == [8, 30]
    assert (spot.add_allin, spot.force_allin) == (Fraction(3, 2), Fraction(3, 20))
    assert spot.raise_cap == 2
    raises = (Size("x", Fraction(5, 2)),)
    assert spot.sizes == (
        ({}, {}),
        (
            {"bet": (Size("%", Fraction(1, 2)), Size("allin")), "raise": raises, "donk": ()},
            {"bet": (Size("c", Fraction(40)),), "raise": raises},
        ),
        ({}, {}),
    )
    assert spot.locks == (SpotLock("x", None, {"x": 1}),)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_file_saved_on_windows_is_read(encoding):
    assert read_text(("\ufeff" + EVERY_KEY).replace("\n", "\r\n").encode(encoding)).stakes.pot == 61


def test_another_board_brings_back_blocked_combos():
    spot = make_spot(board="Ks Js Th", oop="KK")
    moved = replace(spot, board=tuple(parse_cards("5s 4d 2c")))
    assert [len(lower_spot(each)[0].hands[0]) for each in (spot, moved)] == [3, 6]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ante = 1\n" + spot_text(), ["unknown key 'ante'"]),
        (spot_text("button = 'AA'"), ["unknown key 'ranges.button'"]),
        (spot_text("[tree]\ncap = 1"), ["unknown key 'tree.cap'", "raise_cap"]),
        (spot_text("[river.oop]\nbets = []"), ["unknown key 'river.oop.bets'"]),
        (spot_text("[river.ip]\ndonk = []"), ["unknown key 'river.ip.donk'"]),
        (spot_text().replace("pot = 100", ""), ["'pot' is missing"]),
        (spot_text().replace("ip =", "#"), ["'ranges.ip' is missing"]),
        (spot_text(board="Ks Js Tx"), ["board", "'Tx'"]),
        (spot_text(board="Ks Js Ks"), ["board", "Ks appears twice"]),
        (spot_text(board="Ks Js"), ["board", "'Ks Js'"]),
        (spot_text(board="Ks Js Th 7d 2c 3c"), ["board", "3, 4 or 5"]),
        (spot_text(oop="AA,KZ"), ["ranges.oop", "'KZ'"]),
        (spot_text(ip="AA:200"), ["ranges.ip", "'AA:200'"]),
        (spot_text(pot=0), ["pot: 0"]),
        (spot_text(pot=60.555), ["pot: 60.555"]),
        (spot_text(pot="true"), ["pot: True"]),
        (spot_text(pot='"60"'), ["pot: '60'"]),
        (spot_text(stack=-5), ["stack: -5"]),
        (spot_text(stack=10**30), ["stack"]),
        ("big_blind = 0\n" + spot_text(), ["big_blind: 0"]),
        ("tree = 3\n" + spot_text(), ["tree: 3"]),
        (spot_text("[tree]\nadd_allin = -1"), ["tree.add_allin: -1"]),
        (spot_text("[tree]\nforce_allin = nan"), ["tree.force_allin: nan"]),
        (spot_text("[tree]\nraise_cap = 1.5"), ["tree.raise_cap: 1.5"]),
        (spot_text("[river]\nbet = ['50']"), ["river.bet", "'50' has no unit"]),
        (spot_text("[river]\nbet = [0.5]"), ["river.bet", "'0.5' has no unit"]),
        (spot_text("[river]\nbet = '50%'"), ["river.bet", "not a list"]),
        (spot_text("[river]\nbet = ['33,5%']"), ["river.bet", "'33,5%'", "'33.5%'"]),
        (spot_text("[tree]\nforce_allin = 0,15"), ["'force_allin = 0,15'", "decimal point"]),
        (spot_text("[river]\nbet = ['pot']"), ["river.bet", "'pot'"]),
        (spot_text("[river]\nbet = ['0%']"), ["river.bet", "'0%' is not above 0"]),
        (spot_text("[river]\nraise = ['-5c']"), ["river.raise", "'-5c' is not above 0"]),
        (spot_text("[river]\nraise = ['2.5c']"), ["river.raise", "'2.5c'"]),
        (spot_text("[river]\nraise = ['1x']"), ["river.raise", "'1x'"]),
        (spot_text("[river.ip]\nbet = ['2x']"), ["river.ip.bet", "'2x'"]),
        (spot_text("[turn]\ndonk = ['2x']"), ["turn.donk", "'2x'"]),
        (spot_text(oop="AsAh", ip="AsQs,AhQh"), ["ranges", "no compatible pair"]),
        (spot_text(oop="KsKh"), ["ranges", "no compatible pair"]),
        (spot_text(oop="AA:0"), ["ranges", "no compatible pair"]),
        (spot_text("libratus = 'a.txt'"), ["ranges", "libratus"]),
        (spot_text("[lock]\nline = ''"), ["[[lock]]"]),
        (spot_text("[[lock]]\nline = ''"), ["'lock[1].strategy' is missing"]),
        (spot_text("[[lock]]\nline = ''\nhands = 'Z'"), ["lock[1].hands", "'Z'"]),
        (spot_text("[[lock]]\nline = ''\nstrategy = { x = 'all' }"), ["lock[1].strategy", "'all'"]),
        ("board = Ks", ["not TOML", "line 1"]),
        (spot_text("# Köln").encode("latin-1"), ["UTF-8"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_refusal_names_the_key_and_the_text(text, words):
    with pytest.raises(GameError) as refusal:
        read_text(text)
    assert refusal.value.kind == "malformed"
    assert [word for word in words if word not in str(refusal.value)] == []


def warnings_of(text):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        lower_spot(read_text(text))
    return [str(warning.message) for warning in caught]


def lock_on(hands):
    return spot_text(f"[[lock]]\nline = ''\nhands = '{hands}'\nstrategy = {{ x = 1 }}")


TWO_STREETS = "[turn]\nbet = ['25%', '40%']\n[river]\nbet = ['25%', '40%']"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (spot_text("[river]\ndonk = ['25%']"), ["river.donk: ['25%']", "river.oop.bet"]),
        (spot_text("[turn.oop]\ndonk = []", board="Ks Js Th 7d"), ["turn.oop.donk: []"]),
        (spot_text("[tree]\nforce_allin = 20"), ["tree.force_allin: 20", "write 0.2"]),
        (spot_text("[tree]\nadd_allin = 150"), ["tree.add_allin: 150", "write 1.5"]),
        (spot_text(oop="22+, QQ+:0.25"), ["ranges.oop: 'QQ+:0.25'", "before"]),
        (spot_text(ip="KK:0,55"), ["ranges.ip: 'KK:0,55'", "'KK:0.55'"]),
        (lock_on("AsAh:0, AA"), ["lock[1]: 'AsAh:0' is locked"]),
        (lock_on("AA, T9s+"), ["lock[1]: 'T9s+'"]),
        (spot_text("[river]\nbet = ['33 50%']"), ["river.bet: '33 50%'", "'3350%'"]),
        (
            spot_text(TWO_STREETS, pot=2, board="Ks Js Th 7d"),
            ["turn.bet: '25%' and '40%'", "b1 in a pot of 2", "smaller chips"],
        ),
        (spot_text("[river]\nbet = ['10%', '50%']", pot=2), ["river.bet: '10%' and '50%'"]),
        (
            spot_text("[river]\nbet = ['1c']\nraise = ['2.6x', '3x']", stack=9),
            ["river.raise: '2.6x' and '3x'"],
        ),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_likely_mistake_draws_one_warning(text, words):
    (warning,) = warnings_of(text)
    assert [word for word in words if word not in warning] == []


@pytest.mark.parametrize(
    "text",
    [
        *(path.read_text() for path in sorted(EXAMPLES.glob("*.toml"))),
        spot_text("[river]\nbet = ['50%', '50c', '50.0%']"),
        spot_text("[river]\nbet = ['100%', '100.1%', '300%', 'allin']", stack=100),
        spot_text("[river]\nbet = ['100%']\nraise = ['1%', '1.1%', '5%']", stack=300),
        spot_text("[river]\ndonk = ['25%']", board="Ks Js Th 7d"),
    ],
    ids=lambda _: "",
)
def test_an_ordinary_spot_draws_no_warning(text):
    assert warnings_of(text) == []


def libratus_text(board="JsKsTh7d2c", first="8.8E-4", count=2652):
    """OOP holds the first combo, and IP the last."""
    reach = " ".join([first, *["0.0"] * (count - 2), "0.5"])
    return f"-round 4\n-board {board}\n-pot 100\n-reach {reach}\n"


def read_with_libratus(folder, text, encoding="utf-8"):
    if text is not None:
        (folder / "reach.txt").write_text(text, encoding)
    spot = spot_text().partition("oop")[0] + 'libratus = "reach.txt"'
    (folder / "spot.toml").write_text(spot)
    return read_spot(folder / "spot.toml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_libratus_file_is_found_beside_the_spot(tmp_path, encoding):
    ranges = read_with_libratus(tmp_path, libratus_text(), encoding).ranges
    got = [{combo_name(c): weights[c] for c in np.flatnonzero(weights)} for weights in ranges]
    assert got == [{"2s2h": 0.00088}, {"AdAc": 0.5}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot read"),
        ("", "one -board line"),
        (libratus_text() * 2, "has 2"),
        (libratus_text(board="KsJsTh7d2d"), "is for the board 'Ks Js Th 7d 2d'"),
        (libratus_text(count=2651), "2,651 numbers"),
        (libratus_text(first="0,5"), "'0,5'"),
        (libratus_text(first="-0.5"), "'-0.5'"),
        (libratus_text(first="NaN"), "'NaN'"),
    ],
    ids=["absent", "empty", "doubled", "board", "short", "comma", "negative", "nan"],
)
def test_a_bad_libratus_file_is_refused(tmp_path, text, words):
    with pytest.raises(GameError, match=r"ranges\.libratus: 'reach\.txt'") as refusal:
        read_with_libratus(tmp_path, text)
    assert words in str(refusal.value)
