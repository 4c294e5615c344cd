"""What the engines for public programs share: the state's layout, and the order of work.

A pass computes one player's values. The opponent's reach goes down the streets, the last one is
solved, and values come back up through the deals. Reach leaves out the ranges' weights, so it is
the opponent's realization plan, and the pass adds it to the opponent's average.

With 16-bit storage the state's buffers are float16. A kernel stores a float32 by adding the
iteration's dither to its bits and cutting off the last 13, so that small steps add up without bias.
The dither is the top 13 bits of the 32-bit product of DITHER_STEP and the iteration's row in the
rule's table. All lanes share it, which keeps twins equal.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property, partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Float64, Int32
from cfrc_formats.container.section import CHUNK_ITEMS, LazyArray
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.devices.arrays import Buffer, Library, on_host
from cfrc_runtime.devices.device import Device
from cfrc_runtime.public.gadget import MEAN_REACH, REACH, Gadget, first_rows
from cfrc_runtime.public.lanes import Window, build_lanes, window_below, window_sizes
from cfrc_runtime.public.leaves import ExternalLeaves
from cfrc_runtime.public.locks import NodeLock
from cfrc_runtime.public.meetings import Meetings
from cfrc_runtime.public.memory import LONGEST_LIMITED_RUN, plan_public
from cfrc_runtime.rules.adapters import UNIT
from cfrc_runtime.rules.trace import FADE, TIE, TINY, saved_name
from cfrc_runtime.solve.engine import Engine, Inputs, Setup
from cfrc_runtime.solve.limits import ValueCall
from cfrc_runtime.solve.ranks import State

NOT_AVERAGED = -1
DITHER_STEP = 0x9E3779B9  # 2**32 over the golden ratio
_NARROW_STAKE = 2**11  # float16 has room for 32 times this
_LEAST_POSSIBLE_SHARE = 2e4  # of the pairs of hands, in rounding errors


class PublicInputs(Inputs, kw_only=True):
    weights: tuple[Float64, Float64]  # [hands] of each player, not normalised
    locks: tuple[NodeLock, ...]  # a batch shares them

    @classmethod
    def of(
        cls, game: PublicProgram, weights: tuple[Float64, Float64], locks: tuple[NodeLock, ...] = ()
    ) -> "PublicInputs":
        return cls(
            scale=1, offsets=game.offsets, zero_sum=game.zero_sum, weights=weights, locks=locks
        )


class Mode(IntEnum):
    LEARN = 0  # against the current strategies, applying the rule
    PLAY = 1  # against the answer, which is the average or the last iterate, and playing it
    BEST = 2  # against the answer, best responding
    AVERAGE = 3  # no values: only the opponent's average
    PLAN = 4  # no values: only the opponent's plan, for a rule that reads it


class Pass(NamedTuple):
    player: int
    mode: Mode
    # The opponent's plan is averaged as that of this iteration (0) or the next (1), or not at all.
    averaged: int = NOT_AVERAGED


class PublicEngine(Engine[PublicInputs]):
    _leaves_kind: type[ExternalLeaves]

    _gadget: Gadget | None = None

    def __init__(
        self, program: PublicProgram, setup: Setup, device: Device, window: Window | None = None
    ) -> None:
        super().__init__(setup, device)
        self._program, self._instances = program, setup.instances
        cut = min(1, len(program.streets) - 1)
        share = setup.ranks.share(program.sizes[cut].boards)
        self._window = window or window_below(program, cut, share)
        self._streets = range(len(self._window))
        self._sizes = window_sizes(program, self._window)
        # Those with decisions or terminals to work out: all but a street of leaves.
        self._solved = self._streets[: -1 if self._sizes[-1].asked_hands else None]
        self._leaves: ExternalLeaves | None = None
        self._lanes = build_lanes(program, self._window)
        self._buffers = plan_public(self._sizes, [*map(len, program.hands)], setup).allocate(device)
        for street, player in product(self._streets[:-1], (0, 1)):
            for number, stage in enumerate(self._lanes[street][player].from_child[:-1]):
                sums, _, width = stage.table.shape
                shape = self._instances, sums, self._sizes[street + 1].roots, width
                name = f"partial_sums.{street}.{player}.{number}"
                self._buffers[name] = device.zeros(shape, self._real)
        self._locks: tuple[NodeLock, ...] | None = None
        self._at_stake = max(map(len, program.hands)) * program.most_payoff
        # Such a rule has no units, so this power of two on the ranges' weights rounds nothing, and
        # moves every value and regret to where 16 bits hold it best.
        self._scale = 1.0
        if self._method.storage == 16:
            self._scale = 2.0 ** round(math.log2(_NARROW_STAKE / self._at_stake))

    def connect(self, call: ValueCall) -> None:
        """Give a program with leaves its value function."""
        where = self._program, self._lanes[-1], self._buffers, self.device
        self._leaves = leaves = self._leaves_kind(*where, self._scale)
        self._buffers |= {f"leaf_{name}": table for name, table in leaves.tables.items()}
        leaves.call, self.longest_run = call, LONGEST_LIMITED_RUN

    def run(self, done: int, count: int) -> None:
        row = self._bring_factors(done)
        if leaves := self._leaves if count else None:
            leaves.begin(self._table[:, row : row + count, FADE])
        self._run(row, count)
        if leaves:
            leaves.check()
            leaves.have_mean = not self._last

    def back_up(self) -> Callable[[], None] | None:
        if (leaves := self._leaves) is None:
            return None
        buffers, held = self._buffers, (leaves.weights, leaves.have_mean)
        names = [name for name in buffers if f"backup.{name}" in buffers]
        for name in names:
            buffers[f"backup.{name}"][...] = buffers[name]

        def restore() -> None:
            for name in names:
                buffers[name][...] = buffers[f"backup.{name}"]
            leaves.weights, leaves.have_mean = held

        return restore

    def reset(self) -> None:
        if self._leaves:
            self._leaves.reset()
        for name, street, player, buffer in self._parts():
            if name.startswith(saved_name(UNIT)):
                self.device.put(buffer, self._units(street, player)[:, :, None])
            else:
                buffer[...] = 0

    def change_parameters(self, setup: Setup) -> None:
        if setup.method.implying_state != self._method.implying_state:
            raise ArgumentError("these parameters change what the engine stores: make a new solver")
        super().change_parameters(setup)

    def root_range(self, player: int, on_device: bool) -> Buffer:
        """[instances, the game's list of hands] scaled to sum to 1."""
        reading = self.device.shared if on_device else self.device.get
        weights = reading(self._buffers[f"weights.{player}"])
        named = reading(self.device.zeros((self._instances, self._program.named_hands), self._real))
        named[:, self._program.hands[player].names.tolist()] = weights / weights.sum(1)[:, None]
        return named

    def leaf_values(self) -> list[Float64]:
        """Each player's reach under the answer, and then their mean values; all [leaves, hands]."""
        assert self._leaves
        self._require_means()
        self._play_to_leaves()
        return [*self._leaves.reaches(), *self._leaves.means()]

    def counterfactual_values(self, player: int, on_device: bool, best: bool = False) -> Buffer:
        """Without the offset, and against the opponent's range scaled to sum to 1."""
        self._sweep(Pass(player, Mode.BEST if best else Mode.PLAY))
        # Only what stays on a GPU needs torch.
        reading = self.device.shared if on_device else self.device.get
        names, lanes = self._program.hands[player].names, self._root_lanes(player)
        roots = self._root_values(reading(self._buffers["values.0"]), player)
        ranges = reading(self._buffers[f"weights.{1 - player}"])
        shape = self._instances, self._program.named_hands
        values = reading(self.device.zeros(shape, self._real))
        values[:, names.tolist()] = roots[:, lanes.tolist()]
        values *= self._program.unit / ranges.sum(1)[:, None]
        return values.astype(np.float64) if self.setup.on_gpu and not on_device else values

    def export_state(self, instance: int) -> State:
        return {
            name: LazyArray(
                self._real,
                self._program.sizes[street].state_shape(player),
                partial(self._read_share, street, buffer[instance], self._scale_of(name)),
            )
            for name, street, player, buffer in self._parts()
        }

    def import_state(self, state: State) -> None:
        if self._leaves:
            self._leaves.reset()
        for name, street, _, buffer in self._parts():
            own, offset = buffer.reshape(-1), self._offset(street, buffer)
            if name in state and len(own):
                # Cut where the file's chunks are, so that none is decoded twice.
                first_cut = CHUNK_ITEMS - offset % CHUNK_ITEMS
                cuts = [0, *range(first_cut, len(own), CHUNK_ITEMS), len(own)]
                for first, end in pairwise(cuts):
                    items, scale = (
                        state[name].read(offset + first, offset + end),
                        self._scale_of(name),
                    )
                    self.device.put(own[first:end], items if scale == 1 else items * scale)

    def exit_values(self, instance: int, player: int, streets: int) -> State:
        """Of the first streets, each [boards, exits, width], named `exit_value.STREET.PLAYER`.

        They are counterfactual values under the answer, in the program's units, against a range
        whose largest weight is 1. A lane's value is at its twin. Valid until the next call.
        """
        self._sweep(Pass(player, Mode.PLAY))
        return {
            f"exit_value.{street}.{player}": self._lazy("exit_value", street, player, instance)
            for street in self._streets[:-1][:streets]
        }

    def best_values(self, instance: int, player: int, streets: int) -> State:
        """As `exit_values`, but of a best response, and named `best_exit`.

        If a street follows those, `best_root` has its [boards, roots, width].
        """
        self._sweep(Pass(player, Mode.BEST))
        parts = [("best_exit", "exit_value", street) for street in self._streets[:-1][:streets]]
        return {
            f"{name}.{street}.{player}": self._lazy(buffer, street, player, instance)
            for name, buffer, street in [*parts, ("best_root", "values", streets)]
            if street in self._streets
        }

    def root_values(self) -> list[Float64]:
        """[player][hands] of a best response to the first instance's answer.

        They are in the game's units, less the offset, against a range whose largest weight is 1.
        """
        self._fill_roots(Mode.BEST, (0, 1))
        both, unit = self.device.get(self._buffers["values.0"]), self._program.unit / self._scale
        roots = (self._root_values(both, p)[0, self._root_lanes(p)] for p in (0, 1))
        return [values.astype(np.float64) * unit for values in roots]

    def place_gadget(self, gadget: Gadget) -> None:
        """Before a lone instance is loaded."""
        hand, unit = self._lanes[0][gadget.player].hand[0], self._program.unit / self._scale
        rows = first_rows(gadget, hand, unit, self._trace)
        self._gadget, self._buffers["gadget"] = gadget, self.device.upload(rows, self._real)

    def entering(self, player: int) -> Float64:
        """[hands] the mean reach at the root of the player who has the gadget."""
        reach = self.device.get(self._buffers["gadget"][MEAN_REACH])
        return reach[self._root_lanes(player)].astype(np.float64)

    def weigh(self, ranges: Sequence[Buffer], compatible: Buffer, library: Library) -> None:
        """Take [players][instances, hands] weights, as arrays of that library."""
        first, second = (each / library.module.amax(each, 1)[:, None] for each in ranges)
        deals = (first @ compatible * second).sum(1)
        self._check_precision(float((deals / first.sum(1) / second.sum(1)).min()))
        for player, weights in enumerate((first, second)):
            library.store(self.device, self._buffers[f"weights.{player}"], weights * self._scale)
        worth = self._program.unit / self._scale / deals[:, None]
        self._worths = first * worth, second * worth
        vars(self).pop("_root_weights", None)

    def _load(self, inputs: Sequence[PublicInputs]) -> None:
        ranges = [np.stack([each.weights[player] for each in inputs]) for player in (0, 1)]
        self.weigh(ranges, Meetings.of(self._program, 1), Library())
        if self._locks is not inputs[0].locks:
            self._load_locks(*self._lock_tables(inputs[0].locks))
            self._locks = inputs[0].locks

    def _check_precision(self, possible: float) -> None:
        """Blocked hands are subtracted from totals, so what is left must outweigh rounding."""
        dtype = self._real
        if possible < _LEAST_POSSIBLE_SHARE * np.finfo(dtype).eps:
            remedy = "solve with --dtype float64, or " * (dtype == "float32")
            raise ArgumentError(
                f"the ranges block each other in all but {possible:.1e} of their weight, too "
                f"little for {dtype}: {remedy}drop the blocked hands, or compile with --expand"
            )

    def _begin(self) -> None:
        """Before a run of iterations. See `_iterate`."""
        if self._method.updates == "alternating":
            self._sweep(Pass(1, Mode.AVERAGE, 0))

    def _iterate(self, last: bool) -> None:
        """When updates alternate, player 1 faces the plan that player 0 plays next iteration.

        That plan is averaged there and then, unless the run ends, and the next one's `_begin`
        makes up for it. Between runs, both averages hold exactly the iterations done.
        """
        alternates = self._method.updates == "alternating"
        if self._leaves and not alternates:  # they need player 0's reach as well
            self._descend(Pass(1, Mode.AVERAGE))
        for player, averaged in enumerate((0, (NOT_AVERAGED if last else 1) if alternates else 0)):
            if f"plan.0.{player}" in self._buffers:
                self._sweep(Pass(1 - player, Mode.PLAN, 0))
            self._sweep(Pass(player, Mode.LEARN, averaged))
            if self._gadget and self._gadget.player == player:
                self._learn_gadget(self._gadget)
        for street in () if alternates else self._solved:
            self._buffers[f"current.{street}.0"][...] = self._buffers[f"waiting.{street}.0"]

    def _sweep(self, work: Pass) -> None:
        (*upper, last), leaves = self._streets, self._leaves
        if leaves and work.mode in (Mode.PLAY, Mode.BEST):
            self._require_means()
            leaves.recall()
        self._descend(work)
        if leaves is None:
            self._pass(last, work, values=work.mode < Mode.AVERAGE)
        elif work.mode == Mode.LEARN and (
            work.player == 0 or self._method.updates == "alternating"
        ):
            # The player's own reach is still there from the pass before. Player 0's update sees
            # the two strategies that the iteration adds to the averages.
            leaves.ask(averages=work.player == 0)
        for street in reversed(upper) if work.mode < Mode.AVERAGE else ():
            self._gather(street, work.player)
            if street == 0:
                self.setup.ranks.add_up(self._rows("exit_value", 0, work.player))
            self._pass(street, work._replace(averaged=NOT_AVERAGED), values=True)

    def _descend(self, work: Pass) -> None:
        for street in self._streets[:-1]:
            self._pass(street, work, values=False)

    def _play_to_leaves(self) -> None:
        for player in (0, 1):
            self._descend(Pass(player, Mode.PLAY))

    def _require_means(self) -> None:
        """Before any iteration, or if the answer is the last one, the leaves must be asked."""
        if self._leaves and not self._leaves.have_mean:
            self._play_to_leaves()
            self._leaves.ask_afresh()

    def _score(self, best: bool) -> Float64:
        payoffs = self._root_payoffs(best)
        if self._leaves is None:
            return payoffs
        # A value function's values may miss a sum of zero. The players share the error, which
        # adds to the exploitability if it is an excess, and must not hide a gain if it is not.
        error = (self._root_payoffs(best=False) if best else payoffs).mean(axis=1, keepdims=True)
        balanced: Float64 = payoffs - (np.minimum(error, 0) if best else error)
        return balanced

    def _root_payoffs(self, best: bool) -> Float64:
        # As played, player 0's half of a zero-sum game says it all.
        players = (0, 1) if best or self._leaves or not self._zero_sum else (0,)
        self._fill_roots(Mode.BEST if best else Mode.PLAY, players)
        both = self.device.get(self._buffers["values.0"])
        payoffs = np.column_stack(
            [np.vecdot(self._root_weights[p], self._root_values(both, p)) for p in players]
        )
        return payoffs if 1 in players else payoffs * [1, -1]

    def _fill_roots(self, mode: Mode, players: tuple[int, ...]) -> None:
        for player in players:
            self._sweep(Pass(player, mode))

    def _pass_buffers(self, street: int, player: int, mode: Mode) -> dict[str, Buffer]:
        """What a pass reads and writes, each [instances, boards, rows, width] but the first two."""
        other, buffers = 1 - player, self._buffers
        own, theirs = f"{street}.{player}", f"{street}.{other}"

        def played(part: str) -> Buffer:
            if mode in (Mode.PLAY, Mode.BEST) and not self._last:
                return buffers[f"average.{part}"]
            implying = self._method.implying_state
            if implying is None:
                return buffers[f"current.{part}"]
            return buffers[f"state.{part}"][implying]

        return {
            "weights": buffers[f"weights.{other}"],  # [instances, the opponent's hands]
            "state": buffers[f"state.{own}"],  # with an axis of states in front
            "played": played(own),  # the strategy is in proportion to its positive part
            "opposed": played(theirs),  # and the opponent's to this one's
            "plan": buffers.get(f"plan.{own}", played(own)),  # if the rule reads it
            "upcoming": buffers.get(f"waiting.{own}", played(own)),  # gets weights, unless implied
            "average": buffers[f"{'plan' if mode == Mode.PLAN else 'average'}.{theirs}"],
            "root_reach": self._root_reach(street, other, mode),
            "exit_reach": self._rows("exit_reach", street, other),
            "exit_value": self._rows("exit_value", street, player),
            "values": self._rows("values", street, player),  # at the roots
        }

    def _root_reach(self, street: int, player: int, mode: Mode) -> Buffer:
        """None stands for ones."""
        if street:
            return self._rows("exit_reach", street - 1, player)
        if not (self._gadget and self._gadget.player == player):
            return None
        row = MEAN_REACH if mode in (Mode.PLAY, Mode.BEST) else REACH
        return self._buffers["gadget"][row].reshape(1, 1, 1, -1)

    def _rows(self, name: str, street: int, player: int, copy: Buffer = None) -> Buffer:
        """One player's view of a buffer that serves both, or of a copy of it."""
        size = self._sizes[street]
        rows = size.roots if name == "values" else len(self._program.streets[street].tree.exits)
        shape = self._instances, size.boards, rows, size.widths[player]
        turns = self._buffers[f"{name}.{street}"] if copy is None else copy
        return turns[player % len(turns)][: math.prod(shape)].reshape(shape)

    def _sums(self, street: int, player: int) -> Iterator[tuple[int, Buffer, Buffer, float]]:
        """Each stage of `Lanes.from_child`: its number, its input, its output and its factor."""
        stages = self._lanes[street][player].from_child
        last = self._rows("exit_value", street, player)
        below = self._rows("values", street + 1, player)
        for number, stage in enumerate(stages[:-1]):
            name = f"partial_sums.{street}.{player}.{number}"
            yield number, below, (below := self._buffers[name]), stage.scale
        yield len(stages) - 1, below, last, stages[-1].scale * self._program.streets[street].chance

    def _lazy(self, name: str, street: int, player: int, instance: int) -> LazyArray:
        """`_rows` of values, with the boards of all ranks."""
        rows = self._rows(name, street, player)[instance]
        shape = self._program.sizes[street].boards, *rows.shape[1:]
        return LazyArray(self._real, shape, partial(self._read_share, street, rows, self._scale))

    def _root_values(self, values: Buffer, player: int) -> Buffer:
        """[instances, width] from what can compute on the buffer `values.0`."""
        return self._rows("values", 0, player, values)[:, 0, 0]

    def _threshold(self, mode: Mode) -> float:
        """Play is uniform unless the positive parts of `played` sum to more than this."""
        tied = 0 if mode in (Mode.PLAY, Mode.BEST) else TIE[self._real] * self._at_stake
        return max(TINY[self._real], tied)

    def _parent_boards(self, street: int) -> Int32:
        """[boards] -> board of the street before, both counted within the window."""
        parent, first = self._program.streets[street].boards.parent, self._window[street - 1].start
        return (parent[self._window[street]] - first * (street > 0)).astype(np.int32)

    def _lock_tables(self, locks: tuple[NodeLock, ...]) -> tuple[list[Int32], Float64]:
        """[street][boards, nodes] -> a node's lock rows, or -1; and the rows, -1 where free."""
        streets = zip(self._window, self._program.streets, strict=True)
        lock_at = [np.full((len(boards), len(s.tree.kind)), -1, np.int32) for boards, s in streets]
        rows, used = [np.zeros(16)], 16
        for street, board, node, imposed in locks:
            if board in self._window[street]:
                held = board - self._window[street].start
                actor = self._program.streets[street].tree.kind[node]
                hand = self._lanes[street][actor].hand[held]
                rows.append(np.where(hand >= 0, imposed[hand].T, -1).ravel())
                lock_at[street][held, node], used = used, used + len(rows[-1])
        return lock_at, np.concatenate(rows)

    @cached_property
    def _root_weights(self) -> list[Float64]:
        """[players][instances, width] what turns the roots' values into the game's own payoffs."""
        weights = [np.zeros((self._instances, width)) for width in self._sizes[0].widths]
        for player, worth in enumerate(self._worths):
            weights[player][:, self._root_lanes(player)] = on_host(worth)
        return weights

    def _units(self, street: int, player: int) -> Float64:
        """[instances, boards, width] what turns a lane's values into counterfactual ones."""
        worth = on_host(self._worths[player])
        worth = np.where(worth > 0, worth, worth.max(axis=1, keepdims=True))
        chance = math.prod(earlier.chance for earlier in self._program.streets[:street])
        units: Float64 = worth[:, self._lanes[street][player].hand] * chance
        return units

    def _root_lanes(self, player: int) -> Array:
        """[hands] -> lane on the first street."""
        hand = self._lanes[0][player].hand[0]
        return np.argsort(hand[hand >= 0])

    def _parts(self) -> Iterator[tuple[str, int, int, Buffer]]:
        """Of what is saved: the name, street, player and buffer."""
        for street, player in product(self._solved, (0, 1)):
            part = f"{street}.{player}"
            named = dict(zip(self._trace.states, self._buffers[f"state.{part}"], strict=True))
            named |= {name: self._buffers.get(f"{name}.{part}") for name in ("average", "current")}
            for name, buffer in named.items():
                if buffer is not None:
                    yield f"{name}.{part}", street, player, buffer

    def _scale_of(self, part: str) -> float:
        return 1 if part.startswith("average") else self._scale

    def _offset(self, street: int, buffer: Buffer) -> int:
        """The items of a whole state array that come before this engine's share."""
        return int(self._window[street].start * buffer.shape[-2] * buffer.shape[-1])

    def _read_share(self, street: int, buffer: Buffer, scale: float, first: int, end: int) -> Array:
        """Items of the whole array; 0 where another rank holds them, or speaks for all."""
        offset, speaks = self._offset(street, buffer), street > 0 or self.setup.ranks.rank == 0
        own = buffer.reshape(-1)[max(first - offset, 0) : max(end - offset, 0) * speaks]
        items = self.device.get(own).astype(self._real, copy=False)
        if len(items) < end - first:
            before = min(max(offset - first, 0), end - first)
            items = np.pad(items, (before, end - first - before - len(items)))
        return items if scale == 1 else items / scale

    @abstractmethod
    def _learn_gadget(self, gadget: Gadget) -> None:
        """After its player's pass."""

    @abstractmethod
    def _run(self, row: int, count: int) -> None:
        """As `run`, from this row of the rule's table."""

    @abstractmethod
    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None: ...

    @abstractmethod
    def _pass(self, street: int, work: Pass, values: bool) -> None:
        """Take the opponent's reach to the street's exits, or the player's values to its roots."""

    @abstractmethod
    def _gather(self, street: int, player: int) -> None:
        """The values at the street's exits, from the next street's roots."""
