import re

import numpy as np
import pytest

from cfrc_formats.base.errors import GameError
from cfrc_formats.poker.cards import COMBOS, any_compatible, combo_name, compatible
from cfrc_runtime.poker.ranges import named_combos, parse_range


def combos(text):
    return np.flatnonzero(parse_range(text))


def weights(text):
    return {combo_name(combo): parse_range(text)[combo] for combo in combos(text)}


@pytest.mark.parametrize(
    ("text", "count"),
    [("QQ", 6), ("AKs", 4), ("AKo", 12), ("AK", 16), ("AhQd", 1), ("random", 1326), ("22+", 78)],
)
def test_an_item_has_its_number_of_combos(text, count):
    assert parse_range(text).sum() == count


def test_a_class_holds_the_right_cards():
    assert set(weights("T9s")) == {"Ts9s", "Th9h", "Td9d", "Tc9c"}
    assert set(weights("22")) == {"2s2h", "2s2d", "2s2c", "2h2d", "2h2c", "2d2c"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("TT+", "TT,JJ,QQ,KK,AA"),
        ("A9s+", "A9s,ATs,AJs,AQs,AKs"),
        ("Q9o+", "Q9o,QTo,QJo"),
        ("KJ+", "KJ,KQ"),
        ("AKs+", "AKs"),
        ("QQ-99", "QQ,JJ,TT,99"),
        ("99-QQ", "QQ,JJ,TT,99"),
        ("A9s-A6s", "A9s,A8s,A7s,A6s"),
        ("T9s-65s", "T9s,98s,87s,76s,65s"),
        ("J9o-97o", "J9o,T8o,97o"),
        ("AK", "AKs,AKo"),
        ("kaS, qdAH", "AKs,AhQd"),
        (" A A ,\tKK : 0.5 ,", "AA,KK:0.5"),
        ("AA:0.5\r\n55\nQQ-\nJJ,\n", "AA:0.5,55,QQ,JJ"),
        ("RANDOM:.25", "random:0.25"),
    ],
)
def test_two_spellings_agree(short, long):
    assert weights(short) == weights(long)


def test_a_connector_does_not_climb():
    with pytest.warns(UserWarning, match="just T9s.*AKs-T9s"):
        climbed = parse_range("T9s+")
    assert np.array_equal(climbed, parse_range("T9s"))


@pytest.mark.parametrize("text", ["AA:0,75", "AA: 0,75", "AA : 0 , 75", "AA:00,75"])
def test_a_decimal_comma_that_reads_as_hands_is_pointed_out(text):
    with pytest.warns(UserWarning, match=r"0\.75"):
        assert parse_range(text).sum() == 16


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weight", ["0,5", "1,0", "1,00", "0,125", "0,05", "0,50"])
def test_any_other_decimal_comma_is_refused(weight):
    with pytest.raises(GameError, match=f"write 'AA:{weight.replace(',', '[.]')}'"):
        parse_range(f"AA:{weight},KK")


@pytest.mark.parametrize("text", ["22+, QQ+:0.25", "22-KK, AA, QQ+:0.25", "22+, QQ+:0"])
def test_an_item_that_is_wholly_shadowed_is_pointed_out(text):
    with pytest.warns(UserWarning, match=r"'QQ\+:0.*' does nothing"):
        assert weights(text) == weights("22+")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("text", ["QQ+:0.25, 22+", "AK, AKs", "AA:1,55", "AA:0.0,55", "AA:0,55+"])
def test_what_means_what_it_says_draws_no_warning(text):
    parse_range(text)


def test_the_first_of_overlapping_items_wins():
    got = weights("AsKs:0.25,AhKh:0,AKs:0.5")
    assert got == {"AsKs": 0.25, "AdKd": 0.5, "AcKc": 0.5}


def test_a_tiny_weight_stays():
    assert weights("AhQd:3.5e-14") == {"AhQd": 3.5e-14}


def test_named_combos_ignores_weights():
    with pytest.warns(UserWarning, match="'AA:0' is locked all the same"):
        assert named_combos("AA:0,KK:0.5").sum() == 12


@pytest.mark.parametrize(
    "item",
    [
        *["A", "AKx", "AAs", "AhAh", "AhQ", "A11s", "AhQd+", "random+", "TT++"],
        *["AKs-QJo", "AKs-T8s", "AA-AK", "AK-KK", "QQ-", ":0.5"],
        *["AA:", "AA:1.5", "AA:-0.1", "AA:nan", "AA:101%", "AA:0.5:0.5"],
    ],
)
def test_a_bad_item_is_named(item):
    with pytest.raises(GameError, match=re.escape(repr(item))):
        parse_range(f"22,{item},33")


@pytest.mark.parametrize("text", ["", " , "])
def test_an_empty_range_is_refused(text):
    with pytest.raises(GameError, match="empty"):
        parse_range(text)


def test_compatible_pairs():
    everything = np.arange(COMBOS)
    assert compatible(everything, everything).sum() == 1326 * 1225
    blocked = np.flatnonzero(~compatible(combos("AsAh"), everything))
    assert not any_compatible(combos("AsAh"), blocked)
    assert any_compatible(combos("AsAh"), np.append(blocked, combos("2s2h")))
    assert not any_compatible(everything, everything[:0])
