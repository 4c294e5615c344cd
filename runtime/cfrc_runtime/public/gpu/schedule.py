"""One player's pass over a street's tree, as the jobs and decisions that the kernels read.

The values array has a row for each of the player's actions, then one for each root. One job
writes each action's direct value, and a decision leaves its own value in its first row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Float64, offsets
from cfrc_formats.public.program import DEAL, FOLDED, PublicTree, Street

Step = tuple[int, int, int, int]  # the opponent's node, first row, actions, and the one taken


class _Visit(NamedTuple):
    node: int
    entry: int
    line: tuple[Step, ...]
    row: int  # of the player's last action, or of the root


def schedule_pass(street: Street, player: int) -> dict[str, Array]:
    """Tables named as in `arguments`."""
    tree, visits = street.tree, list(_preorder(street.tree, player))
    return _jobs(tree, player, street.terms(player), visits) | _decisions(tree, player, visits)


def _preorder(tree: PublicTree, player: int) -> Iterator[_Visit]:
    """The decisions, and the roots at which nobody acts."""
    rows, roots = tree.rows(player), tree.roots.tolist()
    stack = [_Visit(root, entry, (), rows + entry) for entry, root in enumerate(roots)][::-1]
    while stack:
        yield (visit := stack.pop())
        children, first_row = tree.children[visit.node], int(tree.first_row[visit.node])
        for action, child in reversed(list(enumerate(children))):
            if tree.kind[child] >= FOLDED:
                continue
            if tree.kind[visit.node] == player:
                stack.append(visit._replace(node=child, row=first_row + action))
            else:
                step = visit.node, first_row, len(children), action
                stack.append(visit._replace(node=child, line=(*visit.line, step)))


def _jobs(tree: PublicTree, player: int, terms: Float64, visits: list[_Visit]) -> dict[str, Array]:
    jobs, stakes, steps = [], [], list[Step]()
    before = None
    for visit in visits:
        children, own = tree.children[visit.node], tree.kind[visit.node] == player
        kinds, first_row = tree.kind[children].tolist(), max(tree.first_row[visit.node], 0)
        ending = next((action for action, kind in enumerate(kinds) if kind > FOLDED), -1)
        folding = kinds.index(FOLDED) if FOLDED in kinds else -1
        if own and ending < 0:
            continue
        end = children[ending] if ending >= 0 else visit.node
        leaves_by = np.searchsorted(tree.exits, end) if tree.kind[end] == DEAL else -1
        end_row = first_row + ending if own else visit.row
        fold_row = first_row + folding if own and folding >= 0 else -1
        jobs.append(
            [
                [len(steps), len(visit.line), _shared_steps(before, visit), visit.entry],
                [visit.node, first_row, 0 if own else len(children), leaves_by],
                [ending, folding, end_row, fold_row],
            ]
        )
        stake, flat, tie = terms[end]
        stakes.append((stake, terms[children[folding], 1] if folding >= 0 else 0.0, flat, tie))
        steps += visit.line
        before = visit
    spare = (0, 0, 0, 0)  # to prefetch
    return {"jobs": np.array(jobs), "stakes": np.array(stakes), "steps": np.array([*steps, spare])}


def _shared_steps(before: _Visit | None, visit: _Visit) -> int:
    if before is None or before.entry != visit.entry:
        return -1
    return sum(theirs == ours for theirs, ours in zip(before.line, visit.line, strict=False))


def _decisions(tree: PublicTree, player: int, visits: list[_Visit]) -> dict[str, Array]:
    below: list[list[int]] = [[] for _ in range(tree.rows(player) + len(tree.roots))]
    height = [0] * len(below)  # [rows] the levels of decisions below each
    nodes = []
    for node, _, _, row in reversed(visits):
        is_root, first_row = tree.parent[node] < 0, int(tree.first_row[node])
        if tree.kind[node] == player:
            actions = len(tree.children[node])
            level = max(height[first_row : first_row + actions])
            nodes.append((level, node, first_row, actions, row if is_root else first_row))
            below[row] += [] if is_root else [first_row]
            height[row] = max(height[row], level + 1)
        elif is_root and below[row]:
            nodes.append((height[row], node, row, 0, row))
    table = [
        (node, first, count | level << 16, out) for level, node, first, count, out in sorted(nodes)
    ]
    return {
        "nodes": np.array([*table, (0, 0, 0, 0)]),  # each ends in a spare item to prefetch
        "below": np.array([row for values in below for row in values] + [0]),
        "below_start": offsets(np.array([len(values) for values in below])),
    }
