"""The engine for public programs on a CPU."""

import math

import numpy as np

from cfrc_formats.base import Array, Float64, Int32
from cfrc_formats.public.program import SHOWDOWN, PublicProgram
from cfrc_runtime.devices.cpu.threads import Pace, Team, team_size
from cfrc_runtime.devices.device import Device
from cfrc_runtime.public.cpu.deals import gather_exits
from cfrc_runtime.public.cpu.gadget import learn_gadget
from cfrc_runtime.public.cpu.kernels import FACTORS, STAGE_FADE, Street, sweep
from cfrc_runtime.public.cpu.leaves import CpuLeaves
from cfrc_runtime.public.cpu.schedule import LANES, schedule_pass
from cfrc_runtime.public.cpu.slots import place_sums
from cfrc_runtime.public.cpu.terminals import Scratch
from cfrc_runtime.public.engine import DITHER_STEP, NOT_AVERAGED, Mode, Pass, PublicEngine
from cfrc_runtime.public.gadget import Gadget
from cfrc_runtime.public.lanes import Window
from cfrc_runtime.public.matrices import merged_matrices
from cfrc_runtime.rules.to_numba import NumbaRule
from cfrc_runtime.rules.trace import FADE, PLAN, TINY
from cfrc_runtime.solve.engine import Setup

_CELLS_PER_THREAD = 100_000  # with fewer, waking a thread costs what it saves
_CELLS_PER_RUN = 20_000  # of a lone board, whose threads stay awake


