"""However a GPU cuts the last street into pieces, it follows the same spot solved as a tree."""

from dataclasses import replace

import numpy as np
import pytest

import cfrc
from cfrc_formats.poker.cards import COMBOS
from cfrc_runtime import Solver
from cfrc_runtime.public.gpu import engine
from cfrc_runtime.public.gpu.schedule import _JOB_TYPES, DECIDES, DEFERS, Scheduler
from support.emulator import emulate_gpu
from support.spots import make_spot

DEEP = '[river]\nbet = ["20%", "50%", "100%", "allin"]\nraise = ["3x", "allin"]\n'
DEEP += '[tree]\nraise_cap = 3\n[[lock]]\nline = "b50"\nhands = "TT"\nstrategy = { c = 1 }\n'
TURN = '[turn]\nbet = ["allin"]\n[river]\nbet = ["50%"]\n'
NO_CALLS = DEEP.replace("raise_cap", 'remove = ["b20 c", "x b20 b60 c", "x b1000 c"]\nraise_cap')
SPOTS = {
    "river": (DEEP, "Ks Js Th 7d 2c"),
    "no calls": (NO_CALLS, "Ks Js Th 7d 2c"),
    "turn": (TURN, "Ks Js Th 7d"),
}


@pytest.fixture(autouse=True, params=["emulated", pytest.param("cuda", marks=pytest.mark.gpu)])
def _gpu(request, monkeypatch):
    if request.param == "emulated":
        emulate_gpu(monkeypatch)


def jittered_spot(name):
    rest, board = SPOTS[name]
    spot, rng = make_spot(rest, board=board, oop="KK,AQs", ip="TT,87s"), np.random.default_rng(0)
    return replace(spot, ranges=tuple(each * rng.uniform(0.5, 1, COMBOS) for each in spot.ranges))


@pytest.mark.parametrize(
    ("name", "jobs", "slots", "kinds", "rule"),
    [
        ("river", 0, 1, {DEFERS}, "dcfr"),
        ("river", 4, 9, {DECIDES, DEFERS}, "dcfr"),
        ("river", 999, 4, {DECIDES, DEFERS}, "dcfr"),
        ("river", 999, 24, {DECIDES}, "dcfr"),
        ("river", 999, 24, {DECIDES}, "pcfr+"),
        ("no calls", 0, 1, {DEFERS}, "dcfr"),
        ("no calls", 4, 9, {DECIDES, DEFERS}, "dcfr"),
        ("no calls", 999, 24, {DECIDES}, "dcfr"),
        ("turn", 999, 24, {DECIDES, DEFERS}, "dcfr"),
        ("turn", 999, 1, {DECIDES, DEFERS}, "dcfr"),
    ],
)
def test_every_cut_gives_the_same_iterates(monkeypatch, name, jobs, slots, kinds, rule):
    schedule, seen = Scheduler.schedule, set()

    def forced(self, piece_jobs, _, *lists):
        cut = schedule(self, jobs * (len(self._tree.exits) == 0), slots, *lists)
        seen.update(cut.tables["jobs"].view(_JOB_TYPES)["kind"])
        return cut

    monkeypatch.setattr(Scheduler, "schedule", forced)
    monkeypatch.setattr("cfrc_runtime.public.memory._SUBTREES_FOR_A_GPU", 0)  # no `direct` planned
    spot, options = jittered_spot(name), {"rule": rule, "dtype": "float64"}
    lanes = Solver(cfrc.compile(spot), device="cuda", **options)
    tree = Solver(cfrc.compile(spot, expand=True), device="cpu", **options)
    assert seen & {DECIDES, DEFERS} == kinds
    lanes.step(3), tree.step(3)
    assert lanes.value() == pytest.approx(tree.value(), abs=1e-9)
    assert lanes.exploitability() == pytest.approx(tree.exploitability(), abs=1e-9)


def test_a_street_of_many_subtrees_keeps_no_values_of_actions():
    solver = Solver(
        cfrc.compile(make_spot(TURN, board="Ks Js Th", oop="AA", ip="QQ")), device="cuda"
    )
    assert isinstance(held := solver._driver.engine, engine.GpuPublicEngine)
    assert "direct.1" in held._buffers and "direct.2" not in held._buffers
