"""Order the operations of a forest into stages, for the kernels in launches.cuh.

The operations of one stage are independent, and a barrier comes before it. Of the programs,
START makes the plans, ITERATE is one iteration, and EVALUATE scores the average strategies.
"""

from enum import IntEnum

import numpy as np

from cfrc_formats.base import numbered_within, offsets, owners, run_starts
from cfrc_formats.base.arrays import Array, Bool, Int32, Int64, Record
from cfrc_runtime.devices.cuda.source import WARP
from cfrc_runtime.rules.trace import Trace
from cfrc_runtime.solve.method import Turns
from cfrc_runtime.tree.forest import Forest
from cfrc_runtime.tree.gpu.cells import PLAN_LEVELS, Cells, chop, lay_out_cells
from cfrc_runtime.tree.gpu.circuits import CircuitSchedule, schedule_circuits
from cfrc_runtime.tree.gpu.partition import Partition, partition
from cfrc_runtime.tree.gpu.rows import Role
from cfrc_runtime.tree.gpu.sums import GROUP, Sums, lay_out_sums
from cfrc_runtime.tree.products import Products

# These mirror operations.cuh and launches.cuh.
START, ITERATE, EVALUATE = range(3)
IDLE, SUM, SUM_RESULT, LEARN, PLAN, NORMALISE, RESPOND, IMPORT, JOINT, DENSE = range(10)
CIRCUITS = 10  # no operation of a warp: it stands for the launches of one player's circuits
KIND = 15
TICK, POST, LAST = 1 << 5, 1 << 6, 1 << 7
_BEFORE, _AFTER, _TICKS = 19, 24, 28  # the bits at which these fields start
_STRETCH = 16  # barriers; `after` counts less than one stretch, and `before` than two
_IMPORTS_PER_WARP = 4 * WARP
STAGED_FACTORS = 64  # iterations' worth that a resident block keeps in shared memory


class Phase(IntEnum):
    """In order. A stage is a phase and a step within it."""

    NORMALISE = 0
    FIRST_PLAN = 1
    IMPORT_PLANS = 2
    PRODUCTS = 3
    INNER = 4
    IMPORT_PARTIALS = 5
    TOP = 6
    FINISH = 7
    NEXT_PLAN = 8


