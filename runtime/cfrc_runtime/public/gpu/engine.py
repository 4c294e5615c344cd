"""The engine for public programs on a GPU."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from cfrc_formats.base import Float64, Int32
from cfrc_formats.public.program import SHOWDOWN, PublicProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Launch, Shape
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.devices.device import Blank, Device, MemoryPlan
from cfrc_runtime.public.engine import DITHER_STEP, Mode, Pass, PublicEngine
from cfrc_runtime.public.gpu import lists
from cfrc_runtime.public.gpu.arguments import KERNELS
from cfrc_runtime.public.gpu.lists import MOST_WARPS, QUAD
from cfrc_runtime.public.gpu.schedule import NO_SLOTS
from cfrc_runtime.public.gpu.tables import RESIDENT_THREADS, PassTables
from cfrc_runtime.public.lanes import NO_STRENGTH
from cfrc_runtime.public.memory import direct_shape
from cfrc_runtime.rules.to_cuda import cuda_constants, cuda_rules
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.options import SPOT_DEFAULTS, STORAGES, choose_method

_ITERATIONS_PER_GRAPH = 8
_DECISIONS_PER_WARP = 8
_GATHER_THREADS = 128


def kernel_source(method: Method, splits_pots: bool) -> str:
    implying = method.implying_state
    names = "QUAD", "MEMBERS", "MOST_WARPS", "MOST_BLOCKERS", "MOST_LIST_THREADS"
    constants = {name: getattr(lists, name) for name in names} | {
        "BOUND_THREADS": RESIDENT_THREADS if method.dtype == "float32" else MOST_WARPS * WARP,
        "NO_STRENGTH": NO_STRENGTH,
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
        last = program.streets[-1]
        splits = not any(last.terms(p)[last.tree.kind == SHOWDOWN, 1:].any() for p in (0, 1))
        self._kernels = self.device.kernels(KERNELS, kernel_source(self._method, splits))
        self._tables = {part: self._make_tables(*part) for part in product(self._streets, (0, 1))}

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
        if values and self._tables[street, work.player].counts["node_count"]:
            self._launch("decisions", street, work)

    def _gather(self, street: int, player: int) -> None:
        self._launch("gather_exits", street, Pass(player, Mode.PLAY))

    def _launch(self, kernel: str, street: int, work: Pass) -> None:
        key = kernel, street, work
        if key not in self._launches:
            values = self._arguments(street, work)
            shape = self._shape(kernel, self._tables[street, work.player], values)
            self._launches[key] = self._kernels.prepare(kernel, shape, values)
        self._launches[key].start()

    def _shape(self, kernel: str, tables: PassTables, values: dict[str, Buffer]) -> Shape:
        tasks, width = values["tasks"], values["width"]
        if kernel == "run_jobs":
            blocks = tasks * (len(values["run_start"]) - 1)
            return Shape(blocks, tables.threads, tables.shared_bytes, chained=True)
        if kernel == "decisions":
            blocks = tasks * -(-width // (WARP * QUAD))
            # With blocks enough to fill the GPU, fewer warps waste less time at barriers.
            nodes, many = values["node_count"], blocks >= 2 * self.device.multiprocessors
            warps = min(max(nodes // _DECISIONS_PER_WARP, 4) if many else nodes + 1, MOST_WARPS)
            return Shape(blocks, warps * WARP, chained=True)
        blocks = tasks * values["exits"] * -(-width * values["deal_groups"] // _GATHER_THREADS)
        return Shape(blocks, _GATHER_THREADS, 8 * _GATHER_THREADS, chained=True)

    def _arguments(self, street: int, work: Pass) -> dict[str, Buffer]:
        player, other = work.player, 1 - work.player
        beside = max(street - 1, 0), min(street + 1, self._streets[-1])
        size, above, below = (self._sizes[at] for at in (street, *beside))
        here, tables = self._program.streets[street], self._tables[street, player]
        tasks, exits = self._instances * size.boards, len(here.tree.exits)
        return {
            **tables.buffers,
            **tables.counts,
            **self._pass_buffers(street, player, work.mode),
            **{name: self._buffers[name] for name in ("locks", "factors", "clock")},
            **work._asdict(),
            "direct": self._buffers.get(f"direct.{street}"),
            "lock_at": self._lock_at[street],
            "child_values": self._rows("values", beside[1], player),
            "chance": here.chance,
            "threshold": self._threshold(work.mode),
            "ticks": street == 0 and work.mode == Mode.LEARN,
            # A small launch is bound by latency, and so shares a lane's deals between threads.
            "deal_groups": 1 if tasks * exits >= self.device.multiprocessors else 4,
            "table_stride": self._table_stride,
            "tasks": tasks,
            "boards": size.boards,
            "street_nodes": len(here.tree.kind),
            "roots": size.roots,
            "exits": exits,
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

    def _make_tables(self, street: int, player: int) -> PassTables:
        where = self._program, street, player, self._window[street], self._lanes[street]
        tables = PassTables(*where, self.setup, self.device, self._kernels)
        tables.buffers["parent_board"] = self.device.upload(self._parent_boards(street), "int32")
        self._buffers |= {f"{name}.{street}.{player}": b for name, b in tables.buffers.items()}
        if tables.counts["levels"] and f"direct.{street}" not in self._buffers:
            # The plan could not know of a subtree too deep for the slots.
            direct = Blank(direct_shape(self._sizes[street], self._instances), self._real)
            plan = MemoryPlan({f"direct.{street}": direct})
            self._buffers |= plan.enforce(self.device).allocate(self.device)
        return tables

    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None:
        self._lock_at = [
            self.device.upload(table, "int32") if (table >= 0).any() else None for table in lock_at
        ]
        self._buffers["locks"] = self.device.upload(rows, self._real)
        self._launches: dict[tuple[str, int, Pass], Launch] = {}
        self._scoring: dict[Mode, Callable[[], None]] = {}
        self._graphs = []
