"""The engine for public programs on a GPU."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from itertools import product

from cfrc_formats.base import DeviceError, Float64, Int32
from cfrc_formats.public.program import LANE_MULTIPLE, SHOWDOWN, PublicProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Launch, Shape
from cfrc_runtime.devices.cuda.source import WARP, KernelFiles
from cfrc_runtime.devices.device import Blank, Device, MemoryPlan
from cfrc_runtime.public.engine import DITHER_STEP, Mode, Pass, PublicEngine
from cfrc_runtime.public.gadget import Gadget
from cfrc_runtime.public.gpu import lists, narrow_tables
from cfrc_runtime.public.gpu.arguments import KERNELS, NARROW_KERNELS
from cfrc_runtime.public.gpu.gadget import gadget_launch, gadget_source
from cfrc_runtime.public.gpu.leaves import GpuLeaves
from cfrc_runtime.public.gpu.lists import MOST_WARPS, QUAD
from cfrc_runtime.public.gpu.narrow_tables import NarrowTables
from cfrc_runtime.public.gpu.schedule import NO_SLOTS
from cfrc_runtime.public.gpu.tables import RESIDENT_THREADS, Call, PassTables
from cfrc_runtime.public.lanes import NO_STRENGTH
from cfrc_runtime.public.matrices import lane_matrices
from cfrc_runtime.public.memory import direct_shape, is_narrow
from cfrc_runtime.rules.to_cuda import cuda_constants, cuda_rules
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.options import SPOT_DEFAULTS, STORAGES, choose_method

_ITERATIONS_PER_GRAPH = 8
_GATHER_THREADS = 128


def kernel_source(method: Method, splits_pots: bool, matrices: bool = False) -> str:
    names = "MEMBERS", "MOST_WARPS", "MOST_BLOCKERS", "MOST_LIST_THREADS"
    constants = {name: getattr(lists, name) for name in names} | {
        "BOUND_THREADS": RESIDENT_THREADS if method.dtype == "float32" else MOST_WARPS * WARP,
        "NO_STRENGTH": NO_STRENGTH,
        "SPLITS_POTS": int(splits_pots),
        "MATRICES": int(matrices),
    }
    return _source(KERNELS, method, constants)


def narrow_source(method: Method) -> str:
    threads, blocks = narrow_tables.THREADS, narrow_tables.BLOCKS[method.dtype]
    return _source(NARROW_KERNELS, method, {"NARROW_THREADS": threads, "NARROW_BLOCKS": blocks})


def _source(files: KernelFiles, method: Method, own_constants: dict[str, int]) -> str:
    implying = method.implying_state
    constants = own_constants | {
        "QUAD": QUAD,
        "LANE_MULTIPLE": LANE_MULTIPLE,
        "DITHER_STEP": DITHER_STEP - 2**32,
        "IMPLYING_STATE": -1 if implying is None else implying,
        "NO_SLOTS": NO_SLOTS,
        **cuda_constants(method.trace),
    }
    stored = {"float16": "unsigned short", "float32": "float", "float64": "double"}
    source = files.source(method.dtype, constants, cuda_rules(method.trace))
    return f"typedef {stored[method.stored_dtype]} stored;\n{source}"


def usual_sources() -> Iterator[str]:
    """Those that a spot takes with the default rule."""
    for bits in STORAGES:
        yield kernel_source(choose_method({"storage": bits}, SPOT_DEFAULTS), splits_pots=True)
    yield gadget_source(choose_method({}, SPOT_DEFAULTS).trace, SPOT_DEFAULTS.dtype)


class GpuPublicEngine(PublicEngine):
    device: Gpu
    _leaves_kind = GpuLeaves
    _graphs: list[Callable[[], None]]

    def __init__(self, program: PublicProgram, setup: Setup, device: Device) -> None:
        super().__init__(program, setup, device)
        # A collective between kernels cannot be recorded here.
        self.schedule = "eager launches" if setup.ranks.distributed else "CUDA graph"
        if is_narrow(self._sizes):
            self._kernels = self.device.kernels(NARROW_KERNELS, narrow_source(self._method))
        else:
            last, matrices = program.streets[-1], any(size.matrices for size in self._sizes)
            splits = not any(last.terms(p, last.tree.kind == SHOWDOWN)[:, 1:].any() for p in (0, 1))
            source = kernel_source(self._method, splits, matrices)
            self._kernels = self.device.kernels(KERNELS, source)
        self._tables = {part: self._make_tables(*part) for part in product(self._solved, (0, 1))}

    def _run(self, row: int, count: int) -> None:
        self._buffers["clock"][...] = row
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

    def place_gadget(self, gadget: Gadget) -> None:
        if is_narrow(self._sizes):
            raise DeviceError("a GPU's kernels for a game of so few hands take no gadget")
        super().place_gadget(gadget)
        values = self._rows("values", 0, gadget.player)
        given = {name: self._buffers[name] for name in ("factors", "clock")} | vars(gadget)
        given |= {"rows": self._buffers["gadget"], "values": values, "width": values.shape[-1]}
        self._gadget_launch = gadget_launch(self.device, self._trace, self._real, given)

    def _learn_gadget(self, gadget: Gadget) -> None:
        self._gadget_launch.start()

    def _fill_roots(self, mode: Mode, players: tuple[int, ...]) -> None:
        self._require_means()  # which the recording must not include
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
        calls = self._tables[street, work.player].calls
        self._launch((street, work, values), lambda: calls(self._arguments(street, work), values))

    def _gather(self, street: int, player: int) -> None:
        def calls() -> Iterator[Call]:
            for number, below, out, factor in self._sums(street, player):
                table = self._tables[street, player].buffers[f"from_child.{number}"]
                instances, sums, exits, width = out.shape
                # A small launch is bound by latency, and so shares a lane's deals between threads.
                groups = 1 if instances * sums * exits >= self.device.multiprocessors else 4
                given = {"from_child": table, "child_values": below, "exit_value": out}
                given |= {"tasks": instances * sums, "boards": sums, "exits": exits, "width": width}
                given |= {"child_boards": below.shape[1], "child_width": below.shape[3]}
                given |= {"deals": table.shape[1], "deal_groups": groups, "chance": factor}
                blocks = instances * sums * exits * -(-width * groups // _GATHER_THREADS)
                shape = Shape(blocks, _GATHER_THREADS, 8 * _GATHER_THREADS, chained=True)
                yield Call("gather_exits", shape, given)

        self._launch((street, player), calls)

    def _launch(self, key: Hashable, calls: Callable[[], Iterator[Call]]) -> None:
        if key not in self._launches:
            self._launches[key] = [self._kernels.prepare(*call) for call in calls()]
        for launch in self._launches[key]:
            launch.start()

    def _arguments(self, street: int, work: Pass) -> dict[str, Buffer]:
        player, other = work.player, 1 - work.player
        size, above = self._sizes[street], self._sizes[max(street - 1, 0)]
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
            "threshold": self._threshold(work.mode),
            "ticks": street == 0 and work.mode == Mode.LEARN,
            "table_stride": self._table_stride,
            "tasks": tasks,
            "boards": size.boards,
            "street_nodes": len(here.tree.kind),
            "roots": size.roots,
            "exits": exits,
            "matrix_count": size.matrices,
            "rows": size.rows[player],
            "width": size.widths[player],
            "their_rows": size.rows[other],
            "their_width": size.widths[other],
            "their_hands": len(self._program.hands[other]),
            "parent_boards": above.boards,
            "parent_width": above.widths[other],
        }

    def _make_tables(self, street: int, player: int) -> PassTables | NarrowTables:
        program, lanes, upload = self._program, self._lanes[street], self.device.upload
        tables: PassTables | NarrowTables
        if is_narrow(self._sizes):
            tables = NarrowTables(program, player, lanes[1 - player], self.setup, self.device)
        else:
            where = program, street, player, self._window[street], lanes
            tables = PassTables(*where, self.setup, self.device, self._kernels)
        tables.buffers["parent_board"] = upload(self._parent_boards(street), "int32")
        if program.streets[street].by_matrix:
            paid = lane_matrices(program, street, player, lanes, self._real)._asdict()
            tables.buffers |= {name: upload(each, each.dtype.name) for name, each in paid.items()}
        self._buffers |= {f"{name}.{street}.{player}": b for name, b in tables.buffers.items()}
        if tables.counts.get("levels") and f"direct.{street}" not in self._buffers:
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
        self._launches: dict[Hashable, list[Launch]] = {}
        self._scoring: dict[Mode, Callable[[], None]] = {}
        self._graphs = []
