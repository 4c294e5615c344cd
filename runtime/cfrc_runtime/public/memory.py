"""The buffers of the engines for public programs."""

import math
from collections.abc import Sequence

from cfrc_formats.public.program import StreetSize
from cfrc_runtime.devices.device import Blank, MemoryPlan
from cfrc_runtime.rules.trace import PLAN
from cfrc_runtime.solve.engine import Setup

LONGEST_LIMITED_RUN = 1024  # iterations, where there are leaves
_TABLE_ALLOWANCE = 2**20  # for scratch and schedules, which matter only for tiny games
_SUBTREES_FOR_A_GPU = 1024
_MOST_NARROW_LANES = 128  # one warp's
_TABLE_BYTES_AN_ASKED_HAND = 32  # on a board that few symmetries keep
_NODES_A_HAND_OFF = 8  # a guess, until the tree is cut
_NODES_ALLOWED_FOR = 2**16  # a tree that is no larger takes too little to count
# Bytes for each further node at the peak: of the tree, its schedules and what makes them.
_HOST_BYTES_A_NODE = {"cpu": 300, "gpu": 72}


def has_top(size: StreetSize, instances: int) -> bool:
    """Whether the last street has too few subtrees to fill a GPU, and so must be cut finer."""
    return instances * size.boards * size.roots < _SUBTREES_FOR_A_GPU


def is_narrow(streets: Sequence[StreetSize]) -> bool:
    """Whether a GPU takes several pieces of the tree in each warp."""
    size = streets[0]
    fits = size.only_matrices and any(size.rows) and max(size.widths) <= _MOST_NARROW_LANES
    return fits and len(streets) == 1


def direct_shape(size: StreetSize, instances: int) -> tuple[int]:
    return (instances * size.boards * max(size.rows) * max(size.widths),)


def plan_public(streets: Sequence[StreetSize], hands: Sequence[int], setup: Setup) -> MemoryPlan:
    """`streets` count the boards that the engine holds."""
    method, instances, rule = setup.method, setup.instances, setup.method.trace
    shapes: dict[str, tuple[int, ...]]
    shapes = {f"weights.{player}": (instances, count) for player, count in enumerate(hands)}
    stored: dict[str, tuple[int, ...]] = {}
    # The players' passes take turns, and share their buffers. But a score reads both first roots,
    # and leaves are valued for both players at once.
    last, leaves = len(streets) - 1, streets[-1]
    for_both = [
        "values.0",
        *[f"exit_reach.{last - 1}", f"values.{last}"] * bool(leaves.asked_hands),
    ]
    for street, size in enumerate(streets):
        for player in (0, 1):
            kept = {
                "average": True,
                "current": method.implying_state is None,
                # Player 0's new strategy waits here while a simultaneous player 1 faces the old.
                "waiting": player == 0 and method.updates == "simultaneous",
                "plan": rule.reads(PLAN),
            }
            shape, part = (instances, *size.state_shape(player)), f"{street}.{player}"
            stored |= {f"{name}.{part}": shape for name, wanted in kept.items() if wanted}
            stored[f"state.{part}"] = (len(rule.states), *shape)
        exits = sum(following.roots for following in streets[street + 1 :][:1])
        for name, rows in {"exit_reach": exits, "exit_value": exits, "values": size.roots}.items():
            turns = 2 if f"{name}.{street}" in for_both else 1
            shapes[f"{name}.{street}"] = turns, instances * size.boards * rows * max(size.widths)
        if setup.on_gpu and (exits or has_top(size, instances)) and not is_narrow(streets):
            shapes[f"direct.{street}"] = direct_shape(size, instances)
    blanks = {name: Blank(shape, method.dtype) for name, shape in shapes.items()}
    blanks |= {name: Blank(shape, method.stored_dtype) for name, shape in stored.items()}
    if leaves.asked_hands:
        blanks |= _leaf_blanks(leaves, blanks[f"values.{last}"], setup)
        blanks |= {f"backup.{name}": blanks[name] for name in (*stored, "leaf_mean")}
    if setup.on_gpu:
        blanks["factors"] = Blank(method.table_shape, "float64")
        blanks["clock"] = Blank((2,), "int32")
    lanes = sum(size.boards * sum(size.widths) for size in streets)
    entries = sum(size.boards * size.matrices * math.prod(size.widths) for size in streets)
    tables = lanes * (40 if setup.on_gpu else 56) + 2 * Blank((entries,), method.dtype).size
    tables += leaves.boards * leaves.asked_hands * _TABLE_BYTES_AN_ASKED_HAND
    if not setup.on_gpu:
        tables += plan_scheduling(streets, on_gpu=False).total
    elif is_narrow(streets):  # each player's hand-offs, down and up; and a lock for each node
        nodes, width = streets[0].nodes, max(streets[0].widths)
        hand_offs = Blank((2, 2, instances, nodes // _NODES_A_HAND_OFF, width), method.dtype)
        tables += hand_offs.size + Blank((2, nodes), "int32").size
    return MemoryPlan(blanks, tables + _TABLE_ALLOWANCE)


def _leaf_blanks(size: StreetSize, values: Blank, setup: Setup) -> dict[str, Blank]:
    method, leaves = setup.method, setup.instances * size.boards * size.roots
    return {
        "leaf_reach": Blank((2, leaves, size.asked_hands), method.dtype),
        "leaf_mean": values,
        "leaf_shares": Blank((LONGEST_LIMITED_RUN, setup.instances), method.dtype),
        "leaf_fault": Blank((1,), "int32"),
    }


def plan_scheduling(streets: Sequence[StreetSize], on_gpu: bool) -> MemoryPlan:
    """What the host needs for the trees themselves."""
    nodes = max(sum(size.nodes for size in streets) - _NODES_ALLOWED_FOR, 0)
    return MemoryPlan({}, nodes * _HOST_BYTES_A_NODE["gpu" if on_gpu else "cpu"])
