"""One player's pass over a street's tree, as a list of operations on rows of scratch.

Reach goes down depth first. Folds and showdowns each wait until they fill a tile, and a node's
value is worked out as soon as its children's are. Rows are reused, so that they stay in cache.

For threads to share one board, its endings are cut into runs, each a part of the schedule. A last
part values the nodes that lie above a cut. No cut changes any sum, or so any bit.

A tree may have millions of nodes, so all steps of one kind are listed at once, each with its moment
in that walk, and then sorted. Until it has a place in the scratch, a row is a number: 1 + a node
for its value, and after all of those, the same for its reach.
"""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Bool, Float64, Int32, Int64, offsets, spans
from cfrc_formats.public.program import FOLDED, Street
from cfrc_runtime.devices.cpu.jit import jit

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
MATRIX = 10  # value a matrix terminal
# A showdown pays STAKE * (WEAKER * the reach of weaker hands + NOT_STRONGER * that of those not
# stronger - ALL * that of all). A fold pays STAKE * that of all. Both add SAME * that of the same
# hand, which holds both blockers, and so was taken away twice.
STAKE, WEAKER, NOT_STRONGER, ALL, SAME, PAYOFF_FIELDS = range(6)

_IDLE = 0  # what the idle lanes of a tile read and write


class Schedule(NamedTuple):
    # [operations, 5] the code; the root, exit, tile, payout or node; its first row of state; its
    # actions; and where its rows start
    operations: Int32
    part_starts: Int64  # [parts + 1] -> operation
    rows: Int32  # -> scratch: those that each operation reads, then those that it writes
    tile_payoffs: Array  # [tiles, PAYOFF_FIELDS, LANES]
    scratch_size: int


class _Steps(NamedTuple):
    """Each field is [steps] or one number for all, but the rows, which are each step's in turn."""

    moment: Array  # LANES * the node that the walk has reached, + any lane of a tile
    code: Array | int
    number: Array
    reads: Array | int  # how many
    read_rows: Array
    writes: Array | int
    written_rows: Array


class _Walk:
    def __init__(self, street: Street, player: int, runs: int, values: bool) -> None:
        self._street, self._tree, self._player, self._values = street, street.tree, player, values
        self.nodes = len(self._tree.kind)
        self._first_run, self._last_run = _cut(street, runs)
        self.tile_payoffs = np.empty((0, LANES, PAYOFF_FIELDS))
        self._valued = np.zeros(self.nodes, np.int64)  # [nodes] the moment

        # Below the player's own action, the reach is still that of the node above.
        own = self._tree.kind[self._tree.parent] == player
        own[self._tree.roots] = False
        self._reach = np.where(own, self._tree.parent, np.arange(self.nodes, dtype=np.int32))
        self._reach += 1 + self.nodes

        self.parts = [self._descend(run) for run in range(runs)] + [[]] * (runs > 1)
        if values:
            _raise_to_parents(self._tree.parent.astype(np.int32), self._valued)
            part = np.where(self._first_run == self._last_run, self._first_run, runs)
            for number, steps in enumerate(self.parts):
                steps += self._ascend(part == number)

    def _descend(self, run: int) -> list[_Steps]:
        tree, reach, none = self._tree, self._reach, np.empty(0, np.int32)
        visited = (self._first_run <= run) & (run <= self._last_run)
        root, exit = np.flatnonzero(visited[tree.roots]), np.flatnonzero(visited[tree.exits])
        roots, exits = tree.roots[root], tree.exits[exit]
        nodes = np.flatnonzero(visited & (tree.kind == 1 - self._player))
        code = np.where(self._first_run[nodes] < run, SPLIT_AGAIN, SPLIT)
        below = tree.actions[nodes], reach[tree.below(nodes)]
        steps = [
            _Steps(roots * LANES, ENTER, root, 0, none, 1, reach[roots]),
            _Steps(nodes * LANES, code, nodes, 1, reach[nodes], *below),
        ]
        if not self._values:
            return [*steps, _Steps(exits * LANES, EXIT_REACH, exit, 1, reach[exits], 0, none)]
        nodes = np.flatnonzero(visited & (self._street.payout >= 0))
        self._valued[nodes], self._valued[exits] = nodes * LANES, exits * LANES
        payout, plain = self._street.payout[nodes], self._street.plain_terminals
        return [
            *steps,
            _Steps(exits * LANES, EXIT_VALUE, exit, 0, none, 1, 1 + exits),
            _Steps(nodes * LANES, MATRIX, payout, 1, reach[nodes], 1, 1 + nodes),
            *self._fill_tiles(plain[visited[plain]]),
        ]

    def _fill_tiles(self, terminals: Int64) -> list[_Steps]:
        """A tile is valued when it is full, or else at the end of its run."""
        ranks, payoffs = _lane_payoffs(self._street.terms(self._player, terminals))
        steps = []
        for code, chosen in {FOLDS: ~ranks, SHOWDOWNS: ranks}.items():
            nodes, idle = terminals[chosen], np.full(-chosen.sum() % LANES, _IDLE)
            moment = np.append(nodes, idle + self.nodes + code)[LANES - 1 :: LANES] * LANES
            self._valued[nodes] = np.add.outer(moment, np.arange(LANES)).ravel()[: len(nodes)]
            tile = len(self.tile_payoffs) + np.arange(len(moment))
            reads, writes = np.append(self._reach[nodes], idle), np.append(1 + nodes, idle)
            steps.append(_Steps(moment, code, tile, LANES, reads, LANES, writes))
            paid = np.append(payoffs[chosen], np.zeros((len(idle), PAYOFF_FIELDS)))
            self.tile_payoffs = np.append(self.tile_payoffs, paid).reshape(-1, LANES, PAYOFF_FIELDS)
        return steps

    def _ascend(self, chosen: Bool) -> list[_Steps]:
        """Children come first, as they may be ready at the same moment as their parents."""
        tree, valued = self._tree, self._valued
        nodes = np.flatnonzero(chosen & (tree.kind < FOLDED))[::-1]
        code = np.where(tree.kind[nodes] == self._player, JOIN, SUM)
        below, root = 1 + tree.below(nodes), np.flatnonzero(chosen[tree.roots])
        roots = tree.roots[root]
        return [
            _Steps(valued[nodes], code, nodes, tree.actions[nodes], below, 1, 1 + nodes),
            _Steps(valued[roots], LEAVE, root, 1, 1 + roots, 0, roots[:0]),
        ]


