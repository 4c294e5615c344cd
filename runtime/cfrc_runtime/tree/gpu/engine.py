"""The fused engine for explicit trees on a GPU: resident in shared memory, or streaming."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfrc_formats.arrays import Array, Float64
from cfrc_formats.contents import TreeContents
from cfrc_runtime.devices.cuda.gpu import Gpu
from cfrc_runtime.devices.cuda.rule_table import RuleTable
from cfrc_runtime.solve.memory_plan import MemoryPlan
from cfrc_runtime.solve.options import Method
from cfrc_runtime.tree.forest import Forest, fill_coefficients
from cfrc_runtime.tree.fused import FusedTreeEngine
from cfrc_runtime.tree.gpu import shape as gpu_shape
from cfrc_runtime.tree.gpu.cells import ONE
from cfrc_runtime.tree.gpu.runners import Resident, Streaming
from cfrc_runtime.tree.gpu.schedule import (
    ITERATE,
    GpuSchedule,
    schedule_for_gpu,
)
from cfrc_runtime.tree.inputs import TreeInputs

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
        kind = Resident if shape.blocks else Streaming
        warps = shape.warps or _fitting_warps(plan, instances)
        sums, cells = plan.sums, (instances, len(plan.cell_slot))
        tables: dict[str, Array] = kind.tables(plan, warps) | {
            "ancestors": plan.ancestors,
            "row_cell": sums.rows.target,
            "term_source": sums.term_source,
            "imports": np.column_stack([sums.imports.letter, sums.imports.work]),
        }
        blanks = kind.blanks(plan, instances, real) | {
            "coefficient": ((instances, len(sums.term_source)), real),
            "threshold": ((instances, len(plan.unit_infoset)), real),
            "average": (cells, "float64"),
            **dict.fromkeys(("regret", "strategy", "start"), (cells, real)),
        }
        sizes = {name: 4 * table.size for name, table in tables.items()}
        sizes |= {name: int(np.prod(n)) * np.dtype(t).itemsize for name, (n, t) in blanks.items()}
        MemoryPlan(sizes).enforce(gpu.free_bytes(), self.device)

        buffers = {name: gpu.upload(table, "int32") for name, table in tables.items()}
        buffers |= {name: gpu.zeros(*blank) for name, blank in blanks.items()}
        buffers["results"] = gpu.host_zeros((instances, len(sums.result_player)), real)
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
        self._runner: Resident | Streaming = kind(gpu, real, plan, warps, instances, values)
        self._results = buffers["results"].numpy()
        self._result_owners = np.eye(2)[sums.result_player]  # [results, 2]
        self._plan, self._buffers, self._start = plan, buffers, buffers["start"]
        self.cell_slot, self.allocated, self.path = (
            plan.cell_slot,
            sum(sizes.values()),
            self._runner.path,
        )

    def _load(self, inputs: Sequence[TreeInputs]) -> None:
        plan, buffers = self._plan, self._buffers
        coefficients = np.empty(buffers["coefficient"].shape, self._method.dtype)
        for each, row in zip(inputs, coefficients, strict=True):
            fill_coefficients(each.payoff, plan.sums.term_payoff, row)
        thresholds = np.stack([each.threshold[plan.unit_infoset] for each in inputs])
        self._gpu.put(buffers["coefficient"], coefficients)
        self._gpu.put(buffers["threshold"], thresholds)
        self._gpu.put(buffers["start"], np.stack([self._cells(each.start, 1.0) for each in inputs]))

    def _evaluate(self, best: bool) -> Float64:
        self._runner.evaluate(best)
        self._gpu.wait()
        payoffs: Float64 = self._results @ self._result_owners
        return payoffs

    def _read(self, instance: int, name: str) -> Array:
        return self._buffers[_BUFFER_NAMES[name]][instance].cpu().numpy()

    def _write(self, name: str, cells: Array) -> None:
        self._gpu.put(self._buffers[_BUFFER_NAMES[name]][0], cells)
        self._runner.restart()


def _fitting_warps(plan: GpuSchedule, instances: int) -> int:
    """Enough for the busiest stage to take one round."""
    counts = np.diff(plan.stage_start)[plan.stage_program % 3 == ITERATE]
    return int(min(counts.max(), 32))
