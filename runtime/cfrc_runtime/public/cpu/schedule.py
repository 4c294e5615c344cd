"""One player's pass over a street's tree, as a list of operations on rows of scratch.

Reach goes down depth first. Folds and showdowns each wait until they fill a tile, and a node's
value is worked out as soon as its children's are. Rows are reused, so that they stay in cache.

For threads to share one board, its endings are cut into runs, each a part of the schedule. A last
part values the nodes that lie above a cut. No cut changes any sum, or so any bit.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int32, Int64, offsets
from cfrc_formats.public.program import DEAL, FOLDED, Street

LANES = 16

ENTER = 0  # fetch the reach at a root
SPLIT = 1  # at the opponent's node, split the reach among the actions, and average it
SPLIT_AGAIN = 2  # the same, where an earlier part does the averaging
EXIT_REACH = 3  # store the reach at an exit
EXIT_VALUE = 4  # fetch the value that came back to an exit
FOLDS = 5  # value a tile of terminals that pay whatever the strengths
SHOWDOWNS = 6  # and one of those that pay by them
SUM = 7  # at the opponent's node, add up the actions' values
JOIN = 8  # at the player's node, join the actions' values, and learn
LEAVE = 9  # store the value at a root
# A showdown pays STAKE * (WEAKER * the reach of weaker hands + NOT_STRONGER * that of those not
# stronger - ALL * that of all). A fold pays STAKE * that of all. Both add SAME * that of the same
# hand, which holds both blockers, and so was taken away twice.
STAKE, WEAKER, NOT_STRONGER, ALL, SAME, PAYOFF_FIELDS = range(6)

_Row = int  # before it has a place in the scratch
_IDLE: _Row = 0  # what the idle lanes of a tile read and write


class Schedule(NamedTuple):
    # [operations, 5] the code; the root, exit, tile or node; its first row of state; its actions;
    # and where its rows start
    operations: Int32
    part_starts: Int64  # [parts + 1] -> operation
    rows: Int32  # -> scratch: those that each operation reads, then those that it writes
    tile_payoffs: Array  # [tiles, PAYOFF_FIELDS, LANES]
    scratch_size: int


class _Step(NamedTuple):
    code: int
    number: int
    reads: Sequence[_Row]
    writes: Sequence[_Row]


class _Terminal(NamedTuple):
    node: int
    value: _Row
    payoffs: tuple[float, ...]  # [PAYOFF_FIELDS]


class _Walk:
    def __init__(self, street: Street, player: int, runs: int, values: bool) -> None:
        self._tree, self._player, self._values = street.tree, player, values
        self._kind, self._parent = self._tree.kind.tolist(), self._tree.parent.tolist()
        self._terms: list[list[float]] = street.terms(player).tolist()
        self._place = {node: at for at, node in enumerate(self._tree.exits.tolist())}
        self._entry = {node: at for at, node in enumerate(self._tree.roots.tolist())}
        self._rows = count(_IDLE + 1)
        self._value = [next(self._rows) for _ in self._kind]  # [nodes]
        self._missing = [len(below) for below in self._tree.children]  # [nodes] values to come
        self._first_run, self._last_run = _cut(street, runs)
        self.tiles: list[list[tuple[float, ...]]] = []
        self._above_cuts: list[_Step] = []
        self.parts = [self._walk(run) for run in range(runs)] + [self._above_cuts] * (runs > 1)

    def _walk(self, run: int) -> list[_Step]:
        self._steps: list[_Step] = []
        self._reach: dict[int, _Row] = {}
        self._waiting: dict[int, list[_Terminal]] = {FOLDS: [], SHOWDOWNS: []}
        for node, (first, last) in enumerate(zip(self._first_run, self._last_run, strict=True)):
            if first <= run <= last:
                self._descend(node, again=first < run)
        for code in self._waiting:
            self._fill_tile(code)
        return self._steps

    def _descend(self, node: int, again: bool) -> None:
        kind, children = self._kind[node], self._tree.children[node]
        if node in self._entry:
            self._reach[node] = next(self._rows)
            self._steps.append(_Step(ENTER, self._entry[node], [], [self._reach[node]]))
        reach = self._reach[node]
        if kind == self._player:
            self._reach |= dict.fromkeys(children, reach)
        elif children:
            rows = [next(self._rows) for _ in children]
            self._reach |= zip(children, rows, strict=True)
            self._steps.append(_Step(SPLIT_AGAIN if again else SPLIT, node, [reach], rows))
        elif kind == DEAL and self._values:
            self._steps.append(_Step(EXIT_VALUE, self._place[node], [], [self._value[node]]))
            self._ascend(node)
        elif kind == DEAL:
            self._steps.append(_Step(EXIT_REACH, self._place[node], [reach], []))
        elif self._values:
            self._end(node)

    def _end(self, node: int) -> None:
        code, payoffs = _lane_payoffs(*self._terms[node])
        self._waiting[code].append(_Terminal(node, self._value[node], payoffs))
        if len(self._waiting[code]) == LANES:
            self._fill_tile(code)

    def _fill_tile(self, code: int) -> None:
        terminals, self._waiting[code] = self._waiting[code], []
        if not terminals:
            return
        idle = LANES - len(terminals)
        reads = [self._reach[terminal.node] for terminal in terminals] + [_IDLE] * idle
        writes = [terminal.value for terminal in terminals] + [_IDLE] * idle
        self._steps.append(_Step(code, len(self.tiles), reads, writes))
        self.tiles.append([each.payoffs for each in terminals] + [(0,) * PAYOFF_FIELDS] * idle)
        for terminal in terminals:
            self._ascend(terminal.node)

    def _ascend(self, node: int) -> None:
        """Value this node and those above it, as far as nothing is missing."""
        while not self._missing[node]:
            whole = self._first_run[node] == self._last_run[node]
            steps, value = self._steps if whole else self._above_cuts, [self._value[node]]
            if below := [self._value[child] for child in self._tree.children[node]]:
                code = JOIN if self._kind[node] == self._player else SUM
                steps.append(_Step(code, node, below, value))
            if node in self._entry:
                steps.append(_Step(LEAVE, self._entry[node], value, []))
                return
            node = self._parent[node]
            self._missing[node] -= 1


def schedule_pass(
    street: Street, player: int, runs: int, stride: int, dtype: str, values: bool
) -> Schedule:
    """Without `values`, only the reach goes down. `stride` is the length of a scratch row."""
    walk = _Walk(street, player, runs, values)
    place, rows_used = _place_rows(walk.parts)
    operations, rows = [], list[int]()
    for code, index, reads, writes in (step for part in walk.parts for step in part):
        first = street.tree.first_row[index] if code in (SPLIT, SPLIT_AGAIN, JOIN) else 0
        operations.append((code, index, first, max(len(reads), len(writes)), len(rows)))
        rows += (place[row] * stride for row in (*reads, *writes))
    payoffs = np.array(walk.tiles, dtype).reshape(-1, LANES, PAYOFF_FIELDS)
    return Schedule(
        np.array(operations, np.int32),
        offsets(np.array([len(part) for part in walk.parts])),
        np.array(rows, np.int32),
        np.array(payoffs.transpose(0, 2, 1), order="C"),
        rows_used * stride,
    )


def _cut(street: Street, runs: int) -> tuple[list[int], list[int]]:
    """[nodes] the first and the last run of the endings below. A fold stays with its neighbour."""
    tree = street.tree
    ends = tree.kind > FOLDED
    first = np.minimum((np.cumsum(ends) - ends) * runs // ends.sum(), runs - 1).tolist()
    last = list(first)
    for node, parent in reversed(list(enumerate(tree.parent.tolist()))):
        if parent >= 0:
            last[parent] = max(last[parent], last[node])
    return first, last


def _lane_payoffs(stake: float, flat: float, tie: float) -> tuple[int, tuple[float, ...]]:
    """A terminal's kind of tile, and its `Street.terms` in the form that those take."""
    if not (stake or tie):
        return FOLDS, (flat, 0, 0, 0, flat)
    scale = stake or 1  # so that without rake or prizes, the next three are exact
    shares = (stake - tie) / scale, (stake + tie) / scale, (stake - flat) / scale
    return SHOWDOWNS, (scale, *shares, flat + tie)


def _place_rows(parts: list[list[_Step]]) -> tuple[dict[_Row, int], int]:
    """Each row's place, and how many there are. Parts run side by side, so they share none.

    An operation may write over what it reads last. It does so lane by lane, or after all reads.
    """
    readers = Counter(row for part in parts for step in part for row in step.reads)
    place, places = {_IDLE: 0}, count(1)
    for part in parts:
        free: list[int] = []
        for step in part:
            for row in (row for row in step.reads if row != _IDLE):
                readers[row] -= 1
                if not readers[row]:
                    free.append(place[row])
            written = [row for row in step.writes if row != _IDLE]
            place |= {row: free.pop() if free else next(places) for row in written}
            free += (place[row] for row in written if not readers[row])
    return place, next(places)
