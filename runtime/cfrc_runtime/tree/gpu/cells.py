"""Give each block's units their cells, in tiles of like units that a warp takes at once."""

from functools import cached_property

import numpy as np

from cfrc_formats.base import Array, Int32, Int64, Record, offsets, owners, run_starts, spans
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.tree.forest import Forest
from cfrc_runtime.tree.gpu.partition import Partition

PLAN_LEVELS = 4  # that one stage of planning covers
ONE = 0  # the cell of every block whose plan and strategy are 1


class Cells(Record):
    """Units are in tile order. Action a of a unit is the cell `first + a * stride` of its block."""

    forest: Forest
    choice: Int64  # [units]
    block: Int64  # [units]
    first: Int64  # [units]
    stride: Int64  # [units] the units in its tile
    tile_start: Int64  # [tiles + 1] -> unit
    used: Int64  # [blocks] cells so far
    _keys: Int64  # [units] choice * blocks + block, sorted
    _units: Int64  # [units] -> the unit with each key

    def of(self, sequence: Array, block: Array) -> Int64:
        """The cells of sequences in blocks that hold them."""
        if len(self.used) == 1:
            return np.asarray(self._lone_cells[sequence])
        forest, cells = self.forest, np.full(len(sequence), ONE)
        real = sequence < forest.slots.count
        slot = sequence[real]
        choice = forest.slot_choice[slot]
        unit = self._units[np.searchsorted(self._keys, choice * len(self.used) + block[real])]
        cells[real] = self.first[unit] + (slot - forest.first[choice]) * self.stride[unit]
        return cells

    @cached_property
    def actions(self) -> tuple[Int64, Int64, Int64]:
        """For every action of every unit: its unit, its slot and its cell."""
        counts = self.forest.actions[self.choice]
        unit = np.repeat(np.arange(len(counts)), counts)
        action = spans(np.zeros_like(counts), counts)
        slot = np.repeat(self.forest.first[self.choice], counts) + action
        return unit, slot, self.first[unit] + action * self.stride[unit]

    @cached_property
    def _lone_cells(self) -> Int64:
        """[sequences] -> cell, if there is one block."""
        cells, (_, slot, cell) = np.full(self.forest.slots.sequences, ONE), self.actions
        cells[slot] = cell
        return cells

    def ancestors(self) -> Int32:
        """[units, PLAN_LEVELS] a cell whose plan is of an earlier stage, and the cells since."""
        forest = self.forest
        table = np.full((len(self.choice), PLAN_LEVELS), ONE, np.int32)
        units, choice = np.arange(len(self.choice)), self.choice
        for step in range(1, PLAN_LEVELS + 1):
            anchors = forest.level[choice] % PLAN_LEVELS == 0
            cell = self.of(forest.parent[choice], self.block[units])
            table[units, np.where(anchors, 0, step)] = cell
            units, choice = units[~anchors], forest.above[choice[~anchors]]
        return table


def lay_out_cells(forest: Forest, parts: Partition, turn_of: Int64) -> Cells:
    choice = parts.unit_choice
    likeness = (turn_of, parts.top, parts.height, forest.level // PLAN_LEVELS, forest.actions)
    keys = [parts.unit_block, *(key[choice] for key in likeness)]
    # Within a class, siblings go side by side, as their parent's row reads them together.
    order = np.lexsort([choice, forest.parent[choice], *keys[::-1]])
    choice, block = choice[order], parts.unit_block[order]
    tile_start = chop(run_starts(*(key[order] for key in keys)), WARP)
    tile, size = owners(tile_start), np.diff(tile_start)
    tile_block, tile_cells = block[tile_start[:-1]], size * forest.actions[choice[tile_start[:-1]]]
    used = np.bincount(tile_block, tile_cells, parts.blocks).astype(np.int64)
    tile_first = ONE + 1 + offsets(tile_cells)[:-1] - offsets(used)[tile_block]
    first = tile_first[tile] + np.arange(len(choice)) - tile_start[tile]
    lookup = choice * parts.blocks + block
    by_key = np.argsort(lookup)
    return Cells(
        forest, choice, block, first, size[tile], tile_start, used + 1, lookup[by_key], by_key
    )


def chop(runs: Int64, most: Array | int) -> Int64:
    """Cut runs, given by their starts, into pieces of at most `most` (for each run, or for all)."""
    run = owners(runs)
    position = np.arange(runs[-1]) - runs[run]
    limit = most if isinstance(most, int) else most[run]
    return np.append(np.flatnonzero(position % limit == 0), runs[-1])
