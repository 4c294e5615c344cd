"""Dark Hex and the sealed bids, factored and as trees. The trees follow the rules move by move."""

import runpy
from dataclasses import dataclass, replace
from functools import cache

import pytest

import cfrc
from support.engines import SETUPS
from support.paths import EXAMPLES

_STREAMED = ("fused-cpu", "fused-cpu-threads", "emulated-gpu", "fused-gpu")


@dataclass(frozen=True)
class Hex:
    rows: int
    cols: int
    abrupt: bool
    mover: int = 0
    stones: tuple = ((), ())
    tries: tuple = ((), ())

    def has_won(self, player):
        places = {divmod(cell, self.cols) for cell in self.stones[player]}
        joined = [place for place in places if place[player] == 0]
        for row, col in joined:
            steps = (0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1)
            joined += {(row + down, col + right) for down, right in steps} & places - {*joined}
        return any(place[player] == (self.rows, self.cols)[player] - 1 for place in joined)

    def actor(self):
        return cfrc.LEAF if self.has_won(0) or self.has_won(1) else self.mover

    def payoffs(self):
        return (1, -1) if self.has_won(0) else (-1, 1)

    def actions(self):
        cells = set(range(self.rows * self.cols)) - set(self.tries[self.mover])
        return [f"{'abcd'[cell % self.cols]}{cell // self.cols + 1}" for cell in sorted(cells)]

    def infoset(self):
        me, tries = self.mover, self.tries[self.mover]
        marks = [
            "." if c not in tries else "xo"[c in self.stones[1]]
            for c in range(self.rows * self.cols)
        ]
        board = "".join(mark + "\n" * ((at + 1) % self.cols == 0) for at, mark in enumerate(marks))
        count = len(tries) + len((self.tries if self.abrupt else self.stones)[1 - me])
        return f"{board}{count}\n" + "".join(f"{me},{cell} " for cell in tries)

    def child(self, action):
        cell, me = "abcd".index(action[0]) + (int(action[1]) - 1) * self.cols, self.mover
        is_free = cell not in self.stones[1 - me]

        def added(pair, does=True):
            return tuple((*own, cell) if does and p == me else own for p, own in enumerate(pair))

        mover = 1 - me if is_free or self.abrupt else me
        return replace(
            self, mover=mover, stones=added(self.stones, is_free), tries=added(self.tries)
        )


@dataclass(frozen=True)
class Bids:
    moves: tuple = ()  # the rolls, and then the bids in tenths

    def actor(self):
        return (cfrc.CHANCE, cfrc.CHANCE, 0, 1, cfrc.LEAF)[len(self.moves)]

    def probabilities(self):
        return [1 / 3] * 3

    def actions(self):
        return [1, 2, 3] if len(self.moves) < 2 else [f"{bid / 10:.1f}" for bid in range(12)]

    def infoset(self):
        return f"rolled {self.moves[self.actor()]}"

    def child(self, action):
        return Bids((*self.moves, action))

    def payoffs(self):
        first, second, own, theirs = map(float, self.moves)
        won = (first - own) * (own > theirs) - (second - theirs) * (theirs > own)
        return won, -won


@cache
def _pair(name):
    if name == "bids":
        sealed_bids = runpy.run_path(str(EXAMPLES / "sealed_bids.py"))["sealed_bids"]
        return cfrc.compile(sealed_bids(3, 12)), cfrc.compile(Bids())
    rows, cols, abrupt = int(name[0]), int(name[2]), name.endswith("abrupt")
    factored = cfrc.compile(f"builtin:dark_hex(rows={rows},cols={cols},abrupt={abrupt})")
    return factored, cfrc.compile(Hex(rows, cols, abrupt))


@pytest.fixture
def pair():
    """A game by its name: factored, and as a tree."""
    return _pair


@pytest.fixture(
    params=[
        pytest.param(each, id=each.name, marks=[pytest.mark.gpu] * each.gpu)
        for each in SETUPS
        if each.name in _STREAMED
    ]
)
def engine_setup(request, monkeypatch):
    """A factored game has one schedule on a GPU, and no dataflow program."""
    if request.param.prepare:
        request.param.prepare(monkeypatch)
    monkeypatch.setattr("cfrc_runtime.tree.cpu.engine._WORK_PER_THREAD", 1)
    return request.param
