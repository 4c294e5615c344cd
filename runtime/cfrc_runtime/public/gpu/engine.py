"""The fused engine for hold'em on a GPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from cfrc_formats.arrays import Array, Float64, Int32
from cfrc_formats.poker.program import RangeProgram
from cfrc_runtime.devices.cuda.gpu import Gpu, Launch, Shape
from cfrc_runtime.devices.cuda.rule_table import RuleTable
from cfrc_runtime.public.engine import HoldemEngine, Mode, Pass
from cfrc_runtime.public.gpu.schedule import schedule_pass
from cfrc_runtime.public.gpu.tables import (
    MOST_WARPS,
    QUAD,
    WARP,
    shared_bytes,
    terminal_tables,
)
from cfrc_runtime.solve.options import Method
from cfrc_runtime.solve.ranks import Ranks

_ITERATIONS_PER_GRAPH = 8
_MOST_JOBS_PER_BLOCK = 8  # more spread the cost of loading a board's tables, but even out worse
_BLOCKS_PER_MULTIPROCESSOR = 6  # that a launch should have before its blocks take several jobs
_DECISIONS_PER_WARP = 8
_GATHER_THREADS = 128


class GpuHoldemEngine(HoldemEngine):
    path = "CUDA graph"
    _graphs: list[Callable[[], None]]

    def __init__(
        self, program: RangeProgram, method: Method, instances: int, ranks: Ranks, gpu: Gpu
    ) -> None:
        self._gpu, self.device = gpu, gpu.device
        super().__init__(program, method, instances, ranks)
        self._kernels = gpu.kernels("public/gpu/kernels.cu", method.dtype)
        self._rule, self._clock = RuleTable(gpu, method.rule), gpu.zeros((2,), "int32")
        self._values = [
            self._shared_rows(street, [betting.rows(p) + len(betting.entries) for p in (0, 1)])
            for street, betting in enumerate(program.betting)
        ]
        self._tables = [[self._upload_tables(s, p) for p in (0, 1)] for s in self._streets]
        if ranks.distributed:
            self.path = "eager launches"  # a collective between kernels cannot be recorded here

    def run(self, done: int, count: int) -> None:
        self._clock.fill_(self._rule.row_after(done))
        if not self._graphs:
            steps = (
                self._begin,
                partial(self._iterate_times, _ITERATIONS_PER_GRAPH),
                partial(self._iterate, last=False),
                partial(self._iterate, last=True),
            )
            self._graphs = [self._recorded(step) for step in steps]
        begin, several, one, last = self._graphs
        if count:
            many, rest = divmod(count - 1, _ITERATIONS_PER_GRAPH)
            for step in (begin, *[several] * many, *[one] * rest, last):
                step()
        self._gpu.wait()

    def _score(self, mode: Mode) -> None:
        if mode not in self._scoring:
            self._scoring[mode] = self._recorded(partial(super()._score, mode))
        self._scoring[mode]()

    def _iterate_times(self, count: int) -> None:
        for _ in range(count):
            self._iterate(last=False)

    def _recorded(self, work: Callable[[], None]) -> Callable[[], None]:
        idle = work == self._begin and self._method.updates == "simultaneous"
        return work if idle or self._ranks.distributed else self._gpu.record(work)

    def _descend(self, street: int, work: Pass) -> None:
        self._launch("terminals", street, work, descends=True)

    def _solve(self, street: int, work: Pass) -> None:
        self._launch("terminals", street, work)
        self._launch("decisions", street, work)

    def _gather(self, street: int, player: int) -> None:
        self._launch("gather_exits", street, Pass(player, Mode.PLAY))

    def _root_values(self, player: int) -> Tensor:
        values: Tensor = self._values[0][player][:, 0, -1]
        return values

    def _launch(self, kernel: str, street: int, work: Pass, descends: bool = False) -> None:
        key = kernel, street, work, descends
        if key not in self._launches:
            values = self._arguments(street, work) | {"descends": descends}
            shape = self._shape(kernel, values)
            self._launches[key] = self._kernels.prepare(kernel, shape, values)
        self._launches[key].start()

    def _shape(self, kernel: str, values: dict[str, Any]) -> Shape:
        tasks, width = values["tasks"], values["width"]
        if kernel == "terminals":
            parts, threads = -(-values["job_count"] // values["jobs_per_block"]), values["threads"]
            shared = shared_bytes(threads, np.dtype(self._method.dtype).itemsize)
            return Shape(tasks * parts, threads, shared, chained=True)
        if kernel == "decisions":
            blocks = tasks * -(-width // (WARP * QUAD))
            # With blocks enough to fill the card, fewer warps waste less time at barriers.
            nodes, many = values["node_count"], blocks >= 2 * self._gpu.multiprocessors
            warps = min(max(nodes // _DECISIONS_PER_WARP, 4) if many else nodes + 1, MOST_WARPS)
            return Shape(blocks, warps * WARP, chained=True)
        blocks = tasks * values["exits"] * -(-width // WARP)
        return Shape(blocks, _GATHER_THREADS, 8 * _GATHER_THREADS, chained=True)

    def _arguments(self, street: int, work: Pass) -> dict[str, Any]:
        """See `Arguments` in rows.cuh."""
        program, player, other = self._program, work.player, 1 - work.player
        betting, tables = program.betting[street], self._tables[street][player]
        above, below = max(street - 1, 0), min(street + 1, self._streets[-1])
        tasks = self._instances * len(self._window[street])
        enough_blocks = _BLOCKS_PER_MULTIPROCESSOR * self._gpu.multiprocessors
        jobs_per_block = min(
            max(tasks * len(tables["jobs"]) // enough_blocks, 1), _MOST_JOBS_PER_BLOCK
        )
        return tables | {
            "lock_at": self._lock_at[street],
            "locks": self._lock_rows,
            "weights": self._weights[other],
            "factors": self._rule.buffer,
            "opposed": self._played(street, other, work.mode),
            "played": self._played(street, player, work.mode),
            "entry_reach": self._exit_reach[above][other] if street else None,
            "child_values": self._values[below][player],
            "regret": self._state["regret"][street][player],
            "upcoming": self._upcoming(street, player),
            "average": self._state["average"][street][other],
            "exit_reach": self._exit_reach[street][other],
            "exit_value": self._exit_value[street][player],
            "values": self._values[street][player],
            "clock": self._clock,
            "card_chance": self._card_chance(street),
            "threshold": self._threshold(work.mode),
            "player": player,
            "mode": int(work.mode),
            "averaged": work.averaged,
            "ticks": street == 0 and work.mode == Mode.LEARN,
            "boards": len(self._window[street]),
            "parent_boards": len(self._window[above]),
            "child_boards": len(self._window[below]),
            "street_nodes": len(betting.kind),
            "job_count": len(tables["jobs"]),
            "jobs_per_block": jobs_per_block,
            "node_count": len(tables["nodes"]) - 1,
            "rows": betting.rows(player),
            "their_rows": betting.rows(other),
            "child_rows": program.betting[below].rows(player),
            "entries": len(betting.entries),
            "exits": len(betting.exits),
            "width": program.widths[street][player],
            "their_width": program.widths[street][other],
            "parent_width": program.widths[above][other],
            "child_width": program.widths[below][player],
            "their_hands": len(program.hands[other]),
            "tasks": tasks,
        }

    def _upload_tables(self, street: int, player: int) -> dict[str, Any]:
        own, opponent = self._lanes[street][player], self._lanes[street][1 - player]
        threads, tables = terminal_tables(own, opponent)
        schedule = schedule_pass(self._program.betting[street], player, self._program.pot)
        tables = {name: table.view(np.int16) for name, table in tables.items()}
        stakes = schedule.pop("stakes")
        tables |= {name: table.astype(np.int32) for name, table in schedule.items()}
        tables |= {
            "stakes": stakes.astype(self._method.dtype),
            "hand": opponent.hand,
            "parent_lane": opponent.parent_lane,
            "twin": own.twin,
            "from_child": own.from_child,
            "parent_board": self._parent_boards(street),
        }
        self.allocated += sum(table.nbytes for table in tables.values())
        buffers = {
            name: self._gpu.upload(table, table.dtype.name) for name, table in tables.items()
        }
        return buffers | {
            "threads": threads,
            "levels": int(schedule["nodes"][:, 2].max() >> 16) + 1,
        }

    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None:
        self._lock_at = [
            self._gpu.upload(table, "int32") if (table >= 0).any() else None for table in lock_at
        ]
        self._lock_rows = self._gpu.upload(rows, self._method.dtype)
        self._launches: dict[tuple[str, int, Pass, bool], Launch] = {}
        self._scoring: dict[Mode, Callable[[], None]] = {}
        self._graphs = []

    def _zeros(self, shape: tuple[int, ...], counted: bool = True) -> Tensor:
        buffer = self._gpu.zeros(shape, self._method.dtype)
        self.allocated += buffer.nbytes * counted
        return buffer

    def _put(self, buffer: Tensor, values: Array) -> None:
        self._gpu.put(buffer, values)

    def _get(self, buffer: Tensor) -> Array:
        return buffer.cpu().numpy()
