"""The range-against-range engines, against the same spot as a tree and against a peer."""

from dataclasses import replace

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, GameError, Pack
from cfrc_formats.poker.cards import COMBO_CARDS, COMBOS, combo_name
from cfrc_runtime import Batch, Policy, Solver
from cfrc_runtime.poker.ranges import parse_range
from support.emulator import emulate_gpu
from support.spots import each_reference_spot, make_spot, recorded, reference_spot

RIVER = '[river]\nbet = ["50%", "100%", "200%", "allin"]\nraise = ["3x"]\n[tree]\nraise_cap = 1\n'
TURN = '[turn]\nbet = ["60%"]\n[river.ip]\nbet = ["allin"]\n'
FLOP = '[flop.ip]\nbet = ["allin"]\n[turn.oop]\nbet = ["50%"]\n'
LOCKS = """
[[lock]]
line = "x"
hands = "TT"
strategy = { x = 0.25, b60 = 0.75 }
[[lock]]
line = "b60 c 2h x"
hands = "AKs"
strategy = { b940 = 1 }
"""
RANGES = {"oop": "KK,AQs,98s,65s,A5s", "ip": "AA,TT,AKs,QJs,87s"}
SPOTS = {
    "river": (RIVER, RANGES),
    "turn": (TURN, RANGES | {"board": "Ks Js Th 7d"}),
    "locked": (TURN + LOCKS, RANGES | {"board": "Ks Js Th 7d"}),
    "flop": (FLOP, {"board": "Qs 8h 4d", "oop": "AsAh,9h7h,KsQh", "ip": "8s8c,AsKs,Th9h"}),
}


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    """For solves too long to emulate."""
    return request.param


def skip_if_emulated(request):
    if request.node.callspec.params["on"] == "emulated":
        pytest.skip("too long to emulate")


def jittered(text, seed):
    """Unequal weights leave no ties between actions for rounding to break."""
    return parse_range(text) * np.random.default_rng(seed).uniform(0.5, 1, COMBOS)


def jittered_spot(name, seed=0):
    rest, keys = SPOTS[name]
    ranges = jittered(keys["oop"], seed), jittered(keys["ip"], seed + 100)
    return replace(make_spot(rest, **keys), ranges=ranges)


def scores(solver):
    return solver.value(), solver.exploitability()


@pytest.mark.parametrize(
    ("name", "rule", "updates", "iterations"),
    [
        ("river", "dcfr", "alternating", 20),
        ("river", "cfr", "simultaneous", 20),
        ("river", "pdcfr+", "alternating", 20),
        ("river", "pcfr+", "simultaneous", 20),
        ("river", "dcfr-restart", "alternating", 20),
        ("turn", "dcfr", "alternating", 4),
        ("locked", "lcfr", "alternating", 4),
        ("flop", "dcfr", "alternating", 5),
    ],
)
def test_both_forms_give_the_same_iterates(request, on, name, rule, updates, iterations):
    if name == "flop":
        skip_if_emulated(request)
    spot, options = jittered_spot(name), {"rule": rule, "updates": updates, "dtype": "float64"}
    lanes = Solver(cfrc.compile(spot), **options, **on)
    tree = Solver(cfrc.compile(spot, expand=True), **options, device="cpu")
    for count in (1, iterations - 1):
        lanes.step(count)
        tree.step(count)
        assert scores(lanes) == pytest.approx(scores(tree), abs=1e-9)


def test_the_dataflow_engine_runs_an_expanded_spot():
    pytest.importorskip("torch")
    spot = jittered_spot("river")
    lanes = Solver(cfrc.compile(spot), dtype="float64", device="cpu")
    tree = Solver(cfrc.compile(spot, expand=True), engine="dataflow", device="cpu", rule=None)
    lanes.step(1), tree.step(1)
    assert scores(lanes) == pytest.approx(scores(tree), abs=1e-9)
    with pytest.raises(ArgumentError, match="--expand"):
        Solver(cfrc.compile(spot), engine="dataflow")


def test_nuts_or_air_against_a_bluff_catcher(on):
    """The nuts, half the range, bet; half as much air bluffs, and all of that wins the pot."""
    keys = {"board": "2s 3h 8d Jc 6c", "pot": 100, "stack": 100, "oop": "AA,99", "ip": "KK"}
    spot = make_spot('[river]\nbet = ["allin"]', **keys)
    result = Solver(cfrc.compile(spot), **on).solve("0.5%")
    assert result.reached
    assert abs(result.value - 75) <= 2 * result.exploitability


@pytest.mark.parametrize("rule", ["dcfr", "pcfr+"])
@pytest.mark.parametrize("updates", ["alternating", "simultaneous"])
def test_a_resumed_solve_repeats_an_unbroken_one(on, tmp_path, rule, updates):
    pack = cfrc.compile(jittered_spot("river"))
    whole, half = (Solver(pack, rule=rule, updates=updates, **on) for _ in range(2))
    whole.step(24)
    half.step(11)
    half.save(tmp_path / "half.cfrpack")
    resumed = Solver(tmp_path / "half.cfrpack", resume=True, **on)
    resumed.step(13)
    whole.save(tmp_path / "whole.cfrpack"), resumed.save(tmp_path / "resumed.cfrpack")
    assert (tmp_path / "whole.cfrpack").read_bytes() == (tmp_path / "resumed.cfrpack").read_bytes()
    Pack.load(tmp_path / "whole.cfrpack").verify()


