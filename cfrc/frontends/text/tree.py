"""Turn nodes that list their children into a tree in preorder, without recursion."""

import numpy as np

from cfrc_formats.base import Float64, Int32, Int64
from cfrc_formats.base.limits import check_players
from cfrc_runtime.devices.cpu.jit import jit


def require_few_players(players: int, nodes: int, tokens: int) -> None:
    """Refuse a player count that would make the payoff table far larger than the file."""
    if players > np.iinfo(np.int16).max or players * nodes > 2 * tokens + 2**16:
        check_players(players, general=True)


@jit
def add_along_paths(parent: Int32, payoffs: Float64) -> None:
    """Add to each row of [nodes, players] the rows of the nodes above it."""
    for node in range(1, len(parent)):
        for player in range(payoffs.shape[1]):
            payoffs[node, player] += payoffs[parent[node], player]


@jit
def link(arity: Int64, first: Int64) -> tuple[Int32, Int64, int]:
    """The tree that starts with the first of these nodes in preorder, and may not take them all.

    Node n has arity[n] edges, numbered from first[n]. Returns [nodes] -> the parent and the edge
    from it, both -1 at the root, and the last node that is left short of children, or -1.
    """
    parent, edge = np.empty(len(arity), np.int32), np.empty(len(arity), np.int64)
    seen = np.zeros(len(arity), np.int32)  # [nodes] children so far
    above = -1
    for node in range(len(arity)):
        parent[node] = edge[node] = above
        if above >= 0:
            edge[node] = first[above] + seen[above]
            seen[above] += 1
        above = node
        while above >= 0 and seen[above] == arity[above]:
            above = parent[above]
        if above < 0:
            return parent[: node + 1], edge[: node + 1], -1
    return parent, edge, above


@jit
def preorder(root: int, first: Int64, child: Int32) -> Int32:
    """The nodes under a root. Node n has child[first[n] : first[n + 1]]; none has two parents."""
    order, stack = np.empty(len(first), np.int32), np.empty(len(first), np.int32)
    stack[0] = root
    count, waiting = 0, 1
    while waiting:
        waiting -= 1
        node = order[count] = stack[waiting]
        count += 1
        for edge in range(first[node + 1] - 1, first[node] - 1, -1):
            stack[waiting] = child[edge]
            waiting += 1
    return order[:count]
