"""Small blueprints, and best responses that owe nothing to search."""

import pytest

import cfrc
from cfrc_runtime import Solver
from support.spots import make_spot

BETS = '[turn]\nbet = ["60%"]\n[river]\nbet = ["50%", "100%"]\nraise = ["allin"]\n'
# Diamonds and clubs are interchangeable.
RANGES = {"oop": "AA,KQs,QQ:0.5,98s,65s", "ip": "KK:0.5,AK,JTs,77:0.3,A5s", "stack": 400}
BOARDS = {"turn": "Ks Jh 7s 2h", "river": "Ks Jh 7s 2h 3d"}


@pytest.fixture(scope="session")
def spot():
    def make(street="turn", rest="", **keys):
        return make_spot(rest + BETS, board=BOARDS[street], **RANGES | keys)

    return make


@pytest.fixture(scope="session")
def solved(spot):
    def solve(source="turn", iterations=12, **options):
        pack = cfrc.compile(spot(source) if str(source) in BOARDS else source, **options)
        solver = Solver(pack, device="cpu", dtype="float64", threads=1)
        solver.step(iterations)
        return solver

    return solve


@pytest.fixture(scope="session")
def turn(solved):
    return solved().policy()


@pytest.fixture(scope="session")
def river(solved):
    return solved("river").policy()
