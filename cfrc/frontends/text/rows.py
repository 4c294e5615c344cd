"""Walk a game node by node, for the writers."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import CHANCE, LEAF, GameSpec, Int64, Progress, numbered_within, offsets

CACHE_SIZE = 2**14  # for labels and probabilities, which repeat from node to node
_BATCH = 2**15  # nodes between reports of progress


class Row(NamedTuple):
    node: int
    actor: int
    infoset: int
    children: list[int]
    actions: tuple[str, ...]  # escaped, non-blank and distinct
    numbers: tuple[float, ...]  # a chance node's probabilities, or a leaf's payoffs


def rows(game: GameSpec, escape: Callable[[str], str], progress: Progress) -> Iterator[Row]:
    """The nodes in preorder."""

    @lru_cache(CACHE_SIZE)
    def name_actions(actions: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(map(escape, _distinct([game.action_labels[action] for action in actions])))

    nodes = len(game.parent)
    child = np.argsort(game.parent, kind="stable")[1:]  # [edges] -> node
    start = offsets(np.bincount(game.parent[1:], minlength=nodes))  # [nodes + 1] -> edge
    action, probability = game.action[child], game.probability[child]  # [edges]
    payoffs = iter(game.payoffs)
    for first in range(0, nodes, _BATCH):
        for node, actor in enumerate(game.actor[first : first + _BATCH].tolist(), first):
            if actor == LEAF:
                yield Row(node, actor, -1, [], (), tuple(next(payoffs).tolist()))
                continue
            edges = slice(start.item(node), start.item(node + 1))
            names = name_actions(tuple(action[edges].tolist()))
            numbers = tuple(probability[edges].tolist()) if actor == CHANCE else ()
            yield Row(node, actor, game.infoset.item(node), child[edges].tolist(), names, numbers)
        progress("writing", min(first + _BATCH, nodes), nodes)


def infoset_ranks(game: GameSpec) -> tuple[Int64, Int64]:
    """The infosets by player and then number, and [infosets] the place among its player's."""
    owner, rank = np.empty((2, len(game.infoset_labels)), np.int64)
    decisions = game.actor >= 0
    owner[game.infoset[decisions]] = game.actor[decisions]
    order = np.lexsort((game.infoset_numbers, owner))
    rank[order] = numbered_within(owner[order])
    return order, rank


def _distinct(labels: list[str]) -> list[str]:
    """Other readers know actions by label, so a blank or shared one becomes `#position`."""
    uses = Counter(labels)
    names = [
        label if label.strip() and uses[label] == 1 else f"#{position}"
        for position, label in enumerate(labels)
    ]
    if len(set(names)) < len(names):
        return [f"#{position}" for position in range(len(names))]
    return names
