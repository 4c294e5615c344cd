"""A public program: public trees with a lane for each hand, and no list of deals.

A hand is any private state, and a board is any outcome of public chance so far. Each holds some
blockers, and two that hold the same one never come together. A player's state on a street is an
array [boards, rows, width]: a row for each of the player's actions in the street's tree, and a
lane for each hand that the board leaves possible.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Bool, Float64, Int16, Int32, Int64, Record, offsets, spans

# Node kinds, beside 0 and 1, where that player acts.
FOLDED = 2  # the end of the game, which pays the same whatever the hands
SHOWDOWN = 3  # the end of the game, where the stronger hand wins; on the last street only
DEAL = 4  # the end of any other street
EXTERNAL = 5  # a leaf, whose values come from outside; see limits.py
# A fold or a showdown may pay by a matrix instead, and such a showdown may be on any street.
LANE_MULTIPLE = 16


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
    def actions(self) -> Int32:
        """[nodes] how many each has."""
        return np.bincount(self.parent + 1, minlength=len(self.kind) + 1)[1:].astype(np.int32)

    def below(self, nodes: Array) -> Int32:
        """The children of these nodes, in turn. Unlike `children`, it suits millions of nodes."""
        first, child = self._edges
        return child[spans(first[nodes], self.actions[nodes])]

    def children_of(self, node: int) -> list[int]:
        first, child = self._edges
        return [*child[first[node] : first[node + 1]].tolist()]

    @cached_property
    def _edges(self) -> tuple[Int32, Int32]:
        """[nodes + 1] -> edge, and [edges] -> the node that each leads to."""
        child = np.argsort(self.parent, kind="stable")[len(self.roots) :]
        return offsets(self.actions).astype(np.int32), child.astype(np.int32)

    def rows_before(self, player: int) -> Int64:
        """[nodes + 1] the player's rows at earlier nodes. Each player has a row per action."""
        return offsets(self.actions * (self.kind == player))

    @cached_property
    def first_row(self) -> Int64:
        """[nodes] -> the actor's row for the first action; -1 where nobody acts."""
        first = np.full(len(self.kind), -1, np.int64)
        for player in (0, 1):
            np.copyto(first, self.rows_before(player)[:-1], where=self.kind == player)
        return first

    def rows(self, player: int) -> int:
        return int(self.actions.sum(where=self.kind == player))

    def is_sound(self, node: int, last_street: bool) -> bool:
        """Engines rely on it: players take turns, and have at most one fold and one other end."""
        kind, below = self.kind[node], self.kind[self.children[node]].tolist()
        ending = SHOWDOWN if last_street else DEAL
        return (
            kind in (0, 1, FOLDED, ending)
            and (kind < FOLDED) == bool(below)
            and kind not in below
            and max(below.count(FOLDED), below.count(ending)) <= 1
        )


class Hands(Record):
    """One player's."""

    names: Int16  # [hands] -> the game's own list of hands, in which results are given
    blockers: Int16  # [hands, blockers a hand]; no two hands of a player hold the same pair
    swapped: Int16  # [symmetries, hands] -> the hand that each becomes; the identity first

    def __len__(self) -> int:
        return len(self.names)


class Boards(Record):
    """Those of one street, sorted by their parent: one for each class that symmetries merge."""

    parent: Int32  # [boards] -> board of the street before; 0 on the first street
    holds: Bool  # [boards, blockers]
    kept_by: Bool  # [boards, symmetries] whether the symmetry fixes every deal so far
    child: Int32  # [boards, deals] -> the next street's board; -1 if that deal cannot come
    swap: Int16  # [boards, deals] -> the symmetry that turns the deal into its child's

    def __len__(self) -> int:
        return len(self.parent)

    @staticmethod
    def lone() -> "Boards":
        """Those of a game with no deals, blockers or symmetries."""
        holds, kept_by = np.empty((1, 0), np.bool_), np.ones((1, 1), np.bool_)
        child, swap = np.empty((1, 0), np.int32), np.empty((1, 0), np.int16)
        return Boards(np.zeros(1, np.int32), holds, kept_by, child, swap)

    def block(self, blockers: Int16, boards: slice = slice(None)) -> Bool:
        """[boards, hands] from [hands, blockers a hand]."""
        return np.asarray(self.holds[boards].take(blockers.T, axis=1).any(axis=1))


class MatrixTerminals(Record):
    """A street's terminals that pay each player a multiple of a matrix, whatever the board.

    Terminals that pay alike share a payout. Symmetries must keep each matrix as it is.
    """

    matrices: Float64  # [matrices, player 0's hands, player 1's]; unread where they block
    payout: Int16  # [nodes] -> payout; -1 at any other node
    matrix: Int16  # [payouts, players] -> matrices
    scale: Float64  # [payouts, players]

    @property
    def zero_sum(self) -> bool:
        return not (np.diff(self.matrix).any() or self.scale.sum(axis=1).any())


