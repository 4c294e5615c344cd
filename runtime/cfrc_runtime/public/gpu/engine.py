"""The engine for public programs on a GPU."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from cfrc_formats.base import DeviceError, Float64, Int32
from cfrc_formats.public.program import SHOWDOWN, PublicProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Launch, Shape
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.devices.device import Device
from cfrc_runtime.public.engine import Mode, Pass, PublicEngine
from cfrc_runtime.public.gpu.arguments import KERNELS
from cfrc_runtime.public.gpu.schedule import schedule_pass
from cfrc_runtime.public.gpu.tables import MEMBERS, MOST_WARPS, QUAD, shared_items, terminal_tables
from cfrc_runtime.rules.to_cuda import cuda_constants, cuda_rules
from cfrc_runtime.rules.trace import Trace
from cfrc_runtime.solve.engine import Setup

_ITERATIONS_PER_GRAPH = 8
_MOST_JOBS_PER_BLOCK = 8  # more spread the cost of loading a board's tables, but even out worse
_BLOCKS_PER_MULTIPROCESSOR = 6  # that a launch should have before its blocks take several jobs
_DECISIONS_PER_WARP = 8
_GATHER_THREADS = 128
_MOST_KEPT_STEPS = 4


def kernel_source(rule: Trace, dtype: str, blockers: int, kept_steps: int, splits: bool) -> str:
    constants = {"QUAD": QUAD, "MEMBERS": MEMBERS, "MOST_WARPS": MOST_WARPS, "BLOCKERS": blockers}
    constants |= {"KEPT_STEPS": kept_steps, "SPLITS_POTS": int(splits)}
    return KERNELS.source(dtype, constants | cuda_constants(rule), cuda_rules(rule))


class GpuPublicEngine(PublicEngine):
    device: Gpu
    _graphs: list[Callable[[], None]]

    def __init__(self, program: PublicProgram, setup: Setup, device: Device) -> None:
        super().__init__(program, setup, device)
        # A collective between kernels cannot be recorded here.
        self.schedule = "eager launches" if setup.ranks.distributed else "CUDA graph"
        spare = 4 * any(hands.blockers.shape[1] < 2 for hands in program.hands)
        self._blockers = program.streets[0].boards.holds.shape[1] + spare
        self._tables = {part: self._upload_tables(*part) for part in product(self._streets, (0, 1))}
        # Keeping fewer steps only costs time, so a GPU with little shared memory does that.
        self._kept_steps, room = _MOST_KEPT_STEPS, self.device.shared_bytes
        while (needed := max(map(self._shared_bytes, self._tables.values()))) > room:
            if self._kept_steps == 1:
                has = f"{self.device.name} has {room:,}"
                raise DeviceError(f"a block needs {needed:,} bytes of shared memory, and {has}")
            self._kept_steps -= 1
        last = program.streets[-1]
        splits = not any(last.terms(p)[last.tree.kind == SHOWDOWN, 1:].any() for p in (0, 1))
        source = kernel_source(self._trace, self._real, self._blockers, self._kept_steps, splits)
        self._kernels = self.device.kernels(KERNELS, source)

    def run(self, done: int, count: int) -> None:
        self._buffers["clock"][...] = self._bring_factors(done)
        if not self._graphs:
            times = (_ITERATIONS_PER_GRAPH, False), (1, False), (1, True)
            repeats = (self._recorded(partial(self._iterate_times, *each)) for each in times)
            self._graphs = [self._recorded(self._begin), *repeats]
        begin, several, one, last = self._graphs
        if count:
            many, rest = divmod(count - 1, _ITERATIONS_PER_GRAPH)
            for step in (begin, *[several] * many, *[one] * rest, last):
                step()
        self.device.wait()

    def _fill_roots(self, mode: Mode, players: tuple[int, ...]) -> None:
        if mode not in self._scoring:
            self._scoring[mode] = self._recorded(partial(super()._fill_roots, mode, players))
        self._scoring[mode]()

    def _iterate_times(self, count: int, last: bool) -> None:
        for _ in range(count):
            self._iterate(last)

    def _recorded(self, work: Callable[[], None]) -> Callable[[], None]:
        idle = work == self._begin and self._method.updates == "simultaneous"
        return work if idle or self.setup.ranks.distributed else self.device.record(work)

    def _pass(self, street: int, work: Pass, values: bool) -> None:
        self._launch("terminals", street, work, descends=not values)
        if values:
            self._launch("decisions", street, work)

    def _gather(self, street: int, player: int) -> None:
        self._launch("gather_exits", street, Pass(player, Mode.PLAY))

    def _launch(self, kernel: str, street: int, work: Pass, descends: bool = False) -> None:
        key = kernel, street, work, descends
        if key not in self._launches:
            values = self._arguments(street, work) | {"descends": descends}
            shape = self._shape(kernel, values)
            self._launches[key] = self._kernels.prepare(kernel, shape, values)
        self._launches[key].start()

    def _shape(self, kernel: str, values: dict[str, Buffer]) -> Shape:
        tasks, width = values["tasks"], values["width"]
        if kernel == "terminals":
            parts, threads = -(-values["job_count"] // values["jobs_per_block"]), values["threads"]
            return Shape(tasks * parts, threads, self._shared_bytes(values), chained=True)
        if kernel == "decisions":
            blocks = tasks * -(-width // (WARP * QUAD))
            # With blocks enough to fill the GPU, fewer warps waste less time at barriers.
            nodes, many = values["node_count"], blocks >= 2 * self.device.multiprocessors
            warps = min(max(nodes // _DECISIONS_PER_WARP, 4) if many else nodes + 1, MOST_WARPS)
            return Shape(blocks, warps * WARP, chained=True)
        blocks = tasks * values["exits"] * -(-width // WARP)
        return Shape(blocks, _GATHER_THREADS, 8 * _GATHER_THREADS, chained=True)

    def _shared_bytes(self, tables: dict[str, Buffer]) -> int:
        items = shared_items(tables["threads"], self._blockers, self._kept_steps, tables["ranks"])
        return items * np.dtype(self._real).itemsize

    def _arguments(self, street: int, work: Pass) -> dict[str, Buffer]:
        player, other, implying = work.player, 1 - work.player, self._method.implying_state
        beside = max(street - 1, 0), min(street + 1, self._streets[-1])
        size, above, below = (self._sizes[at] for at in (street, *beside))
        here, tables = self._program.streets[street], self._tables[street, player]
        tasks, jobs = self._instances * size.boards, len(tables["jobs"])
        enough_blocks = _BLOCKS_PER_MULTIPROCESSOR * self.device.multiprocessors
        return {
            **tables,
            **self._pass_buffers(street, player, work.mode),
            **{name: self._buffers[name] for name in ("locks", "factors", "clock")},
            **work._asdict(),
            "lock_at": self._lock_at[street],
            "child_values": self._rows("values", beside[1], player),
            "chance": here.chance,
            "threshold": self._threshold(work.mode),
            "implying_state": -1 if implying is None else implying,
            "ticks": street == 0 and work.mode == Mode.LEARN,
            "tasks": tasks,
            "boards": size.boards,
            "street_nodes": len(here.tree.kind),
            "roots": size.roots,
            "exits": len(here.tree.exits),
            "deals": here.boards.child.shape[1],
            "job_count": jobs,
            "jobs_per_block": min(max(tasks * jobs // enough_blocks, 1), _MOST_JOBS_PER_BLOCK),
            "node_count": len(tables["nodes"]) - 1,
            "rows": size.rows[player],
            "width": size.widths[player],
            "their_rows": size.rows[other],
            "their_width": size.widths[other],
            "their_hands": len(self._program.hands[other]),
            "parent_boards": above.boards,
            "parent_width": above.widths[other],
            "child_boards": below.boards,
            "child_rows": below.rows[player],
            "child_width": below.widths[player],
        }

    def _upload_tables(self, street: int, player: int) -> dict[str, Buffer]:
        own, opponent = self._lanes[street][player], self._lanes[street][1 - player]
        held = self._program.hands[1 - player].blockers.shape[1]
        threads, tables = terminal_tables(own, opponent, held, self._blockers)
        schedule = schedule_pass(self._program.streets[street], player)
        tables = {name: table.view(np.int16) for name, table in tables.items()}
        tables["stakes"] = schedule.pop("stakes").astype(self._real)
        tables |= {name: table.astype(np.int32) for name, table in schedule.items()}
        tables |= {
            "hand": opponent.hand,
            "parent_lane": opponent.parent_lane,
            "twin": own.twin,
            "from_child": own.from_child,
            "parent_board": self._parent_boards(street),
        }
        buffers = {name: self.device.upload(each, each.dtype.name) for name, each in tables.items()}
        self._buffers |= {f"{name}.{street}.{player}": each for name, each in buffers.items()}
        levels = int(schedule["nodes"][:, 2].max() >> 16) + 1
        ranks = street == self._streets[-1]
        return buffers | {"threads": threads, "levels": levels, "ranks": ranks}

    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None:
        self._lock_at = [
            self.device.upload(table, "int32") if (table >= 0).any() else None for table in lock_at
        ]
        self._buffers["locks"] = self.device.upload(rows, self._real)
        self._launches: dict[tuple[str, int, Pass, bool], Launch] = {}
        self._scoring: dict[Mode, Callable[[], None]] = {}
        self._graphs = []
