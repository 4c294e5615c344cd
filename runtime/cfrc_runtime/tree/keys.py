"""Find an explicit game's infosets, actions and nodes by the keys that users know them by."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import LEAF, Float64, NotFoundError
from cfrc_formats.contents import TreeContents
from cfrc_runtime.solve.numbers import as_probabilities, check_player, listed_keys

_KEYS_SEARCHED_FOR_A_HINT = 5000


class Play(NamedTuple):
    """What a strategy says of one infoset."""

    player: int
    key: str
    strategy: Mapping[str, float]
    where: str = ""  # such as "line 7"


class KeyIndex:
    def __init__(self, contents: TreeContents) -> None:
        self._contents = contents

    @cached_property
    def infosets(self) -> list[Mapping[str, int]]:
        """[player] key -> infoset."""
        return self._contents.labels.index(self._contents.slots)

    def infoset(self, player: int, key: str) -> int:
        known = self.infosets[check_player(player, len(self.infosets))]
        if not isinstance(key, str):
            raise NotFoundError(f"an infoset's key is a string, not {key!r}")
        if (infoset := known.get(key)) is not None:
            return infoset
        raise NotFoundError(f"player {player} has no infoset {key!r}{self._hint(player, key)}")

    def _hint(self, player: int, key: str) -> str:
        if holders := [other for other, own in enumerate(self.infosets) if key in own]:
            return f"; player {holders[0]} has"
        known = self.infosets[player]
        close = [each for each in (key.strip(), f"{key} ") if each in known]
        close = close or difflib.get_close_matches(
            key, list(islice(known, _KEYS_SEARCHED_FOR_A_HINT))
        )
        return f"; did you mean {close[0]!r}?" if close else ""

    def slots(self, infoset: int) -> slice:
        return slice(*self._contents.slots.first[infoset : infoset + 2])

    def actions(self, infoset: int) -> list[str]:
        labels = self._contents.labels
        return [labels.action_keys[at] for at in labels.slot_action[self.slots(infoset)].tolist()]

    def probabilities(
        self, infoset: int, strategy: Mapping[str, float] | Sequence[float]
    ) -> Float64:
        """[actions] from one number for each, or from a mapping in which those left out get 0."""
        where = f"infoset {self._contents.labels.infoset_keys[infoset]!r}"
        return as_probabilities(strategy, self.actions(infoset), where)

    def branches(self) -> list[str]:
        """The keys of the root's actions."""
        return self.node_actions(0)

    def leaf(self, path: Iterable[str]) -> int:
        tree, node, followed = self._contents.tree, 0, list[str]()
        for action in path:
            actions = self.node_actions(node)
            if action not in actions:
                legal = f"only {listed_keys(actions)}" if actions else "as the game is over"
                raise NotFoundError(f"there is no action {action!r} after {followed}, {legal}")
            node = int(tree.children(node)[actions.index(action)])
            followed.append(action)
        if tree.actor[node] != LEAF:
            following = listed_keys(self.node_actions(node))
            raise NotFoundError(f"{followed} is no leaf: next is {following}")
        return int(np.searchsorted(tree.leaf_nodes, node))

    def node_actions(self, node: int) -> list[str]:
        actions = self._contents.node_action[self._contents.tree.children(node)]
        return [self._contents.labels.action_keys[action] for action in actions.tolist()]


def describe_infoset(contents: TreeContents, infoset: int) -> str:
    player = contents.slots.player_of(infoset)
    number = f"number {infoset - contents.slots.player_start[player]}"
    if "labels" not in contents.sections:
        return f"player {player}, infoset {number}"
    return f"player {player}, infoset {contents.labels.infoset_keys[infoset]!r:.200} ({number})"
