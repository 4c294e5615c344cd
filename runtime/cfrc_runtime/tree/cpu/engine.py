"""The fused engine for explicit trees on a CPU."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cfrc_formats.arrays import Array, Float64
from cfrc_formats.contents import TreeContents
from cfrc_formats.memory import free_host_bytes
from cfrc_runtime.devices.cpu.memory import aligned_copy, aligned_zeros
from cfrc_runtime.devices.cpu.threads import Pace, Team, team_size
from cfrc_runtime.rules import WINDOW, factors
from cfrc_runtime.solve.engine import TINY
from cfrc_runtime.solve.memory_plan import MemoryPlan
from cfrc_runtime.solve.options import Method
from cfrc_runtime.tree.cpu import kernels
from cfrc_runtime.tree.cpu.kernels import Cells, Numbers
from cfrc_runtime.tree.cpu.schedule import LANES, schedule_for_cpu, thread_steps
from cfrc_runtime.tree.forest import Forest, fill_coefficients
from cfrc_runtime.tree.fused import FusedTreeEngine
from cfrc_runtime.tree.inputs import LOCKED, TreeInputs

_WORK_PER_THREAD = 20_000  # in shared terms; with less, barriers cost what a thread saves


class CpuTreeEngine(FusedTreeEngine):
    """Threads split the levels of a lone instance, or take whole instances of a batch."""

    device = "cpu"

    def __init__(self, contents: TreeContents, method: Method, threads: int | None) -> None:
        super().__init__(contents, method)
        self._threads = threads

    def reset(self) -> None:
        for cells, start in zip(self._state, self._starts, strict=True):
            cells.regret[:] = cells.average[:] = 0
            cells.current[:] = start
            kernels.plan(self._plan.tables, cells)

    def run(self, done: int, count: int) -> None:
        rows = factors(self._method.rule, done // WINDOW)[done % WINDOW :][:count]
        with self._pace.timing(count) as threads:
            self._team.run(partial(self._run_member, rows, threads), threads)

    def _run_member(self, rows: Float64, threads: int, member: int) -> None:
        together = threads if len(self._state) == 1 else 1
        instances = [0] if together > 1 else range(member, len(self._state), threads)
        for instance in instances:
            kernels.iterate(
                self._plan.tables,
                self._numbers[instance],
                self._state[instance],
                self._steps[together][member % together],
                rows,
                TINY[self._method.dtype],
                self._scratch[member],
                self._arrivals,
                together,
            )

    def _schedule(self, forest: Forest, instances: int) -> None:
        plan, real = schedule_for_cpu(forest), np.dtype(self._method.dtype)
        cells, gathered = len(plan.cell_slot), len(plan.tables.gathered_source)
        payoffs = len(plan.shared_source) * (8 + LANES * real.itemsize) + gathered * real.itemsize
        state = cells * (3 * real.itemsize + 8) + 2 * plan.work_size * real.itemsize
        MemoryPlan({"all": instances * (payoffs + state)}).enforce(free_host_bytes(), "the host")
        self._plan, self.cell_slot = plan, plan.cell_slot
        self.allocated = instances * (payoffs + state)
        self._state = [self._new_cells() for _ in range(instances)]
        self._evaluated = self._new_cells()

        useful = int(plan.tile_work()[-1]) * instances // _WORK_PER_THREAD
        threads = team_size(self._threads, useful)
        self._team = Team(threads if instances == 1 else min(threads, instances))
        self._steps = {
            count: thread_steps(plan, self._method.turns, count) for count in {1, threads}
        }
        self._pace = Pace(self._team.size, may_go_alone=instances == 1 and not self._threads)
        self._arrivals = aligned_zeros(8, np.int64)
        most_actions = int(forest.actions.max(initial=1))
        self._scratch = [aligned_zeros((most_actions + 2) * LANES, real) for _ in range(threads)]
        self.path = f"{self._team.size} thread{'s' * (self._team.size > 1)}"

    def _new_cells(self) -> Cells:
        cells, real = len(self.cell_slot), self._method.dtype
        work = aligned_zeros(self._plan.work_size, real)
        work[-1] = 1
        regret, current = aligned_zeros(cells, real), aligned_zeros(cells, real)
        return Cells(regret, current, aligned_zeros(cells, np.float64), work)

    def _load(self, inputs: Sequence[TreeInputs]) -> None:
        self._numbers = [self._pack_numbers(instance) for instance in inputs]
        self._starts = [self._cells(instance.start, 1.0) for instance in inputs]

    def _pack_numbers(self, inputs: TreeInputs) -> Numbers:
        plan, real = self._plan, self._method.dtype
        shared_items = len(plan.shared_source) * LANES
        terms = np.empty(len(plan.term_payoff))
        fill_coefficients(inputs.payoff, plan.term_payoff, terms)
        coefficients = np.bincount(
            plan.term_place,
            terms,
            shared_items + len(plan.tables.gathered_source),
        ).astype(real, copy=False)
        vectors = coefficients[:shared_items].reshape(-1, LANES)
        distinct, which = kernels.distinct_vectors(vectors.view(np.int64))
        return Numbers(
            shared=np.column_stack([plan.shared_source, which * LANES]).astype(np.int32),
            pool=aligned_copy(vectors[distinct].reshape(-1), real),
            gathered=aligned_copy(coefficients[shared_items:], real),
            threshold=aligned_copy(np.append(inputs.threshold, LOCKED)[plan.unit_infoset], real),
        )

    def _evaluate(self, best: bool) -> Float64:
        payoffs = np.empty((len(self._state), 2), self._method.dtype)
        for numbers, cells, out in zip(self._numbers, self._state, payoffs, strict=True):
            self._evaluated.current[:] = cells.current  # for the locks
            scratch = self._evaluated._replace(average=cells.average)
            kernels.evaluate(self._plan.tables, numbers, scratch, best, out)
        return payoffs.astype(np.float64)

    def _read(self, instance: int, name: str) -> Array:
        cells: Array = getattr(self._state[instance], name)
        return cells

    def _write(self, name: str, cells: Array) -> None:
        self._read(0, name)[:] = cells
        kernels.plan(self._plan.tables, self._state[0])
