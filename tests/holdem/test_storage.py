"""Solving with the state in 16 bits."""

import numpy as np
import pytest

import cfrc
from cfrc_formats import ArgumentError, GameError
from cfrc_formats.poker.cards import combo_name
from cfrc_runtime import Batch, Policy, Solver, evaluate
from cfrc_runtime.rules.builtin import RULES
from support.engines import state_of
from support.paths import EXAMPLES
from support.spots import each_reference_spot, make_spot, recorded, reference_spot

RANGES = {"oop": "KK,AQs,98s:0.7,65s,A5s:0.4", "ip": "AA,TT:0.6,AKs,QJs,87s:0.9"}
RIVER = '[river]\nbet = ["50%", "100%"]\nraise = ["3x"]\n[tree]\nraise_cap = 1\n'
TURN = '[turn]\nbet = ["60%"]\n[river.ip]\nbet = ["allin"]\n'
LOCK = '[[lock]]\nline = "x"\nhands = "TT,87s"\nstrategy = { x = 0.3, b60 = 0.7 }\n'


@pytest.fixture
def narrow(on):
    return on | {"storage": 16}


@pytest.fixture
def narrow_and_fast(request, narrow):
    if request.node.callspec.params["on"] in ("emulated", "threads"):
        pytest.skip("a long solve runs once on each real device")
    return narrow


def river():
    return cfrc.compile(make_spot(RIVER, **RANGES))


def turn(rest=""):
    return cfrc.compile(make_spot(TURN + rest, board="Ks Js Th 7d", **RANGES))


@each_reference_spot
def test_the_value_lies_within_both_solvers_bounds(narrow_and_fast, name):
    pack, expected = cfrc.compile(reference_spot(name)), recorded(name)
    if narrow_and_fast["device"] == "cpu" and pack.summary.cells > 10**6:
        pytest.skip("a long solve on a CPU")
    result = Solver(pack, **narrow_and_fast).solve("0.1%")
    slack = 2 * result.exploitability + expected["exploitability"] + 1e-6 * pack.summary.stack
    assert result.reached
    assert abs(result.value - expected["ev_oop"]) <= slack


@pytest.mark.parametrize("updates", ["alternating", "simultaneous"])
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_keeps_pace_with_32_bits(narrow_and_fast, rule, updates):
    options = narrow_and_fast | {"rule": rule, "updates": updates}
    solvers = [Solver(river(), **options | {"storage": bits}) for bits in (16, 32)]
    half, full = (solver.solve("0.2%") for solver in solvers)
    assert half.reached
    assert half.iterations <= 1.5 * full.iterations
    assert abs(half.value - full.value) <= 2 * (half.exploitability + full.exploitability)


@pytest.mark.parametrize("lock", ["", LOCK], ids=["free", "locked"])
def test_the_scores_are_those_of_the_stored_strategy(narrow, tmp_path, lock):
    """The judge is the engine for explicit trees, in float64."""
    spot = make_spot(TURN + lock, board="Ks Js Th 7d", oop="KhKd,9s8s:0.7", ip="TsTd,8h7h,AsKc:0.4")
    solver = Solver(cfrc.compile(spot), **narrow)
    solver.step(6)
    solver.save(tmp_path / "solved.cfrpack")
    policy, tree = Policy.load(tmp_path / "solved.cfrpack"), cfrc.compile(spot, expand=True)
    slots, keys = tree.contents.slots, tree.contents.labels.infoset_keys
    infosets = [(player, keys[at]) for player in (0, 1) for at in slots.infosets_of(player)]
    for judged in (
        evaluate(tree, {key: policy[key] for key in infosets}),
        evaluate(cfrc.compile(spot), policy),
    ):
        assert solver.value() == pytest.approx(judged.value, abs=5e-5)
        assert solver.exploitability() == pytest.approx(judged.exploitability, abs=5e-5)


def test_a_target_out_of_reach_is_said_so(narrow_and_fast):
    with pytest.warns(UserWarning, match="--storage 32"):
        result = Solver(river(), **narrow_and_fast).solve("0.00005%")
    assert (result.reached, result.stopped_by) == (False, "stalled")
    assert Solver(river(), **narrow_and_fast | {"storage": 32}).solve("0.00005%").reached


def test_regrets_that_outgrow_16_bits_stay_finite(narrow_and_fast):
    """Plain CFR never forgets what folding the nuts would have cost."""
    solver = Solver(river(), rule="cfr", **narrow_and_fast)
    assert solver.solve("0.2%").reached
    solver.step(3000)
    state = state_of(solver)
    assert all(np.isfinite(part).all() for part in state.values())
    lowest = min(part.min() for part in state.values())
    assert lowest * solver._driver.engine._scale == -65504