class GpuSchedule(Record):
    blocks: int
    turns: int
    operations: Int32  # [operations, 4] sorted by block, program and stage
    stage_start: Int64  # [stages + 1] -> operation
    stage_program: Int64  # [stages] block * 3 + program
    stage_waits: Bool  # [stages] whether a barrier comes before it
    sums: Sums
    ancestors: Int32  # [units, 4]
    product_tables: dict[str, Array]  # named as in `arguments`
    circuits: CircuitSchedule
    unit_infoset: Int64  # [units] -> infoset
    cell_slot: Int64  # [blocks * cells] -> slot, or the slot count

    def shared_bytes(self, real: int, rule: Trace) -> int:
        cell = 8 + (2 + len(rule.states)) * real
        staged = STAGED_FACTORS * rule.columns * 8
        return staged + self.sums.cells * cell + (self.sums.work_size + 1) * real

    def lists(self, warps: int) -> tuple[Int32, Int32]:
        """For a resident launch: operations, and [blocks, programs, warps] where each list starts.

        Stages follow one another on different warps, so that each gets ready during another.
        """
        stage, program_start = owners(self.stage_start), run_starts(self.stage_program)

        def running(counts: Array) -> Int64:
            """[stages] the total so far in its program."""
            before = offsets(counts)
            return before[1:] - before[program_start[self.stage_program]]

        operations, program = self.operations.copy(), self.stage_program[stage]
        ticking = np.bincount(stage, operations[:, 0] & TICK) > 0
        if self.blocks == 1:
            operations[:, 0] &= ~TICK
        else:
            operations[:, 0] |= running(ticking)[stage] << _TICKS
        passed = running(self.stage_waits)
        barriers, passed = np.repeat(passed[program_start[1:] - 1], warps), passed[stage]
        owner = program * warps + numbered_within(program) % warps

        # Each list has an operation, if only an idle one, in every stretch of barriers.
        stretch_start = offsets(barriers // _STRETCH + 1)
        idle = np.setdiff1d(np.arange(stretch_start[-1]), stretch_start[owner] + passed // _STRETCH)
        owner = np.append(owner, idle_owner := owners(stretch_start)[idle])
        passed = np.append(passed, (idle - stretch_start[idle_owner]) * _STRETCH)
        order = np.lexsort([passed, owner])
        operations = np.pad(operations, ((0, len(idle)), (0, 0)))[order]
        passed, starts = passed[order], run_starts(owner[order])

        # A warp with time in hand lets its stage end before it turns to its next operation.
        last = starts[1:] - 1
        after = (np.diff(passed, append=0) > 1).astype(np.int64)
        after[last] = barriers - passed[last]
        reached = np.roll(passed + after, 1)
        reached[starts[:-1]] = 0
        operations[:, 0] |= (passed - reached) << _BEFORE | after << _AFTER
        operations[last, 0] |= LAST
        return operations, starts[:-1].astype(np.int32)

    def stages(self, program: int) -> list[tuple[int, int]]:
        """For streaming: the first operation, and the count, of each stage."""
        stage = np.flatnonzero(self.stage_program == program)
        first, counts = self.stage_start[stage], np.diff(self.stage_start)[stage]
        return list(zip(first.tolist(), counts.tolist(), strict=True))


def schedule_for_gpu(
    forest: Forest, turns: Turns, blocks: int, terms_per_lane: int, hands_up_mean: bool
) -> GpuSchedule:
    """Sums hand the mean up by themselves, so such a rule takes one stage, not one a level."""
    turn_of_player = np.array([turn for turn, players in enumerate(turns) for _ in players])
    parts = partition(forest, turn_of_player[forest.player], blocks)
    cells = lay_out_cells(forest, parts, turn_of_player[forest.player])
    sums = lay_out_sums(cells, parts, turn_of_player, terms_per_lane)

    listing = _Listing()
    _list_tiles(listing, cells, parts, turn_of_player, hands_up_mean)
    _list_sums(listing, sums, turn_of_player)
    _list_exchanges(listing, sums, blocks, len(turns))
    product_tables = _list_products(listing, forest.products, sums.item_work, turn_of_player)
    block, program, turn, phase, step, *words = np.concatenate(listing.parts, axis=1)
    cost = words[1] * (words[0] & KIND != IDLE)
    order = np.lexsort([-cost, step, phase, turn, program, block])
    stage_start = run_starts(*(key[order] for key in (block, program, turn, phase, step)))

    unit, slot, cell = cells.actions
    cell_slot = np.full(blocks * sums.cells, forest.slots.count)
    cell_slot[cells.block[unit] * sums.cells + cell] = slot
    return GpuSchedule(
        blocks=blocks,
        turns=len(turns),
        operations=np.column_stack(words)[order].astype(np.int32),
        stage_start=stage_start,
        stage_program=(block * 3 + program)[order[stage_start[:-1]]],
        # Imports touch nothing that planning does, so they need not wait for its last stage.
        stage_waits=phase[order[stage_start[:-1]]] != Phase.IMPORT_PLANS,
        sums=sums,
        ancestors=cells.ancestors(),
        product_tables=product_tables,
        circuits=schedule_circuits(forest.products, sums.item_work),
        unit_infoset=forest.infoset[cells.choice],
        cell_slot=cell_slot,
    )


class _Listing:
    """Operations as columns: block, program, turn, phase, step, and their four words."""

    def __init__(self) -> None:
        self.parts: list[Int64] = []

    def add(self, *columns: Array | int, where: Array | slice = slice(None)) -> None:
        self.parts.append(np.array(np.broadcast_arrays(*columns), np.int64)[:, where])


def _list_tiles(
    listing: _Listing, cells: Cells, parts: Partition, turn_of_player: Int64, hands_up_mean: bool
) -> None:
    unit, forest = cells.tile_start[:-1], cells.forest
    choice, block = cells.choice[unit], cells.block[unit]
    top, turn = parts.top[choice], turn_of_player[forest.player[choice]]

    def add(program: int, phase: Array | int, step: Array | int, kind: int) -> None:
        words = kind | cells.stride[unit] << 8, forest.actions[choice], unit, cells.first[unit]
        listing.add(block, program, turn * (program == ITERATE), phase, step, *words)

    plan, step = PLAN | POST * (parts.blocks > 1), forest.level[choice] // PLAN_LEVELS
    add(START, Phase.FIRST_PLAN, step, plan)
    add(EVALUATE, Phase.FIRST_PLAN, step, plan)
    add(ITERATE, Phase.NEXT_PLAN, step, plan)
    add(EVALUATE, Phase.NORMALISE, 0, NORMALISE)
    by_level = np.where(top, Phase.TOP, Phase.INNER), 2 * parts.height[choice] + 1
    add(EVALUATE, *by_level, RESPOND)
    # Subtrees learn while their block waits for the others' partial sums.
    at_once = np.where(top, Phase.FINISH, Phase.IMPORT_PARTIALS), np.zeros_like(unit)
    phase, step = at_once if hands_up_mean else by_level
    add(ITERATE, phase, step, LEARN)


def _list_sums(listing: _Listing, sums: Sums, turn_of_player: Int64) -> None:
    row = sums.tile_start[:-1]
    rows = sums.rows[row]
    kind = np.array([SUM, SUM | POST, SUM, SUM_RESULT])[rows.role]
    phase = np.array([Phase.INNER, Phase.INNER, Phase.TOP, Phase.FINISH])[rows.role]
    first_word = kind | np.diff(sums.tile_start) << 8 | sums.tile_shift << 16
    words = first_word, np.diff(sums.tile_term) // (GROUP * WARP), row, sums.tile_term[:-1] // GROUP
    listing.add(rows.block, EVALUATE, 0, phase, 2 * rows.stage, *words)
    turn, iterated = turn_of_player[rows.player], rows.role != Role.RESULT
    listing.add(rows.block, ITERATE, turn, phase, 2 * rows.stage, *words, where=iterated)


def _list_products(
    listing: _Listing, products: Products, work: Int32, turn_of_player: Int64
) -> dict[str, Array]:
    """An operation works out a warp's worth of adjacent items."""
    factors, dense = [np.empty((0, 2), np.int32)], []

    def add(
        player: int, step: int, kind: int, first: int, count: int, *middle: Array | int
    ) -> None:
        at = np.arange(0, count, WARP)
        words = (
            kind | np.minimum(count - at, WARP) << 8,
            middle[0],
            middle[1] + at,
            work[first] + at,
        )
        for program, turn in ((ITERATE, turn_of_player[player]), (EVALUATE, 0)):
            listing.add(0, program, turn, Phase.PRODUCTS, step, *words)

    steps = numbered_within(np.array([each.player for each in products.joints], int))
    for joints, step in zip(products.joints, steps.tolist(), strict=True):
        if count := len(joints.left):
            add(joints.player, step, JOINT, joints.first, count, 0, sum(map(len, factors)))
            factors.append(work[np.column_stack([joints.left, joints.right])])
    for each in products.dense:
        add(each.player, len(steps), DENSE, each.first, each.actions, each.player, 0)
        dense.append(work[each.source])
    for player in {each.player for each in products.circuits}:
        for program, turn in ((ITERATE, turn_of_player[player]), (EVALUATE, 0)):
            listing.add(np.zeros(1), program, turn, Phase.PRODUCTS, player, CIRCUITS, player, 0, 0)
    return {
        "joint_factors": np.concatenate(factors),
        "matrix_source": np.concatenate([work[:0], *dense]),
        "matrix_start": offsets(np.array(list(map(len, dense)), int)),
    }


def _list_exchanges(listing: _Listing, sums: Sums, blocks: int, turns: int) -> None:
    imports = sums.imports
    start = chop(run_starts(imports.block, imports.turn, imports.is_partial), _IMPORTS_PER_WARP)
    first = start[:-1]
    phase = np.where(imports.is_partial[first], Phase.IMPORT_PARTIALS, Phase.IMPORT_PLANS)
    words = IMPORT | np.diff(start) << 8, 0, first, 0
    listing.add(imports.block[first], ITERATE, imports.turn[first], phase, 0, *words)
    listing.add(imports.block[first], EVALUATE, 0, phase, 0, *words)
    every_block, tick = np.arange(blocks), (IDLE | TICK, 0, 0, 0)
    for program in (START, EVALUATE):
        listing.add(every_block, program, 0, Phase.FIRST_PLAN, 0, *tick)
    for turn in range(turns):
        listing.add(every_block, ITERATE, turn, Phase.NEXT_PLAN, 0, *tick)
