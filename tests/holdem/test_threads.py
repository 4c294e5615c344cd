"""CPU threads share the tree of a lone river, and no number of them changes a bit."""

import numpy as np
import pytest

import cfrc
from cfrc_runtime import Solver
from support.engines import state_of
from support.spots import make_spot, reference_spot

RIVER = """
[river]
bet = ["30%", "70%", "150%"]
raise = ["3x", "allin"]
[[lock]]
line = "x"
hands = "TT,87s"
strategy = { x = 0.3, b70 = 0.7 }
"""
RANGES = {"oop": "KK,AQs,98s:0.7,65s,A5s:0.4", "ip": "AA,TT:0.6,AKs,QJs,87s:0.9"}


@pytest.mark.parametrize(
    ("rest", "options"),
    [
        (RIVER, {}),
        (RIVER, {"storage": 16}),
        (RIVER, {"rule": "pcfr+", "updates": "simultaneous"}),
        ("", {}),  # more threads than endings
    ],
    ids=["default", "16 bits", "simultaneous", "checked down"],
)
def test_threads_change_no_bit_of_a_river(rest, options):
    pack = cfrc.compile(make_spot(rest, **RANGES))
    one, *others = (Solver(pack, device="cpu", threads=count, **options) for count in (1, 2, 3, 7))
    one.step(12)
    for solver in others:
        solver.step(5), solver.step(7)
        np.testing.assert_equal(state_of(solver), state_of(one))
        assert (solver.value(), solver.exploitability()) == (one.value(), one.exploitability())


@pytest.mark.parametrize(
    ("name", "schedule"), [("river_full", "2 threads"), ("river_small", "1 thread")]
)
def test_a_river_takes_the_threads_that_it_can_use(monkeypatch, name, schedule):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    assert Solver(cfrc.compile(reference_spot(name)), device="cpu").schedule == schedule