class CpuPublicEngine(PublicEngine):
    """Threads share boards and instances, or the tree of a lone board."""

    _leaves_kind = CpuLeaves

    def __init__(
        self, program: PublicProgram, setup: Setup, device: Device, window: Window | None = None
    ) -> None:
        super().__init__(program, setup, device, window)
        lone = len(self._streets) == self._instances == 1
        useful = self._useful_threads(lone)
        self._team = Team(team_size(setup.threads, useful, setup.ranks.on_this_host))
        self._threads = self._team.size  # at work; `_pace` decides
        self._pace = Pace(self._team.size, may_go_alone=lone and not setup.threads)
        self.schedule = str(self._team)
        self._rule = NumbaRule(self._trace)

        # An odd number of vectors, so that scratch rows do not fight over the same cache sets.
        stride = max(max(size.widths) for size in self._sizes) | LANES
        self._runs = runs = self._team.size if lone else 1
        self._schedules = {
            (at, player, values): schedule_pass(street, player, runs, stride, self._real, values)
            for at, street in zip(self._solved, program.streets, strict=False)
            for player in (0, 1)
            for values in (False, True)
        }
        self._slots = [
            [place_sums(own, other, at == self._streets[-1]) for own, other in (pair, pair[::-1])]
            for at, pair in zip(self._solved, self._lanes, strict=False)
        ]
        self._matrices = [
            [merged_matrices(program, at, player, pair, self._real) for player in (0, 1)]
            for at, pair in enumerate(self._lanes)
        ]
        self._scratch = [self._new_scratch(k, stride) for k in range(self._team.size)]
        self._row = 0  # of the table: this iteration's
        # Where nothing comes between the passes that learn, one call of the kernel runs them all.
        alike = self._method.updates == "alternating" and not self._trace.reads(PLAN)
        self._defers = len(self._streets) == 1 and alike
        self._stages: list[tuple[int, ...]] = []  # with rows of the table for its numbers

    def _run(self, row: int, count: int) -> None:
        if count == 0:  # loads the kernels
            self._pass(0, Pass(0, Mode.PLAY), values=True)
            if len(self._streets) > 1:
                self._gather(0, 0)
        with self._pace.timing(count) as self._threads:
            for iteration in range(count):
                self._row = row + iteration
                if iteration == 0:
                    self._begin()
                self._iterate(last=iteration == count - 1)
            if self._stages:
                self._run_stages(0, Mode.LEARN, values=True)

    def _learn_gadget(self, gadget: Gadget) -> None:
        if self._stages:
            self._run_stages(0, Mode.LEARN, values=True)
        values, factors = self._rows("values", 0, gadget.player).ravel(), self._table[0, self._row]
        rows, tiny = self._buffers["gadget"], TINY[self._real]
        learn_gadget(self._rule, rows, values, factors.astype(self._real), gadget.picks_hand, tiny)

    def _gather(self, street: int, player: int) -> None:
        for number, below, out, factor in self._sums(street, player):
            self._sum(self._lanes[street][player].from_child[number].table, below, out, factor)

    def _sum(self, table: Int32, below: Array, out: Array, factor: float) -> None:
        taken = np.zeros(1, np.int64)
        self._team.run(
            lambda k: gather_exits(table, below, out, factor, self._scratch[k].sums, taken),
            min(self._threads, math.prod(out.shape[:2]) * math.ceil(out.shape[2] / LANES)),
        )

    def _pass(self, street: int, work: Pass, values: bool) -> None:
        """Lists its stages, as `kernels` lays them out, and runs them unless they can wait."""
        row, averaged = self._row, self._row + max(work.averaged, 0)
        averaging = work.averaged != NOT_AVERAGED, work.mode != Mode.PLAN, _dither(averaged)
        settings = *averaging, _dither(row), averaged, row
        self._stages.append((work.player, 0, self._runs, *settings))
        if self._runs > 1 and values:
            self._stages.append((work.player, self._runs, 1, *settings))
        if not (self._defers and work.mode == Mode.LEARN):
            self._run_stages(street, work.mode, values)

    def _run_stages(self, street: int, mode: Mode, values: bool) -> None:
        listed, self._stages = np.array(self._stages), []
        stages = np.empty(
            (len(self._table), len(listed), FACTORS + self._trace.columns), self._real
        )
        stages[..., :FACTORS], stages[..., FACTORS:] = listed[:, :-2], self._table[:, listed[:, -1]]
        stages[..., STAGE_FADE] *= self._table[:, listed[:, -2], FADE]
        if (key := (street, mode, values)) not in self._arguments:
            self._arguments[key] = self._street(0, *key), self._street(1, *key)
        rule, streets = self._rule, self._arguments[key]
        counters = np.zeros(1 + len(listed), np.int64)
        members = min(self._threads, self._instances * len(self._window[street]) * self._runs)
        self._team.run(
            lambda k: sweep(rule, streets, stages, self._scratch[k], counters, k, members), members
        )

    def _street(self, player: int, street: int, mode: Mode, values: bool) -> Street:
        buffers = self._pass_buffers(street, player, mode)
        opponent = self._lanes[street][1 - player]
        if buffers["root_reach"] is None:
            shape = self._instances, 1, 1, opponent.hand.shape[1]
            buffers["root_reach"] = np.ones(shape, self._real)
        return Street(
            self._schedules[street, player, values],
            self._slots[street][player],
            self._matrices[street][player],
            learns=mode == Mode.LEARN,
            best=mode == Mode.BEST,
            stores_weights=self._method.implying_state is None,
            threshold=self._threshold(mode),
            twin=self._lanes[street][player].twin,
            hand=opponent.hand,
            parent_lane=opponent.parent_lane,
            parent_board=self._parent_boards(street),
            lock_at=self._lock_at[street],
            locks=self._buffers["locks"],
            **{name: _as_bits(buffer) for name, buffer in buffers.items()},
        )

    def _new_scratch(self, member: int, stride: int) -> Scratch:
        rows = max(schedule.scratch_size for schedule in self._schedules.values())
        for_deals = (2 * stride + 1) * LANES
        sums = max(for_deals, *(each.size for pair in self._slots for each in pair))
        shares = member > 0 and self._runs > 1
        sizes = 0 if shares else rows, stride, sums, LANES * LANES
        scratch = Scratch(*(self.device.zeros((size,), self._real) for size in sizes))
        self._buffers |= {f"{name}.{member}": each for name, each in scratch._asdict().items()}
        return scratch._replace(rows=self._buffers["rows.0"]) if shares else scratch

    def _useful_threads(self, lone: bool) -> int:
        last = self._buffers[f"average.{self._solved[-1]}.0"]
        if not lone:
            return int(min(last.size // _CELLS_PER_THREAD, last.shape[0] * last.shape[1]))
        showdowns = np.count_nonzero(self._program.streets[0].tree.kind == SHOWDOWN)
        return int(min(last.size // _CELLS_PER_RUN, math.ceil(showdowns / LANES)))

    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None:
        self._lock_at, self._buffers["locks"] = lock_at, self.device.upload(rows, self._real)
        self._arguments: dict[tuple[int, Mode, bool], tuple[Street, Street]] = {}


def _as_bits(buffer: Array) -> Array:
    return buffer.view(np.uint16) if buffer.dtype == np.float16 else buffer


def _dither(row: int) -> int:
    """As `cfrc_runtime.public.engine` defines it."""
    return row * DITHER_STEP % 2**32 >> 19
