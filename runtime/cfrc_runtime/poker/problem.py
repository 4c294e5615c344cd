"""A hold'em spot: its changeable ranges and locks."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from copy import copy
from functools import cached_property
from typing import NoReturn, Self, cast

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Float64
from cfrc_formats.container.section import LazyArray, Section
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import combo_name
from cfrc_formats.poker.lines import every_decision, line_to
from cfrc_formats.poker.program import PLAYERS, Lock, Situation
from cfrc_formats.poker.sections import situation_section
from cfrc_formats.poker.solution import streets_through
from cfrc_runtime.devices.choose import has_gpu
from cfrc_runtime.devices.device import Device, MemoryPlan
from cfrc_runtime.poker.changes import Play, add_lock, forbidding, node_locks, range_weights
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.transfer import Transfer
from cfrc_runtime.public.engine import NodeLock, PublicEngine, PublicInputs
from cfrc_runtime.public.memory import plan_public
from cfrc_runtime.solve.engine import Engine, Setup
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.numbers import as_numbers, check_player
from cfrc_runtime.solve.options import SPOT_DEFAULTS
from cfrc_runtime.solve.problem import (
    Evaluation,
    Probabilities,
    Problem,
    Ranges,
    Scored,
    Strategies,
)
from cfrc_runtime.solve.ranks import State

_CELLS_FOR_A_GPU = 10**8  # where one score repays starting it


class HoldemProblem(Problem[PublicInputs]):
    defaults = SPOT_DEFAULTS
    check_iterations = 1.1
    narrows = True

    def __init__(self, pack: Pack, contents: HoldemContents) -> None:
        self.pack, self._contents, self._summary = pack, contents, contents.summary
        self._node_locks: tuple[NodeLock, ...] | None = None  # while `_locks` stay the same

    def iteration_seconds(self, on_gpu: bool, instances: int) -> float:
        return 2e-5 + self._summary.cells * instances * (2e-11 if on_gpu else 3e-9)

    def plan_memory(self, setup: Setup) -> MemoryPlan:
        if setup.engine == "dataflow":
            raise ArgumentError("the dataflow engine needs an explicit tree: compile with --expand")
        first, *later = self._summary.sizes
        setup.ranks.require_deals(1 + len(later))
        dealt = later[0].boards if later else 1
        share = len(setup.ranks.share(dealt)) / dealt
        held = [size._replace(boards=math.ceil(size.boards * share - 1e-9)) for size in later]
        return plan_public([first, *held], self._summary.hands, setup)

    def create_engine(self, setup: Setup, device: Device) -> PublicEngine:
        if setup.on_gpu:
            from cfrc_runtime.public.gpu.engine import GpuPublicEngine

            return GpuPublicEngine(self._contents.program.public, setup, device)
        from cfrc_runtime.public.cpu.engine import CpuPublicEngine

        return CpuPublicEngine(self._contents.program.public, setup, device)

    def inputs(self, method: Method) -> PublicInputs:
        if self._node_locks is None:
            self._node_locks = node_locks(self._contents.program, self._locks.values())
        return PublicInputs.of(self._contents.program.public, self._weights, self._node_locks)

    def state_parts(self, method: Method) -> tuple[str, ...]:
        return *method.trace.states, *["current"] * (method.implying_state is None)

    @cached_property
    def unit(self) -> float:
        return self._contents.stakes.worth

    @property
    def is_general(self) -> bool:
        return self._contents.stakes.is_general

    def section(self) -> Section:
        return situation_section(Situation(self._weights, tuple(self._locks.values())))

    def range_arguments(self, first: object, second: object) -> Ranges:
        if second is not None:
            return first, second
        if isinstance(first, str) or not isinstance(first, Sized) or len(first) != 2:
            raise ArgumentError("a hold'em spot takes two ranges: (oop, ip)")
        return tuple(cast(Iterable[object], first))

    def with_ranges(self, ranges: Ranges) -> Self:
        changed = copy(self)
        changed._weights = range_weights(self._contents.program, *ranges)
        return changed

    def range_loader(self, problems: Sequence[Self], engine: PublicEngine) -> Callable[..., bool]:
        from cfrc_runtime.poker.tensors import RangeLoader

        return RangeLoader(self._contents.program, engine)

    def play_of(self, solved: Strategies, player: int, key: str) -> Play:
        if not isinstance(solved, HoldemPolicy):
            raise ArgumentError("a spot can be locked only to the solution of a spot")
        return solved.play_at

    def lock(
        self, player: int, key: str, strategy: Probabilities | Play, hands: str | None
    ) -> None:
        places = every_decision(self._contents.program, key)
        actor, actions = places[0].actor, places[0].actions
        if check_player(player) != actor:
            raise ArgumentError(f"{PLAYERS[actor]}, player {actor}, acts at the line {key!r}")
        if not (isinstance(strategy, Mapping) or callable(strategy)):
            numbers = as_numbers(strategy, len(actions), "the probabilities", "action")
            strategy = dict(zip(actions, numbers.tolist(), strict=True))
        add_lock(self._locks, places, hands, strategy)
        self._node_locks = None

    def forbid(self, player: int, key: str, actions: Iterable[str], hands: str | None) -> None:
        self.lock(player, key, forbidding(actions), hands)

    def streets_kept(self, keep: str) -> int | None:
        streets = streets_through(self._summary, keep)
        return streets if streets < len(self._summary.boards) else None

    def export(self, engine: Engine[PublicInputs], instance: int, streets: int | None) -> State:
        streets = streets or len(self._summary.boards)
        state = engine.export_state(instance)
        parts = {name: part for name, part in state.items() if int(name.split(".")[1]) < streets}
        for player in (0, 1) if len(self._summary.boards) > 1 else ():
            values = cast(PublicEngine, engine).exit_values(instance, player, streets)
            # The other player's are about to take their place.
            parts |= {name: LazyArray.of(part.whole().copy()) for name, part in values.items()}
        return parts

    def strategies(self) -> HoldemPolicy:
        return HoldemPolicy(self.pack, self._contents)

    def evaluate(self, strategy: Scored, device: str) -> Evaluation:
        if device == "auto":
            device = "cuda" if self._summary.cells > _CELLS_FOR_A_GPU and has_gpu() else "cpu"
        dtype = strategy.dtype if isinstance(strategy, HoldemPolicy) else self.defaults.dtype
        return self.evaluate_on(device, dtype, self._averages(strategy))

    def strategy_parts(self, strategy: Scored) -> dict[str, Array]:
        given = {name: part for each in self._averages(strategy) for name, part in each.items()}
        parts = {}
        for suffix, shape in self._summary.state_shapes().items():
            part = given.get(f"average{suffix}")
            weights = part.whole() if part else np.zeros(shape, np.float32)
            weights = np.where(self.totals(suffix, weights) > 0, weights, 1)
            parts[suffix] = weights / self.totals(suffix, weights)
        return parts

    def totals(self, suffix: str, part: Array) -> Array:
        starts = self._node_rows(suffix)[1]
        totals = np.add.reduceat(part, starts, axis=1) if len(starts) else part
        return np.repeat(totals, np.diff(starts, append=part.shape[1]), axis=1)

    def locate(self, suffix: str, items: Array) -> str | None:
        program, (street, player) = self._contents.program, map(int, suffix.split(".")[1:])
        board, row, lane = np.unravel_index(items, self._summary.state_shapes()[suffix])
        hands, (nodes, starts) = (
            program.public.lanes(street, player, slice(None)),
            self._node_rows(suffix),
        )
        for at in np.flatnonzero(hands[board, lane] >= 0)[-1:]:
            node = int(nodes[starts.searchsorted(row[at], side="right") - 1])
            hand = combo_name(program.hands[player][hands[board[at], lane[at]]])
            key = f"{hand} {line_to(program, street, int(board[at]), node)}".strip()
            return f"player {player}, infoset {key!r}"
        return None

    @property
    def most_actions(self) -> int:
        return max(len(each) for tree in self._contents.program.betting for each in tree.children)

    def _node_rows(self, suffix: str) -> tuple[Array, Array]:
        """The nodes of that part of a state, and the first row of each."""
        street, player = map(int, suffix.split(".")[1:])
        tree = self._contents.program.betting[street]
        return (nodes := np.flatnonzero(tree.kind == player)), tree.first_row[nodes]

    def _averages(self, strategy: Scored) -> Iterable[State]:
        if isinstance(strategy, HoldemPolicy):
            return Transfer(strategy, self._contents).parts()
        if not isinstance(strategy, str):
            raise ArgumentError(
                "a range-against-range spot takes only a solved pack of its own kind, or uniform; "
                "for a strategy given by keys or arrays, compile the spot with --expand"
            )
        return ()

    def _needs_leaves(self, *_: object) -> NoReturn:
        raise ArgumentError(
            "a range-against-range pack lists no leaves or deals; compile with --expand"
        )

    with_payoffs = payoffs = leaf = root_branches = _needs_leaves  # type: ignore[assignment]

    @cached_property
    def _weights(self) -> tuple[Float64, Float64]:
        return self._contents.situation.weights

    @cached_property
    def _locks(self) -> dict[str, Lock]:
        return {lock.line: lock for lock in self._contents.situation.locks}
