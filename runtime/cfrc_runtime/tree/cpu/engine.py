"""The fused engine for explicit trees on a CPU."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cfrc_formats.base import Float64
from cfrc_runtime.devices.cpu.jit import prepare
from cfrc_runtime.devices.cpu.threads import Pace, Team, team_size
from cfrc_runtime.devices.device import Blank
from cfrc_runtime.rules.to_numba import NumbaRule
from cfrc_runtime.tree.cpu import kernels
from cfrc_runtime.tree.cpu.kernels import Instance
from cfrc_runtime.tree.cpu.schedule import DOWN, LANES, schedule_for_cpu, thread_steps
from cfrc_runtime.tree.engine import TreeInputs
from cfrc_runtime.tree.forest import Forest
from cfrc_runtime.tree.fused import FusedTreeEngine
from cfrc_runtime.tree.memory import plan_fused

_WORK_PER_THREAD = 20_000  # in shared terms; with less, barriers cost what a thread saves


class CpuTreeEngine(FusedTreeEngine):
    """Threads split the levels of a lone instance, or take whole instances of a batch."""

    def run(self, done: int, count: int) -> None:
        rows = self._table[self._bring_factors(done) :][:count]
        with self._pace.timing(count) as threads:
            self._team.run(partial(self._run_member, rows, threads), threads)

    def _run_member(self, rows: Float64, threads: int, member: int) -> None:
        together = threads if len(self._instances) == 1 else 1
        steps, scratch = self._steps[together][member % together], self._buffers["scratch"][member]
        arrivals = self._buffers["arrivals"]
        for instance in self._instances if together > 1 else self._instances[member::threads]:
            kernels.iterate(self._rule, instance, steps, rows, scratch, arrivals, together)

    def _schedule(self, forest: Forest) -> None:
        plan, real, instances = schedule_for_cpu(forest), self._real, self.setup.instances
        useful = int(plan.tile_work()[-1]) * instances // _WORK_PER_THREAD
        threads = team_size(self.setup.threads, useful)
        cells, units = len(plan.cell_slot), len(plan.unit_infoset)
        work_size = -(-(plan.one + 1) // LANES) * LANES
        # Rows of scratch end in whole spare cache lines, as each belongs to another thread.
        scratch_size = 2 * LANES * (int(forest.actions.max(initial=1)) // 2 + 2)
        work = {
            "work": Blank((instances, work_size), real),
            "scoring.work": Blank((work_size,), real),
            "scoring.strategy": Blank((cells,), real),
            "scratch": Blank((threads, scratch_size), real),
            "arrivals": Blank((8,), "int64"),
        }
        pools = instances * len(plan.shared_source) * (8 + Blank((LANES,), real).size)
        memory = plan_fused(self.setup, cells, units, len(plan.tables.gathered_source), work, pools)
        self._buffers = buffers = memory.enforce(self.device).allocate(self.device)
        buffers["work"][:, plan.one] = buffers["scoring.work"][plan.one] = 1

        self._plan, self._cell_slot, self._unit_infoset = plan, plan.cell_slot, plan.unit_infoset
        self._rule = NumbaRule(self._trace)
        self._team = Team(threads if instances == 1 else min(threads, instances))
        self._steps = {size: thread_steps(plan, self._method.turns, size) for size in {1, threads}}
        self._pace = Pace(self._team.size, may_go_alone=instances == 1 and not self.setup.threads)
        self.schedule = str(self._team)

    def _load_coefficients(self, inputs: Sequence[TreeInputs]) -> None:
        self._instances = [self._instance(number, each) for number, each in enumerate(inputs)]
        scoring = {name: self._buffers[f"scoring.{name}"] for name in ("strategy", "work")}
        self._scored = [instance._replace(**scoring) for instance in self._instances]
        scratch, payoffs = self._buffers["scratch"][0], np.empty(2, self._real)
        prepare(
            (kernels.iterate, *self._planning(self._instances[0])),
            (kernels.score, True, scratch, self._scored[0], payoffs),
        )

    def _instance(self, number: int, inputs: TreeInputs) -> Instance:
        plan, buffers = self._plan, self._buffers
        shared_items, gathered = len(plan.shared_source) * LANES, buffers["coefficient"][number]
        terms = self._fill(inputs, plan.term_payoff, np.empty(len(plan.term_payoff)))
        coefficients = np.bincount(plan.term_place, terms, shared_items + len(gathered))
        gathered[:] = coefficients[shared_items:]
        vectors = coefficients[:shared_items].astype(self._real, copy=False).reshape(-1, LANES)
        distinct, which = kernels.distinct_vectors(vectors.view(np.int64))
        shared = np.column_stack([plan.shared_source, which * LANES]).astype(np.int32)
        pool = self.device.upload(vectors[distinct].reshape(-1), self._real)
        buffers[f"shared.{number}"], buffers[f"pool.{number}"] = shared, pool
        own = (buffers[k][number] for k in ("threshold", "state", "strategy", "average", "work"))
        return Instance(plan.tables, shared, pool, gathered, *own)

    def _restart(self) -> None:
        for instance in self._instances:
            kernels.iterate(*self._planning(instance))

    def _planning(self, instance: Instance) -> tuple[Any, ...]:
        """The arguments of an iteration that only works out the plans."""
        steps = np.array([[DOWN, 0, len(self._plan.tile_level)]], np.int32)
        scratch, arrivals = self._buffers["scratch"][0], self._buffers["arrivals"]
        return self._rule, instance, steps, self._table[:1], scratch, arrivals, 1

    def _score(self, best: bool) -> Float64:
        payoffs = np.empty((len(self._instances), 2), self._real)
        for instance, scored, out in zip(self._instances, self._scored, payoffs, strict=True):
            scored.strategy[:] = instance.strategy  # for the locks
            kernels.score(best, self._buffers["scratch"][0], scored, out)
        return payoffs.astype(np.float64)
