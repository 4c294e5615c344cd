"""The two ways to launch a schedule, each with the tables and buffers that only it needs."""

from collections.abc import Callable

import numpy as np

from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Kernels, Launch, Shape
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.devices.device import Blank
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.tree.gpu import circuits
from cfrc_runtime.tree.gpu.cells import ONE
from cfrc_runtime.tree.gpu.schedule import (
    CIRCUITS,
    EVALUATE,
    ITERATE,
    KIND,
    LEARN,
    START,
    GpuSchedule,
)


class Resident:
    def __init__(self, plan: GpuSchedule, warps: int, setup: Setup) -> None:
        real = np.dtype(setup.method.dtype).itemsize
        # By default, a warp for each operation; in a batch, for each of the busiest stage.
        counts = np.diff(plan.stage_start) * (plan.stage_program % 3 == ITERATE)
        busiest = (counts if setup.instances > 1 else np.bincount(plan.stage_program, counts)).max()
        warps, shared = warps or int(min(busiest, 32)), plan.shared_bytes(real, setup.method.trace)
        self.tables = dict(zip(("operations", "lists"), plan.lists(warps), strict=True))
        self.blanks = {"mailbox": Blank((2, len(plan.cell_slot), real // 4), "int64")}
        self.name = f"resident in {plan.blocks} block{'s' * (plan.blocks > 1)} of {warps} warps"
        self._shape = Shape(plan.blocks * setup.instances, warps * WARP, shared, plan.blocks > 1)
        self._turns, self._epoch = plan.turns, 0

    def prepare(self, gpu: Gpu, kernels: Kernels, values: dict[str, Buffer]) -> None:
        self._iterate = kernels.prepare("iterate_resident", self._shape, values)
        self._evaluate = kernels.prepare("evaluate_resident", self._shape, values)
        self._mailbox = values["mailbox"]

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
            self._mailbox[...] = 0
            self._epoch = 0
        launch.arguments.epoch = self._epoch
        self._epoch += ticks
        launch.start()


class Streaming:
    name = "streaming"

    def __init__(self, plan: GpuSchedule, warps: int, setup: Setup) -> None:
        self._plan, self._warps, self._instances = plan, warps, setup.instances
        work = Blank((setup.instances, plan.sums.work_size + plan.sums.cells), setup.method.dtype)
        self.tables = {"operations": plan.operations} | plan.circuits.tables
        self.blanks = {
            "work": work,
            "scoring.work": work,
            "scoring.strategy": Blank((setup.instances, plan.sums.cells), setup.method.dtype),
            "rows": Blank((setup.instances, plan.circuits.rows), setup.method.dtype),
            "clock": Blank((1,), "int32"),
        }

    def prepare(self, gpu: Gpu, kernels: Kernels, values: dict[str, Buffer]) -> None:
        def stage(first: int, count: int, given: dict[str, Buffer]) -> list[Launch]:
            word, player = self._plan.operations[first, :2].tolist()
            if word & KIND == CIRCUITS:
                kernel, threads, per_block = "circuit_stage", circuits.THREADS, 1
                parts = self._plan.circuits.stages[player]
            else:
                kernel = "learning_stage" if word & KIND == LEARN else "other_stage"
                threads, per_block, parts = self._warps * WARP, self._warps, [(first, count)]
            return [
                kernels.prepare(
                    kernel,
                    Shape(-(-size // per_block) * self._instances, threads, chained=True),
                    given | {"first": at, "count": size},
                )
                for at, size in parts
            ]

        def graph(program: int, **changes: Buffer) -> Callable[[], None]:
            stages = self._plan.stages(program)
            launches = [launch for each in stages for launch in stage(*each, values | changes)]

            def launch_all() -> None:
                for launch in launches:
                    launch.start()

            return gpu.record(launch_all)

        # An evaluation has its own strategy and work, and leaves the iteration's alone.
        scoring = {"work": values["scoring.work"], "strategy": values["scoring.strategy"]}
        for work in (*values["work"], *scoring["work"]):
            gpu.put(work[ONE], np.ones(()))
        self._start, self._iterate = graph(START, clock=None), graph(ITERATE)
        self._evaluate = [graph(EVALUATE, **scoring, clock=None, best=best) for best in (0, 1)]
        self._values = values

    def restart(self) -> None:
        self._values["scoring.strategy"][...] = self._values["strategy"]  # for the locks
        self._start()

    def iterate(self, row: int, count: int) -> None:
        self._values["clock"][...] = row * self._plan.turns
        for _ in range(count):
            self._iterate()

    def evaluate(self, best: bool) -> None:
        if self._values["last"]:
            self._values["scoring.strategy"][...] = self._values["strategy"]
        self._evaluate[best]()
