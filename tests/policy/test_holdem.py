"""The oracle is the same spot as an explicit tree, which shares no look-up or valuing code."""

import json
from dataclasses import asdict
from itertools import combinations

import pytest
from phevaluator import evaluate_cards

import cfrc
from cfrc_formats import ArgumentError, NotFoundError
from cfrc_runtime import Policy, evaluate
from cfrc_runtime.tree.by_keys import probabilities_of
from cfrc_runtime.tree.problem import TreeProblem
from support.spots import make_spot

BETS = '[turn]\nbet = ["50%"]\n[river]\nbet = ["100%"]\n'
# name -> the spot, and lines to check. Three suits are interchangeable on the first two boards.
SPOTS = {
    "monotone turn": (
        make_spot(BETS, board="Ks Js 7s 2s", oop="AA,QJs:0.0003", ip="QQ:0.5,AJs"),
        ["", "x b50", "b50 c Ac", "x x Qd b100", "x b50 c Jh x"],
    ),
    "monotone flop": (
        make_spot('[turn]\nbet = ["100%"]', board="Ks 7s 2s", oop="AKs", ip="QJs"),
        ["x", "x x Qc", "x x Qc b100", "x x Qc b100 c Kd", "x x 3s x x Ad x"],
    ),
    "odd river": (
        make_spot(BETS + 'raise = ["allin"]', pot=101, oop="AA,AsQs:0.3,99", ip="AQs,KK:0.7"),
        ["", "b101", "x b101 b1000"],
    ),
}
LOCK = '[[lock]]\nline = "b50 c 3s"\nhands = "AA"\nstrategy = { x = 0.25, b200 = 0.75 }\n'


def cards_of(text):
    letters = text.replace(" ", "")
    return [letters[at : at + 2] for at in range(0, len(letters), 2)]


def expanded(spot, policy):
    pack = cfrc.compile(spot, expand=True, dataflow=False)
    probability = probabilities_of(policy._game, pack, pack.contents)
    return Policy(TreeProblem(pack, pack.contents).solved_as(probability))


@pytest.fixture(scope="module", params=SPOTS)
def case(request, solve):
    spot, lines = SPOTS[request.param]
    policy = Policy.load(solve(spot))
    return policy, expanded(spot, policy), lines


def test_look_ups_give_the_strategy_that_was_solved(case):
    policy, explicit, _ = case
    assert explicit.value == pytest.approx(policy.value, abs=1e-9)
    assert explicit.exploitability == pytest.approx(policy.exploitability, abs=1e-9)


def test_a_spot_has_the_keys_of_its_explicit_tree(solve):
    spot = make_spot(BETS, board="Ks Js 7s 2s", oop="AKs", ip="AKs")
    policy, explicit = Policy.load(solve(spot)), Policy.load(solve(spot, 0, expand=True))
    for player in (0, 1):
        assert sorted(policy.keys(player)) == sorted(explicit.keys(player))
    assert evaluate(explicit.pack, policy).exploitability == pytest.approx(policy.exploitability)


def test_a_line_may_lie_across_chunks(solve, monkeypatch):
    solved = solve(SPOTS["odd river"][0])
    whole = Policy.load(solved).line_arrays("b101").probability
    monkeypatch.setattr("cfrc_runtime.poker.tables.CHUNK_ITEMS", 7)
    assert (Policy.load(solved).line_arrays("b101").probability == whole).all()


def test_reports_match_the_explicit_tree(case):
    policy, explicit, lines = case
    for line in lines:
        report, arrays = policy.line_report(line), policy.line_arrays(line)
        assert sorted(arrays.hands) == sorted(hand.hand for hand in report.hands)
        oracles = [explicit.report(report.player, f"{h.hand} {line}".strip()) for h in report.hands]
        total, paid = sum(oracle.reach for oracle in oracles), 1000 - report.stack
        for hand, oracle in zip(report.hands, oracles, strict=True):
            assert not set(cards_of(hand.hand)) & set(cards_of(report.board))
            assert hand.share == pytest.approx(oracle.reach / total)
            evs = {action: value + paid for action, value in oracle.values.items()}
            assert hand.action_evs == pytest.approx(evs, abs=1e-8)
            row = arrays.probability[arrays.hands.index(hand.hand)]
            assert list(row) == pytest.approx(list(oracle.strategy.values()))
        for action, frequency in report.frequencies.items():
            assert frequency == pytest.approx(
                sum(o.reach * o.strategy[action] for o in oracles) / total
            )
        if not line:
            assert (report.ev, report.reach) == pytest.approx((policy.value, 1))


def test_equity_matches_dealing_every_runout(case):
    policy, _, lines = case
    deck = {rank + suit for rank in "23456789TJQKA" for suit in "shdc"}
    # Where one check is the last word, the opponent's range is the root's, as checked there.
    checked = [line for line in lines if line.endswith("x")] or ["x"]
    for line in checked:
        report, before = policy.line_report(line), policy.line_report(line[:-1])
        board = cards_of(report.board)
        for hand in report.hands[:3]:
            own, won, total = cards_of(hand.hand), 0, 0
            for other in (each for each in before.hands if not {*own} & {*cards_of(each.hand)}):
                theirs, weight = cards_of(other.hand), other.weight * other.strategy["x"]
                for runout in combinations(deck - {*board, *own, *theirs}, 5 - len(board)):
                    mine, its = (evaluate_cards(*board, *runout, *held) for held in (own, theirs))
                    won, total = won + weight * ((mine < its) + (mine == its) / 2), total + weight
            assert hand.equity == pytest.approx(won / total)