def schedule_pass(
    street: Street, player: int, runs: int, stride: int, dtype: str, values: bool
) -> Schedule:
    """Without `values`, only the reach goes down. `stride` is the length of a scratch row."""
    walk = _Walk(street, player, runs, values)
    place = np.zeros(1 + 2 * walk.nodes, np.int32)  # [rows] -> scratch row
    operations, rows, places = list[Int32](), list[Int32](), 1
    for part in filter(None, walk.parts):
        code, number, reads, writes, used = _in_order(part)
        starts = offsets(reads + writes)
        scratch = np.zeros((2, len(place)), np.int32)
        places = _place_rows(used, starts, reads, place, scratch, places)
        has_state = (code == SPLIT) | (code == SPLIT_AGAIN) | (code == JOIN)
        first = street.tree.first_row[number * has_state] * has_state
        fields = code, number, first, np.maximum(reads, writes), starts[:-1] + sum(map(len, rows))
        operations.append(np.stack(fields, axis=1, dtype=np.int32))
        rows.append(used * stride)
    return Schedule(
        np.concatenate(operations),
        offsets(np.array([sum(len(steps.moment) for steps in part) for part in walk.parts])),
        np.concatenate(rows),
        np.array(walk.tile_payoffs.transpose(0, 2, 1), dtype, order="C"),
        places * stride,
    )


def _in_order(part: list[_Steps]) -> tuple[Int32, Int32, Int32, Int32, Int32]:
    """The steps' codes, numbers, reads and writes; and their rows, as `Schedule.rows` has them."""

    def joined(name: str) -> Int32:
        fields = ((getattr(steps, name), steps.moment.shape) for steps in part)
        return np.concatenate([np.broadcast_to(*field) for field in fields], dtype=np.int32)

    order = np.argsort(np.concatenate([steps.moment for steps in part]), kind="stable")
    reads, writes = joined("reads"), joined("writes")
    start = np.empty(len(order), np.int64)
    start[order] = offsets((reads + writes)[order])[:-1]
    rows, first = np.empty(reads.sum() + writes.sum(), np.int32), 0
    for steps in part:
        own = slice(first, first := first + len(steps.moment))
        rows[spans(start[own], reads[own])] = steps.read_rows
        rows[spans(start[own] + reads[own], writes[own])] = steps.written_rows
    return joined("code")[order], joined("number")[order], reads[order], writes[order], rows


def _cut(street: Street, runs: int) -> tuple[Int64, Int64]:
    """[nodes] the first and the last run of the endings below. A fold stays with its neighbour."""
    ends = street.tree.kind > FOLDED
    first = np.minimum((np.cumsum(ends) - ends) * runs // max(ends.sum(), 1), runs - 1)
    _raise_to_parents(street.tree.parent.astype(np.int32), last := first.copy())
    return first, last


def _lane_payoffs(terms: Float64) -> tuple[Bool, Float64]:
    """From `Street.terms`: [terminals] whether strengths count, and [terminals, PAYOFF_FIELDS]."""
    stake, flat, tie = terms.T
    ranks = (stake != 0) | (tie != 0)
    scale = np.where(stake != 0, stake, 1)  # so that without rake or prizes, the shares are exact
    shares = np.array([stake - tie, stake + tie, stake - flat]) / scale * ranks
    return ranks, np.column_stack([np.where(ranks, scale, flat), *shares, flat + tie])


@jit
def _raise_to_parents(parent: Int32, numbers: Int64) -> None:
    """Make each node's number the largest in its subtree."""
    for node in range(len(parent) - 1, -1, -1):
        if parent[node] >= 0:
            numbers[parent[node]] = max(numbers[parent[node]], numbers[node])


@jit
def _place_rows(
    rows: Int32, starts: Int64, reads: Int32, place: Int32, scratch: Int32, places: int
) -> int:
    """Turn one part's rows into their places, and count the places so far. `scratch` is zeros.

    Parts run side by side, so they share none. An operation may write over what it reads last. It
    does so lane by lane, or after all reads.
    """
    readers, free = scratch[0], scratch[1]
    for step in range(len(reads)):
        for at in range(starts[step], starts[step] + reads[step]):
            readers[rows[at]] += 1
    readers[1 : 1 + len(readers) // 2] = 1  # a value's may be in a later part
    spare = 0  # the places in `free`
    for step in range(len(reads)):
        written = starts[step] + reads[step]
        for at in range(starts[step], written):
            readers[rows[at]] -= 1
            if rows[at] != _IDLE and readers[rows[at]] == 0:
                free[spare], spare = place[rows[at]], spare + 1
        for at in range(written, starts[step + 1]):
            if rows[at] != _IDLE and spare:
                place[rows[at]], spare = free[spare - 1], spare - 1
            elif rows[at] != _IDLE:
                place[rows[at]], places = places, places + 1
        for at in range(starts[step], starts[step + 1]):
            if at >= written and rows[at] != _IDLE and readers[rows[at]] == 0:
                free[spare], spare = place[rows[at]], spare + 1
            rows[at] = place[rows[at]]
    return places
