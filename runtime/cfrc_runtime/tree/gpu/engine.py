"""The fused engine for explicit trees on a GPU: resident in shared memory, or streaming."""

from collections.abc import Iterator, Sequence

import numpy as np

from cfrc_formats.base import Array, Float64
from cfrc_runtime.devices.arrays import Buffer, Torch, on_host
from cfrc_runtime.devices.cuda.gpu import Gpu
from cfrc_runtime.devices.device import Blank
from cfrc_runtime.rules.builtin import RULES
from cfrc_runtime.rules.to_cuda import cuda_constants, cuda_rules
from cfrc_runtime.rules.trace import MEAN, Trace, trace
from cfrc_runtime.tree.engine import TreeInputs
from cfrc_runtime.tree.forest import Forest, fill_coefficients
from cfrc_runtime.tree.fused import FusedTreeEngine
from cfrc_runtime.tree.gpu import shape as shapes
from cfrc_runtime.tree.gpu.arguments import KERNELS
from cfrc_runtime.tree.gpu.circuits import COPIES_PER_THREAD, THREADS
from cfrc_runtime.tree.gpu.runners import Resident, Streaming
from cfrc_runtime.tree.gpu.schedule import STAGED_FACTORS, schedule_for_gpu
from cfrc_runtime.tree.memory import plan_fused

_TERMS_AT_ONCE = 2**20  # fresh memory for them all would cost more than filling it


def kernel_source(rule: Trace, dtype: str, has_products: bool = False) -> str:
    constants = {"STAGED_FACTORS": STAGED_FACTORS, "HAS_PRODUCTS": int(has_products)}
    constants |= {"CIRCUIT_THREADS": THREADS, "COPIES_PER_THREAD": COPIES_PER_THREAD}
    return KERNELS.source(dtype, constants | cuda_constants(rule), cuda_rules(rule))


def usual_sources() -> Iterator[str]:
    """They serve every tree of two players, with every rule of the family of CFR."""
    for dtype in ("float32", "float64"):
        yield kernel_source(trace(RULES["cfr"], dtype), dtype)


class GpuTreeEngine(FusedTreeEngine):
    device: Gpu
    _indices: list[Buffer]  # as tensors, once `reweigh` has needed them

    def run(self, done: int, count: int) -> None:
        self._runner.iterate(self._bring_factors(done), count)
        self.device.wait()

    def reweigh(self, stacked: TreeInputs) -> bool:
        """Load all instances from tensors, unless they need terms that are not scheduled."""
        library, shared = Torch(self.device.name), self.device.shared
        torch, payoff, threshold = library.module, stacked.payoffs_of(0), stacked.threshold
        if not self._indices:
            arrays: list[Array] = [self._zeros, self._term_payoff, self._unit_infoset]
            self._indices = [library.convert(each) for each in arrays]
        zeros, term_payoff, unit_infoset = self._indices
        if not self._scheduled and payoff[zeros].any():
            return False
        coefficients, ones = shared(self._buffers["coefficient"]), torch.ones_like(payoff[:1])
        # [instances, codes], where UNIT_PAYOFF and NO_PAYOFF count from the end
        table = torch.cat([payoff, -payoff, ones, 0 * ones]).T.to(coefficients.dtype)
        coefficients[...] = table[:, term_payoff]
        shared(self._buffers["threshold"])[...] = threshold[unit_infoset].T
        self._stacked, self._scales = stacked, on_host(stacked.scale)
        return True

    def _schedule(self, forest: Forest) -> None:
        gpu, setup, rule, turns = self.device, self.setup, self._trace, self._turns
        kernels = gpu.kernels(KERNELS, kernel_source(rule, self._real, forest.has_products))
        candidates = shapes.candidate_shapes(
            forest, len(turns), setup.instances, gpu.multiprocessors
        )
        # Circuits have launches of their own.
        for shape in [shapes.STREAMING] if forest.products.circuits else candidates:
            blocks = max(shape.blocks, 1)
            plan = schedule_for_gpu(
                forest, turns, blocks, shape.terms_per_lane, rule.result == MEAN
            )
            needed = plan.shared_bytes(np.dtype(self._real).itemsize, rule)
            if needed <= gpu.shared_bytes or not shape.blocks:
                break
        runner = (Resident if shape.blocks else Streaming)(plan, shape.warps, setup)
        sums = plan.sums
        tables: dict[str, Array] = {
            **runner.tables,
            **plan.product_tables,
            "ancestors": plan.ancestors,
            "row_cell": sums.rows.target,
            "term_source": sums.term_source,
            "imports": np.column_stack([sums.imports.letter, sums.imports.work]),
        }
        counts = {
            "blocks": plan.blocks,
            "cells": sums.cells,
            "work_size": sums.work_size,
            "row_size": plan.circuits.rows,
            "terms": len(sums.term_source),
            "units": len(plan.unit_infoset),
            "result_count": len(sums.result_player),
            "turns": plan.turns,
            "table_stride": self._table_stride,
            "last": self._last,
        }
        work = runner.blanks | {"factors": Blank(self._table.shape, "float64")}
        work["summand_factor"] = Blank((len(forest.summand_payoff),), self._real)
        sizes = len(plan.cell_slot), counts["units"], counts["terms"]
        table_bytes = sum(4 * table.size for table in tables.values())
        memory = plan_fused(self._contents.summary, setup, *sizes, work, table_bytes)
        buffers = memory.enforce(gpu).allocate(gpu)
        buffers |= {name: gpu.upload(table, "int32") for name, table in tables.items()}
        matrices = [buffers[f"matrix.{each.player}"] for each in forest.products.dense]
        places = np.array([(each.data_ptr(), each.shape[2]) for each in matrices], np.uint64)
        buffers["matrices"] = gpu.upload(places, "uint64")
        results = gpu.host_zeros((setup.instances, counts["result_count"]), self._real)
        runner.prepare(gpu, kernels, buffers | counts | {"results": results})

        players = forest.slots.players
        self._runner, self._buffers, self._window_of_factors = runner, buffers, -1
        self._results, self._result_owners = results.numpy(), np.eye(players)[sums.result_player]
        self._cell_slot, self._unit_infoset = plan.cell_slot, plan.unit_infoset
        self._term_payoff, self.schedule = sums.term_payoff, runner.name
        self._indices = []

    def _load_coefficients(self, tables: Sequence[Float64]) -> None:
        scratch = np.empty(_TERMS_AT_ONCE, self._real)
        for payoffs, row in zip(tables, self._buffers["coefficient"], strict=True):
            for first in range(0, len(row), _TERMS_AT_ONCE):
                codes = self._term_payoff[first : first + _TERMS_AT_ONCE]
                fill_coefficients(payoffs, codes, piece := scratch[: len(codes)])
                self.device.put(row[first : first + len(codes)], piece)
        self._stacked = None

    def _restart(self) -> None:
        self._runner.restart()

    def _score(self, best: bool) -> Float64:
        self._runner.evaluate(best)
        self.device.wait()
        payoffs: Float64 = self._results @ self._result_owners
        return payoffs
