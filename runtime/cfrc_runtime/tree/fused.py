"""What the fused engines for trees share: which entries are scheduled, and the state's layout."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cfrc_formats.base import Array, Float64, Int64
from cfrc_formats.container.section import LazyArray
from cfrc_runtime.devices.arrays import Buffer, Library
from cfrc_runtime.rules.trace import MEAN
from cfrc_runtime.solve.ranks import State
from cfrc_runtime.tree.engine import LOCKED, TreeEngine, TreeInputs
from cfrc_runtime.tree.forest import Forest, build_forest, fill_coefficients

_CELLS_AT_ONCE = 2**17


class FusedTreeEngine(TreeEngine):
    """A subclass lays slots out as cells, with padding and perhaps several copies of a slot."""

    _cell_slot: Int64  # [cells] -> slot; the slot count for a cell that holds none
    _unit_infoset: Int64  # [units] -> infoset; likewise
    _scheduled: bool | None = None  # what `schedules_zeros` was for the schedule

    def reset(self) -> None:
        buffers = self._buffers
        buffers["state"][...] = buffers["average"][...] = 0
        buffers["strategy"][...] = buffers["start"]
        if (first := self._first_states) is not None:
            self.device.put(buffers["state"], np.array([self._cells(each, 1) for each in first]))
        self._restart()

    def export_state(self, instance: int) -> State:
        state = {}
        for name, buffer in self._parts(instance).items():
            cells = self.device.get(buffer)
            # A slot without a cell keeps its first strategy; an average of 0 stands for that.
            untouched = self._inputs[instance].start * (name == "current")
            slots = np.append(untouched, 0).astype(cells.dtype)
            slots[self._cell_slot] = cells
            state[name] = LazyArray.of(slots[:-1])
        return state

    def import_state(self, state: State) -> None:
        for name, slots in state.items():
            cells = self._cells(slots.whole(), padding=float(name == "current"))
            self.device.put(self._parts(0)[name], cells)
        self._restart()

    def _load(self, inputs: Sequence[TreeInputs]) -> None:
        tables = {each: self._payoff_table(each) for each in set(inputs)}
        revived = self.schedules_zeros or any(
            table.reshape(len(of.payoffs), -1)[:, self._zeros].any() for of, table in tables.items()
        )
        if self._scheduled != revived:
            program, prunes = self._contents.sequence, self._trace.result == MEAN
            included = program.coefficients.pays() | revived
            self._schedule(forest := build_forest(self._contents.slots, program, included, prunes))
            # No instance of a factored game has payoffs of its own.
            factors = np.empty(len(forest.summand_payoff))
            if len(factors):
                fill_coefficients(tables[inputs[0]], forest.summand_payoff, factors)
                self.device.put(self._buffers["summand_factor"], factors)
            self._scheduled = self.schedules_zeros = revived
        thresholds = [np.append(each.threshold, LOCKED)[self._unit_infoset] for each in inputs]
        self.device.put(self._buffers["threshold"], np.stack(thresholds))
        self.device.put(self._buffers["start"], np.stack([self._cells(i.start, 1) for i in inputs]))
        self._load_coefficients([tables[each] for each in inputs])
        for player, matrices in enumerate(self._matrices):
            for each, matrix in zip(inputs, matrices, strict=True):
                self._load_matrix(each, player, matrix)

    def _answers(self, library: Library) -> Buffer:
        average = library.view(
            self.device, self._buffers["strategy" if self._last else "average"]
        ).T
        average = library.module.asarray(average, dtype=library.module.float64)
        by_slot = library.zeros(self._contents.slots.count + 1, average)
        by_slot[library.convert(self._cell_slot)] = average
        return by_slot[:-1].T

    @cached_property
    def _zeros(self) -> Int64:
        """The entries that paid 0 when compiled. They get no terms until one pays something."""
        return np.flatnonzero(
            [] if self._is_dense else ~self._contents.sequence.coefficients.pays()
        )

    @property
    def _is_dense(self) -> bool:
        return self._contents.summary.dense

    @property
    def _matrices(self) -> list[Buffer]:
        """[players][instances, rows, padded actions] of a matrix game."""
        players = range(self._contents.summary.players * self._is_dense)
        return [self._buffers[f"matrix.{player}"] for player in players]

    def _payoff_table(self, inputs: TreeInputs) -> Float64:
        """What `fill_coefficients` looks codes up in. A matrix game's terms have no payoffs."""
        if self._is_dense:
            return np.zeros(len(inputs.payoffs))
        tables = [inputs.payoffs_of(player) for player in range(len(inputs.payoffs))]
        return np.concatenate(tables) if len(tables) > 1 else tables[0]

    def _load_matrix(self, inputs: TreeInputs, player: int, matrix: Buffer) -> None:
        """A piece at a time, so that no whole copy is made."""
        shape, payer = self._contents.slots.actions.tolist(), 0 if inputs.zero_sum else player
        cells = inputs.payoffs[payer].reshape(math.prod(shape[:player]), shape[player], -1)
        scale, (rows, width) = inputs.scale * (1 if payer == player else -1), matrix.shape
        for first in range(0, rows, step := max(_CELLS_AT_ONCE // width, 1)):
            before, after = np.divmod(np.arange(first, min(first + step, rows)), cells.shape[2])
            piece = np.zeros((len(before), width))
            piece[:, : shape[player]] = (cells[before, :, after] - inputs.offsets[payer]) / scale
            self.device.put(matrix[first : first + step], piece)

    def _parts(self, instance: int) -> dict[str, Buffer]:
        own = (self._buffers[name][instance] for name in ("state", "strategy", "average"))
        state, current, average = own
        return dict(zip(self._trace.states, state, strict=True), current=current, average=average)

    def _cells(self, slots: Array, padding: float) -> Array:
        cells: Array = np.append(slots, padding)[self._cell_slot]
        return cells

    @abstractmethod
    def _schedule(self, forest: Forest) -> None:
        """Lay out the cells and allocate, leaving the engine as it was on failure."""

    @abstractmethod
    def _load_coefficients(self, tables: Sequence[Float64]) -> None:
        """From each instance's `_payoff_table`."""

    @abstractmethod
    def _restart(self) -> None:
        """The strategies have been overwritten."""
