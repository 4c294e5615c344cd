"""The two ways to launch a schedule, each with the buffers that only it needs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cfrc_formats.arrays import Array
from cfrc_runtime.devices.cuda.gpu import Gpu, Launch, Shape
from cfrc_runtime.tree.gpu.cells import ONE, WARP
from cfrc_runtime.tree.gpu.schedule import (
    EVALUATE,
    ITERATE,
    KIND,
    LEARN,
    START,
    GpuSchedule,
)

_FILE = "tree/gpu/kernels.cu"
Blanks = dict[str, tuple[tuple[int, ...], str]]  # the shape and type of buffers that start as 0


class Resident:
    @staticmethod
    def tables(plan: GpuSchedule, warps: int) -> dict[str, Array]:
        return dict(zip(("operations", "rounds"), plan.rounds(warps), strict=True))

    @staticmethod
    def blanks(plan: GpuSchedule, instances: int, real: str) -> Blanks:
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


class Streaming:
    path = "streaming"

    @staticmethod
    def tables(plan: GpuSchedule, warps: int) -> dict[str, Array]:
        return {"operations": plan.operations}

    @staticmethod
    def blanks(plan: GpuSchedule, instances: int, real: str) -> Blanks:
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
