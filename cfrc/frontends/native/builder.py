"""Build a big game from whole arrays of nodes."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from cfrc.frontends.numbering import number_within_players
from cfrc.frontends.walking.moves import describe_path
from cfrc_formats.arrays import Array, Bool, Float64, Int32
from cfrc_formats.errors import GameError
from cfrc_formats.game import CHANCE, LEAF, GameSpec
from cfrc_formats.limits import MOST_NODES, Limits
from cfrc_formats.strings import Strings

_OPEN = -1
# An infoset's actions are the `width` entries of `_menus` from `menu` on.
_INFOSET = np.dtype([("player", np.int16), ("menu", np.int32), ("width", np.int32)])


@dataclass(frozen=True)
class _Forks:
    """The nodes of one call to `chance` or `decision`. Their children are numbered in a row."""

    nodes: Int32  # [forks] -> node
    first_child: int
    actions: Int32  # [*nodes' shape, width] -> action label
    probabilities: Float64 | float = 1.0  # [*nodes' shape, width], for chance
    infosets: Int32 | int = -1  # [forks] -> infoset, for decisions

    def of_children(self, values: Array) -> Array:
        """[nodes] to a [forks, width] view."""
        return values[self.first_child :][: self.actions.size].reshape(-1, self.actions.shape[-1])


class TreeBuilder:
    """Grows a two-player zero-sum tree from `root`, any number of nodes at a call.

    A node starts open, and `chance`, `decision` or `leaf` says what it is. The first two return
    its children, open in their turn, along a new last axis. `nodes` can have any shape, and the
    other arrays of a call are broadcast to it.
    """

    root = 0

    def __init__(self, title: str = "") -> None:
        self._title = title
        self._size = 1
        self._forks: list[_Forks] = []
        self._leaves: list[tuple[Int32, Float64]] = []  # nodes, and player 0's payoffs
        self._action_label_of: dict[str, int] = {}
        self._infoset_labels: list[str] = []  # [infosets]
        self._labels_taken: tuple[set[str], set[str]] = set(), set()  # [players]
        self._menus = array("i")  # -> action label; a run for each call to `infosets`
        # These two have room to spare at the end.
        self._place = np.full(1, _OPEN, np.int32)  # [nodes] position in its call, or _OPEN
        self._infosets = np.empty(0, _INFOSET)  # [infosets]

    def infosets(self, player: int, labels: Iterable[str], actions: Iterable[str]) -> Int32:
        """Declare an infoset for each label, all with these actions, for use in `decision`."""
        if player not in (0, 1):
            raise GameError(f"the player is {player!r}, not 0 or 1")
        labels = _texts("labels", labels)
        menu = self._label_actions(actions)
        self._take_labels(int(player), labels)
        first = len(self._infoset_labels)
        end = first + len(labels)
        self._infoset_labels += labels
        self._infosets = _with_room(self._infosets, end)
        self._infosets[first:end] = player, len(self._menus), len(menu)
        self._menus.extend(menu)
        return np.arange(first, end, dtype=np.int32)

    def decision(self, nodes: ArrayLike, infosets: ArrayLike) -> Int32:
        """Put nodes into infosets, which must have equally many actions. Returns the children."""
        nodes = _indices("nodes", nodes, self._size)
        infosets = _indices("infosets", infosets, len(self._infoset_labels))
        widths = self._infosets["width"][infosets]
        if not widths.size:
            _broadcast("infosets", infosets, nodes.shape)
            return np.empty((*nodes.shape, 0), np.int32)  # with no infoset, the width is unknown
        if widths.min() != widths.max():
            raise GameError(
                f"the infosets of one call must have equally many actions, "
                f"not {widths.min()} and {widths.max()}"
            )
        entries = self._infosets["menu"][infosets][..., None] + np.arange(widths.max())
        infosets = _broadcast("infosets", infosets, nodes.shape).ravel()
        actions = np.frombuffer(self._menus, np.int32)[entries]
        actions = np.broadcast_to(actions, (*nodes.shape, widths.max()))
        return self._branch(_Forks(nodes.ravel(), self._size, actions, infosets=infosets))

    def chance(
        self,
        nodes: ArrayLike,
        actions: Iterable[str],
        probabilities: ArrayLike | None = None,
        *,
        among: ArrayLike | None = None,
    ) -> Int32:
        """Let chance move at nodes, uniformly by default. Returns the children.

        Where nodes differ in what can happen, `among` lists each one's positions in `actions`
        along its last axis.
        """
        nodes = _indices("nodes", nodes, self._size)
        outcomes = np.array(self._label_actions(actions), np.int32)
        if among is not None:
            outcomes = outcomes[np.atleast_1d(_indices("among", among, len(outcomes)))]
        if not (width := outcomes.shape[-1]):
            raise GameError("a node needs at least one action")
        odds = _numbers("probabilities", 1 / width if probabilities is None else probabilities)
        if (odds < 0).any():
            raise GameError(f"probabilities must not be negative, as {odds.min()} is")
        shape = (*nodes.shape, width)
        outcomes, odds = (
            _broadcast("among", outcomes, shape),
            _broadcast("probabilities", odds, shape),
        )
        return self._branch(_Forks(nodes.ravel(), self._size, outcomes, odds))

    def leaf(self, nodes: ArrayLike, payoffs: ArrayLike) -> None:
        """End the game at nodes. Player 0 wins `payoffs` from player 1."""
        nodes = _indices("nodes", nodes, self._size)
        payoffs = _broadcast("payoffs", _numbers("payoffs", payoffs), nodes.shape)
        self._close(nodes.ravel())
        self._leaves.append((nodes, payoffs))

    def build(self) -> GameSpec:
        """The finished game. Infosets that no node is in are left out."""
        self._require_all_closed()
        position = self._preorder()
        parent, infoset, action = np.full((3, self._size), -1, np.int32)
        actor, probability = np.full(self._size, LEAF, np.int16), np.ones(self._size)
        player = self._infosets["player"][: len(self._infoset_labels)]
        used = np.zeros(len(player) + 1, np.bool_)  # the last stands for chance's -1
        for forks in self._forks:
            used[forks.infosets] = True
        used = used[:-1]
        actor_of, renumbered = np.append(player, CHANCE), np.append(np.cumsum(used) - 1, -1)
        for forks in self._forks:
            above, below = position[forks.nodes], forks.of_children(position)
            actor[above], infoset[above] = actor_of[forks.infosets], renumbered[forks.infosets]
            parent[below] = above[:, None]
            below = below.reshape(forks.actions.shape)
            action[below], probability[below] = forks.actions, forks.probabilities
        return GameSpec(
            parent=parent,
            actor=actor,
            infoset=infoset,
            action=action,
            probability=probability,
            payoffs=self._payoffs(position, actor == LEAF),
            infoset_labels=Strings.of(compress(self._infoset_labels, used)),
            infoset_numbers=number_within_players(player)[used],
            action_labels=Strings.of(self._action_label_of),
            title=self._title,
        )

    def _label_actions(self, actions: Iterable[str]) -> list[int]:
        known = self._action_label_of
        labels = [known.setdefault(text, len(known)) for text in _texts("actions", actions)]
        if not labels:
            raise GameError("a node needs at least one action")
        return labels

    def _take_labels(self, player: int, labels: list[str]) -> None:
        """Two infosets of one label look like one, yet would let the player tell them apart."""
        taken = self._labels_taken[player]
        counts = Counter(filter(None, labels))
        for label, count in counts.items():
            if count > 1 or label in taken:
                raise GameError(
                    f"player {player} has two infosets labelled {label!r}: "
                    "declare it once, and use it for all its nodes"
                )
        taken.update(counts)

    def _branch(self, forks: _Forks) -> Int32:
        end = self._size + forks.actions.size
        Limits(max_nodes=MOST_NODES).check_nodes(end)
        self._close(forks.nodes)
        self._place = _with_room(self._place, end)
        self._place[self._size : end] = _OPEN
        self._size = end
        self._forks.append(forks)
        return np.arange(forks.first_child, end, dtype=np.int32).reshape(forks.actions.shape)

    def _close(self, nodes: Int32) -> None:
        again = self._place[nodes] != _OPEN
        if not again.any():
            places = np.arange(len(nodes), dtype=np.int32)
            self._place[nodes] = places
            again = self._place[nodes] != places  # a node listed twice keeps only one place
            if not again.any():
                return
            self._place[nodes] = _OPEN
        raise GameError(f"the node {self._locate(nodes[again.argmax()])} is defined twice")

    def _require_all_closed(self) -> None:
        still_open = np.flatnonzero(self._place[: self._size] == _OPEN)
        if len(still_open):
            others = f", nor in {len(still_open) - 1:,} more places" if len(still_open) > 1 else ""
            raise GameError(
                f"no node is defined {self._locate(still_open[0])}{others}: "
                "pass each child on to chance(), decision() or leaf()"
            )

    def _locate(self, node: int) -> str:
        texts = list(self._action_label_of)
        labels = []
        while node != self.root:
            forks = self._forks[bisect_right(self._forks, node, key=lambda f: f.first_child) - 1]
            edge = node - forks.first_child
            labels.append(texts[forks.actions.flat[edge]])
            node = forks.nodes[edge // forks.actions.shape[-1]]
        return describe_path(labels[::-1])

    def _preorder(self) -> Int32:
        """[nodes] -> position. A node's call always comes after its parent's."""
        size = np.ones(self._size, np.int32)  # [nodes] of its subtree
        for forks in reversed(self._forks):
            size[forks.nodes] += forks.of_children(size).sum(axis=1, dtype=np.int32)
        position = np.zeros(self._size, np.int32)
        for forks in self._forks:
            sizes = forks.of_children(size)
            before = np.cumsum(sizes, axis=1, dtype=np.int32) - sizes
            forks.of_children(position)[:] = position[forks.nodes, None] + 1 + before
        return position

    def _payoffs(self, position: Int32, is_leaf: Bool) -> Float64:
        leaves_so_far = np.cumsum(is_leaf, dtype=np.int32)  # [positions]
        payoffs = np.empty((leaves_so_far[-1], 2))
        for nodes, won in self._leaves:
            payoffs[leaves_so_far[position[nodes]] - 1, 0] = won
        np.subtract(0.0, payoffs[:, 0], out=payoffs[:, 1])  # negation would write -0.0
        return payoffs


def _texts(name: str, texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | set | frozenset) or not isinstance(texts, Iterable):
        raise GameError(f"{name} must be a list of strings, not a {type(texts).__name__}")
    listed = list(texts)
    for text in listed:
        if not isinstance(text, str):
            raise GameError(f"{name} must be strings, but one is {text!r}")
    return listed


def _indices(name: str, values: ArrayLike, count: int) -> Int32:
    """A checked copy, so that the caller may reuse its array."""
    try:
        indices = np.asarray(values)
    except ValueError as error:
        raise GameError(f"{name} must be an array of integers: {error}") from None
    if indices.size:
        if indices.dtype.kind not in "iu":
            raise GameError(f"{name} must be integers, not {indices.dtype}")
        for extreme in (indices.min(), indices.max()):
            if not 0 <= extreme < count:
                raise GameError(f"{name} holds {extreme}, but there are only {count:,}, from 0")
    return indices.astype(np.int32)


def _numbers(name: str, values: ArrayLike) -> Float64:
    try:
        numbers = np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise GameError(f"{name} must be an array of numbers: {error}") from None
    if not np.isfinite(numbers).all():
        raise GameError(f"{name} must be finite, but one is {numbers[~np.isfinite(numbers)][0]}")
    return numbers


def _broadcast(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise GameError(
            f"{name} has the shape {values.shape}, which does not fit {shape}"
        ) from None


def _with_room(values: Array, size: int) -> Array:
    if size <= len(values):
        return values
    grown = np.empty(max(size, 2 * len(values)), values.dtype)
    grown[: len(values)] = values
    return grown