def test_a_state_moves_to_the_cpu(on, tmp_path):
    there = Solver(cfrc.compile(jittered_spot("turn")), dtype="float64", **on)
    there.step(2)
    there.save(tmp_path / "half.cfrpack")
    here = Solver(tmp_path / "half.cfrpack", resume=True, device="cpu")
    there.step(2), here.step(2)
    assert scores(here) == pytest.approx(scores(there), abs=1e-9)


def test_threads_change_no_bit():
    pack = cfrc.compile(jittered_spot("turn"))
    one, three = (Solver(pack, device="cpu", threads=threads) for threads in (1, 3))
    one.step(30), three.step(30)
    assert scores(one) == scores(three)


def test_new_ranges_equal_a_new_compile(on):
    fresh = jittered_spot("river", seed=5)
    fresh = replace(
        fresh, ranges=(fresh.ranges[0] * (parse_range("KK") == 0), jittered("99,AA", 1))
    )
    pack = cfrc.compile(make_spot(RIVER, **RANGES), allow_ip="99", isomorphism=False)
    reused, compiled = (Solver(p, dtype="float64", **on) for p in (pack, cfrc.compile(fresh)))
    reused.step(3)
    reused.set_root_ranges(fresh.ranges)
    assert reused.iterations == 0
    reused.step(10), compiled.step(10)
    assert scores(reused) == pytest.approx(scores(compiled), abs=1e-9)


def test_ranges_outside_the_pack_are_refused_and_change_nothing():
    solver = Solver(cfrc.compile(make_spot(RIVER, board="Ks Js 9s 7s 2s", **RANGES)), device="cpu")
    solver.step(5)
    before = scores(solver)
    with pytest.raises(ArgumentError, match="--allow-oop"):
        solver.set_root_ranges("33", "AA")
    with pytest.raises(ArgumentError, match="--no-isomorphism"):
        solver.set_root_ranges("KhKd", "AA")
    with pytest.raises(ArgumentError, match="--expand"):
        solver.set_payoffs([0.0])
    assert (solver.iterations, scores(solver)) == (5, before)


def test_a_lock_set_later_equals_one_in_the_spot(on):
    lock = '[[lock]]\nline = "b50"\nhands = "TT,87s"\nstrategy = { f = 0.5, c = 0.5 }\n'
    plain = jittered_spot("river")
    locked = replace(make_spot(RIVER + lock, **RANGES), ranges=plain.ranges)
    later, compiled = (Solver(cfrc.compile(spot), **on) for spot in (plain, locked))
    later.step(2)
    later.lock(1, "b50", {"f": 0.5, "c": 0.5}, hands="TT,87s")
    later.set_root_ranges(plain.ranges)  # which keeps the locks
    later.step(10), compiled.step(10)
    assert scores(later) == scores(compiled)


@pytest.mark.parametrize("board", ["Ks 9s 5s 2s", "Ks Kh 5s 5h", "Ks Kh 7d", "Qs 8s 4s"])
def test_isomorphism_changes_no_value(device, board, tmp_path):
    rest = TURN if len(board) > 8 else FLOP
    spot = make_spot(rest, board=board, oop="AA,AQs,76s", ip="JJ,AKs,T9s")
    merged, plain = (cfrc.compile(spot, isomorphism=wanted) for wanted in (True, False))
    assert merged.summary.boards[-1] < plain.summary.boards[-1]
    solvers = [Solver(pack, dtype="float64", device=device) for pack in (merged, plain)]
    assert scores(solvers[0]) == pytest.approx(scores(solvers[1]), abs=1e-9)
    first, second = (solver.solve("0.05%") for solver in solvers)
    assert abs(first.value - second.value) <= 2 * (first.exploitability + second.exploitability)

    # The merged solve's strategy, spelled out for every card, is as good as it claims to be.
    solvers[0].save(tmp_path / "solved.cfrpack")
    policy = Policy.load(tmp_path / "solved.cfrpack")
    one, other = ("AdQd", "AcQc") if board != "Ks Kh 7d" else ("AsQs", "AhQh")
    assert policy[0, one] == policy[0, other]


def test_isomorphism_on_an_emulated_gpu(monkeypatch):
    pack = cfrc.compile(make_spot(TURN, board="Ks 9s 5s 2s", oop="AA,AQs", ip="JJ,AKs"))
    cpu = Solver(pack, dtype="float64", device="cpu")
    emulate_gpu(monkeypatch)
    gpu = Solver(pack, dtype="float64", device="cuda")
    assert scores(gpu) == pytest.approx(scores(cpu), abs=1e-9)
    gpu.step(3)
    values = gpu.counterfactual_values(0)
    by_name = {combo_name(combo): value for combo, value in enumerate(values)}
    assert by_name["AhQh"] == by_name["AdQd"] == by_name["AcQc"] != by_name["AsQs"]


