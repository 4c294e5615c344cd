"""Both ranges, classes, cards and boards: every report's parts sum to its whole."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, GameError
from cfrc_formats.poker.cards import compatible, parse_cards
from cfrc_runtime import Policy, Solver
from cfrc_runtime.poker.equity import showdown_leads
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
    assert len(cards.rows) == 48 and cards.mean.share == pytest.approx(1)
    assert cards.mean.ev == pytest.approx([each.ev for each in both])
    assert cards.mean.equity == pytest.approx([each.equity for each in both])
    assert sum(g.share * g.ev[0] for g in cards.groups) == pytest.approx(both[0].ev)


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


@pytest.mark.parametrize("line", ["x x", "x b60 c"])
def test_the_cards_reach_is_that_of_the_line_before_them(line):
    policy = solved("chips")[2]
    cards, before = policy.card_report(line), policy.line_report(line, 0)
    assert cards.mean.reach == pytest.approx(before.reach)
    later = policy.card_report(f"{line} * x").mean
    assert later.reach == pytest.approx(before.reach * cards.mean.frequencies["x"])


def solve_into(folder, *spots):
    for number, each in enumerate(spots):
        solver = Solver(cfrc.compile(each), device="cpu", dtype="float64")
        solver.step(20), solver.save(folder / f"{number}.cfrpack")


def on_board(board, **changes):
    return replace(spot(), board=tuple(parse_cards(board)), **changes)


def test_a_folders_lines_sum_to_the_line_before_them(tmp_path):
    solve_into(tmp_path, spot(), on_board("Ah Qd 8c 8d"), on_board("Js Ts 5s 3h"))
    before = Policy.board_report(tmp_path, "x", group="suits")
    after = {action: Policy.board_report(tmp_path, f"x {action}").mean for action in before.actions}
    chances = {action: mean.reach / before.mean.reach for action, mean in after.items()}
    assert chances == pytest.approx(before.mean.frequencies)
    for field in ("ev", "equity"):  # of OOP, who pays nothing for IP's action
        whole = getattr(before.mean, field)[0]
        assert sum(chances[a] * getattr(after[a], field)[0] for a in after) == pytest.approx(whole)
        for parts in (before.rows, before.groups):
            assert sum(p.share * getattr(p, field)[0] for p in parts) == pytest.approx(whole)


@pytest.mark.parametrize("board", ["Ks 9s 7s", "Ks Kh 7d", "Ks 9s 7s 2h", "Ks 9s 7s 2h 2d"])
def test_leads_are_a_plain_count_over_the_runouts(board):
    """Later cards break some of the flop's symmetries, and IP has hands for several passes."""
    spot = make_spot(board=board[:8], oop="AA,AQs,T8o", ip="22+,A2+")
    program, cards = cfrc.compile(spot).contents.program, tuple(parse_cards(board))
    runouts = combinations(program.unseen(cards), 5 - len(cards))
    rivers = np.array([cards + runout for runout in runouts])
    oop, ip = (program.strength_on(rivers, player) for player in (0, 1))
    dealt = (oop[:, :, None] >= 0) & (ip[:, None] >= 0)
    net = (np.sign(oop[:, :, None] - ip[:, None]) * dealt).sum(axis=0)
    meets = compatible(*program.hands) & dealt.any(axis=0)
    expected = net[meets] / dealt.sum(axis=0)[meets]
    np.testing.assert_array_equal(showdown_leads(program, cards)[meets], expected)


def test_a_board_that_has_the_lines_card_is_left_out(tmp_path):
    solve_into(tmp_path, spot(), on_board("Ah Qd 8c 7d"))
    with pytest.warns(UserWarning, match="1 of the 2 boards have a card of the line"):
        assert [row.board for row in Policy.board_report(tmp_path, "x x 2C").rows] == [
            "Ah Qd 8c 7d 2c"
        ]
    for line, message in (("x x 7d", "every board"), ("x x *", "name a card")):
        with pytest.raises(ArgumentError, match=message):
            Policy.board_report(tmp_path, line)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"remove": ("b300",)}, "differ in their betting"),
        ({"remove": ("x x x b50",)}, "differ in their betting"),  # far from the line
        ({"stakes": spot(STAKES["rake"]).stakes}, "differ in their betting, stakes"),
        ({"big_blind": 2}, "differ in their betting, stakes"),
        ({"board": spot().board[::-1]}, "Ks 9s 7d 2c more than once"),
    ],
)
def test_a_folder_holds_one_spot(changes, message, tmp_path):
    solve_into(tmp_path, spot(), replace(on_board("Ah Qd 8c 8d"), **changes))
    with pytest.raises(ArgumentError, match=message):
        Policy.board_report(tmp_path)


def test_a_folder_with_other_ranges_draws_a_warning(tmp_path):
    solve_into(tmp_path, spot(), on_board("Ah Qd 8c 8d", ranges=spot().ranges[::-1]))
    with pytest.warns(UserWarning, match="different ranges"):
        Policy.board_report(tmp_path)


def test_a_player_who_has_folded_has_nothing_to_come():
    report = solved("rake")[2].line_report("b60 f", 1)
    assert {(each.ev, each.realisation) for each in (report, *report.made) if each.equity} == {
        (0, 0)
    }


@pytest.mark.parametrize("separator", [",", ";", "\n", " ,\r\n"])
def test_classes_are_separated_as_any_items(separator):
    policy = locked("", {"x": 1}, separator.join(["Top  Pair", "A5s", "set", ""]))
    assert {h.hand[::2] for h in policy.line_report().hands if h.locked} == {"KQ", "A5", "77"}


@pytest.mark.parametrize(
    ("lock", "message"),
    [
        ("hands = 'top pairs'\nstrategy = { x = 1 }", r"lock\[1\].hands: .* top pair, second"),
        ("strategy = { b3.25 = 1 }", '"b3.25" = 1'),
        ("strategy = 'none.cfrpack'", r"lock\[1\]: strategy: cannot read .*none.cfrpack"),
    ],
)
def test_a_mistyped_lock_says_what_to_write(lock, message):
    with pytest.raises(GameError, match=message):
        cfrc.compile(spot(f"[[lock]]\nline = ''\n{lock}"))


@each_stakes
def test_a_combos_numbers_are_those_of_the_explicit_tree(stakes):
    hands = {"oop": "AsAh:0.7,9h8h:0.9,Ac5c:0.6", "ip": "TcTd:0.55,AdKd,AhQh:0.8,Ad5d:0.65"}
    game = make_spot(BETS + STAKES[stakes], board="Ks Js Th 7d", stack=[300, 450], **hands)
    options = {"device": "cpu", "rule": "dcfr", "dtype": "float64"}
    both = [Solver(cfrc.compile(game, expand=expand), **options) for expand in (False, True)]
    for solver in both:
        solver.step(3)
    ours, explicit = (solver.policy() for solver in both)
    for line, paid in (("x", 0), ("x b60", 0), ("b60 c 2h b110", 60), ("x x Qd b50 b300", 50)):
        report = ours.line_report(line)
        for hand in report.hands:
            values = explicit.report(report.player, f"{hand.hand} {line}").values
            sunk = 0 if stakes == "icm" else paid
            assert hand.action_evs == pytest.approx({a: x + sunk for a, x in values.items()})
            assert hand.action_losses == pytest.approx(
                {action: max(values.values()) - x for action, x in values.items()}, abs=1e-9
            )
