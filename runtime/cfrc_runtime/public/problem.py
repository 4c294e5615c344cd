"""What the problems of all public programs share, whatever their hands are."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sized
from functools import cached_property
from typing import ClassVar, NoReturn, cast

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Float64, GameError
from cfrc_formats.pack import Pack
from cfrc_formats.public.program import PublicProgram
from cfrc_formats.summary import PublicSummary
from cfrc_runtime.devices.choose import has_gpu
from cfrc_runtime.devices.device import Device, Host, MemoryPlan
from cfrc_runtime.public.engine import PublicEngine, PublicInputs
from cfrc_runtime.public.locks import NodeLock
from cfrc_runtime.public.memory import plan_public, plan_scheduling
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.problem import Evaluation, Problem, Ranges, Scored
from cfrc_runtime.solve.ranks import State

_CELLS_FOR_A_GPU = 10**8  # where one score repays starting it


def seconds_for(cells: float, on_gpu: bool) -> float:
    """Roughly, of one iteration."""
    return 2e-5 + cells * (2e-11 if on_gpu else 3e-9)


class PublicProblem(Problem[PublicInputs]):
    check_iterations = 1.1
    narrows = True
    two_ranges: ClassVar[str]  # how to refuse anything else

    def __init__(self, pack: Pack, summary: PublicSummary) -> None:
        self.pack, self._summary = pack, summary
        self._sizes = summary.sizes  # of what the engines hold
        self._node_locks: tuple[NodeLock, ...] | None = None  # while the locks stay the same

    def iteration_seconds(self, on_gpu: bool, instances: int) -> float:
        cells = self._summary.cells
        if self._sizes[-1].asked_hands:
            *solved, leaves = self._sizes
            cells = sum(math.prod(size.state_shape(p)) for size in solved for p in (0, 1))
            cells += 4 * leaves.boards * leaves.roots * leaves.asked_hands
        return seconds_for(cells * instances, on_gpu)

    def plan_memory(self, setup: Setup) -> MemoryPlan:
        if setup.engine == "dataflow":
            raise ArgumentError(f"the dataflow engine needs an explicit tree: {self.explicit_form}")
        first, *later = self._sizes
        if setup.on_gpu and (cells := max(first.rows) * max(first.widths)) >= 2**32:
            raise GameError(f"a board has {cells:,} cells, and a GPU takes under 2^32", "too-large")
        setup.ranks.require_deals(1 + len(later))
        dealt = later[0].boards if later else 1
        share = len(setup.ranks.share(dealt)) / dealt
        held = [size._replace(boards=math.ceil(size.boards * share - 1e-9)) for size in later]
        return plan_public([first, *held], self._summary.hands, setup)

    def create_engine(self, setup: Setup, device: Device) -> PublicEngine:
        if setup.on_gpu:
            from cfrc_runtime.public.gpu.engine import GpuPublicEngine

            if (scheduling := plan_scheduling(self._sizes, on_gpu=True)).total:
                scheduling.enforce(Host())
            return GpuPublicEngine(self._program, setup, device)
        from cfrc_runtime.public.cpu.engine import CpuPublicEngine

        return CpuPublicEngine(self._program, setup, device)

    def inputs(self, method: Method) -> PublicInputs:
        if self._node_locks is None:
            self._node_locks = self._lower_locks()
        return PublicInputs.of(self._program, self._weights, self._node_locks)

    def state_parts(self, method: Method) -> tuple[str, ...]:
        return *method.trace.states, *["current"] * (method.implying_state is None)

    def range_arguments(self, first: object, second: object) -> Ranges:
        if second is not None:
            return first, second
        if isinstance(first, str) or not isinstance(first, Sized) or len(first) != 2:
            raise ArgumentError(self.two_ranges)
        return tuple(cast(Iterable[object], first))

    def evaluate(self, strategy: Scored, device: str) -> Evaluation:
        if device == "auto":
            device = "cuda" if self._summary.cells > _CELLS_FOR_A_GPU and has_gpu() else "cpu"
        return self.evaluate_on(device, self._scoring_dtype(strategy), self._averages(strategy))

    def strategy_parts(self, strategy: Scored) -> dict[str, Array]:
        given = {name: part for each in self._averages(strategy) for name, part in each.items()}
        parts = {}
        for suffix, shape in self._summary.state_shapes().items():
            if self._sizes[-1].asked_hands and int(suffix.split(".")[1]) >= len(self._sizes) - 1:
                break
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
        street, player = map(int, suffix.split(".")[1:])
        board, row, lane = np.unravel_index(items, self._summary.state_shapes()[suffix])
        hand = self._program.lanes(street, player, slice(None))[board, lane]
        nodes, starts = self._node_rows(suffix)
        for at in np.flatnonzero(hand >= 0)[-1:]:
            node = int(nodes[starts.searchsorted(row[at], side="right") - 1])
            key = self._key(player, int(hand[at]), street, int(board[at]), node)
            return f"player {player}, infoset {key!r}"
        return None

    @property
    def most_actions(self) -> int:
        return max(int(street.tree.actions.max()) for street in self._program.streets)

    def _node_rows(self, suffix: str) -> tuple[Array, Array]:
        """The nodes of that part of a state, and the first row of each."""
        street, player = map(int, suffix.split(".")[1:])
        tree = self._program.streets[street].tree
        return (nodes := np.flatnonzero(tree.kind == player)), tree.first_row[nodes]

    def _needs_leaves(self, *_: object) -> NoReturn:
        raise ArgumentError(
            f"a range-against-range pack lists no leaves or deals; {self.explicit_form}"
        )

    with_payoffs = payoffs = leaf = root_branches = _needs_leaves  # type: ignore[assignment]

    @property
    @abstractmethod
    def _program(self) -> PublicProgram: ...

    @cached_property
    @abstractmethod
    def _weights(self) -> tuple[Float64, Float64]:
        """[hands] of each player, not normalised."""

    @abstractmethod
    def _lower_locks(self) -> tuple[NodeLock, ...]: ...

    @abstractmethod
    def _key(self, player: int, hand: int, street: int, board: int, node: int) -> str: ...

    @abstractmethod
    def _scoring_dtype(self, strategy: Scored) -> str: ...

    @abstractmethod
    def _averages(self, strategy: Scored) -> Iterable[State]:
        """The strategy as parts of an average. Where none is given, play is uniform."""
