"""The public tree of one street, which every board of that street shares."""

from functools import cached_property

import numpy as np

from cfrc_formats.base import Int16, Int32, Int64, Record, offsets

# Node kinds, beside 0 and 1, where that player acts.
FOLDED = 2  # the end of the game, which pays the same whatever the hands
SHOWDOWN = 3  # the end of the game, where the stronger hand wins; on the last street only
DEAL = 4  # the end of any other street


class PublicTree(Record):
    """A forest in preorder, with one tree for each way to enter the street.

    The first street has one tree. Tree k of a later street follows the k-th DEAL node of the
    street before. A tree may be a single DEAL or SHOWDOWN node.
    """

    parent: Int32  # [nodes] -> node; -1 at a root
    kind: Int16  # [nodes]

    @cached_property
    def roots(self) -> Int64:
        """[roots] -> node."""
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

    def is_sound(self, node: int, last_street: bool) -> bool:
        """Engines rely on it: players take turns, and may fold only beside another ending."""
        kind, below = self.kind[node], self.kind[self.children[node]].tolist()
        ending = SHOWDOWN if last_street else DEAL
        return (
            kind in (0, 1, FOLDED, ending)
            and (kind < FOLDED) == bool(below)
            and kind not in below
            and below.count(FOLDED) <= below.count(ending) <= 1
        )