def test_it_is_chosen_with_a_notice_when_32_bits_do_not_fit(narrow, monkeypatch, caplog):
    pack, unsaid = turn(), narrow | {"storage": None}
    asked, full = Solver(pack, **narrow), Solver(pack, **unsaid)
    assert not caplog.records
    least, most = (s._driver.problem.plan_memory(s._driver.setup).total for s in (asked, full))
    device = type(asked._driver.engine.device)

    monkeypatch.setattr(device, "free_bytes", lambda self: most - 1)
    chosen = Solver(pack, **unsaid)
    assert "in 16 bits" in caplog.text
    chosen.step(2), asked.step(2)
    assert (chosen.memory_bytes, chosen.value()) == (asked.memory_bytes, asked.value())
    for refused in ({"storage": 32}, {"dtype": "float64"}):
        with pytest.raises(GameError, match="needs"):
            Solver(pack, **unsaid | refused)

    monkeypatch.setattr(device, "free_bytes", lambda self: least - 1)
    with pytest.raises(GameError, match="needs"):
        Solver(pack, **unsaid)


def test_the_state_takes_half_the_memory(narrow):
    pack = turn()
    half, full = (Solver(pack, **narrow | {"storage": bits}) for bits in (16, 32))
    cells = sum(part.size for part in state_of(full).values())
    plans = [s._driver.problem.plan_memory(s._driver.setup).total for s in (half, full)]
    assert full.memory_bytes - half.memory_bytes == plans[1] - plans[0] == 2 * cells


@pytest.mark.parametrize(("rule", "updates"), [("dcfr", "alternating"), ("pcfr+", "simultaneous")])
def test_a_resumed_solve_repeats_an_unbroken_one(narrow, tmp_path, rule, updates):
    whole, half = (Solver(river(), rule=rule, updates=updates, **narrow) for _ in range(2))
    whole.step(24), half.step(11)
    half.save(tmp_path / "half.cfrpack")
    widened = Solver(tmp_path / "half.cfrpack", resume=True, **narrow | {"storage": 32})
    assert (half.storage, widened.storage) == (16, 32)
    assert widened.exploitability() == pytest.approx(half.exploitability(), rel=1e-4)
    resumed = Solver(tmp_path / "half.cfrpack", resume=True, **narrow | {"storage": None})
    resumed.step(13)
    whole.save(tmp_path / "whole.cfrpack"), resumed.save(tmp_path / "resumed.cfrpack")
    assert (tmp_path / "whole.cfrpack").read_bytes() == (tmp_path / "resumed.cfrpack").read_bytes()


def test_twins_stay_equal(narrow, tmp_path):
    pack = cfrc.compile(make_spot(TURN, board="Ks 9s 5s 2s", oop="AA,AQs", ip="JJ,AKs"))
    solver = Solver(pack, **narrow)
    solver.step(5)
    solver.save(tmp_path / "solved.cfrpack")
    policy = Policy.load(tmp_path / "solved.cfrpack")
    value = {combo_name(combo): each for combo, each in enumerate(solver.counterfactual_values(0))}
    assert value["AhQh"] == value["AdQd"] == value["AcQc"] != value["AsQs"]
    assert policy[0, "AhQh"] == policy[0, "AdQd"] == policy[0, "AcQc"] != policy[0, "AsQs"]


def test_locks_are_not_rounded(narrow):
    """Neither share is a float16. Before any iteration, only the lock could differ."""
    half, full = (Solver(turn(LOCK), **narrow | {"storage": bits}) for bits in (16, 32))
    assert half.value() == full.value() != Solver(turn(), **narrow).value()


def test_a_batch_equals_its_solo_solves(narrow):
    pack, ranges = river(), [("KK,65s", "AA,87s"), ("AQs,98s", "TT,QJs:0.5")]
    batch, solo = Batch(pack, 2, **narrow), Solver(pack, **narrow)
    batch.set_root_ranges(*zip(*ranges, strict=True))
    batch.step(8)
    for pair, value in zip(ranges, batch.values(), strict=True):
        solo.set_root_ranges(*pair)
        solo.step(8)
        assert value == pytest.approx(solo.value(), abs=1e-9)


def test_what_cannot_be_narrowed_is_refused():
    with pytest.raises(ArgumentError, match="computes in float32"):
        Solver(river(), storage=16, dtype="float64")
    with pytest.raises(ArgumentError, match="32 or 16"):
        Solver(river(), storage=8)
    with pytest.raises(ArgumentError, match="not explicit games"):
        Solver(cfrc.compile(EXAMPLES / "kuhn.efg"), storage=16, dtype="float32")
