"""The engine for public programs on a GPU."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np

from cfrc_formats.base import DeviceError, Float64, Int32
from cfrc_formats.public.program import SHOWDOWN, PublicProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Launch, Shape
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.devices.device import Blank, Device, MemoryPlan
from cfrc_runtime.public.engine import DITHER_STEP, Mode, Pass, PublicEngine
from cfrc_runtime.public.gpu import tables as layout
from cfrc_runtime.public.gpu.arguments import KERNELS
from cfrc_runtime.public.gpu.schedule import NO_SLOTS, Schedule, Scheduler
from cfrc_runtime.public.gpu.tables import MOST_WARPS, QUAD, shared_items, terminal_tables
from cfrc_runtime.public.memory import direct_shape, has_top
from cfrc_runtime.rules.to_cuda import cuda_constants, cuda_rules
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.options import SPOT_DEFAULTS, STORAGES, Method, choose_method

_ITERATIONS_PER_GRAPH = 8
_RESIDENT_THREADS = 640  # of `run_jobs` on a multiprocessor, which bounds its registers
_PIECES_PER_BLOCK = 2  # that can run at once: a cut street has so many, to even them out
_LISTS_PER_BLOCK = 6  # likewise, of the jobs that are left
_LEAST_LIST = 4  # jobs, where there are enough, to repay loading a board's tables
_MOST_SLOTS = 24
_JOBS_AHEAD = 2
_DECISIONS_PER_WARP = 8
_DEAL_GROUPS = 4
_GATHER_LANES = 128
_SMALLEST_PIECE = 0


def kernel_source(method: Method, splits_pots: bool) -> str:
    implying = method.implying_state
    names = "QUAD", "MEMBERS", "MOST_WARPS", "MOST_BLOCKERS", "MOST_LIST_THREADS"
    constants = {name: getattr(layout, name) for name in names} | {
        "BOUND_THREADS": _RESIDENT_THREADS if method.dtype == "float32" else MOST_WARPS * WARP,
        "DEAL_GROUPS": _DEAL_GROUPS,
        "DITHER_STEP": DITHER_STEP - 2**32,
        "IMPLYING_STATE": -1 if implying is None else implying,
        "NO_SLOTS": NO_SLOTS,
        "SPLITS_POTS": int(splits_pots),
        **cuda_constants(method.trace),
    }
    stored = {"float16": "unsigned short", "float32": "float", "float64": "double"}
    source = KERNELS.source(method.dtype, constants, cuda_rules(method.trace))
    return f"typedef {stored[method.stored_dtype]} stored;\n{source}"


def usual_sources() -> Iterator[str]:
    """Those that a spot takes with the default rule."""
    for bits in STORAGES:
        yield kernel_source(choose_method({"storage": bits}, SPOT_DEFAULTS), splits_pots=True)


class GpuPublicEngine(PublicEngine):
    device: Gpu
    _graphs: list[Callable[[], None]]

    def __init__(self, program: PublicProgram, setup: Setup, device: Device) -> None:
        super().__init__(program, setup, device)
        # A collective between kernels cannot be recorded here.
        self.schedule = "eager launches" if setup.ranks.distributed else "CUDA graph"
        self._tables = {part: self._upload_tables(*part) for part in product(self._streets, (0, 1))}
        last = program.streets[-1]
        splits = not any(last.terms(p)[last.tree.kind == SHOWDOWN, 1:].any() for p in (0, 1))
        self._kernels = self.device.kernels(KERNELS, kernel_source(self._method, splits))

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
        """Folds are paid on the way down, so that only decisions are left for the way up."""
        if not values or street == self._streets[-1]:
            self._launch("run_jobs", street, work)
        if values and self._tables[street, work.player]["node_count"]:
            self._launch("decisions", street, work)

    def _gather(self, street: int, player: int) -> None:
        self._launch("gather_exits", street, Pass(player, Mode.PLAY))

    def _launch(self, kernel: str, street: int, work: Pass) -> None:
        key = kernel, street, work
        if key not in self._launches:
            values = self._arguments(street, work)
            self._launches[key] = self._kernels.prepare(kernel, self._shape(kernel, values), values)
        self._launches[key].start()

    def _shape(self, kernel: str, values: dict[str, Buffer]) -> Shape:
        tasks, width = values["tasks"], values["width"]
        if kernel == "run_jobs":
            blocks = tasks * (len(values["list_start"]) - 1)
            return Shape(blocks, values["threads"], values["shared_bytes"], chained=True)
        if kernel == "decisions":
            blocks = tasks * -(-width // (WARP * QUAD))
            # With blocks enough to fill the GPU, fewer warps waste less time at barriers.
            nodes, many = values["node_count"], blocks >= 2 * self.device.multiprocessors
            warps = min(max(nodes // _DECISIONS_PER_WARP, 4) if many else nodes + 1, MOST_WARPS)
            return Shape(blocks, warps * WARP, chained=True)
        # Wide blocks use more of each line of the cache that they load.
        rows = tasks * values["exits"]
        lanes = _GATHER_LANES if rows >= self.device.multiprocessors else WARP
        threads = lanes * _DEAL_GROUPS
        return Shape(rows * -(-width // lanes), threads, 8 * threads, chained=True)

    def _arguments(self, street: int, work: Pass) -> dict[str, Buffer]:
        player, other = work.player, 1 - work.player
        beside = max(street - 1, 0), min(street + 1, self._streets[-1])
        size, above, below = (self._sizes[at] for at in (street, *beside))
        here = self._program.streets[street]
        return {
            **self._tables[street, player],
            **self._pass_buffers(street, player, work.mode),
            **{name: self._buffers[name] for name in ("locks", "factors", "clock")},
            **work._asdict(),
            "direct": self._buffers.get(f"direct.{street}"),
            "lock_at": self._lock_at[street],
            "child_values": self._rows("values", beside[1], player),
            "chance": here.chance,
            "threshold": self._threshold(work.mode),
            "ticks": street == 0 and work.mode == Mode.LEARN,
            "ahead": _JOBS_AHEAD,
            "tasks": self._instances * size.boards,
            "boards": size.boards,
            "street_nodes": len(here.tree.kind),
            "roots": size.roots,
            "exits": len(here.tree.exits),
            "deals": here.boards.child.shape[1],
            "rows": size.rows[player],
            "width": size.widths[player],
            "their_rows": size.rows[other],
            "their_width": size.widths[other],
            "their_hands": len(self._program.hands[other]),
            "parent_boards": above.boards,
            "parent_width": above.widths[other],
            "child_boards": below.boards,
            "child_width": below.widths[player],
        }

    def _upload_tables(self, street: int, player: int) -> dict[str, Buffer]:
        own, opponent = self._lanes[street][player], self._lanes[street][1 - player]
        held = [hands.blockers.shape[1] for hands in self._program.hands]
        blockers = self._program.streets[0].boards.holds.shape[1] + 4 * (min(held) < 2)
        ranks = street == self._streets[-1]
        threads, tables = terminal_tables(own, opponent, held[1 - player], blockers, ranks)
        schedule = self._schedule(street, player, threads)
        tables |= {name: table.astype(np.int32) for name, table in schedule.tables.items()}
        tables |= {
            "stakes": schedule.tables["stakes"].astype(self._real),
            "hand": opponent.hand,
            "parent_lane": opponent.parent_lane,
            "from_child": np.take_along_axis(own.from_child, own.twin[:, None], axis=2),
            "parent_board": self._parent_boards(street),
        }
        buffers = {name: self.device.upload(each, each.dtype.name) for name, each in tables.items()}
        self._buffers |= {f"{name}.{street}.{player}": each for name, each in buffers.items()}
        return buffers | {
            "threads": threads,
            "ranks": ranks,
            "tile_items": layout.tile_items(ranks),
            "shared_bytes": self._shared_bytes(street, threads, schedule.slots),
            "node_count": len(tables["nodes"]) - 1,
            "levels": schedule.levels,
        }

    def _schedule(self, street: int, player: int, threads: int) -> Schedule:
        size, room = self._sizes[street], self.device.shared_bytes
        taken = partial(self._shared_bytes, street, threads)
        if taken(1) > room:
            has = f"{self.device.name} has {room:,}"
            raise DeviceError(f"a block needs {taken(1):,} bytes of shared memory, and {has}")
        slots = max(n for n in range(_MOST_SLOTS + 1) if taken(n) <= room)
        scheduler = Scheduler(self._program.streets[street], player)
        resident = self.device.multiprocessors * max(_RESIDENT_THREADS // threads, 1)
        tasks_each = self._instances * size.boards / resident
        jobs_each = int(scheduler.jobs * tasks_each / _PIECES_PER_BLOCK)
        piece_jobs = (
            max(jobs_each, _SMALLEST_PIECE) if has_top(size, self._instances) else scheduler.jobs
        )
        # Only the last street's values are known on the way down.
        piece_jobs *= street == self._streets[-1]
        share, least = tasks_each / _LISTS_PER_BLOCK, min(jobs_each, _LEAST_LIST)
        schedule = scheduler.schedule(piece_jobs, slots, share, least)
        if schedule.levels and f"direct.{street}" not in self._buffers:
            # The plan could not know of a subtree too deep for the slots.
            direct = {f"direct.{street}": Blank(direct_shape(size, self._instances), self._real)}
            self._buffers |= MemoryPlan(direct).enforce(self.device).allocate(self.device)
        return schedule

    def _shared_bytes(self, street: int, threads: int, slots: int) -> int:
        items = shared_items(threads, street == self._streets[-1], slots)
        return items * np.dtype(self._real).itemsize

    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None:
        self._lock_at = [
            self.device.upload(table, "int32") if (table >= 0).any() else None for table in lock_at
        ]
        self._buffers["locks"] = self.device.upload(rows, self._real)
        self._launches: dict[tuple[str, int, Pass], Launch] = {}
        self._scoring: dict[Mode, Callable[[], None]] = {}
        self._graphs = []
