"""One player's pass over a street's tree, as the jobs and decisions that the kernels read.

The tree is cut into a top and the pieces below it. One block solves a piece whole, so that the
values within it never leave shared memory. Each node of the top is a job of its own, which leaves
a value for each of the player's actions in `direct`, for a second kernel to sum and decide on. A
large launch has no top, and a small one is all top, which gives it blocks enough.

A *row* here is one of `direct`, or ~k for the value of root k.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, offsets
from cfrc_formats.public.program import DEAL, FOLDED, Street

OPPOSES, DECIDES, DEFERS = range(3)
NO_SLOTS = -128
Step = tuple[int, int, int, int]  # the opponent's node, first row, actions, and the one taken


class Job(NamedTuple):
    """See nodes.cuh, and `_JOB_TYPES`."""

    first_row: int
    actions: int
    ending: int
    folding: int
    kind: int
    starts: bool = False
    reach_slot: int = 0
    child_slots: int = NO_SLOTS
    plus_slot: int = -1
    slot: int = -1
    first_step: int = 0
    steps: int = 0
    entry: int = 0
    node: int = 0
    exit: int = -1
    row: int = 0
    fold_row: int = 0
    end_payout: int = -1
    fold_payout: int = -1


_JOB_TYPES = np.dtype({"names": Job._fields, "formats": [*"ihhhbbbbbb", *"i" * 7, *"hh"]})


def job_table(jobs: list[Job]) -> Array:
    return np.array(jobs, _JOB_TYPES).view(np.int32)


class Schedule(NamedTuple):
    tables: dict[str, Array]  # named as in `arguments`
    slots: int
    levels: int  # of the deferred decisions


class _Visit(NamedTuple):
    node: int
    entry: int
    line: tuple[Step, ...]
    row: int  # of the player's last action, or of the root
    whole: bool  # whether it starts a piece


class JobWriter:
    """It looks only at the nodes that it is asked about."""

    def __init__(self, street: Street, player: int) -> None:
        self._tree, self._payout, self._player = street.tree, street.payout, player
        self._children = cache(street.tree.children_of)

    def onward(self, node: int) -> list[tuple[int, int]]:
        """Each action that leads to a decision, with that decision."""
        below = enumerate(self._children(node))
        return [(action, child) for action, child in below if self._tree.kind[child] < FOLDED]

    def job(self, node: int, kind: int) -> Job:
        """With its reach in slot 0, and nowhere yet to put its result."""
        tree, children = self._tree, self._children(node)
        ends = children or [node]
        kinds = tree.kind[ends].tolist()
        ending = next((action for action, kind in enumerate(kinds) if kind > FOLDED), -1)
        folding = kinds.index(FOLDED) if FOLDED in kinds else -1
        return Job(
            first_row=int(tree.first_row[node]),
            actions=len(children),
            ending=ending,
            folding=folding,
            kind=kind,
            node=node,
            exit=int(tree.exits.searchsorted(ends[ending])) if DEAL in kinds else -1,
            end_payout=int(self._payout[ends[ending]]) if ending >= 0 else -1,
            fold_payout=int(self._payout[ends[folding]]) if folding >= 0 else -1,
        )

    def piece(self, node: int) -> list[Job]:
        """The whole subtree's. The last has its value, and no slot for it."""
        own = self._tree.kind[node] == self._player
        *jobs, last = self._subtree(node, 0, *(-1, 1) if own else (1, 2))
        return [*jobs, last._replace(slot=-1)]

    def _subtree(self, node: int, reach_slot: int, slot: int, free: int) -> Iterator[Job]:
        """The opponent's node sets the slot, and the player's adds to it. `free` slots are scratch.

        The first action has the deepest subtree, so the order lets it start lowest in the slots.
        """
        own, onward = self._tree.kind[node] == self._player, self.onward(node)
        child_slots = free - onward[0][0] if onward else NO_SLOTS
        job = self.job(node, DECIDES if own else OPPOSES)
        job = job._replace(reach_slot=reach_slot, child_slots=child_slots, slot=slot)
        if not own:
            yield job
        for action, child in onward if own else reversed(onward):
            taken = child_slots + action
            yield from self._subtree(
                child, *(reach_slot, taken) if own else (taken, slot), taken + 1
            )
        if own:
            yield job._replace(plus_slot=slot)