class Street(Record):
    tree: PublicTree
    boards: Boards
    # [nodes, players, 3] for a win, a tie and a loss; a fold's are equal, a matrix terminal's 0
    payoffs: Float64
    chance: float  # of each deal that may follow, given both hands
    by_matrix: MatrixTerminals | None = None

    @cached_property
    def payout(self) -> Int16:
        """[nodes] as in `MatrixTerminals`."""
        return self.by_matrix.payout if self.by_matrix else np.full_like(self.tree.kind, -1)

    @cached_property
    def plain_terminals(self) -> Int64:
        """The folds and showdowns that pay by no matrix."""
        kind = self.tree.kind
        return np.flatnonzero(((kind == FOLDED) | (kind == SHOWDOWN)) & (self.payout < 0))

    @property
    def zero_sum(self) -> bool:
        paid = self.payoffs[self.plain_terminals]
        cancel = bool((paid[:, 0] == -paid[:, 1, ::-1]).all())
        return cancel and (self.by_matrix is None or self.by_matrix.zero_sum)

    def terms(self, player: int, nodes: Array | slice = slice(None)) -> Float64:
        """[nodes, 3] a payoff as a sum: for a win less a loss, for any meeting, and for a tie."""
        win, tie, lose = self.payoffs[nodes, player].T
        return np.column_stack([(win - lose) / 2, (win + lose) / 2, tie - (win + lose) / 2])


def width_for(hands: int) -> int:
    """Lanes come in whole vectors."""
    return max(1, -(-hands // LANE_MULTIPLE)) * LANE_MULTIPLE


class StreetSize(NamedTuple):
    boards: int
    roots: int
    rows: tuple[int, ...]  # [players]
    widths: tuple[int, ...]  # [players]
    matrices: int = 0
    only_matrices: bool = False  # whether every terminal pays by one
    asked_hands: int = 0  # on a street of leaves, the length of the game's own list of hands

    @property
    def nodes(self) -> int:
        return self.roots + sum(self.rows)

    def state_shape(self, player: int) -> tuple[int, int, int]:
        return self.boards, self.rows[player], self.widths[player]


class PublicProgram(Record, kw_only=True):
    hands: tuple[Hands, Hands]
    streets: tuple[Street, ...]
    # [last street's boards, hands] from 0, higher wins, comparable between the players
    strength: tuple[Int16, Int16]
    named_hands: int  # in the game's own list
    # In the game's own terms, a payoff is worth this many units, plus the player's offset.
    unit: float
    offsets: tuple[float, float]
    most_payoff: float  # in size

    @cached_property
    def zero_sum(self) -> bool:
        return all(street.zero_sum for street in self.streets)

    @cached_property
    def sizes(self) -> list[StreetSize]:
        """[streets]. A width is the most hands that a board leaves, in whole vectors."""

        def width(boards: Boards, hands: Hands) -> int:
            return width_for(int((~boards.block(hands.blockers)).sum(axis=1).max()))

        return [
            StreetSize(
                boards=len(street.boards),
                roots=len(street.tree.roots),
                rows=(street.tree.rows(0), street.tree.rows(1)),
                widths=tuple(width(street.boards, hands) for hands in self.hands),
                matrices=len(street.by_matrix.matrices) if street.by_matrix else 0,
                only_matrices=bool(street.by_matrix) and not len(street.plain_terminals),
                asked_hands=self.named_hands if street.tree.kind[0] == EXTERNAL else 0,
            )
            for street in self.streets
        ]

    @cached_property
    def compatible(self) -> Bool:
        """[player 0's hands, player 1's] whether they hold no blocker in common."""
        meets = np.ones([len(hands) for hands in self.hands], np.bool_)
        for ours in self.hands[0].blockers.T:
            for theirs in self.hands[1].blockers.T:
                meets &= ours[:, None] != theirs
        return meets

    def lanes(self, street: int, player: int, boards: slice) -> Int16:
        """[boards, width] -> hand, then -1. On the last street the weakest hand comes first."""
        blocked = self.streets[street].boards.block(self.hands[player].blockers, boards)
        rank = self.strength[player][boards] if street == len(self.streets) - 1 else np.int16(0)
        order = np.argsort(np.where(blocked, np.iinfo(np.int16).max, rank), axis=1, kind="stable")
        width, live = self.sizes[street].widths[player], (~blocked).sum(axis=1, keepdims=True)
        lanes = np.pad(order.astype(np.int16), ((0, 0), (0, LANE_MULTIPLE)))[:, :width]
        return np.where(np.arange(width) < live, lanes, np.int16(-1))
