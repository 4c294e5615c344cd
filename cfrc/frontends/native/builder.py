"""Build a big game from whole arrays of nodes."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from cfrc.frontends.walking.moves import describe_node
from cfrc_formats import CHANCE, LEAF, GameError, GameSpec, Limits, Strings
from cfrc_formats.base import MOST_NODES, Array, Float64, Int32, numbered_within, with_room
from cfrc_formats.base.limits import check_players

_OPEN = min(CHANCE, LEAF) - 1
# An infoset's actions are the `width` entries of `_menus` from `menu` on.
_INFOSET = np.dtype([("player", np.int16), ("menu", np.int32), ("width", np.int32)])


class TreeBuilder:
    """Grows a tree from `root`, any number of nodes at a call.

    A node starts open, and `chance`, `decision` or `leaf` says what it is. The first two return
    its children, open in their turn, along a new last axis. `nodes` can have any shape, and the
    other arrays of a call are broadcast to it.
    """

    root = 0

    def __init__(self, title: str = "", *, players: int | None = None) -> None:
        """Without `players` the game is zero-sum between two, and a leaf has one payoff."""
        if players is not None:
            check_players(players, general=True)
        self._title, self._payees = title, () if players is None else (players,)
        self._players = players or 2
        self._size = 1
        self._forks: list[tuple[Int32, slice, tuple[int, ...]]] = []  # nodes, children, their shape
        # For the nodes that each call made, in order: the parent, action label and probability.
        self._edges: list[Sequence[ArrayLike]] = [(np.int32(-1), np.int32(-1), 1.0)]
        self._leaves: list[tuple[Int32, Float64]] = []  # nodes, and their payoffs
        self._action_label_of: dict[str, int] = {}
        self._infoset_labels: list[str] = []  # [infosets]
        self._labels_taken = [set[str]() for _ in range(self._players)]
        self._menus = array("i")  # -> action label; a run for each call to `infosets`
        # These two have room to spare at the end.
        self._role = np.full(1, _OPEN, np.int32)  # [nodes] -> infoset, or CHANCE, LEAF or _OPEN
        self._infosets = np.empty(0, _INFOSET)  # [infosets]

    def infosets(self, player: int, labels: Iterable[str], actions: Iterable[str]) -> Int32:
        """Declare an infoset for each label, all with these actions, for use in `decision`."""
        if player not in range(self._players):
            known = "0 or 1" if self._players == 2 else f"from 0 to {self._players - 1}"
            raise GameError(f"the player is {player!r}, not {known}")
        labels = _texts("labels", labels)
        menu = self._label_actions(actions)
        self._take_labels(int(player), labels)
        first = len(self._infoset_labels)
        end = first + len(labels)
        self._infoset_labels += labels
        self._infosets = with_room(self._infosets, end)
        self._infosets[first:end] = player, len(self._menus), len(menu)
        self._menus.extend(menu)
        return np.arange(first, end, dtype=np.int32)

    def decision(self, nodes: ArrayLike, infosets: ArrayLike) -> Int32:
        """Put nodes into infosets, which must have equally many actions. Returns the children."""
        nodes = _indices("nodes", nodes, self._size)
        infosets = _indices("infosets", infosets, len(self._infoset_labels))
        declared = self._infosets[infosets]
        infosets, widths = _broadcast("infosets", infosets, nodes.shape), declared["width"]
        if not widths.size:
            return np.empty((*nodes.shape, 0), np.int32)  # with no infoset, the width is unknown
        if widths.min() != widths.max():
            raise GameError(
                f"the infosets of one call must have equally many actions, "
                f"not {widths.min()} and {widths.max()}"
            )
        entries = declared["menu"][..., None] + np.arange(widths.max())
        return self._branch(nodes, infosets, np.frombuffer(self._menus, np.int32)[entries], 1.0)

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
        outcomes = _broadcast("among", outcomes, shape)
        return self._branch(nodes, CHANCE, outcomes, _broadcast("probabilities", odds, shape))

    def leaf(self, nodes: ArrayLike, payoffs: ArrayLike) -> None:
        """End the game at nodes. Player 0 wins `payoffs` from player 1.

        If the builder was given `players`, they have a last axis with each player's own.
        """
        nodes = _indices("nodes", nodes, self._size)
        payoffs = _numbers("payoffs", payoffs)
        if self._payees and payoffs.shape[-1:] != self._payees:
            raise GameError(f"payoffs need a last axis of {self._players} players: {payoffs.shape}")
        payoffs = _broadcast("payoffs", payoffs, (*nodes.shape, *self._payees))
        self._close(nodes, LEAF)
        self._leaves.append((nodes, payoffs))

    def build(self) -> GameSpec:
        """The finished game. Infosets that no node is in are left out."""
        self._require_all_closed()
        parent, action, probability = self._columns()
        position = self._preorder()
        order = np.empty(self._size, np.intp)  # [positions] -> node
        order[position] = np.arange(self._size)
        role = self._role.take(order)
        player = self._infosets["player"][: len(self._infoset_labels)]
        used = np.zeros(len(player), np.bool_)
        used[role[role >= 0]] = True
        won = np.empty((self._size, *self._payees))  # at leaves
        for nodes, payoffs in self._leaves:
            won[nodes] = payoffs
        won = won.take(order.compress(role == LEAF), axis=0)
        # As indices, LEAF and CHANCE pick the two items that are appended here.
        return GameSpec(
            parent=np.append(np.int32(-1), position.take(parent.take(order[1:]))),
            actor=np.append(player, [LEAF, CHANCE]).astype(np.int16).take(role),
            infoset=np.append(np.cumsum(used) - 1, [-1, -1]).astype(np.int32).take(role),
            action=action.take(order),
            probability=probability.take(order),
            payoffs=won if self._payees else np.column_stack([won, 0.0 - won]),  # with no -0.0
            infoset_labels=Strings.of(compress(self._infoset_labels, used)),
            infoset_numbers=numbered_within(player)[used],
            action_labels=Strings.of(self._action_label_of),
            title=self._title,
            players=tuple(f"Player {player}" for player in range(self._players)),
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

    def _branch(self, nodes: Int32, role: ArrayLike, actions: Int32, odds: ArrayLike) -> Int32:
        edges = np.broadcast_arrays(nodes[..., None], actions, odds)
        first, end = self._size, self._size + edges[0].size
        Limits(max_nodes=MOST_NODES).check_nodes(end)
        self._close(nodes, role)
        self._role = with_room(self._role, end)
        self._role[first:end] = _OPEN
        self._size = end
        self._forks.append((nodes, slice(first, end), edges[0].shape))
        self._edges.append(edges)
        return np.arange(first, end, dtype=np.int32).reshape(edges[0].shape)

    def _close(self, nodes: Int32, role: ArrayLike) -> None:
        at = nodes.astype(np.intp)  # once, and not at each use as an index
        again = self._role[at] != _OPEN
        if not again.any():
            places = np.arange(at.size, dtype=np.int32).reshape(at.shape)
            self._role[at] = places
            again = self._role[at] != places  # a node listed twice keeps only one place
            self._role[at] = _OPEN if again.any() else role
        for node in nodes[again][:1]:
            raise GameError(f"the node {self._locate(node)} is defined twice")

    def _require_all_closed(self) -> None:
        still_open = np.flatnonzero(self._role[: self._size] == _OPEN)
        if len(still_open):
            others = f", nor in {len(still_open) - 1:,} more places" if len(still_open) > 1 else ""
            raise GameError(
                f"no node is defined {self._locate(still_open[0])}{others}: "
                "pass each child on to chance(), decision() or leaf()"
            )

    def _columns(self) -> list[Array]:
        """[nodes] the parent, the action label and the probability."""
        return [np.concatenate(column, axis=None) for column in zip(*self._edges, strict=True)]

    def _locate(self, node: int) -> str:
        parent, action, _ = self._columns()
        return describe_node(node, parent, action, list(self._action_label_of))

    def _preorder(self) -> Int32:
        """[nodes] -> position. A node's call always comes after its parent's."""
        size = np.ones(self._size, np.int32)  # [nodes] of its subtree
        for nodes, children, shape in reversed(self._forks):
            size[nodes] += size[children].reshape(shape).sum(axis=-1, dtype=np.int32)
        position = np.zeros(self._size, np.int32)
        for nodes, children, shape in self._forks:
            sizes = size[children].reshape(shape)
            before = np.cumsum(sizes, axis=-1, dtype=np.int32) - sizes
            position[children] = (position[nodes[..., None]] + 1 + before).ravel()
        return position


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
        raise GameError(f"{name} has shape {values.shape}, which does not fit {shape}") from None
