"""What the hold'em engines share: the state's layout, and the order of work in an iteration.

A pass computes one player's values. The opponent's reach goes down the streets, the river is
solved, and values come back up through the dealt cards. Reach leaves out the ranges' weights,
so it is the opponent's realization plan, and the pass adds it to the opponent's average.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cfrc_formats.arrays import Array, Float64, Int32
from cfrc_formats.container.section import CHUNK_ITEMS, LazyArray
from cfrc_formats.errors import ArgumentError
from cfrc_formats.poker.cards import COMBOS, DECK
from cfrc_formats.poker.lines import find_place
from cfrc_formats.poker.program import Lock, RangeProgram, Situation
from cfrc_formats.poker.ranges import compatible
from cfrc_runtime.public.lanes import Window, build_lanes, window_below
from cfrc_runtime.solve.engine import TIE, TINY, State, exploitability
from cfrc_runtime.solve.options import Method
from cfrc_runtime.solve.ranks import Ranks

Buffer = Any  # a NumPy array, or a torch tensor on the engine's device
NOT_AVERAGED = -1
_LEAST_POSSIBLE_SHARE = 2e4  # of the pairs of hands, in rounding errors


class Mode(IntEnum):
    LEARN = 0  # against the current strategies, updating regrets
    PLAY = 1  # against the average, playing the average
    BEST = 2  # against the average, best responding
    AVERAGE = 3  # no values: only the opponent's average


class Pass(NamedTuple):
    player: int
    mode: Mode
    # The opponent's plan is averaged as that of this iteration (0) or the next (1), or not at all.
    averaged: int = NOT_AVERAGED


class HoldemEngine(ABC):
    name = "fused"
    schedules_zeros = False
    device: str

    def __init__(
        self,
        program: RangeProgram,
        method: Method,
        instances: int,
        ranks: Ranks,
        window: Window | None = None,
    ) -> None:
        self._program, self._method = program, method
        self._instances, self._ranks = instances, ranks
        cut = min(1, len(program.boards) - 1)
        self._window = window or window_below(program, cut, ranks.share(len(program.boards[cut])))
        self._streets = range(len(self._window))
        self._lanes = build_lanes(program, self._window)
        self.allocated = 0

        # [name][street][player] is [instances, boards, rows, width].
        stored = ["regret", "average", *["current"] * method.stores_strategy]
        self._state = {name: self._state_buffers((0, 1)) for name in stored}
        # Player 0's new strategy waits here while a simultaneous player 1 faces the old one.
        self._waiting = self._state_buffers((0,) if method.updates == "simultaneous" else ())
        exits = [len(betting.exits) for betting in program.betting]
        self._exit_reach, self._exit_value = (
            [self._shared_rows(street, (exits[street],) * 2) for street in self._streets]
            for _ in range(2)
        )
        self._weights = [self._zeros((instances, len(hands))) for hands in program.hands]
        # [instances, player, width] the values at the root, and what turns them into chips
        self._roots = self._zeros((instances, 2, max(program.widths[0])))
        self._root_weights = np.zeros(self._roots.shape)
        self._locks: tuple[Lock, ...] | None = None

    def load(self, inputs: Sequence[Situation]) -> None:
        ranges = (np.stack([each.weights[player] for each in inputs]) for player in (0, 1))
        oop, ip = (weights / weights.max(axis=1, keepdims=True) for weights in ranges)
        deals = (oop @ self._compatible * ip).sum(axis=1)
        self._check_precision(float((deals / oop.sum(axis=1) / ip.sum(axis=1)).min()))
        chips = self._program.pot / deals[:, None]
        for player, weights in enumerate((oop, ip)):
            self._put(self._weights[player], weights)
            self._root_weights[:, player, self._root_lanes(player)] = weights * chips
        if self._locks != inputs[0].locks:  # a batch shares its locks
            self._load_locks(*self._lock_tables(inputs[0].locks))
            self._locks = inputs[0].locks

    def reset(self) -> None:
        for _, _, _, buffer in self._parts():
            buffer[...] = 0

    def values(self) -> Float64:
        return self._payoffs(Mode.PLAY)[:, 0] + self._program.pot / 2

    def exploitabilities(self) -> Float64:
        return exploitability(self._payoffs(Mode.BEST))

    def counterfactual_values(self, player: int) -> Buffer:
        """[instances, combos] zero-sum chips, against the opponent's range scaled to sum to 1."""
        self._sweep(Pass(player, Mode.PLAY))
        combos = self._program.hands[player].tolist()
        values = self._zeros((self._instances, COMBOS), counted=False)
        values[:, combos] = self._root_values(player)[:, self._root_lanes(player).tolist()]
        values *= self._program.pot / self._weights[1 - player].sum(1)[:, None]
        return values

    def export_state(self, instance: int) -> State:
        return {
            name: LazyArray(
                self._method.dtype,
                self._program.state_shape(street, player),
                partial(self._read_share, street, buffer[instance]),
            )
            for name, street, player, buffer in self._parts()
        }

    def import_state(self, state: State) -> None:
        for name, street, _, buffer in self._parts():
            own, offset = buffer.reshape(-1), self._offset(street, buffer)
            if name in state and len(own):
                # Cut where the file's chunks are, so that none is decoded twice.
                first_cut = CHUNK_ITEMS - offset % CHUNK_ITEMS
                cuts = [0, *range(first_cut, len(own), CHUNK_ITEMS), len(own)]
                for first, end in pairwise(cuts):
                    self._put(own[first:end], state[name].read(offset + first, offset + end))

    def _check_precision(self, possible: float) -> None:
        """Blocked hands are subtracted from totals, so what is left must outweigh rounding."""
        dtype = self._method.dtype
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
        self._sweep(Pass(0, Mode.LEARN, 0))
        if self._method.updates == "alternating":
            self._sweep(Pass(1, Mode.LEARN, NOT_AVERAGED if last else 1))
            return
        self._sweep(Pass(1, Mode.LEARN, 0))
        for current, waiting in zip(self._state["current"], self._waiting, strict=True):
            current[0][...] = waiting[0]

    def _sweep(self, work: Pass) -> None:
        *upper, river = self._streets
        for street in upper:
            self._descend(street, work)
        if work.mode == Mode.AVERAGE:
            self._descend(river, work)
            return
        self._solve(river, work)
        for street in reversed(upper):
            self._gather(street, work.player)
            if street == 0:
                self._ranks.add_up(self._exit_value[0][work.player])
            self._solve(street, work._replace(averaged=NOT_AVERAGED))

    def _payoffs(self, mode: Mode) -> Float64:
        """[instances, 2] zero-sum payoffs in chips."""
        self._score(mode)
        payoffs: Float64 = np.vecdot(self._root_weights, self._get(self._roots))
        return payoffs

    def _score(self, mode: Mode) -> None:
        """Fill `_roots`. As played, player 0's half says it all."""
        for player in (0, 1) if mode == Mode.BEST else (0,):
            self._sweep(Pass(player, mode))
            self._roots[:, player, : self._program.widths[0][player]] = self._root_values(player)

    def _played(self, street: int, player: int, mode: Mode) -> Buffer:
        """The rows whose positive parts a strategy is in proportion to."""
        if mode in (Mode.PLAY, Mode.BEST):
            return self._state["average"][street][player]
        return self._state.get("current", self._state["regret"])[street][player]

    def _threshold(self, mode: Mode) -> float:
        """Play is uniform unless the positive parts of `_played` sum to more than this."""
        program, dtype = self._program, self._method.dtype
        at_stake = max(map(len, program.hands)) * (0.5 + program.stack / program.pot)
        return max(TINY[dtype], 0 if mode in (Mode.PLAY, Mode.BEST) else TIE[dtype] * at_stake)

    def _upcoming(self, street: int, player: int) -> Buffer | None:
        """Where an update stores the next strategy, if the regrets do not give it."""
        if not self._method.stores_strategy:
            return None
        return (self._waiting[street][player:] or self._state["current"][street][player:])[0]

    def _card_chance(self, street: int) -> float:
        """Of each card that may follow a street, given both hands."""
        return 1 / (DECK - len(self._program.board) - street - 4)

    def _parent_boards(self, street: int) -> Int32:
        """[boards] -> board of the street before, both counted within the window."""
        first = self._window[street - 1].start if street else 0
        return (self._program.boards[street].parent[self._window[street]] - first).astype(np.int32)

    def _lock_tables(self, locks: tuple[Lock, ...]) -> tuple[list[Int32], Float64]:
        """[street][boards, nodes] -> a node's lock rows, or -1; and the rows, -1 where free."""
        sizes = zip(self._window, self._program.betting, strict=True)
        lock_at = [np.full((len(boards), len(each.kind)), -1, np.int32) for boards, each in sizes]
        rows = [np.zeros(16)]
        for lock in locks:
            place = find_place(self._program, lock.line)
            if place.board in self._window[place.street]:
                board = place.board - self._window[place.street].start
                hand = self._lanes[place.street][place.actor(self._program)].hand[board]
                fixed = (hand >= 0) & lock.strategy[hand].any(axis=1)
                lock_at[place.street][board, place.node] = sum(map(len, rows))
                rows.append(np.where(fixed, lock.strategy[hand].T, -1).ravel())
        return lock_at, np.concatenate(rows)

    @cached_property
    def _compatible(self) -> Float64:
        """[OOP's hands, IP's hands] 1 where they share no card."""
        return compatible(*self._program.hands).astype(np.float64)

    def _root_lanes(self, player: int) -> Array:
        """[hands] -> lane on the first street."""
        hand = self._lanes[0][player].hand[0]
        return np.argsort(hand[hand >= 0])

    def _parts(self) -> Iterator[tuple[str, int, int, Buffer]]:
        for name, streets in self._state.items():
            for street, pair in enumerate(streets):
                for player, buffer in enumerate(pair):
                    yield f"{name}.{street}.{player}", street, player, buffer

    def _offset(self, street: int, buffer: Buffer) -> int:
        """The items of a whole state array that come before this engine's share."""
        return int(self._window[street].start * buffer.shape[-2] * buffer.shape[-1])

    def _read_share(self, street: int, buffer: Buffer, first: int, end: int) -> Array:
        """Items of the whole array; 0 where another rank holds them, or speaks for all."""
        items, offset = np.zeros(end - first, self._method.dtype), self._offset(street, buffer)
        if street > 0 or self._ranks.rank == 0:
            own = buffer.reshape(-1)[max(first - offset, 0) : max(end - offset, 0)]
            items[max(offset - first, 0) :][: len(own)] = self._get(own)
        return items

    def _state_buffers(self, players: tuple[int, ...]) -> list[list[Buffer]]:
        return [
            [
                self._zeros(
                    (self._instances, len(boards), *self._program.state_shape(street, p)[1:])
                )
                for p in players
            ]
            for street, boards in enumerate(self._window)
        ]

    def _shared_rows(self, street: int, rows: Sequence[int]) -> list[Buffer]:
        """[player] views [instances, boards, rows, width] of one buffer, as passes take turns."""
        shapes = [
            (self._instances, len(self._window[street]), count, width)
            for count, width in zip(rows, self._program.widths[street], strict=True)
        ]
        buffer = self._zeros((int(max(map(np.prod, shapes))),))
        return [buffer[: np.prod(shape)].reshape(shape) for shape in shapes]

    @abstractmethod
    def _zeros(self, shape: tuple[int, ...], counted: bool = True) -> Buffer:
        """In the solver's type; its bytes go into `allocated` if `counted`."""

    @abstractmethod
    def _put(self, buffer: Buffer, values: Array) -> None: ...

    @abstractmethod
    def _get(self, buffer: Buffer) -> Array: ...

    @abstractmethod
    def _load_locks(self, lock_at: list[Int32], rows: Float64) -> None: ...

    @abstractmethod
    def _descend(self, street: int, work: Pass) -> None:
        """The opponent's reach at the street's exits, and the opponent's average."""

    @abstractmethod
    def _solve(self, street: int, work: Pass) -> None:
        """The player's values at the street's entries, and the player's regrets."""

    @abstractmethod
    def _gather(self, street: int, player: int) -> None:
        """The values at the street's exits, from the next street's entries."""

    @abstractmethod
    def _root_values(self, player: int) -> Buffer:
        """[instances, width] as the last pass left them."""
