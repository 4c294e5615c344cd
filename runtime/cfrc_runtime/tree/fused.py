"""What the fused engines for trees share: which entries are scheduled, and the state's layout."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from cfrc_formats.arrays import Array, Float64, Int64
from cfrc_formats.container.section import LazyArray
from cfrc_formats.contents import TreeContents
from cfrc_runtime.solve.engine import State, exploitability
from cfrc_runtime.solve.options import Method
from cfrc_runtime.tree.forest import Forest, build_forest
from cfrc_runtime.tree.inputs import TreeInputs


class FusedTreeEngine(ABC):
    """A subclass lays slots out as cells, with padding and perhaps several copies of a slot."""

    name = "fused"
    cell_slot: Int64  # [cells] -> slot; the slot count for a cell that holds none

    def __init__(self, contents: TreeContents, method: Method) -> None:
        self._contents, self._method = contents, method
        self._scales = np.ones(0)  # [instances]
        # Entries that paid 0 when compiled get no terms until one of them pays something.
        self._zeros = np.flatnonzero(contents.sequence.coefficients.payoff == 0)
        self.schedules_zeros = False
        self._scheduled: bool | None = None

    def load(self, inputs: Sequence[TreeInputs]) -> None:
        program = self._contents.sequence
        revived = self.schedules_zeros or any(each.payoff[self._zeros].any() for each in inputs)
        if self._scheduled != revived:
            included = (program.coefficients.payoff != 0) | revived
            self._schedule(build_forest(self._contents.slots, program, included), len(inputs))
            self._scheduled = self.schedules_zeros = revived
        self._scales = np.array([instance.scale for instance in inputs])
        self._inputs = inputs
        self._load(inputs)

    def values(self) -> Float64:
        return self._evaluate(best=False)[:, 0] * self._scales

    def exploitabilities(self) -> Float64:
        return exploitability(self._evaluate(best=True)) * self._scales

    def export_state(self, instance: int) -> State:
        state = {}
        for name in ("regret", "current", "average"):
            cells = self._read(instance, name)
            # A slot without a cell keeps its first strategy; an average of 0 stands for that.
            untouched = self._inputs[instance].start * (name == "current")
            slots = np.append(untouched, 0).astype(cells.dtype)
            slots[self.cell_slot] = cells
            state[name] = LazyArray.of(slots[:-1])
        return state

    def import_state(self, state: State) -> None:
        for name, slots in state.items():
            self._write(name, self._cells(slots.read(0, slots.size), float(name == "current")))

    def _cells(self, slots: Array, padding: float) -> Array:
        cells: Array = np.append(slots, padding)[self.cell_slot]
        return cells

    @abstractmethod
    def _schedule(self, forest: Forest, instances: int) -> None:
        """Lay out the cells and allocate, leaving the engine as it was on failure."""

    @abstractmethod
    def _load(self, inputs: Sequence[TreeInputs]) -> None: ...

    @abstractmethod
    def _evaluate(self, best: bool) -> Float64:
        """[instances, 2] each player's scaled payoff: as played, or by a best response."""

    @abstractmethod
    def _read(self, instance: int, name: str) -> Array: ...

    @abstractmethod
    def _write(self, name: str, cells: Array) -> None: ...
