"""The fused engine for hold'em on a CPU."""

from collections.abc import Callable

import numpy as np

from cfrc_formats.arrays import Array, Float64, Int32, Int64
from cfrc_formats.poker.cards import DECK
from cfrc_formats.poker.program import RangeProgram
from cfrc_runtime.devices.cpu.memory import aligned_copy, aligned_zeros
from cfrc_runtime.devices.cpu.threads import Team, team_size
from cfrc_runtime.public.cpu import kernels
from cfrc_runtime.public.cpu.kernels import Settings, Street
from cfrc_runtime.public.cpu.schedule import LANES, schedule_pass
from cfrc_runtime.public.cpu.terminals import Hands, Scratch
from cfrc_runtime.public.engine import NOT_AVERAGED, HoldemEngine, Mode, Pass
from cfrc_runtime.public.lanes import NO_STRENGTH, Lanes, Window
from cfrc_runtime.rules import FADE, KEEP_NEGATIVE, KEEP_POSITIVE, PREDICT, WINDOW, factors
from cfrc_runtime.solve.engine import TINY
from cfrc_runtime.solve.options import Method
from cfrc_runtime.solve.ranks import Ranks

_CELLS_PER_THREAD = 100_000  # with fewer, waking a thread costs what it saves


class CpuHoldemEngine(HoldemEngine):
    """Threads share boards and instances, so a lone river runs on one."""

    device = "cpu"

    def __init__(
        self,
        program: RangeProgram,
        method: Method,
        instances: int,
        ranks: Ranks,
        threads: int | None,
        window: Window | None = None,
    ) -> None:
        super().__init__(program, method, instances, ranks, window)
        river = self._state["regret"][-1][0]
        useful = min(river.size // _CELLS_PER_THREAD, river.shape[0] * river.shape[1])
        self._team = Team(team_size(threads, useful, ranks.on_this_host))
        self.path = f"{self._team.size} thread{'s' * (self._team.size > 1)}"

        # An odd number of vectors, so that scratch rows do not fight over the same cache sets.
        stride = max(map(max, program.widths)) | LANES
        self._schedules = {
            (street, player, values): schedule_pass(
                program.betting[street], player, program.pot, stride, method.dtype, values
            )
            for street in self._streets
            for player in (0, 1)
            for values in (False, True)
        }
        actions = max(len(below) for betting in program.betting for below in betting.children)
        self._scratch = [self._new_scratch(stride, actions) for _ in range(self._team.size)]
        self._entry_value = [
            self._shared_rows(street, (len(betting.entries),) * 2)
            for street, betting in enumerate(program.betting)
        ]
        self._hands = [
            [
                (_own_hands(lanes, other), _opposing_hands(other))
                for lanes, other in (pair, pair[::-1])
            ]
            for pair in self._lanes
        ]
        self._root_reach = np.ones((instances, 1, 1, 1), method.dtype)
        self._watched, self._watched_node = self._zeros((actions * stride,)), (-1, -1)
        self._factors = factors(method.rule, 0)[:2]  # of this iteration and the next

    def run(self, done: int, count: int) -> None:
        table = factors(self._method.rule, done // WINDOW)[done % WINDOW :]
        if count == 0:  # loads the kernels
            self._factors = table
            self._solve(0, Pass(0, Mode.PLAY))
            if len(self._streets) > 1:
                self._gather(0, 0)
        for iteration in range(count):
            self._factors = table[iteration:]
            if iteration == 0:
                self._begin()
            self._iterate(last=iteration == count - 1)

    def action_values(self, street: int, node: int) -> Array:
        """[actions, hands] in pots, under the average, on the window's one board of the street."""
        betting = self._program.betting[street]
        player, actions = int(betting.kind[node]), len(betting.children[node])
        self._watched_node = street, node
        self._sweep(Pass(player, Mode.PLAY))
        (hand,) = self._lanes[street][player].hand
        values = np.zeros((actions, len(self._program.hands[player]) + 1))
        values[:, hand] = self._watched[: actions * len(hand)].reshape(actions, -1)
        return values[:, :-1]

    def _descend(self, street: int, work: Pass) -> None:
        self._run_schedule(street, work, values=False)

    def _solve(self, street: int, work: Pass) -> None:
        self._run_schedule(street, work, values=True)

    def _gather(self, street: int, player: int) -> None:
        from_child, out = self._lanes[street][player].from_child, self._exit_value[street][player]
        below, chance = self._entry_value[street + 1][player], self._card_chance(street)
        self._share_out(
            lambda _, taken: kernels.gather_exits(from_child, below, out, chance, taken),
            out.size // out.shape[-1],
        )

    def _root_values(self, player: int) -> Array:
        values: Array = self._entry_value[0][player][:, 0, 0]
        return values

    def _run_schedule(self, street: int, work: Pass, values: bool) -> None:
        schedule = self._schedules[street, work.player, values]
        key = street, work.player, work.mode
        if key not in self._arguments:
            self._arguments[key] = self._street(*key)
        rule = self._factors[0].tolist()
        settings = Settings(
            learns=work.mode == Mode.LEARN,
            stores_strategy=self._method.stores_strategy,
            best=work.mode == Mode.BEST,
            averages=work.averaged != NOT_AVERAGED,
            watched_node=self._watched_node[1] if self._watched_node[0] == street else -1,
            keep_positive=rule[KEEP_POSITIVE],
            keep_negative=rule[KEEP_NEGATIVE],
            fade=float(self._factors[max(work.averaged, 0), FADE]),
            predict=rule[PREDICT],
            threshold=self._threshold(work.mode),
            tiny=TINY[self._method.dtype],
        )
        arguments = schedule, self._arguments[key], settings
        self._share_out(
            lambda member, taken: kernels.sweep(*arguments, self._scratch[member], taken),
            self._instances * len(self._window[street]),
        )

    def _share_out(self, work: Callable[[int, Int64], None], tasks: int) -> None:
        taken = np.zeros(1, np.int64)
        self._team.run(lambda member: work(member, taken), min(self._team.size, tasks))

    def _street(self, street: int, player: int, mode: Mode) -> Street:
        other, regret = 1 - player, self._state["regret"][street][player]
        upcoming = self._upcoming(street, player)
        return Street(
            *self._hands[street][player],
            twin=self._lanes[street][player].twin,
            hand=self._lanes[street][other].hand,
            parent_lane=self._lanes[street][other].parent_lane,
            parent_board=self._parent_boards(street),
            lock_at=self._lock_at[street],
            locks=self._lock_rows,
            weights=self._weights[other],
            played=self._played(street, player, mode),
            opposed=self._played(street, other, mode),
            regret=regret,
            upcoming=regret if upcoming is None else upcoming,
            average=self._state["average"][street][other],
            entry_reach=self._exit_reach[street - 1][other] if street else self._root_reach,
            exit_reach=self._exit_reach[street][other],
            exit_value=self._exit_value[street][player],
            entry_value=self._entry_value[street][player],
            watched=self._watched,
        )

    def _new_scratch(self, stride: int, actions: int) -> Scratch:
        reach = max(schedule.reach_rows for schedule in self._schedules.values())
        value = max(schedule.value_rows for schedule in self._schedules.values())
        rows = reach, value, 1, actions, LANES + 1, LANES
        sizes = [count * stride for count in rows] + [DECK * LANES]
        return Scratch(*(self._zeros((size,)) for size in sizes))

    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None:
        self._lock_at, self._lock_rows = lock_at, aligned_copy(rows, self._method.dtype)
        self._arguments: dict[tuple[int, int, Mode], Street] = {}

    def _zeros(self, shape: tuple[int, ...], counted: bool = True) -> Array:
        buffer = aligned_zeros(shape, self._method.dtype)
        self.allocated += buffer.nbytes * counted
        return buffer

    def _put(self, buffer: Array, values: Array) -> None:
        buffer[...] = values

    def _get(self, buffer: Array) -> Array:
        return buffer


def _own_hands(lanes: Lanes, opponent: Lanes) -> Hands:
    same = np.where(lanes.same >= 0, lanes.same, opponent.hand.shape[1])
    fields = np.dstack([lanes.strength, lanes.cards, same])
    return _padded(np.take_along_axis(fields, lanes.twin[:, :, None], axis=1))


def _opposing_hands(lanes: Lanes) -> Hands:
    return _padded(np.dstack([lanes.strength, lanes.cards, lanes.same]))


def _padded(fields: Array) -> Hands:
    padded = np.pad(fields, ((0, 0), (0, 1), (0, 0)), constant_values=NO_STRENGTH)
    return np.ascontiguousarray(padded, np.int16)
