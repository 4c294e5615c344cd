"""The kernels for public programs, and what each of them is given."""

from pathlib import Path

from cfrc_runtime.devices.cuda.source import KernelFiles

# A task is one board of one instance.
_ARGUMENTS = {
    "jobs": "const int4*",  # [jobs + 1, 3] see Job
    "run_start": "const int*",  # [runs + 1] -> jobs
    "stakes": "const real*",  # [jobs, 4] see Stakes
    "steps": "const int4*",  # [steps] the opponent's node, first row, actions, and choice
    "nodes": "const int4*",  # [deferred decisions] see Decision
    "below_start": "const int*",  # [roots + rows + 1] -> below
    "below": "const int*",  # a row of `direct`, or ~k for exit k
    "hand": "const short*",  # [boards, their_width] -> the opponent's hand, or -1
    "parent_lane": "const short*",  # [boards, their_width]
    "members": "unsigned*",  # [boards, MEMBERS / 2, threads] see Sums
    "lists": "const unsigned short*",  # [boards, threads] see List
    "lookups": "uint4*",  # [boards, QUAD, width / QUAD] see Lookup
    "from_child": "const int*",  # [boards, deals, width] as `Stage.table`
    "parent_board": "const int*",  # [boards]
    "lock_at": "const int*",  # [boards, street_nodes] -> locks, or -1; null without locks
    "locks": "const real*",  # rows of probabilities, with -1 where an action is free
    "factors": "const TableRow*",  # [instances or 1, iterations of the rule's window]
    "child_values": "const real*",  # the next street's `values`
    "direct": "real*",  # [tasks, rows, width] the values of the top's actions; null without one
    "clock": "int*",  # [2] -> factors, for each player's pass
    "tiles": "const int4*",  # [tiles] see Tile
    "pieces": "const int4*",  # [pieces, 2] see Piece
    **dict.fromkeys(("handed_down", "handed_up"), "real*"),  # [tasks, hand-offs, a group's lanes]
    # As in `LaneMatrices`.
    **dict.fromkeys(("matrices", "payout_scale"), "const real*"),
    "payout_matrix": "const int*",
    # As in `PublicEngine._pass_buffers`.
    **dict.fromkeys(("weights", "root_reach"), "const real*"),
    **dict.fromkeys(("exit_reach", "exit_value", "values"), "real*"),
    **dict.fromkeys(("played", "opposed", "plan"), "const stored*"),
    **dict.fromkeys(("state", "upcoming", "average"), "stored*"),
    # As in `Lanes`, for `build_tables`.
    **dict.fromkeys(("strength", "blockers", "twin", "same"), "const short*"),
    **dict.fromkeys(("their_strength", "their_blockers"), "const short*"),
    "chance": "double",
    "threshold": "double",  # play is uniform unless the positive parts sum to more
    "table_stride": "int",  # between the instances' factors
    "mode": "int",  # see Mode
    "averaged": "int",  # -1, or how many iterations ahead the opponent's plan is
    "ticks": "int",  # this launch sets the clock for the next learning pass
    "ranks": "int",  # whether the street has showdowns
    "sums_size": "int",  # the reals of shared memory that come before the slots
    "deal_groups": "int",  # that a block of `gather_exits` has
    "parent_width": "int",  # the opponent's
    "child_width": "int",  # the player's
    "group_threads": "int",  # that take a piece of a narrow street; a power of two
    "jobs_ahead": "int",  # how many jobs' rows a group fetches together; 0 for none ahead
    **dict.fromkeys(("first_tile", "tile_count"), "int"),  # of the launch
    # Counts: of this street, the player's unless they are "their"; then the streets beside it.
    **dict.fromkeys(("player", "tasks", "boards", "street_nodes", "roots", "exits"), "int"),
    **dict.fromkeys(("deals", "node_count", "levels", "blocker_count"), "int"),
    **dict.fromkeys(("matrix_count", "hand_off_count"), "int"),
    **dict.fromkeys(("rows", "width", "their_rows", "their_width", "their_hands"), "int"),
    **dict.fromkeys(("parent_boards", "child_boards"), "int"),
}
_SHARED = "rows.cuh", "choice.cuh", "nodes.cuh", "matrices.cuh"
KERNELS = KernelFiles(
    Path(__file__).parent,
    (*_SHARED, "sums.cuh", "terminals.cuh", "jobs.cuh", "decisions.cuh", "gather.cuh"),
    ("build_tables", "run_jobs", "decisions", "gather_exits"),
    _ARGUMENTS,
)
NARROW_KERNELS = KernelFiles(
    Path(__file__).parent,
    (*_SHARED, "narrow.cuh"),
    ("run_pieces", "run_top", "sum_top"),
    _ARGUMENTS,
)
