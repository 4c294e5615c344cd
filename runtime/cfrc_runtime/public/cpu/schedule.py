"""One player's pass over a street's betting, as a list of operations on rows of scratch.

The walk is depth first, and rows are reused, so that the scratch stays in cache. Terminals wait
until there are enough to fill a vector, and the operations that need their values wait with them.
"""

from typing import NamedTuple

import numpy as np

from cfrc_formats.arrays import Array, Int32
from cfrc_formats.public.betting import DEAL, FOLDED, Betting
from cfrc_runtime.public.terminals import fold_payoff, showdown_stake

LANES = 16

# An operation is (code, index, scratch row, first state row, actions, first of `action_rows`).
ENTER = 0  # fetch the reach at an entry
SPLIT = 1  # at the opponent's node, split the reach among the actions
EXIT_REACH = 2  # store the reach at an exit
EXIT_VALUE = 3  # add the value that came back to an exit
TERMINALS = 4  # add the values of one tile of terminals
JOIN = 5  # at the player's node, join the actions' values, and learn
LEAVE = 6  # store the value at an entry
OPERATION_FIELDS = 6


class Schedule(NamedTuple):
    """Scratch rows are given as offsets. A value row is all zeros while it is not in use."""

    operations: Int32  # [operations, OPERATION_FIELDS]
    action_rows: Int32  # [actions] -> scratch
    tile_rows: Int32  # [tiles, 2, LANES] -> scratch: each terminal's reach, and its value
    tile_payoffs: Array  # [tiles, 2, LANES] each terminal's showdown stake, and its fold payoff
    reach_rows: int
    value_rows: int


class _Rows:
    """Hands out scratch rows. Row 0 is left for the idle lanes of a tile."""

    def __init__(self, stride: int) -> None:
        self.count, self.free, self._stride = 1, list[int](), stride

    def take(self) -> int:
        if self.free:
            return self.free.pop()
        self.count += 1
        return (self.count - 1) * self._stride


class _Walk:
    def __init__(self, betting: Betting, player: int, pot: int, stride: int, values: bool) -> None:
        self.betting, self.player, self.pot, self.values = betting, player, pot, values
        self.reach, self.value = _Rows(stride), _Rows(stride)
        self.operations: list[tuple[int, ...]] = []
        self.action_rows: list[int] = []
        self.tiles: list[list[tuple[int, int, float, float]]] = []
        self._terminals: list[tuple[int, int, float, float]] = []
        # What waits for those terminals: an operation or None, and the rows that it frees.
        self._waiting: list[tuple[tuple[int, ...] | None, _Rows, list[int]]] = []

    def enter(self, entry: int, root: int) -> None:
        reach, value = self.reach.take(), self.value.take()
        self.operations.append((ENTER, entry, reach, 0, 0, 0))
        self._waiting_below = [
            (None, self.reach, [reach]),
            ((LEAVE, entry, value, 0, 0, 0), self.value, [value]),
        ]
        stack: list[tuple[int, int, int] | None] = [None, None, (root, reach, value)]
        while stack:  # None marks the end of a subtree
            if (visit := stack.pop()) is None:
                self._waiting.append(self._waiting_below.pop())
            else:
                stack += self._visit(*visit)

    def flush(self) -> None:
        if self._terminals:
            self.operations.append((TERMINALS, len(self.tiles), 0, 0, 0, 0))
            self.tiles.append(self._terminals + [(0, 0, 0.0, 0.0)] * (LANES - len(self._terminals)))
        for operation, pool, rows in self._waiting:
            self.operations += [operation] if operation and self.values else []
            pool.free += rows
        self._terminals, self._waiting = [], []

    def _visit(self, node: int, reach: int, value: int) -> list[tuple[int, int, int] | None]:
        betting, children = self.betting, self.betting.children[node]
        if not children:
            self._end(node, reach, value)
            return []
        own = betting.kind[node] == self.player
        pool = self.value if own else self.reach
        rows = [pool.take() for _ in children]
        where = (int(betting.first_row[node]), len(rows), len(self.action_rows))
        self.action_rows += rows
        if not own:
            self.operations.append((SPLIT, node, reach, *where))
        self._waiting_below.append(((JOIN, node, value, *where) if own else None, pool, rows))
        below = [
            (c, reach, r) if own else (c, r, value) for c, r in zip(children, rows, strict=True)
        ]
        return [None, *reversed(below)]

    def _end(self, node: int, reach: int, value: int) -> None:
        betting = self.betting
        if betting.kind[node] == DEAL:
            code, row = (EXIT_VALUE, value) if self.values else (EXIT_REACH, reach)
            self.operations.append((code, int(np.searchsorted(betting.exits, node)), row, 0, 0, 0))
        elif self.values:
            folded = betting.kind[node] == FOLDED
            fold = fold_payoff(betting, node, self.player, self.pot) if folded else 0.0
            self._terminals.append((reach, value, showdown_stake(betting, node, self.pot), fold))
        if len(self._terminals) in (0, LANES):
            self.flush()


def schedule_pass(
    betting: Betting, player: int, pot: int, stride: int, dtype: str, values: bool
) -> Schedule:
    """Without `values`, only the reach goes down. `stride` is the length of a scratch row."""
    walk = _Walk(betting, player, pot, stride, values)
    for entry, root in enumerate(betting.entries.tolist()):
        walk.enter(entry, root)
    walk.flush()
    tiles = np.array(walk.tiles).reshape(-1, LANES, 4).transpose(0, 2, 1)
    return Schedule(
        np.array(walk.operations, np.int32),
        np.array(walk.action_rows, np.int32),
        np.array(tiles[:, :2], np.int32, order="C"),
        np.array(tiles[:, 2:], dtype, order="C"),
        walk.reach.count,
        walk.value.count,
    )
