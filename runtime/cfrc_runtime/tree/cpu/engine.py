"""The fused engine for explicit trees on a CPU."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cfrc_formats.base import Array, Float64, Int64
from cfrc_runtime.devices.cpu.jit import jit, prepare
from cfrc_runtime.devices.cpu.threads import Pace, Team, team_size
from cfrc_runtime.devices.device import Blank
from cfrc_runtime.rules.to_numba import NumbaRule
from cfrc_runtime.solve.engine import Scores
from cfrc_runtime.tree.cpu import kernels
from cfrc_runtime.tree.cpu.kernels import Instance, Scoring
from cfrc_runtime.tree.cpu.products import product_tables
from cfrc_runtime.tree.cpu.schedule import DOWN, LANES, schedule_for_cpu, thread_steps
from cfrc_runtime.tree.forest import Forest, fill_coefficients
from cfrc_runtime.tree.fused import FusedTreeEngine
from cfrc_runtime.tree.memory import plan_fused

_WORK_PER_THREAD = 20_000  # in shared terms; with less, barriers cost what a thread saves


class CpuTreeEngine(FusedTreeEngine):
    """Threads split the levels of a lone instance, or take whole instances of a batch."""

    def run(self, done: int, count: int) -> None:
        tables = self._table[:, self._bring_factors(done) :][:, :count]
        with self._pace.timing(count) as threads:
            self._team.run(partial(self._run_member, tables, threads), threads)

    def scores(self, strategy: Float64 | None = None) -> Scores:
        """Of the answers, or of these [slots + 1] probabilities in the only instance's game."""
        return self._scored(*self._payoffs(strategy, (False, True)))

    def _run_member(self, tables: Float64, threads: int, member: int) -> None:
        together = threads if len(self._instances) == 1 else 1
        steps, scratch = self._steps[together][member % together], self._buffers["scratch"][member]
        rest = scratch, self._buffers["arrivals"], together
        for at in range(member * (together == 1), len(self._instances), threads):
            own = self._instances[at], self._products[at], steps, tables[at % len(tables)]
            kernels.iterate(self._rule, *own, *rest)

    def _schedule(self, forest: Forest) -> None:
        plan, real, instances = schedule_for_cpu(forest), self._real, self.setup.instances
        matrix_work = (
            sum(len(each.source) * each.actions for each in forest.products.dense) // LANES
        )
        product_work = matrix_work + plan.tasks.work[-1]
        useful = int(plan.tile_work()[-1] + product_work) * instances // _WORK_PER_THREAD
        threads = team_size(self.setup.threads, useful)
        cells, units, work_size = len(plan.cell_slot), len(plan.unit_infoset), plan.work_size
        # Rows of scratch end in whole spare cache lines, as each belongs to another thread.
        rows = [each.circuit.inner_rows for each in forest.products.circuits]
        scratch_size = 2 * LANES * (max([int(forest.actions.max(initial=1)), *rows]) // 2 + 2)
        work = {
            "work": Blank((instances, work_size), real),
            "scoring.work": Blank((work_size,), real),
            "scoring.strategy": Blank((cells,), real),
            "scratch": Blank((threads, scratch_size), real),
            "summand_factor": Blank((len(forest.summand_payoff),), real),
            "arrivals": Blank((8,), "int64"),
        }
        pools = instances * len(plan.shared_source) * (8 + Blank((LANES,), real).size)
        sizes = cells, units, len(plan.tables.gathered_source)
        memory = plan_fused(self._contents.summary, self.setup, *sizes, work, pools)
        self._buffers = buffers = memory.enforce(self.device).allocate(self.device)
        buffers["work"][:, plan.one] = buffers["scoring.work"][plan.one] = 1

        self._plan, self._cell_slot, self._unit_infoset = plan, plan.cell_slot, plan.unit_infoset
        self._rule = NumbaRule(self._trace)
        self._products = [
            product_tables(plan, [each[at] for each in self._matrices], buffers["summand_factor"])
            for at in range(instances if forest.products.dense else 1)
        ] * (1 if forest.products.dense else instances)
        self._team = Team(threads if instances == 1 else min(threads, instances))
        self._steps = {size: thread_steps(plan, self._turns, size) for size in {1, threads}}
        self._pace = Pace(self._team.size, may_go_alone=instances == 1 and not self.setup.threads)
        self.schedule = str(self._team)

    def _load_coefficients(self, tables: Sequence[Float64]) -> None:
        self._instances = [self._instance(number, each) for number, each in enumerate(tables)]
        scoring = {name: self._buffers[f"scoring.{name}"] for name in ("strategy", "work")}
        self._scoring = [instance._replace(**scoring) for instance in self._instances]
        rest = Scoring(True, True, True, 0), self._buffers["scratch"][0], np.empty(2, self._real)
        prepare(
            (kernels.iterate, *self._planning(0)),
            (kernels.score, self._scoring[0], self._products[0], *rest),
        )

    def _instance(self, number: int, payoffs: Float64) -> Instance:
        plan, buffers = self._plan, self._buffers
        shared_items, gathered = len(plan.shared_source) * LANES, buffers["coefficient"][number]
        fill_coefficients(payoffs, plan.term_payoff, terms := np.empty(len(plan.term_payoff)))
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
        for at in range(len(self._instances)):
            kernels.iterate(*self._planning(at))

    def _planning(self, at: int) -> tuple[Any, ...]:
        """The arguments of an iteration of that instance that only works out the plans."""
        steps = np.array([[DOWN, 0, len(self._plan.tile_level)]], np.int32)
        rest = self._table[0, :1], self._buffers["scratch"][0], self._buffers["arrivals"], 1
        return self._rule, self._instances[at], self._products[at], steps, *rest

    def _score(self, best: bool) -> Float64:
        payoffs: Float64 = self._payoffs(None, (best,))[0]
        return payoffs

    def _payoffs(self, strategy: Float64 | None, bests: tuple[bool, ...]) -> Float64:
        """[bests, instances, players]. As played, half of a zero-sum game says it all."""
        ends, scratch = self._plan.player_tiles.tolist(), self._buffers["scratch"][0]
        payoffs = np.empty((len(bests), len(self._instances), len(ends) - 1), self._real)
        for at, scoring in enumerate(self._scoring):
            if strategy is None:
                scoring.strategy[:] = self._instances[at].strategy  # which has the locks
            else:
                _gather(strategy, self._cell_slot, scoring.strategy)
            for k, best in enumerate(bests):
                is_half = self._zero_sum and not best
                normalises = not (k or self._last or strategy is not None)
                task = Scoring(normalises, not k, best, ends[1 if is_half else -1])
                kernels.score(scoring, self._products[at], task, scratch, payoffs[k, at])
                if is_half:
                    payoffs[k, at, 1] = -payoffs[k, at, 0]
        return payoffs.astype(np.float64, copy=False)


@jit
def _gather(items: Float64, index: Int64, out: Array) -> None:
    """Several times as fast as NumPy's `take`, which checks each index."""
    for at in range(len(out)):
        out[at] = items[np.uint64(index[at])]
