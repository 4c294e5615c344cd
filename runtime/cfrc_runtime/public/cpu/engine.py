"""The engine for public programs on a CPU."""

from collections.abc import Callable
from itertools import chain

import numpy as np

from cfrc_formats.base import Array, Float64, Int32, Int64
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.devices.cpu.threads import Team, team_size
from cfrc_runtime.devices.device import Device
from cfrc_runtime.public.cpu import kernels
from cfrc_runtime.public.cpu.kernels import Settings, Street
from cfrc_runtime.public.cpu.schedule import LANES, schedule_pass
from cfrc_runtime.public.cpu.terminals import Hands, Scratch
from cfrc_runtime.public.engine import DITHER_STEP, NOT_AVERAGED, Mode, Pass, PublicEngine
from cfrc_runtime.public.lanes import NO_STRENGTH, Lanes, Window
from cfrc_runtime.rules.to_numba import NumbaRule
from cfrc_runtime.rules.trace import FADE
from cfrc_runtime.solve.engine import Setup

_CELLS_PER_THREAD = 100_000  # with fewer, waking a thread costs what it saves


class CpuPublicEngine(PublicEngine):
    """Threads share boards and instances, so a lone board runs on one."""

    def __init__(
        self, program: PublicProgram, setup: Setup, device: Device, window: Window | None = None
    ) -> None:
        super().__init__(program, setup, device, window)
        last = self._buffers[f"average.{self._streets[-1]}.0"]
        useful = min(last.size // _CELLS_PER_THREAD, last.shape[0] * last.shape[1])
        self._team = Team(team_size(setup.threads, useful, setup.ranks.on_this_host))
        self.schedule = str(self._team)
        self._rule = NumbaRule(self._trace)
        self._stores_weights = self._method.implying_state is None

        # An odd number of vectors, so that scratch rows do not fight over the same cache sets.
        stride = max(max(size.widths) for size in self._sizes) | LANES
        self._schedules = {
            (at, player, values): schedule_pass(street, player, stride, self._real, values)
            for at, street in enumerate(program.streets)
            for player in (0, 1)
            for values in (False, True)
        }
        actions = max(len(below) for street in program.streets for below in street.tree.children)
        self._scratch = [self._new_scratch(k, stride) for k in range(self._team.size)]
        self._hands = [
            [(_own_hands(own, other), _opposing_hands(other)) for own, other in (pair, pair[::-1])]
            for pair in self._lanes
        ]
        self._watched, self._watched_node = np.zeros(actions * stride, self._real), (-1, -1)
        self._row = 0  # of the table: this iteration's

    def run(self, done: int, count: int) -> None:
        first = self._bring_factors(done)
        if count == 0:  # loads the kernels
            self._pass(0, Pass(0, Mode.PLAY), values=True)
            if len(self._streets) > 1:
                self._gather(0, 0)
        for iteration in range(count):
            self._row = first + iteration
            if iteration == 0:
                self._begin()
            self._iterate(last=iteration == count - 1)

    def action_values(self, street: int, node: int) -> Array:
        """[actions, hands] under the average, on the window's one board of the street."""
        tree = self._program.streets[street].tree
        player, actions = int(tree.kind[node]), len(tree.children[node])
        self._watched_node = street, node
        self._sweep(Pass(player, Mode.PLAY))
        (hand,) = self._lanes[street][player].hand
        values = np.zeros((actions, len(self._program.hands[player]) + 1))
        values[:, hand] = self._watched[: actions * len(hand)].reshape(actions, -1)
        return values[:, :-1]

    def _gather(self, street: int, player: int) -> None:
        from_child = self._lanes[street][player].from_child
        chance = self._program.streets[street].chance
        below = self._rows("values", street + 1, player)
        out = self._rows("exit_value", street, player)
        self._share_out(
            lambda _, taken: kernels.gather_exits(from_child, below, out, chance, taken),
            out.size // out.shape[-1],
        )

    def _pass(self, street: int, work: Pass, values: bool) -> None:
        key = street, work.player, work.mode, values
        if key not in self._arguments:
            self._arguments[key] = self._street(*key), self._threshold(work.mode)
        buffers, threshold = self._arguments[key]
        averaged_row = self._row + max(work.averaged, 0)
        settings = Settings(
            learns=work.mode == Mode.LEARN,
            best=work.mode == Mode.BEST,
            stores_weights=self._stores_weights,
            averages=work.averaged != NOT_AVERAGED,
            watched_node=self._watched_node[1] if self._watched_node[0] == street else -1,
            fade=float(self._table[averaged_row, FADE]) * (work.mode != Mode.PLAN),
            threshold=threshold,
            dither=_dither(self._row),
            average_dither=_dither(averaged_row),
            factors=tuple(self._table[self._row].tolist()),
        )
        arguments = self._rule, buffers, settings
        self._share_out(
            lambda member, taken: kernels.sweep_boards(*arguments, self._scratch[member], taken),
            self._instances * len(self._window[street]),
        )

    def _share_out(self, work: Callable[[int, Int64], None], tasks: int) -> None:
        taken = np.zeros(1, np.int64)
        self._team.run(lambda member: work(member, taken), min(self._team.size, tasks))

    def _street(self, street: int, player: int, mode: Mode, values: bool) -> Street:
        buffers = self._pass_buffers(street, player, mode)
        opponent = self._lanes[street][1 - player]
        if street == 0:
            buffers["root_reach"] = np.ones((self._instances, 1, 1, 1), self._real)
        return Street(
            self._schedules[street, player, values],
            *self._hands[street][player],
            twin=self._lanes[street][player].twin,
            hand=opponent.hand,
            parent_lane=opponent.parent_lane,
            parent_board=self._parent_boards(street),
            lock_at=self._lock_at[street],
            locks=self._buffers["locks"],
            watched=self._watched,
            **{name: _as_bits(buffer) for name, buffer in buffers.items()},
        )

    def _new_scratch(self, thread: int, stride: int) -> Scratch:
        reach = max(schedule.reach_rows for schedule in self._schedules.values())
        value = max(schedule.value_rows for schedule in self._schedules.values())
        blockers = 1 + max(int(own.blockers.max(initial=0)) for own in chain(*self._lanes))
        rows = reach, value, 1, LANES + 1, LANES
        sizes = [count * stride for count in rows] + [blockers * LANES]
        scratch = Scratch(*(self.device.zeros((size,), self._real) for size in sizes))
        self._buffers |= {f"{name}.{thread}": each for name, each in scratch._asdict().items()}
        return scratch

    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None:
        self._lock_at, self._buffers["locks"] = lock_at, self.device.upload(rows, self._real)
        self._arguments: dict[tuple[int, int, Mode, bool], tuple[Street, float]] = {}


def _as_bits(buffer: Array) -> Array:
    return buffer.view(np.uint16) if buffer.dtype == np.float16 else buffer


def _dither(row: int) -> int:
    return row * DITHER_STEP % 2**32 >> 19


def _own_hands(lanes: Lanes, opponent: Lanes) -> Hands:
    same = np.where(lanes.same >= 0, lanes.same, opponent.hand.shape[1])
    fields = np.dstack([lanes.strength, lanes.blockers, same])
    return _padded(np.take_along_axis(fields, lanes.twin[:, :, None], axis=1))


def _opposing_hands(lanes: Lanes) -> Hands:
    return _padded(np.dstack([lanes.strength, lanes.blockers, lanes.same]))


def _padded(fields: Array) -> Hands:
    padded = np.pad(fields, ((0, 0), (0, 1), (0, 0)), constant_values=NO_STRENGTH)
    return np.ascontiguousarray(padded, np.int16)
