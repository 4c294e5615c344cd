"""The tables of one player's pass over one street, on the GPU, and the blocks that read them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, DeviceError
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Kernels, Shape
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.public.gpu.lists import MEMBERS, MOST_WARPS, QUAD, assign_lists, sums_size
from cfrc_runtime.public.gpu.schedule import Scheduler
from cfrc_runtime.public.lanes import Lanes
from cfrc_runtime.public.memory import has_top
from cfrc_runtime.solve.engine import Setup

RESIDENT_THREADS = 640  # of `run_jobs` on a multiprocessor, which bounds its registers
_MOST_SLOTS = 24
# With a top, a piece has at most this many times the mean jobs of the blocks that run at once.
_LARGEST_PIECE = 2
_RUNS_PER_BLOCK = 3  # the jobs that are left would make so many for each of those blocks
_SHORTEST_RUN = 8  # jobs, where there are enough, to repay loading a board's tables
_DECISIONS_PER_WARP = 8


class Call(NamedTuple):
    kernel: str
    shape: Shape
    arguments: Mapping[str, Buffer]


class PassTables:
    """`buffers` and `counts` are named as in `arguments`."""

    def __init__(
        self,
        program: PublicProgram,
        street: int,
        player: int,
        window: range,
        lanes: tuple[Lanes, Lanes],
        setup: Setup,
        gpu: Gpu,
        kernels: Kernels,
    ) -> None:
        self._gpu, self._own, self._opponent = gpu, lanes[player], lanes[1 - player]
        self._real = np.dtype(setup.method.dtype)
        here, size = program.streets[street], program.sizes[street]._replace(boards=len(window))
        held, blockers = program.hands[1 - player].blockers, here.boards.holds.shape[1]
        spare = 4 * any(hands.blockers.shape[1] < 2 for hands in program.hands)
        live = ~here.boards.block(held, slice(window.start, window.stop))
        lists = assign_lists(live, held, blockers + spare, max(size.widths))
        self._last = last = street == len(program.streets) - 1
        self.threads = lists.shape[1]
        self._sums_size = sums_size(lists, last)

        scheduler = Scheduler(here, player)
        at_once = gpu.multiprocessors * max(RESIDENT_THREADS // self.threads, 1)
        tasks_each = setup.instances * size.boards / at_once
        piece_jobs = int(scheduler.jobs * tasks_each * _LARGEST_PIECE)
        shortest = min(piece_jobs, _SHORTEST_RUN)
        if not last:  # values come only on the way up
            piece_jobs = 0
        elif not has_top(size, setup.instances):
            piece_jobs = scheduler.jobs
        share = tasks_each / _RUNS_PER_BLOCK
        schedule = scheduler.schedule(piece_jobs, self._room_for_slots(), share, shortest)

        self.shared_bytes = self._shared_bytes(schedule.slots)
        self.counts = {
            "ranks": last,
            "sums_size": self._sums_size,
            "node_count": len(schedule.tables["nodes"]) - 1,
            "levels": schedule.levels,
        }
        self.buffers = self._upload(schedule.tables) | self._build(kernels, lists, blockers)

    def calls(self, arguments: Mapping[str, Buffer], values: bool) -> Iterator[Call]:
        """Those of a pass. Terminals are paid on the way down, which leaves only decisions."""
        tasks, nodes = arguments["tasks"], self.counts["node_count"]
        if self._last or not values:
            blocks = tasks * (len(self.buffers["run_start"]) - 1)
            shape = Shape(blocks, self.threads, self.shared_bytes, chained=True)
            yield Call("run_jobs", shape, arguments)
        if values and nodes:
            blocks = tasks * -(-arguments["width"] // (WARP * QUAD))
            # With blocks enough to fill the GPU, fewer warps waste less time at barriers.
            many = blocks >= 2 * self._gpu.multiprocessors
            warps = min(max(nodes // _DECISIONS_PER_WARP, 4) if many else nodes + 1, MOST_WARPS)
            yield Call("decisions", Shape(blocks, warps * WARP, chained=True), arguments)

    def _shared_bytes(self, slots: int) -> int:
        return int(self._sums_size + slots * self.threads * QUAD) * self._real.itemsize

    def _room_for_slots(self) -> int:
        room, least = self._gpu.shared_bytes, self._shared_bytes(1)
        if least > room:
            has = f"{self._gpu.name} has {room:,}"
            raise DeviceError(f"a block needs {least:,} bytes of shared memory, and {has}")
        return max(slots for slots in range(_MOST_SLOTS + 1) if self._shared_bytes(slots) <= room)

    def _upload(self, schedule: dict[str, Array]) -> dict[str, Buffer]:
        own, opponent, upload = self._own, self._opponent, self._gpu.upload
        sums = [stage.table for stage in own.from_child]
        sums[-1:] = (np.take_along_axis(last, own.twin[:, None], axis=2) for last in sums[-1:])
        from_child = {f"from_child.{number}": table for number, table in enumerate(sums)}
        return {
            name: upload(table, self._real.name if name == "stakes" else "int32")
            for name, table in (schedule | from_child).items()
        } | {name: upload(getattr(opponent, name), "int16") for name in ("hand", "parent_lane")}

    def _build(self, kernels: Kernels, lists: Array, blockers: int) -> dict[str, Buffer]:
        """The tables that say where each hand finds its sums."""
        own, opponent, gpu = self._own, self._opponent, self._gpu
        tables = {
            "lists": gpu.upload(lists, "uint16"),
            "members": gpu.zeros((len(lists), MEMBERS // 2, self.threads), "uint32"),
            "lookups": gpu.zeros((*own.hand.shape, 4), "uint32"),
        }
        lanes = {name: getattr(own, name) for name in ("strength", "blockers", "twin", "same")}
        lanes |= {"their_strength": opponent.strength, "their_blockers": opponent.blockers}
        values = tables | {name: gpu.upload(each, "int16") for name, each in lanes.items()}
        counts = {"width": own.hand.shape[1], "their_width": opponent.hand.shape[1]}
        counts["blocker_count"] = blockers
        shape = Shape(len(lists), self.threads + WARP)
        kernels.prepare("build_tables", shape, values | counts).start()
        gpu.wait()  # the other kernels read their tables before they wait for the one before
        return tables
