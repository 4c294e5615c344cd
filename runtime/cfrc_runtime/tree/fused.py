"""What the fused engines for trees share: which entries are scheduled, and the state's layout."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cfrc_formats.base import Array, Int32, Int64
from cfrc_formats.container.section import LazyArray
from cfrc_runtime.devices.arrays import Buffer, Library
from cfrc_runtime.rules.trace import MEAN
from cfrc_runtime.solve.ranks import State
from cfrc_runtime.tree.engine import LOCKED, TreeEngine, TreeInputs
from cfrc_runtime.tree.forest import Forest, build_forest, fill_coefficients


class FusedTreeEngine(TreeEngine):
    """A subclass lays slots out as cells, with padding and perhaps several copies of a slot."""

    _cell_slot: Int64  # [cells] -> slot; the slot count for a cell that holds none
    _unit_infoset: Int64  # [units] -> infoset; likewise
    _scheduled: bool | None = None  # what `schedules_zeros` was for the schedule

    def reset(self) -> None:
        buffers = self._buffers
        buffers["state"][...] = buffers["average"][...] = 0
        buffers["strategy"][...] = buffers["start"]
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
        revived = self.schedules_zeros or any(
            payoffs[self._zeros].any() for each in inputs for payoffs in each.payoffs
        )
        if self._scheduled != revived:
            program = self._contents.sequence
            included = (program.coefficients.payoff != 0) | revived
            prunes = self._trace.result == MEAN
            self._schedule(build_forest(self._contents.slots, program, included, prunes))
            self._scheduled = self.schedules_zeros = revived
        thresholds = [np.append(each.threshold, LOCKED)[self._unit_infoset] for each in inputs]
        self.device.put(self._buffers["threshold"], np.stack(thresholds))
        self.device.put(self._buffers["start"], np.stack([self._cells(i.start, 1) for i in inputs]))
        self._load_coefficients(inputs)

    def _averages(self, library: Library) -> Buffer:
        average = library.view(self.device, self._buffers["average"]).T
        by_slot = library.zeros(self._contents.slots.count + 1, average)
        by_slot[library.convert(self._cell_slot)] = average
        return by_slot[:-1].T

    @cached_property
    def _zeros(self) -> Int64:
        """The entries that paid 0 when compiled. They get no terms until one pays something."""
        return np.flatnonzero(self._contents.sequence.coefficients.payoff == 0)

    def _parts(self, instance: int) -> dict[str, Buffer]:
        own = (self._buffers[name][instance] for name in ("state", "strategy", "average"))
        state, current, average = own
        return dict(zip(self._trace.states, state, strict=True), current=current, average=average)

    def _cells(self, slots: Array, padding: float) -> Array:
        cells: Array = np.append(slots, padding)[self._cell_slot]
        return cells

    @staticmethod
    def _fill(inputs: TreeInputs, term_payoff: Int32, out: Array) -> Array:
        sign = -1.0 if inputs.zero_sum else 1.0
        fill_coefficients(inputs.payoffs[0], inputs.payoffs[-1], sign, term_payoff, out)
        return out

    @abstractmethod
    def _schedule(self, forest: Forest) -> None:
        """Lay out the cells and allocate, leaving the engine as it was on failure."""

    @abstractmethod
    def _load_coefficients(self, inputs: Sequence[TreeInputs]) -> None: ...

    @abstractmethod
    def _restart(self) -> None:
        """The strategies have been overwritten."""
