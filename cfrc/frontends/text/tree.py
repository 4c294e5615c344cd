"""Turn nodes that list their children into a tree in preorder, without recursion."""

from dataclasses import dataclass

import numpy as np

from cfrc_formats.arrays import Array, Float64, Int32, Int64
from cfrc_formats.errors import GameError
from cfrc_formats.limits import Limits
from cfrc_runtime.devices.cpu.jit import jit


@dataclass(frozen=True, eq=False)
class Tree:
    parent: Int32  # [nodes] -> node; -1 at the root
    position: Int32  # [nodes] among the parent's children

    def spread(self, first: Int64, values: Array, at_root: float) -> Array:
        """[nodes] the value of the edge from the parent; node n's edges start at first[n]."""
        edge = first[self.parent[1:]] + self.position[1:]
        return np.concatenate([np.array([at_root], values.dtype), values[edge]])


def link(arity: Int64, limits: Limits) -> tuple[Tree, int]:
    """The tree that starts with the first of these nodes in preorder, and may not take them all.

    Also returns the last node that is left short of children, or -1 if the tree is whole.
    """
    parent, position, seen = np.zeros((3, len(arity)), np.int32)
    nodes, unfinished, depth = _link(arity, parent, position, seen)
    limits.check_depth(depth)
    return Tree(parent[:nodes].copy(), position[:nodes]), unfinished


def preorder(root: int, first: Int64, child: Int32) -> Int32:
    """The nodes under a root. Node n has child[first[n] : first[n + 1]]; none has two parents."""
    order, stack = np.empty((2, len(first) - 1), np.int32)
    return order[: _walk(root, first, child, order, stack)]


def require_few_players(players: int, nodes: int, tokens: int) -> None:
    """Refuse a player count that would make the payoff table far larger than the file."""
    if players > np.iinfo(np.int16).max or players * nodes > 2 * tokens + 2**16:
        raise GameError(f"the game has {players:,} players; cfrc solves games of two", "players")


@jit
def add_along_paths(parent: Int32, payoffs: Float64) -> None:
    """Add to each row of [nodes, players] the rows of the nodes above it."""
    for node in range(1, len(parent)):
        for player in range(payoffs.shape[1]):
            payoffs[node, player] += payoffs[parent[node], player]


@jit
def _link(arity: Int64, parent: Int32, position: Int32, seen: Int32) -> tuple[int, int, int]:
    above = -1
    depth = deepest = 0
    for node in range(len(arity)):
        parent[node] = above
        if above >= 0:
            position[node] = seen[above]
            seen[above] += 1
        if depth > deepest:
            deepest = depth
        above, depth = node, depth + 1
        while above >= 0 and seen[above] == arity[above]:
            above, depth = parent[above], depth - 1
        if above < 0:
            return node + 1, -1, deepest
    return len(arity), above, deepest


@jit
def _walk(root: int, first: Int64, child: Int32, order: Int32, stack: Int32) -> int:
    stack[0] = root
    count, waiting = 0, 1
    while waiting:
        waiting -= 1
        node = order[count] = stack[waiting]
        count += 1
        for edge in range(first[node + 1] - 1, first[node] - 1, -1):
            stack[waiting] = child[edge]
            waiting += 1
    return count
