"""The public betting of one street, which every board of that street shares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfrc_formats.arrays import Int16, Int32, Int64, offsets

# Node kinds, beside 0 (OOP acts) and 1 (IP acts).
FOLDED = 2  # the parent's actor has folded
SHOWDOWN = 3  # river only
DEAL = 4  # before the river: the street is over, and a card follows

# Actions, beside a positive number: a bet or raise to that street total.
ENTER = 0  # no action: the node starts the street
CHECK = -1
FOLD = -2
CALL = -3


@dataclass(frozen=True, eq=False)
class Betting:
    """A forest in preorder, with one tree for each way to enter the street.

    The first street has one tree. Tree k of a later street follows the k-th DEAL node of the
    street before. After a called all-in, a tree is a single DEAL or SHOWDOWN node.
    """

    parent: Int32  # [nodes] -> node; -1 at a root
    kind: Int16  # [nodes]
    action: Int64  # [nodes] what the parent's actor did
    paid: Int64  # [nodes, 2] chips that each player has put in since the spot's root

    @cached_property
    def entries(self) -> Int64:
        """[entries] -> root node."""
        return np.flatnonzero(self.parent < 0)

    @cached_property
    def exits(self) -> Int64:
        """[exits] -> DEAL node."""
        return np.flatnonzero(self.kind == DEAL)

    @cached_property
    def children(self) -> list[list[int]]:
        """[nodes] the node after each action."""
        children: list[list[int]] = [[] for _ in self.parent]
        for node, parent in enumerate(self.parent.tolist()):
            if parent >= 0:
                children[parent].append(node)
        return children

    @cached_property
    def first_row(self) -> Int64:
        """[nodes] -> the actor's row for the first action. Each player has a row per action."""
        first = np.full(len(self.kind), -1, np.int64)
        for player in (0, 1):
            nodes = np.flatnonzero(self.kind == player)
            first[nodes] = offsets(np.array([len(self.children[n]) for n in nodes], int))[:-1]
        return first

    def rows(self, player: int) -> int:
        return int(np.count_nonzero(self.kind[self.parent[self.parent >= 0]] == player))

    def action_names(self, node: int) -> list[str]:
        return [action_name(int(self.action[child])) for child in self.children[node]]


def action_name(action: int) -> str:
    return {CHECK: "x", FOLD: "f", CALL: "c"}.get(action, f"b{action}")
