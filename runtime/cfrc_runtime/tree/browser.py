"""Browse an explicit game. Only walking needs its tree."""

from collections.abc import Iterator, Sequence

import numpy as np

from cfrc_formats.base import CHANCE, LEAF, NotFoundError
from cfrc_runtime.solve.browsing import Browser, Links, Node, action_number
from cfrc_runtime.tree.keys import KeyIndex
from cfrc_runtime.tree.policy import TreePolicy


class TreeBrowser(Browser):
    def __init__(self, policy: TreePolicy) -> None:
        self._policy, self._contents = policy, policy.contents
        self._index = KeyIndex(policy.contents)

    def walk(self, path: Sequence[str]) -> list[Node]:
        at, nodes = 0, [self._node(0, 1.0)]
        for action in path:
            at = int(self._contents.tree.children(at)[action_number(nodes[-1], action)])
            nodes.append(self._node(at, nodes[-1].reach * nodes[-1].actions[action]))
        return nodes

    def links(self, player: int, key: str) -> Links:
        slots, keys = self._contents.slots, self._contents.labels.infoset_keys
        infoset = above = self._index.infoset(player, key)
        before: list[tuple[str, str]] = []
        while (slot := int(slots.parent[above])) < slots.count:
            above = int(slots.first.searchsorted(slot, "right")) - 1
            before.insert(0, (keys[above], self._index.actions(above)[slot - slots.first[above]]))
        own, actions = self._index.slots(infoset), self._index.actions(infoset)
        after: dict[str, list[str]] = {action: [] for action in actions}
        follows = (own.start <= slots.parent) & (slots.parent < own.stop)
        for below in map(int, np.flatnonzero(follows)):
            after[actions[slots.parent[below] - own.start]].append(keys[below])
        return Links(before, after)

    def _keys_from(self, player: int, start: int) -> tuple[Iterator[str], int]:
        own = self._contents.slots.infosets_of(player)
        return map(self._contents.labels.infoset_keys.__getitem__, own[start:]), len(own)

    def _require(self, player: int, key: str) -> None:
        if key not in self._index.infosets[player]:  # without the search for a hint
            raise NotFoundError(key)

    def _node(self, at: int, reach: float) -> Node:
        contents, tree = self._contents, self._contents.tree
        actor, leaves = int(tree.actor[at]), contents.leaves_in(contents.situation)
        if actor == LEAF:
            own = np.ravel(leaves.payoff[..., tree.leaf_nodes.searchsorted(at)]).tolist()
            total = contents.summary.constant_sum
            return Node(actor, reach, payoffs=own if total is None else [*own, total - own[0]])
        if actor == CHANCE:
            chances = tree.probability[tree.children(at)] if at else leaves.root
            names = self._index.node_actions(at)
            return Node(actor, reach, None, dict(zip(names, chances.tolist(), strict=True)))
        key = contents.labels.infoset_keys[tree.infoset[at]]
        return Node(actor, reach, key, self._policy.strategy(actor, key))
