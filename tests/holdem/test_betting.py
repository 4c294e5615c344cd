import pytest

from cfrc.frontends.poker import tree
from cfrc.frontends.poker.tree import grow_betting
from cfrc_formats.base.errors import GameError
from cfrc_formats.base.limits import Limits
from cfrc_formats.public.program import DEAL, FOLDED, SHOWDOWN
from support.spots import (
    REFERENCE,
    each_reference_spot,
    listing,
    make_spot,
    recorded,
    reference_spot,
)

TURN = "Ks Js Th 7d"


def actions(rest, **keys):
    """The actions at each line."""
    streets = grow_betting(make_spot(rest, **keys), Limits())
    return dict(line.split("|") for line in listing(streets))


@each_reference_spot
def test_the_reference_trees(name):
    streets = grow_betting(reference_spot(name), Limits())
    expected = recorded(name)
    assert list(listing(streets)) == (REFERENCE / f"{name}.lines").read_text().splitlines()
    decisions = [(betting.kind < FOLDED).sum() for betting in streets]
    assert decisions == list(expected["decision_nodes_by_street"].values())
    assert sum((betting.kind == FOLDED).sum() for betting in streets) == expected["fold_nodes"]
    assert (streets[-1].kind == SHOWDOWN).sum() == expected["showdown_nodes"]


def test_without_sizes_both_check_down():
    assert actions("", board=TURN) == {"": "x", "x": "x", "x x": "x", "x x x": "x"}


@pytest.mark.parametrize(
    ("pot", "size", "total"),
    [(165, "70%", 116), (101, "50%", 51), (100, "33.4%", 33), (100, "0.1%", 1), (100, "40c", 40)],
)
def test_a_bet_rounds_half_up_on_the_exact_decimal(pot, size, total):
    assert actions(f"[river]\nbet = ['{size}']", pot=pot)[""] == f"x b{total}"


@pytest.mark.parametrize(
    ("size", "total"),
    [("100%", 250), ("3x", 150), ("2.01x", 101), ("10%", 100), ("70c", 120), ("900%", 1000)],
)
def test_a_raise_over_50_into_100(size, total):
    assert actions(f"[river]\nbet = ['50%']\nraise = ['{size}']")["b50"] == f"f c b{total}"


def test_the_least_reraise_repeats_the_last_raise():
    got = actions("[river]\nbet = ['50%']\nraise = ['1c']\n[river.ip]\nraise = ['4x']")
    assert got["b50 b200"] == "f c b350"


def test_equal_totals_merge_and_the_rest_rise():
    got = actions("[river]\nbet = ['allin', '51%', '50c', '50%', '2000%']")
    assert got[""] == "x b50 b51 b1000"


def test_an_all_in_cannot_be_raised():
    assert actions("[river]\nbet = ['allin']\nraise = ['allin']")["b1000"] == "f c"


@pytest.mark.parametrize(("stack", "expected"), [(145, "x b145"), (146, "x b100")])
def test_force_allin_at_its_threshold(stack, expected):
    # Called, the pot would be 300, and 15% of that is 45.
    assert (
        actions("[tree]\nforce_allin = 0.15\n[river]\nbet = ['100%']", stack=stack)[""] == expected
    )


@pytest.mark.parametrize(("stack", "expected"), [(116, "x b116"), (117, "x")])
def test_add_allin_at_its_threshold_with_no_sizes(stack, expected):
    assert actions("[tree]\nadd_allin = 0.7", pot=165, stack=stack)[""] == expected


@pytest.mark.filterwarnings("ignore:tree.add_allin")
@pytest.mark.parametrize(("cap", "line"), [(0, "b50"), (1, "b50 b100"), (2, "b50 b100 b200")])
def test_the_raise_cap_stops_even_an_added_all_in(cap, line):
    got = actions(
        f"[tree]\nraise_cap = {cap}\nadd_allin = 99\n[river]\nbet = ['50%']\nraise = ['2x']"
    )
    assert got[line] == "f c"
    assert got[line.rpartition(" ")[0]].endswith("b1000")


@pytest.mark.filterwarnings("ignore:turn.donk")
@pytest.mark.parametrize(
    ("donk", "lead"), [("donk = ['10c']", "x b10"), ("donk = []", "x"), ("", "x b70")]
)
def test_donk_sizes_follow_only_a_call_by_oop(donk, lead):
    got = actions(
        f"[turn]\nbet = ['50c']\nraise = ['2x']\n{donk}\n[river]\nbet = ['70c']\n{donk}", board=TURN
    )
    assert got["x b50 c"] == got["b50 b100 c"] == lead
    assert got["b50 c"] == got["x x"] == got["x b50 c x"] == "x b70"
    assert got[""] == "x b50"


def test_a_later_street_has_the_new_pot_and_stack():
    got = actions("[turn]\nbet = ['50%']\n[river]\nbet = ['50%', 'allin']", board=TURN)
    assert got["b50 c"] == "x b100 b950"


def test_what_each_has_paid_at_a_fold():
    spot = make_spot("[turn.oop]\nbet = ['10c']\n[river.oop]\nbet = ['30c']", board=TURN)
    turn, river = grow_betting(spot, Limits())
    assert turn.paid[turn.kind == FOLDED].tolist() == [[10, 0]]
    assert river.paid[river.kind == FOLDED].tolist() == [[30, 0], [40, 10]]


def test_nobody_acts_after_a_called_all_in():
    spot = make_spot("[flop.oop]\nbet = ['allin']", board="Ks Js Th")
    _, turn, river = grow_betting(spot, Limits())
    for betting, kind in ((turn, DEAL), (river, SHOWDOWN)):
        assert betting.roots[-1] == len(betting.kind) - 1
        assert (betting.kind[-1], betting.paid[-1].tolist()) == (kind, [1000, 1000])


LEAST_RAISES = "[river]\nbet = ['1c']\nraise = ['1c']"


def test_a_tree_may_be_deeper_than_the_interpreters_stack():
    (river,) = grow_betting(make_spot(LEAST_RAISES, stack=3000), Limits())
    assert (river.kind < FOLDED).sum() == 2 + 2 * 3000


@pytest.mark.parametrize(
    ("limits", "words"),
    [
        (Limits(max_nodes=1000), "--max-nodes"),
        (Limits(max_depth=100), "--max-depth"),
        (Limits(), "raise_cap"),
    ],
)
def test_a_tree_that_explodes_is_refused(limits, words, monkeypatch):
    monkeypatch.setattr(tree, "MOST_BETTING_NODES", 5000)
    with pytest.raises(GameError, match=words) as refusal:
        grow_betting(make_spot(LEAST_RAISES, stack=10**9), limits)
    assert refusal.value.kind == "too-large"
