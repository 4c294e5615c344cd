"""The kernels for public programs, and what each of them is given."""

from pathlib import Path

from cfrc_runtime.devices.cuda.source import KernelFiles

# A task is one board of one instance.
KERNELS = KernelFiles(
    Path(__file__).parent,
    ("rows.cuh", "terminals.cuh", "decisions.cuh", "gather.cuh"),
    ("terminals", "decisions", "gather_exits"),
    {
        "jobs": "const int4*",  # [jobs, 3] see Job
        "stakes": "const real*",  # [jobs, 4] see Stakes
        "steps": "const int4*",  # [steps] the opponent's node, first row, actions, and choice
        "nodes": "const int4*",  # [own nodes] see Decision
        "below_start": "const int*",  # [rows + roots + 1] -> below
        "below": "const int*",  # -> the value row of an own node that follows a row
        "hand": "const short*",  # [boards, their_width] -> the opponent's hand, or -1
        "parent_lane": "const short*",  # [boards, their_width]
        "twin": "const short*",  # [boards, width]
        "members": "const uint4*",  # [boards, threads] eight places in the reach array
        "lists": "const short*",  # [boards, threads] see List
        "lookups": "const uint4*",  # [boards, QUAD, width / QUAD] see Lookup
        "from_child": "const int*",  # [boards, deals, width] child board << 16 | lane, or -1
        "parent_board": "const int*",  # [boards]
        "lock_at": "const int*",  # [boards, street_nodes] -> locks, or -1; null without locks
        "locks": "const real*",  # rows of probabilities, with -1 in lanes that are free
        "factors": "const TableRow*",  # [iterations of the rule's window]
        "child_values": "const real*",  # the next street's `values`
        "clock": "int*",  # [2] -> factors, for each player's pass
        "chance": "double",
        "threshold": "double",  # play is uniform unless the positive parts sum to more
        "mode": "int",  # see Mode
        "averaged": "int",  # -1, or how many iterations ahead the opponent's plan is
        "descends": "int",  # reach only: no values
        "ticks": "int",  # this launch ends a learning pass
        "ranks": "int",  # whether the street has showdowns
        "implying_state": "int",  # the one that is `played`, or -1
        "parent_width": "int",  # the opponent's
        "child_width": "int",  # the player's
        # As in `PublicEngine._pass_buffers`.
        **dict.fromkeys(("weights", "played", "opposed", "plan", "root_reach"), "const real*"),
        **dict.fromkeys(("state", "upcoming", "average", "exit_reach", "exit_value"), "real*"),
        "values": "real*",
        # Counts: of this street, the player's unless they are "their"; then the streets beside it.
        **dict.fromkeys(("player", "tasks", "boards", "street_nodes", "roots", "exits"), "int"),
        **dict.fromkeys(("deals", "job_count", "jobs_per_block", "node_count", "levels"), "int"),
        **dict.fromkeys(("rows", "width", "their_rows", "their_width", "their_hands"), "int"),
        **dict.fromkeys(("parent_boards", "child_boards", "child_rows"), "int"),
    },
)