def test_a_cell_averages_its_combos_by_their_shares(solve):
    report = Policy.load(
        solve(make_spot(BETS, oop="AQs,AQo:0.5,99:0.0003", ip="AsAh,KK"))
    ).line_report()
    filled = {
        (r, c): cell for r, row in enumerate(report.grid) for c, cell in enumerate(row) if cell
    }
    assert {at: cell.hand for at, cell in filled.items()} == {
        (0, 2): "AQs",
        (2, 0): "AQo",
        (5, 5): "99",
    }
    assert (filled[2, 0].weight, filled[5, 5].weight) == pytest.approx((0.5, 0.0003))
    suited = {hand.hand: hand.strategy["x"] for hand in report.hands[:4]}
    opponents = {"AsQs": 3, "AhQh": 3, "AdQd": 4, "AcQc": 4}
    mean = sum(suited[hand] * count for hand, count in opponents.items()) / 14
    assert filled[0, 2].strategy["x"] == pytest.approx(mean)


def test_a_hand_without_an_opponent_has_no_value(solve):
    report = Policy.load(solve(make_spot(BETS, oop="AsAh,QQ", ip="AsKd"))).line_report()
    aces = report.hands[0]
    assert (aces.hand, aces.weight, aces.share, aces.equity, aces.ev) == ("AsAh", 1, 0, None, None)
    assert report.grid[0][0] is None and report.equity == 0
    assert json.dumps(asdict(report), allow_nan=False)


def test_an_ev_is_right_when_nearly_all_is_blocked(solve):
    spot = make_spot(oop="AsAh", ip="AsKd:0.7,As9d:0.3,As9c:0.1,99:1e-9")
    report, ev = Policy.load(solve(spot)).line_report(), pytest.approx(100, abs=1e-3)
    assert (report.hands[0].equity, report.hands[0].ev, report.ev) == (1, ev, ev)


def test_an_ev_is_absent_when_rounding_would_decide_it(solve):
    # The second hand blocks nothing, which keeps the spot as a whole solvable.
    spot = make_spot(oop="AsAh,3c3d", ip="AsKd:0.7,As9d:0.3,As9c:0.1,99:1e-17")
    threes, aces = sorted(Policy.load(solve(spot)).line_report().hands, key=lambda each: each.hand)
    assert (aces.equity, aces.ev) == (1, None)
    assert threes.ev == pytest.approx(100 * 0.4 / 1.1)  # it beats only the two ace-nines


def test_a_line_that_is_never_played(solve, run, tmp_path):
    solved = solve(make_spot(BETS + '[[lock]]\nline = ""\nstrategy = { b100 = 1 }'))
    facing, back = (Policy.load(solved).line_report(line) for line in ("x", "x b100"))
    assert (facing.reach, facing.frequencies) == (0, {"x": None, "b100": None})
    assert not any(map(any, facing.grid)) and {hand.ev for hand in facing.hands} == {None}
    assert back.ev is None and all(hand.action_evs["f"] == 0 for hand in back.hands)
    assert "never played" in run("show", solved, "x", "-o", tmp_path / "blank.png")


def test_bad_keys_say_what_is_wrong(solve):
    policy = Policy.load(solve(SPOTS["monotone turn"][0], 0))
    assert policy[0, "ahAS  X x 2H"] == {"x": 0.5, "b100": 0.5}
    for key, message in {
        "x b50": "not a combo",
        "AsAh x": "IP, player 1, acts",
        "AsAh x x Ah": "board card",
        "9s9h": "not in range",
        "AsAh b7": "legal actions",
    }.items():
        with pytest.raises(NotFoundError, match=message):
            policy[0, key]
    with pytest.raises(ArgumentError, match="line_arrays"):
        policy.arrays(0)


def turn(rest="", oop="AA,QJs", **keys):
    return make_spot(BETS + rest, **{"board": "Ks Js 7s 2s", "oop": oop, "ip": "QQ,AJs"} | keys)


@pytest.mark.parametrize(
    ("game", "compiling"),
    [
        (turn(), {}),
        (turn(LOCK.replace("0.25", "1").replace("0.75", "0")), {}),
        (turn(oop="AsAh:0.4,AdAc,QhJh"), {"allow_ip": "TT"}),
    ],
    ids=["without the lock", "with another lock", "other lanes and symmetries"],
)
def test_a_solved_spot_scores_as_in_the_explicit_tree(solve, game, compiling):
    policy = Policy.load(solve(turn(LOCK)))
    assert policy[0, "AhAd b50 c 3s"] == {"x": 0.25, "b200": 0.75}
    score, oracle = evaluate(cfrc.compile(game, **compiling), policy), expanded(game, policy)
    assert score.value == pytest.approx(oracle.value, abs=1e-9)
    assert score.exploitability == pytest.approx(oracle.exploitability, abs=1e-9)


def test_a_strategy_that_does_not_fit_the_spot_is_refused(solve, tmp_path):
    pack = cfrc.compile(turn())
    for strategy, message in {
        solve(turn(oop="AA"), 0): "missing OOP's hands QhJh",
        solve(turn(pot=80), 0): "other actions",
        solve(turn(board="Ks Js 7s 3s"), 0): "board",
        solve(turn(), 0, isomorphism=False): "--no-isomorphism",
        tmp_path / "x.csv": "only a solved pack",
    }.items():
        with pytest.raises(ArgumentError, match=message):
            evaluate(pack, strategy)
