"""One player's pass over a street's tree, as a list of operations on rows of scratch.

The walk is depth first, and rows are reused, so that the scratch stays in cache. Terminals wait
until there are enough to fill a vector, and the operations that need their values wait with them.
"""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int32
from cfrc_formats.public.program import DEAL, PublicTree, Street

LANES = 16

# An operation is (code, index, scratch row, first state row, actions, first of `action_rows`).
ENTER = 0  # fetch the reach at a root
SPLIT = 1  # at the opponent's node, split the reach among the actions
EXIT_REACH = 2  # store the reach at an exit
EXIT_VALUE = 3  # add the value that came back to an exit
TERMINALS = 4  # add the values of one tile of terminals
JOIN = 5  # at the player's node, join the actions' values, and learn
LEAVE = 6  # store the value at a root
OPERATION_FIELDS = 6
# A terminal pays STAKE * (WEAKER * the reach of weaker hands + NOT_STRONGER * that of those not
# stronger - ALL * that of all) + FLAT * that of all, and TIE for the hand that is the same.
STAKE, WEAKER, NOT_STRONGER, ALL, FLAT, TIE, PAYOFF_FIELDS = range(7)


class Schedule(NamedTuple):
    """Scratch rows are given as offsets. A value row is all zeros while it is not in use."""

    operations: Int32  # [operations, OPERATION_FIELDS]
    action_rows: Int32  # [actions] -> scratch
    tile_rows: Int32  # [tiles, 2, LANES] -> scratch: each terminal's reach, and its value
    tile_payoffs: Array  # [tiles, PAYOFF_FIELDS, LANES]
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
    def __init__(self, tree: PublicTree, player: int, stride: int, values: bool) -> None:
        self.tree, self.player, self.values = tree, player, values
        self.reach, self.value = _Rows(stride), _Rows(stride)
        self.operations: list[tuple[int, ...]] = []
        self.action_rows: list[int] = []
        self.tiles: list[list[tuple[int, int, int]]] = []
        self._terminals: list[tuple[int, int, int]] = []  # reach, value and node
        # What waits for those terminals: an operation or None, and the rows that it frees.
        self._waiting: list[tuple[tuple[int, ...] | None, _Rows, list[int]]] = []

    def enter(self, entry: int, root: int) -> None:
        reach, value = self.reach.take(), self.value.take()
        self.operations.append((ENTER, entry, reach, 0, 0, 0))
        leave = LEAVE, entry, value, 0, 0, 0
        self._waiting_below = [(None, self.reach, [reach]), (leave, self.value, [value])]
        stack: list[tuple[int, int, int] | None] = [None, None, (root, reach, value)]
        while stack:  # None marks the end of a subtree
            if (visit := stack.pop()) is None:
                self._waiting.append(self._waiting_below.pop())
            else:
                stack += self._visit(*visit)

    def flush(self) -> None:
        if self._terminals:
            self.operations.append((TERMINALS, len(self.tiles), 0, 0, 0, 0))
            self.tiles.append(self._terminals + [(0, 0, -1)] * (LANES - len(self._terminals)))
        for operation, pool, rows in self._waiting:
            self.operations += [operation] if operation and self.values else []
            pool.free += rows
        self._terminals, self._waiting = [], []

    def _visit(self, node: int, reach: int, value: int) -> list[tuple[int, int, int] | None]:
        tree, children = self.tree, self.tree.children[node]
        if not children:
            self._end(node, reach, value)
            return []
        own = tree.kind[node] == self.player
        pool = self.value if own else self.reach
        rows = [pool.take() for _ in children]
        where = (int(tree.first_row[node]), len(rows), len(self.action_rows))
        self.action_rows += rows
        if not own:
            self.operations.append((SPLIT, node, reach, *where))
        self._waiting_below.append(((JOIN, node, value, *where) if own else None, pool, rows))
        below = [
            (c, reach, r) if own else (c, r, value) for c, r in zip(children, rows, strict=True)
        ]
        return [None, *reversed(below)]

    def _end(self, node: int, reach: int, value: int) -> None:
        tree = self.tree
        if tree.kind[node] == DEAL:
            code, row = (EXIT_VALUE, value) if self.values else (EXIT_REACH, reach)
            self.operations.append((code, int(np.searchsorted(tree.exits, node)), row, 0, 0, 0))
        elif self.values:
            self._terminals.append((reach, value, node))
        if len(self._terminals) in (0, LANES):
            self.flush()


def schedule_pass(street: Street, player: int, stride: int, dtype: str, values: bool) -> Schedule:
    """Without `values`, only the reach goes down. `stride` is the length of a scratch row."""
    walk = _Walk(street.tree, player, stride, values)
    for entry, root in enumerate(street.tree.roots.tolist()):
        walk.enter(entry, root)
    walk.flush()
    tiles = np.array(walk.tiles, np.int32).reshape(-1, LANES, 3).transpose(0, 2, 1)
    stake, flat, tie = np.pad(street.terms(player), ((0, 1), (0, 0))).T[:, tiles[:, 2]]
    scale = np.where(stake == 0, 1, stake)  # so that where ties split, the next three are exact
    payoffs = scale, (stake - tie) / scale, (stake + tie) / scale, stake / scale, flat, tie
    return Schedule(
        np.array(walk.operations, np.int32),
        np.array(walk.action_rows, np.int32),
        np.array(tiles[:, :2], order="C"),
        np.array(np.stack(payoffs, axis=1), dtype, order="C"),
        walk.reach.count,
        walk.value.count,
    )
