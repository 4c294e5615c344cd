"""One player's pass over a street's betting, as the jobs and levels that the kernels read.

The values array has a row for each of the player's actions, then one for each entry. One job
writes each action's direct value, and a decision leaves its own value in its first row.
"""

from collections import defaultdict

import numpy as np

from cfrc_formats.arrays import Array, offsets
from cfrc_formats.holdem.betting import DEAL, FOLDED, Betting
from cfrc_runtime.engines.holdem.terminals import fold_payoff, showdown_stake

Step = tuple[int, int, int, int]


def schedule_pass(betting: Betting, player: int, pot: int) -> dict[str, Array]:
    """Tables named as in rows.cuh."""
    rows, first_row = betting.rows(player), betting.first_row.tolist()
    jobs: list[list[int]] = []
    stakes: list[tuple[float, float]] = []
    steps: list[Step] = []
    levels: dict[int, list[Step]] = defaultdict(list)
    below: list[list[int]] = [[] for _ in range(rows + len(betting.entries))]

    def add_job(node: int, entry: int, line: tuple[Step, ...], row: int) -> None:
        children, own = betting.children[node], betting.kind[node] == player
        kinds = betting.kind[children].tolist()
        ending = next((action for action, kind in enumerate(kinds) if kind > FOLDED), -1)
        folding = kinds.index(FOLDED) if FOLDED in kinds else -1
        if own and ending < 0:
            return
        end = children[ending] if ending >= 0 else node
        leaves_by = int(np.searchsorted(betting.exits, end)) if betting.kind[end] == DEAL else -1
        end_row = first_row[node] + ending if own else row
        fold_row = first_row[node] + folding if own and folding >= 0 else -1
        decision = [node, max(first_row[node], 0), 0 if own else len(children), ending, folding]
        jobs.append(
            [len(steps), len(steps) + len(line), entry, leaves_by, *decision, end_row, fold_row, 0]
        )
        fold = fold_payoff(betting, children[folding], player, pot) if folding >= 0 else 0.0
        stakes.append((showdown_stake(betting, end, pot), fold))
        steps.extend(line)

    for entry, root in enumerate(betting.entries.tolist()):
        # The node, the opponent's steps to it, the player's last row, and the player's moves.
        stack: list[tuple[int, tuple[Step, ...], int, int]] = [(root, (), rows + entry, 0)]
        if betting.kind[root] == 1 - player:
            levels[-1].append((root, rows + entry, 0, rows + entry))
        while stack:
            node, line, row, moves = stack.pop()
            children, own = betting.children[node], betting.kind[node] == player
            add_job(node, entry, line, row)
            if own:
                value_row = row if node == root else first_row[node]
                levels[moves].append((node, first_row[node], len(children), value_row))
                below[row] += [value_row] if node != root else []
            for action, child in reversed(list(enumerate(children))):
                if betting.kind[child] < FOLDED and own:
                    stack.append((child, line, first_row[node] + action, moves + 1))
                elif betting.kind[child] < FOLDED:
                    stack.append(
                        (child, (*line, (node, first_row[node], len(children), action)), row, moves)
                    )

    deepest_first = [levels[level] for level in sorted(levels, reverse=True)]
    return {
        "jobs": np.array(jobs),
        "stakes": np.array(stakes),
        "steps": np.array([*steps, (0, 0, 0, 0)]),  # with a spare one to prefetch, as in `below`
        "nodes": np.array([node for level in deepest_first for node in level], int),
        "level_start": offsets(np.array([len(level) for level in deepest_first], int)),
        "below_start": offsets(np.array([len(values) for values in below])),
        "below": np.array([row for values in below for row in values] + [0]),
    }