def test_a_hand_with_no_possible_opponent_gives_no_nan(on):
    solver = Solver(cfrc.compile(make_spot(RIVER, oop="AsAh,QQ", ip="AsKh")), **on)
    solver.step(10)
    assert np.isfinite([*scores(solver), *solver.counterfactual_values(0)]).all()


@pytest.mark.parametrize("tensors", [False, True])
def test_a_batch_equals_its_solo_solves(on, tensors):
    torch = pytest.importorskip("torch")
    spots = [jittered_spot("river", seed) for seed in range(3)]
    batch = Batch(cfrc.compile(spots[0]), 3, tensors=tensors, dtype="float64", **on)
    ranges = [np.stack([spot.ranges[player] for spot in spots]) for player in (0, 1)]
    batch.set_root_ranges(*(torch.tensor(r, device=batch.device) if tensors else r for r in ranges))
    batch.step(8)
    results = batch.values(), batch.exploitabilities(), batch.counterfactual_values(1)
    assert all(torch.is_tensor(result) == tensors for result in results)
    for instance, spot in enumerate(spots):
        solo = Solver(cfrc.compile(spot), dtype="float64", device="cpu")
        solo.step(8)
        for result, expected in zip(
            results, (*scores(solo), solo.counterfactual_values(1)), strict=True
        ):
            assert result[instance].tolist() == pytest.approx(expected, abs=1e-9)


def test_a_batch_of_turns_equals_its_solo_solves(on):
    spots = [jittered_spot("locked", seed) for seed in range(2)]
    batch = Batch(cfrc.compile(spots[0]), 2, dtype="float64", **on)
    batch.set_root_ranges(*([spot.ranges[player] for spot in spots] for player in (0, 1)))
    batch.step(2)
    solos = [Solver(cfrc.compile(spot), dtype="float64", device="cpu") for spot in spots]
    for solo in solos:
        solo.step(2)
    assert batch.values() == pytest.approx([solo.value() for solo in solos], abs=1e-9)


def test_counterfactual_values_of_a_check_down(on):
    """Each pair of aces beats every pair of kings, and wins half the pot over its own half."""
    spot = make_spot(board="2s 3h 8d Jc 6c", oop="AA,99", ip="KK,AsQs")
    values = Solver(cfrc.compile(spot), **on).counterfactual_values(0)
    for combo in np.flatnonzero(parse_range("AA")):
        blocks_ace_queen = 48 in COMBO_CARDS[combo]
        assert values[combo] == pytest.approx(50 * (7 - blocks_ace_queen) / 7, rel=1e-6)
    assert values[parse_range("99") > 0] == pytest.approx(50 * (1 - 6) / 7, rel=1e-6)
    assert not values[parse_range("AA,99") == 0].any()


def test_a_spot_too_large_is_refused_with_its_size():
    pack = cfrc.compile(make_spot(TURN, board="Ks Js Th 7d", oop="random", ip="random"))
    with pytest.raises(GameError, match=r"needs .* and the host has") as refusal:
        Batch(pack, 10**7, device="cpu")
    assert refusal.value.kind == "too-large"


@each_reference_spot
def test_the_uniform_strategy_scores_as_the_peer_says(name, device):
    pack, expected = cfrc.compile(reference_spot(name)), recorded(name)["uniform"]
    solver = Solver(pack, device=device, dtype="float64")
    # The peer's figures are float32, rounded to four places.
    tolerance = 1e-6 * pack.summary.stack + 1e-4
    assert scores(solver) == pytest.approx(
        (expected["ev_oop"], expected["exploitability"]), abs=tolerance
    )


@each_reference_spot
def test_the_value_lies_within_both_solvers_bounds(name, device):
    pack, expected = cfrc.compile(reference_spot(name)), recorded(name)
    if device == "cpu" and pack.summary.cells > 10**6:
        pytest.skip("a long solve on a CPU")
    result = Solver(pack, device=device).solve("0.1%")
    slack = 2 * result.exploitability + expected["exploitability"] + 1e-6 * pack.summary.stack
    assert result.reached
    assert abs(result.value - expected["ev_oop"]) <= slack


def test_ranges_that_nearly_exclude_each_other_need_more_precision():
    """Nearly all of IP's weight holds the ace that every hand of OOP's holds."""
    spot = make_spot(RIVER, oop="AsAh,AsQh", ip="AsKh,KK:1e-7,33:1e-7")
    with pytest.raises(ArgumentError, match="--dtype float64"):
        Solver(cfrc.compile(spot), device="cpu")
    lanes = Solver(cfrc.compile(spot), device="cpu", dtype="float64")
    tree = Solver(cfrc.compile(spot, expand=True), device="cpu")
    assert scores(lanes) == pytest.approx(scores(tree), abs=1e-5)
    with pytest.raises(ArgumentError, match="--expand"):
        lanes.set_root_ranges("AsAh,AsQh", "AsKh,KK:1e-60,33:1e-60")
    assert scores(lanes) == pytest.approx(scores(tree), abs=1e-5)
