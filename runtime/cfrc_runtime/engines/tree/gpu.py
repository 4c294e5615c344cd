"""The fused engine for explicit trees on a GPU: resident in shared memory, or streaming."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfrc_formats.arrays import Array, Float64
from cfrc_formats.contents import TreeContents
from cfrc_formats.memory_plan import MemoryPlan
from cfrc_runtime.engines.cuda.gpu import Gpu, Launch, Shape
from cfrc_runtime.engines.cuda.rule_table import RuleTable
from cfrc_runtime.engines.tree import gpu_shape
from cfrc_runtime.engines.tree.forest import Forest
from cfrc_runtime.engines.tree.fused import FusedTreeEngine
from cfrc_runtime.engines.tree.gpu_cells import ONE, WARP
from cfrc_runtime.engines.tree.gpu_schedule import (
    EVALUATE,
    ITERATE,
    KIND,
    LEARN,
    START,
    GpuSchedule,
    schedule_for_gpu,
)
from cfrc_runtime.engines.tree.inputs import TreeInputs
from cfrc_runtime.options import Method

_FILE = "tree/kernels.cu"
_BUFFER_NAMES = {"regret": "regret", "current": "strategy", "average": "average"}


class GpuTreeEngine(FusedTreeEngine):
    def __init__(self, contents: TreeContents, method: Method, gpu: Gpu) -> None:
        super().__init__(contents, method)
        self._gpu, self.device = gpu, gpu.device
        self._rule = RuleTable(gpu, method.rule)

    def reset(self) -> None:
        self._buffers["regret"].zero_()
        self._buffers["average"].zero_()
        self._buffers["strategy"].copy_(self._start)
        self._runner.restart()

    def run(self, done: int, count: int) -> None:
        self._runner.iterate(self._rule.row_after(done), count)
        self._gpu.wait()

    def averages(self) -> Tensor:
        """[instances, slots] on the device; 0 for a slot without a cell."""
        slots = self._contents.slots.count
        cell = np.full(slots + 1, ONE)
        cell[self.cell_slot] = np.arange(len(self.cell_slot))
        return self._buffers["average"][:, torch.from_numpy(cell[:slots]).to(self.device)]

    def _schedule(self, forest: Forest, instances: int) -> None:
        gpu, real, turns = self._gpu, self._method.dtype, self._method.turns
        for shape in gpu_shape.candidate_shapes(forest, len(turns), instances, gpu.multiprocessors):
            plan = schedule_for_gpu(forest, turns, max(shape.blocks, 1), shape.terms_per_lane)
            if plan.shared_bytes(np.dtype(real).itemsize) <= gpu.shared_bytes or not shape.blocks:
                break
        kind = _Resident if shape.blocks else _Streaming
        warps = shape.warps or _fitting_warps(plan, instances)
        sums, cells = plan.sums, (instances, len(plan.cell_slot))
        tables = kind.tables(plan, warps) | {
            "ancestors": plan.ancestors,
            "row_cell": sums.rows.target,
            "term_source": sums.term_source,
            "imports": np.column_stack([sums.imports.letter, sums.imports.work]),
        }
        blanks = kind.blanks(plan, instances, real) | {
            "coefficient": ((instances, len(sums.term_source)), real),
            "threshold": ((instances, len(plan.unit_infoset)), real),
            "results": ((instances, len(sums.result_player)), real),
            "average": (cells, "float64"),
            **{name: (cells, real) for name in ("regret", "strategy", "start")},
        }
        sizes = {name: 4 * table.size for name, table in tables.items()}
        sizes |= {name: int(np.prod(n)) * np.dtype(t).itemsize for name, (n, t) in blanks.items()}
        MemoryPlan(sizes).enforce(gpu.free_bytes(), self.device)

        buffers = {name: gpu.upload(table, "int32") for name, table in tables.items()}
        buffers |= {name: gpu.zeros(*blank) for name, blank in blanks.items()}
        values: dict[str, Any] = dict.fromkeys(("rounds", "work", "mailbox", "clock"))
        values |= dict.fromkeys(("first", "count", "best", "epoch"), 0) | buffers
        values |= {
            "factors": self._rule.buffer,
            "blocks": plan.blocks,
            "cells": sums.cells,
            "work_size": sums.work_size,
            "terms": len(sums.term_source),
            "units": len(plan.unit_infoset),
            "result_count": len(sums.result_player),
            "turns": plan.turns,
        }
        self._runner: _Resident | _Streaming = kind(gpu, real, plan, warps, instances, values)
        self._plan, self._buffers, self._start = plan, buffers, buffers["start"]
        self.cell_slot, self.allocated, self.path = (
            plan.cell_slot,
            sum(sizes.values()),
            self._runner.path,
        )

    def _load(self, inputs: Sequence[TreeInputs]) -> None:
        plan, real = self._plan, self._method.dtype
        numbers: dict[str, Callable[[TreeInputs], Array]] = {
            "coefficient": lambda each: each.signed_payoffs(real).take(plan.sums.term_payoff),
            "threshold": lambda each: each.threshold[plan.unit_infoset],
            "start": lambda each: self._cells(each.start, 1.0),
        }
        for name, make in numbers.items():
            rows = [make(each) for each in inputs]
            self._gpu.put(self._buffers[name], np.stack(rows) if len(rows) > 1 else rows[0][None])

    def _evaluate(self, best: bool) -> Float64:
        self._runner.evaluate(best)
        results = self._buffers["results"].cpu().numpy().astype(np.float64)
        theirs = self._plan.sums.result_player == 1
        return np.column_stack([results[:, ~theirs].sum(axis=1), results[:, theirs].sum(axis=1)])

    def _read(self, instance: int, name: str) -> Array:
        return self._buffers[_BUFFER_NAMES[name]][instance].cpu().numpy()

    def _write(self, name: str, cells: Array) -> None:
        self._gpu.put(self._buffers[_BUFFER_NAMES[name]][0], cells)
        self._runner.restart()


def _fitting_warps(plan: GpuSchedule, instances: int) -> int:
    """Enough for the busiest stage to take one round."""
    counts = np.diff(plan.stage_start)[plan.stage_program % 3 == ITERATE]
    return int(min(counts.max(), 32))


class _Resident:
    @staticmethod
    def tables(plan: GpuSchedule, warps: int) -> dict[str, Array]:
        return dict(zip(("operations", "rounds"), plan.rounds(warps), strict=True))

    @staticmethod
    def blanks(
        plan: GpuSchedule, instances: int, real: str
    ) -> dict[str, tuple[tuple[int, ...], str]]:
        return {"mailbox": ((2, len(plan.cell_slot), np.dtype(real).itemsize // 4), "int64")}

    def __init__(
        self,
        gpu: Gpu,
        real: str,
        plan: GpuSchedule,
        warps: int,
        instances: int,
        values: dict[str, Any],
    ) -> None:
        shared = plan.shared_bytes(np.dtype(real).itemsize)
        shape = Shape(plan.blocks * instances, warps * WARP, shared, cooperative=plan.blocks > 1)
        self._iterate = gpu.kernels(_FILE, real).prepare("iterate_resident", shape, values)
        self._evaluate = gpu.kernels(_FILE, real).prepare("evaluate_resident", shape, values)
        self._mailbox, self._turns, self._epoch = values["mailbox"], plan.turns, 0
        self.path = f"resident in {plan.blocks} block{'s' * (plan.blocks > 1)} of {warps} warps"

    def restart(self) -> None:
        """Each launch makes its plans afresh."""

    def iterate(self, row: int, count: int) -> None:
        self._iterate.arguments.first, self._iterate.arguments.count = row, count
        self._launch(self._iterate, 1 + count * self._turns)

    def evaluate(self, best: bool) -> None:
        self._evaluate.arguments.best = best
        self._launch(self._evaluate, 1)

    def _launch(self, launch: Launch, ticks: int) -> None:
        if self._epoch + ticks >= 2**32:
            self._mailbox.zero_()
            self._epoch = 0
        launch.arguments.epoch = self._epoch
        self._epoch += ticks
        launch.start()


class _Streaming:
    path = "streaming"

    @staticmethod
    def tables(plan: GpuSchedule, warps: int) -> dict[str, Array]:
        return {"operations": plan.operations}

    @staticmethod
    def blanks(
        plan: GpuSchedule, instances: int, real: str
    ) -> dict[str, tuple[tuple[int, ...], str]]:
        work = (instances, plan.sums.work_size + plan.sums.cells), real
        cells = (instances, plan.sums.cells), real
        return {
            "work": work,
            "scoring_work": work,
            "scoring_strategy": cells,
            "clock": ((1,), "int32"),
        }

    def __init__(
        self,
        gpu: Gpu,
        real: str,
        plan: GpuSchedule,
        warps: int,
        instances: int,
        values: dict[str, Any],
    ) -> None:
        def graph(program: int, **changes: Any) -> Callable[[], None]:
            launches = [
                gpu.kernels(_FILE, real).prepare(
                    "learning_stage"
                    if plan.operations[first, 0] & KIND == LEARN
                    else "other_stage",
                    Shape(-(-count // warps) * instances, warps * WARP, chained=True),
                    values | changes | {"first": first, "count": count},
                )
                for first, count in plan.stages(program)
            ]

            def launch_all() -> None:
                for launch in launches:
                    launch.start()

            return gpu.record(launch_all)

        # An evaluation has its own strategy and work, and leaves the iteration's alone.
        scoring = {"work": values["scoring_work"], "strategy": values["scoring_strategy"]}
        values["work"][:, ONE] = scoring["work"][:, ONE] = 1
        self._start, self._iterate = graph(START, clock=None), graph(ITERATE)
        self._evaluate = [graph(EVALUATE, **scoring, clock=None, best=best) for best in (0, 1)]
        self._values, self._turns = values, plan.turns

    def restart(self) -> None:
        self._values["scoring_strategy"].copy_(self._values["strategy"])  # for the locks
        self._start()

    def iterate(self, row: int, count: int) -> None:
        self._values["clock"].fill_(row * self._turns)
        for _ in range(count):
            self._iterate()

    def evaluate(self, best: bool) -> None:
        self._evaluate[best]()
