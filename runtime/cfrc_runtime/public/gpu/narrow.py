"""One player's pass over a street of few lanes and perhaps millions of nodes; see narrow.cuh.

The tree is cut into small pieces and the top above them. Pieces that are alike but for their
place in the tree share one list of jobs, so Python looks only at one of each shape. The top is
taken a depth at a time, each node as a piece of one job. Between launches, reaches go down and
values come up through *hand-offs*: rows in global memory, one for each action of the top.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int64, offsets, run_starts
from cfrc_formats.public.program import FOLDED, Street
from cfrc_runtime.public.gpu.schedule import DECIDES, OPPOSES, Job, JobWriter, job_table


class Stage(NamedTuple):
    """One launch."""

    kernel: str
    first_tile: int
    tile_count: int


class _Places(NamedTuple):
    """Each is [nodes]. The last three are hand-offs, as in `Piece`."""

    node: Int64
    size: Int64  # the nodes of its subtree
    reach: Int64
    value: Int64
    children: Int64

    def only(self, chosen: Array) -> "_Places":
        return _Places(*(field[chosen] for field in self))


class NarrowSchedule:
    """`down` and then `up` are a pass. One that needs no values stops after the first."""

    def __init__(self, street: Street, player: int, piece_nodes: int, tile_pieces: int) -> None:
        self._street, self._tree, self._player = street, street.tree, player
        self._writer, self._tile_pieces = JobWriter(street, player), tile_pieces
        self._rows_before = [self._tree.rows_before(each) for each in (player, 1 - player)]
        self._jobs, self._pieces, self._tiles = list[Job](), list[Array](), list[Array]()
        self._piece_count = self._tile_count = 0
        self.down, self.up = list[Stage](), list[Stage]()
        self.hand_offs = 1  # the first has the reach at the root

        places, pieces = _Places(*np.array([[0], [len(self._tree.kind)], [0], [-1], [0]])), []
        while len(places.node):
            pieces.append(places.only(places.size <= piece_nodes))
            places = self._add_depth(places.only(places.size > piece_nodes))
        self._add_pieces(_Places(*map(np.concatenate, zip(*pieces, strict=True))))
        self.up.reverse()
        self.slots = 1 + max(max(job.reach_slot, job.slot, job.plus_slot) for job in self._jobs)

    def tables(self) -> dict[str, Array]:
        """Named as in `arguments`."""
        pieces, tiles = np.concatenate(self._pieces), np.concatenate(self._tiles)
        return {"jobs": job_table(self._jobs), "pieces": pieces, "tiles": tiles}

    def _add_depth(self, top: _Places) -> _Places:
        """Schedule these nodes of the top, and give the decisions just below them."""
        if not len(top.node):
            return top
        tree, first_tile = self._tree, self._tile_count
        actions, child = tree.actions[top.node], tree.below(top.node).astype(np.int64)
        first_child, is_own = offsets(actions), tree.kind[top.node[0]] == self._player
        top = top._replace(children=self.hand_offs + offsets(actions + 1)[:-1])
        self.hand_offs += len(child) + len(top.node)
        for like in _like_runs(self._shapes(child), first_child[:-1], actions):
            job = self._writer.job(int(top.node[like[0]]), DECIDES if is_own else OPPOSES)
            self._add_tiles(top.only(like), [job._replace(child_slots=0)])
        stage = Stage("run_top", first_tile, self._tile_count - first_tile)
        self.down += [] if is_own else [stage]
        self.up.append(stage if is_own else stage._replace(kernel="sum_top"))

        end = np.roll(child, -1)
        end[first_child[1:] - 1] = top.node + top.size
        hand_off = np.repeat(top.children - first_child[:-1], actions) + np.arange(len(child))
        reach = np.repeat(top.reach, actions) if is_own else hand_off
        below = _Places(child, end - child, reach, hand_off, np.zeros_like(child))
        return below.only(tree.kind[child] < FOLDED)

    def _add_pieces(self, pieces: _Places) -> None:
        """The largest come first, so that the launch ends evenly."""
        first_tile = self._tile_count
        for like in _like_runs(self._shapes(slice(None)), pieces.node, pieces.size):
            self._add_tiles(pieces.only(like), self._writer.piece(int(pieces.node[like[0]])))
        self.down.append(Stage("run_pieces", first_tile, self._tile_count - first_tile))

    def _add_tiles(self, like: _Places, jobs: list[Job]) -> None:
        """The jobs are those of the first."""
        starts = like.node, *(rows[like.node] for rows in self._rows_before)
        fields = *(each - each[0] for each in starts), like.reach, like.value, like.children
        self._pieces.append(np.pad(np.stack(fields, axis=1, dtype=np.int32), ((0, 0), (0, 2))))
        first = np.arange(0, len(like.node), self._tile_pieces)
        counts, first_job = np.diff(first, append=len(like.node)), len(self._jobs)
        tiles = self._piece_count + first, counts, first_job, first_job + len(jobs)
        self._tiles.append(np.stack(np.broadcast_arrays(*tiles), axis=1))
        self._jobs += jobs
        self._piece_count += len(like.node)
        self._tile_count += len(first)

    def _shapes(self, nodes: Array | slice) -> Int64:
        """[nodes] all that a job takes from a node. In preorder, these tell subtrees apart."""
        shapes: Int64 = self._tree.actions[nodes].astype(np.int64) << 32
        shapes += self._tree.kind[nodes].astype(np.int32) << 16
        return shapes + self._street.payout[nodes]


def _like_runs(items: Int64, first: Array, lengths: Array) -> Iterator[Int64]:
    """The runs items[first : first + length], by number, in sets of equal ones; longest first."""
    for length in np.unique(lengths)[::-1]:
        chosen = np.flatnonzero(lengths == length)
        runs = np.lib.stride_tricks.sliding_window_view(items, length)[first[chosen]]
        _, shape = np.unique(runs.view(f"V{runs[0].nbytes}")[:, 0], return_inverse=True)
        order = np.argsort(shape, kind="stable")
        yield from np.split(chosen[order], run_starts(shape[order])[1:-1])