class Scheduler:
    def __init__(self, street: Street, player: int) -> None:
        self._tree, self._player, self._terms = street.tree, player, street.terms(player)
        self._kind, self._first_row = self._tree.kind.tolist(), self._tree.first_row.tolist()
        self._writer = JobWriter(street, player)
        self._onward = list(map(self._writer.onward, range(len(self._kind))))
        # [nodes] the jobs of a piece that starts there, and the slots that it takes beside its own
        self._jobs, self._slots = [1] * len(self._kind), [0] * len(self._kind)
        for node, onward in reversed(list(enumerate(self._onward))):
            for action, child in onward:
                self._jobs[node] += self._jobs[child]
                taken = action - onward[0][0] + 1 + self._slots[child]
                self._slots[node] = max(self._slots[node], taken)
        self.jobs = sum(self._jobs[root] for root in self._tree.roots)

    def schedule(self, piece_jobs: int, slots: int, share: float, least: int) -> Schedule:
        """Pieces have at most these jobs and slots. A block takes that share of the jobs left."""
        top = list(self._top(piece_jobs, slots))
        steps: list[Step] = []
        groups = []
        for visit in top:
            if group := self._piece(visit) if visit.whole else self._deferred(visit):
                line = {"first_step": len(steps), "steps": len(visit.line), "entry": visit.entry}
                groups.append([group[0]._replace(starts=True, **line), *group[1:]])
                steps += visit.line
        jobs, starts = list[Job](), [0]
        for group in sorted(groups, key=len, reverse=True):
            wanted = max((self.jobs - starts[-1]) * share, least)
            if len(jobs) > starts[-1] and len(jobs) + len(group) > starts[-1] + wanted:
                starts.append(len(jobs))
            jobs += group
        tables = {
            "jobs": job_table([*jobs, jobs[-1]]),  # one to prefetch
            "run_start": np.array([*starts, len(jobs)]),
            "stakes": np.array([self._stakes(job) for job in jobs]),
            "steps": np.array([*steps, (0, 0, 0, 0)]),
        }
        decisions, levels = self._decisions(top)
        slots = max(self._piece_slots(visit.node) if visit.whole else 1 for visit in top)
        return Schedule(tables | decisions, slots, levels)

    def _piece_slots(self, node: int) -> int:
        """Slot 0 has the reach at its first node, and slot 1 any sum of values there."""
        sums = self._kind[node] != self._player and bool(self._onward[node])
        return 1 + sums + self._slots[node]

    def _top(self, piece_jobs: int, slots: int) -> Iterator[_Visit]:
        """In preorder, with the first node of each piece."""

        def visit(node: int, entry: int, line: tuple[Step, ...], row: int) -> _Visit:
            whole = self._jobs[node] <= piece_jobs and self._piece_slots(node) <= slots
            return _Visit(node, entry, line, row, whole and self._kind[node] < FOLDED)

        stack = [visit(root, k, (), ~k) for k, root in enumerate(self._tree.roots.tolist())][::-1]
        while stack:
            yield (here := stack.pop())
            node, first_row = here.node, self._first_row[here.node]
            for action, child in () if here.whole else reversed(self._onward[node]):
                if self._kind[node] == self._player:
                    stack.append(visit(child, here.entry, here.line, first_row + action))
                else:
                    step = node, first_row, len(self._tree.children[node]), action
                    stack.append(visit(child, here.entry, (*here.line, step), here.row))

    def _deferred(self, visit: _Visit) -> list[Job]:
        if self._kind[visit.node] == 1 - self._player:
            return [self._writer.job(visit.node, OPPOSES)._replace(row=visit.row)]
        job = self._writer.job(visit.node, DEFERS)
        row = job.first_row + job.ending if job.actions else visit.row
        job = job._replace(row=row, fold_row=job.first_row + job.folding)
        if job.ending < 0:  # a lone fold's job has no other result, so that goes to a spent slot
            return [job._replace(slot=0)] * (job.folding >= 0)
        return [job]

    def _piece(self, visit: _Visit) -> list[Job]:
        *jobs, last = self._writer.piece(visit.node)
        return [*jobs, last._replace(row=self._result_row(visit))]

    def _result_row(self, visit: _Visit) -> int:
        """A decision of the player's leaves its result in its own first row, for the row above."""
        inner = self._kind[visit.node] == self._player and self._tree.parent[visit.node] >= 0
        return self._first_row[visit.node] if inner else visit.row

    def _stakes(self, job: Job) -> tuple[float, ...]:
        children = self._tree.children[job.node] or [job.node]
        stake, flat, tie = self._terms[children[job.ending]] * (job.ending >= 0)
        return stake, self._terms[children[job.folding], 1] * (job.folding >= 0), flat, tie

    def _decisions(self, top: list[_Visit]) -> tuple[dict[str, Array], int]:
        """`below` lists the rows, and as ~k the exits, whose values are added to each row's own."""
        rows, roots = self._tree.rows(self._player), len(self._tree.roots)
        # Python's negative indices put the roots last. `height` counts the levels below a row.
        below: list[list[int]] = [[] for _ in range(rows + roots)]
        height, nodes = [0] * len(below), []
        for visit in reversed(top):
            job, row = self._writer.job(visit.node, DEFERS), self._result_row(visit)
            own, level = self._kind[visit.node] == self._player, -1
            if job.exit >= 0:
                below[job.first_row + job.ending if own else row].append(~job.exit)
            if own and not visit.whole:
                level = max(height[job.first_row : job.first_row + job.actions])
                nodes.append((level, job.node, job.first_row, job.actions, row))
            elif self._tree.parent[visit.node] < 0 and below[row]:
                nodes.append((height[row], job.node, 0, 0, row))
            if row != visit.row:
                below[visit.row].append(row)
                height[visit.row] = max(height[visit.row], level + 1)
        below = below[rows:] + below[:rows]
        table = [
            (node, first, n | level << 16, row) for level, node, first, n, row in sorted(nodes)
        ]
        return {
            "nodes": np.array([*table, (0, 0, 0, 0)]),  # each ends in a spare item to prefetch
            "below": np.array([row for values in below for row in values] + [0]),
            "below_start": offsets(np.array([len(values) for values in below])),
        }, max((level + 1 for level, *_ in nodes), default=0)
