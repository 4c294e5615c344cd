"""The tables of one player's pass over a narrow street, and the launches that read them."""

from collections.abc import Iterator, Mapping

import numpy as np

from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Shape
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.devices.device import Blank, MemoryPlan
from cfrc_runtime.public.gpu.lists import QUAD
from cfrc_runtime.public.gpu.narrow import NarrowSchedule
from cfrc_runtime.public.gpu.tables import Call
from cfrc_runtime.public.lanes import Lanes
from cfrc_runtime.solve.engine import Setup

THREADS = 128  # of a block
BLOCKS = {"float32": 7, "float64": 3}  # on a multiprocessor, which bounds their registers
_PIECE_NODES = 64  # at most; larger pieces leave less top, and fewer warps to fill the GPU
_JOBS_AHEAD = 1  # whose rows are fetched together
_MOST_SLOTS = 64  # a job names a slot in one byte


class NarrowTables:
    """`buffers` and `counts` are named as in `arguments`."""

    def __init__(
        self, program: PublicProgram, player: int, opponent: Lanes, setup: Setup, gpu: Gpu
    ) -> None:
        (street,), (size,), real = program.streets, program.sizes, setup.method.dtype
        group = 1 << (max(size.widths) // QUAD - 1).bit_length()
        slot_bytes, piece_nodes = Blank((THREADS, QUAD), real).size, _PIECE_NODES
        room = min(gpu.shared_bytes // slot_bytes, _MOST_SLOTS)
        while (schedule := NarrowSchedule(street, player, piece_nodes, WARP // group)).slots > room:
            piece_nodes //= 2
        self._down, self._up = schedule.down, schedule.up
        self._shared_bytes = {"run_pieces": schedule.slots * slot_bytes}
        self.counts = {
            "group_threads": group,
            "hand_off_count": schedule.hand_offs,
            "jobs_ahead": _JOBS_AHEAD,
        }
        hand_offs = Blank((setup.instances, schedule.hand_offs, group * QUAD), real)
        plan = MemoryPlan(dict.fromkeys(("handed_down", "handed_up"), hand_offs))
        self.buffers = plan.enforce(gpu).allocate(gpu)
        self.buffers |= {name: gpu.upload(t, "int32") for name, t in schedule.tables().items()}
        self.buffers["hand"] = gpu.upload(opponent.hand, "int16")
        at_root = np.pad(opponent.hand[0] >= 0, (0, group * QUAD - opponent.hand.shape[1]))
        for instance in range(setup.instances):
            gpu.put(self.buffers["handed_down"][instance][0], at_root)

    def calls(self, arguments: Mapping[str, Buffer], values: bool) -> Iterator[Call]:
        """Those of a pass, in order."""
        for kernel, first_tile, tiles in self._down + self._up * values:
            blocks = arguments["tasks"] * -(-tiles * WARP // THREADS)
            shape = Shape(blocks, THREADS, self._shared_bytes.get(kernel, 0), chained=True)
            yield Call(kernel, shape, {**arguments, "first_tile": first_tile, "tile_count": tiles})
