"""Both ranges, classes, cards and boards: every report's parts sum to its whole."""

from dataclasses import replace
from functools import cache

import pytest

import cfrc
from cfrc_formats import ArgumentError
from cfrc_runtime import Policy, Solver
from support.paths import DATA
from support.spots import make_spot

BETS = '[turn]\nbet = ["60%", "a"]\n[river]\nbet = ["50%"]\nraise = ["a"]\n'
STAKES = {
    "chips": "",
    "rake": '[rake]\nrate = "5%"\n',
    "icm": "[icm]\npayouts = [50, 30, 20]\nothers = [700, 90]\n",
}
each_stakes = pytest.mark.parametrize("stakes", STAKES)


def spot(rest=""):
    ranges = {"oop": "AA,KQs,T9s,77:0.5,A5s", "ip": "KJs,QQ,98s,AQs:0.7"}
    return replace(make_spot(BETS + rest, board="Ks 9s 7d 2c", stack=300, **ranges), big_blind=4)


@cache
def solved(stakes):
    solver = Solver(cfrc.compile(spot(STAKES[stakes])), device="cpu", dtype="float64")
    return solver, solver.solve("0.02%"), solver.policy()


def total(parts, field):
    return sum(part.share * getattr(part, field) for part in parts if part and part.share)


@each_stakes
def test_the_roots_ranges_have_the_solves_values(stakes):
    _, result, policy = solved(stakes)
    oop, ip = (policy.line_report("", player) for player in (0, 1))
    assert (oop.ev, ip.ev) == pytest.approx(result.values)
    assert oop.equity + ip.equity == pytest.approx(1) and not ip.actions
    assert oop.realisation == (
        None if stakes == "icm" else pytest.approx(oop.ev / oop.equity / 100)
    )


@each_stakes
@pytest.mark.parametrize("line", ["", "x b60", "x x", "x x 3h b50", "b60 f"])
@pytest.mark.parametrize("player", [0, 1])
def test_combos_cells_and_classes_sum_to_the_range(stakes, line, player):
    report = solved(stakes)[2].line_report(line, player)
    cells = [cell for row in report.grid for cell in row if cell]
    for parts in (report.hands, cells, report.made, report.draws):
        assert sum(part.share for part in parts) == pytest.approx(1)
        assert (total(parts, "ev"), total(parts, "equity")) == pytest.approx(
            (report.ev, report.equity)
        )
        for action, frequency in report.frequencies.items():
            assert sum(p.share * p.strategy[action] for p in parts) == pytest.approx(frequency)


@pytest.mark.parametrize("line", ["x b60", "x x", "b60 c 3h", "b300 c"])
def test_the_two_evs_share_the_pot(line):
    oop, ip = (solved("chips")[2].line_report(line, player) for player in (0, 1))
    assert oop.ev + ip.ev == pytest.approx(oop.pot)


@each_stakes
@pytest.mark.parametrize("line", ["x x", "b300 c"])
def test_the_cards_sum_to_the_line_before_them(stakes, line):
    policy = solved(stakes)[2]
    cards, both = (
        policy.card_report(line, group="suits"),
        [policy.line_report(line, p) for p in (0, 1)],
    )
    assert len(cards.rows) == 48 and cards.mean.weight == pytest.approx(1)
    assert cards.mean.ev == pytest.approx([each.ev for each in both])
    assert cards.mean.equity == pytest.approx([each.equity for each in both])
    assert sum(g.weight * g.ev[0] for g in cards.groups) == pytest.approx(both[0].ev)


@each_stakes
def test_a_street_that_was_not_kept_has_the_same_values(stakes, tmp_path):
    solver = Solver(cfrc.compile(spot(STAKES[stakes])), device="cpu")
    solver.lock(0, "", {"b60": 1}), solver.lock(1, "b60", {"c": 1})
    solver.solve("0.01%"), solver.save(tmp_path / "x.cfrpack", keep="turn")
    again = Policy.load(tmp_path / "x.cfrpack").line_report("b60 c 3h")
    # Under prizes, two equilibria may differ in value.
    near = (0.02 if stakes == "icm" else 0.005) * solver.policy().pack.contents.stakes.worth
    assert again.ev == pytest.approx(solver.policy().line_report("b60 c 3h").ev, abs=near)
    assert again.resolved


def test_under_prizes_a_fold_is_worth_the_stack_that_it_leaves():
    solver = Solver(cfrc.compile(DATA / "study/icm_polar.toml"), device="cpu")
    solver.solve("0.02%")
    for hand in solver.policy().line_report("b900").hands:
        assert hand.action_evs["f"] == pytest.approx(21.1449, abs=1e-4)
        assert hand.action_losses["f"] == 0 < hand.action_losses["c"]


def test_big_blinds_divide_every_amount():
    chips, bb = (solved("chips")[2].line_report("x b60", bb=flag) for flag in (False, True))
    assert (bb.pot, bb.to_call, bb.stack, bb.unit) == (40, 15, 75, "bb")
    assert (4 * bb.ev, bb.realisation) == pytest.approx((chips.ev, chips.realisation))


def locked(line, strategy, hands=None):
    solver = Solver(cfrc.compile(spot(), isomorphism=False), device="cpu")
    solver.lock(len(line.split()) % 2 if "*" not in line else 0, line, strategy, hands=hands)
    solver.solve("0.1%")
    return solver.policy()


def test_what_is_never_played_is_untrained():
    policy = locked("", {"x": 1}, "AA")
    for hand in policy.line_report("b60", 0).hands:
        assert hand.untrained or hand.hand[::2] != "AA"
    assert not any(hand.untrained for hand in policy.line_report("").hands)
    never = locked("", {"x": 1})
    assert never.line_report("b60").untrained and not never.line_report("x").untrained


def test_a_lock_by_class_follows_the_card():
    policy = locked("x x *", {"b50": 1}, "top pair, 77")
    for card, wanted in (("3h", {"KQ", "77"}), ("Ah", {"A5", "77"})):
        held = [hand for hand in policy.line_report(f"x x {card}").hands if hand.locked]
        assert {hand.hand[::2] for hand in held} == wanted
        assert all(hand.strategy["b50"] == 1 for hand in held)


def test_a_node_locks_to_a_solution(tmp_path):
    _, result, theirs = solved("chips")
    theirs.pack.save(tmp_path / "x.cfrpack")
    from_file = Solver(
        cfrc.compile(spot(f"[[lock]]\nline = ''\nstrategy = '{tmp_path}/x.cfrpack'"))
    )
    from_file.step()
    for ours in (locked("", theirs), from_file.policy()):
        assert ours.line_arrays().probability == pytest.approx(
            theirs.line_arrays().probability, abs=1e-6
        )
    assert locked("", theirs).value == pytest.approx(result.value, abs=0.25)


def test_a_card_report_needs_a_card():
    with pytest.raises(ArgumentError, match="no card comes after 'x'"):
        solved("chips")[2].card_report("x")
