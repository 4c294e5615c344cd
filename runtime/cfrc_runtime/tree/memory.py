"""The buffers of the engines for explicit games."""

import math

from cfrc_formats.summary import Factors, TreeSummary
from cfrc_runtime.devices.device import Blank, MemoryPlan
from cfrc_runtime.solve.engine import Setup

# Padding and copies in a schedule's tables, which matter only for tiny games.
_TABLE_ALLOWANCE = 2**20
_MOST_RESIDENT_TERMS = 2**22
_MATRIX_ALIGNMENT = 8  # actions: a CPU's vector


def plan_dataflow(game: TreeSummary, setup: Setup) -> MemoryPlan:
    real, rule = setup.method.dtype, setup.method.trace
    nodes, payers = game.nodes * (not game.dense), math.prod(game.payers)
    blanks = {
        "state": Blank((len(rule.states), game.slots), real),
        **dict.fromkeys(("weight", "start", "threshold"), Blank((game.slots,), real)),
        "strategy": Blank((game.slots + 1,), real),
        "total": Blank((sum(game.infosets),), real),
        "average": Blank((game.slots,), "float64"),
        "reach": Blank((game.players * nodes,), real),
        **dict.fromkeys(("template", "value"), Blank((payers * nodes,), real)),
        "factors": Blank(setup.method.table_shape, "float64"),
    }
    indices, temporaries = (
        nodes * (4 * game.players + 3 * payers + 3) * 8,
        (6 * nodes + 8 * game.slots) * 8,
    )
    scoring = game.entries * 28 * game.players + game.slots * 96
    return MemoryPlan(blanks, indices + temporaries + scoring + _TABLE_ALLOWANCE)


def plan_fused(
    game: TreeSummary,
    setup: Setup,
    cells: int,
    units: int,
    terms: int,
    work: dict[str, Blank],
    tables: int,
) -> MemoryPlan:
    """`work` is what only one device, or one way of launching, needs."""
    real, instances, rule = setup.method.dtype, setup.instances, setup.method.trace
    blanks = {
        "state": Blank((instances, len(rule.states), cells), real),
        **dict.fromkeys(("strategy", "start"), Blank((instances, cells), real)),
        "average": Blank((instances, cells), "float64"),
        "threshold": Blank((instances, units), real),
        "coefficient": Blank((instances, terms), real),
    }
    for player, count in enumerate(game.sequences * game.dense):
        width = -(-(count - 1) // _MATRIX_ALIGNMENT) * _MATRIX_ALIGNMENT
        blanks[f"matrix.{player}"] = Blank((instances, game.entries // (count - 1), width), real)
    return MemoryPlan(blanks | work, tables)


def estimate_fused(game: TreeSummary, setup: Setup) -> MemoryPlan:
    """The plan before there is a schedule, with room for the padding that one adds."""
    rows = sum(game.entries // (count - 1) for count in game.sequences) if game.dense else 0
    factors = Factors(*game.factors) if game.factors else None
    paid = factors.listed if factors else game.players * game.nonzeros
    terms = game.slots + (game.slots if game.dense else paid)
    joints = max(game.players - 2, 0) * (rows or game.players * game.nonzeros)
    padded, cells = (terms * 5 // 4, game.slots) if setup.on_gpu else (2 * terms, 2 * game.slots)
    work = {"work": Blank((setup.instances, 7 * cells + 2 * joints), setup.method.dtype)}
    exchanges = min(terms, _MOST_RESIDENT_TERMS) * 16 * (setup.on_gpu and setup.instances == 1)
    tables = (padded + rows + 2 * joints) * 4 + cells * 24 + exchanges + _TABLE_ALLOWANCE
    if factors:
        padded = max(padded, 4 * cells)  # rows are short, and loaded four terms at a time
        summands = 2 * (factors.stored_members + game.entries)
        rows = (
            factors.listed + factors.unions if setup.on_gpu else _MATRIX_ALIGNMENT * factors.largest
        )
        work["rows"] = Blank((setup.instances, rows + 2 * factors.listed), setup.method.dtype)
        tables += 4 * factors.listed + 16 * summands + 4 * padded
    return plan_fused(game, setup, cells, sum(game.infosets), padded, work, tables)
