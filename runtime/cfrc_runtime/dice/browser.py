"""Browse Liar's Dice, as a tree in which chance first gives each player a hand."""

from collections.abc import Iterator, Sequence
from itertools import islice

from cfrc_formats.base import CHANCE, LEAF
from cfrc_runtime.dice.policy import DicePolicy
from cfrc_runtime.solve.browsing import Browser, Links, Node, action_number


class DiceBrowser(Browser):
    def __init__(self, policy: DicePolicy) -> None:
        self._policy, self._keys = policy, policy.contents.keys

    def walk(self, path: Sequence[str]) -> list[Node]:
        nodes, taken = [self._node([], 1.0)], list[int]()
        for action in path:
            number = action_number(nodes[-1], action)
            taken.append(number if len(taken) < 2 else self._keys.names.index(action))
            nodes.append(self._node(taken, nodes[-1].reach * nodes[-1].actions[action]))
        return nodes

    def links(self, player: int, key: str) -> Links:
        keys, (hand, line) = self._keys, self._keys.infoset(player, key)
        earlier = range(player, len(line), 2)
        return Links(
            [(keys.key(hand, line[:at]), keys.names[line[at]]) for at in earlier],
            {
                keys.names[own]: [
                    keys.key(hand, (*line, own, theirs))
                    for theirs in range(own + 1, len(keys.names) - 1)
                ]
                for own in keys.legal(line)
            },
        )

    def _keys_from(self, player: int, start: int) -> tuple[Iterator[str], int]:
        hands = len(self._keys.hands)
        lines = (line for line in self._keys.lines() if len(line) % 2 == player)
        rest = islice(lines, start // hands, None)
        keys = (self._keys.key(hand, line) for line in rest for hand in range(hands))
        total = hands * self._policy.contents.summary.decision_nodes // 2
        return islice(keys, start % hands, None), total

    def _require(self, player: int, key: str) -> None:
        self._keys.infoset(player, key)

    def _node(self, taken: list[int], reach: float) -> Node:
        """`taken` is both hands, and then the actions."""
        contents, line = self._policy.contents, tuple(taken[2:])
        if len(taken) < 2:
            weights = contents.situation.weights[len(taken)]
            chances = zip(self._keys.hands, (weights / weights.sum()).tolist(), strict=True)
            return Node(CHANCE, reach, None, dict(chances))
        player = len(line) % 2
        if line and line[-1] == contents.summary.bids:
            won = float(contents.game.truths[line[-2], taken[0], taken[1]])  # by the last bidder
            return Node(LEAF, reach, payoffs=[-won, won] if player else [won, -won])
        key = self._keys.key(taken[player], line)
        return Node(player, reach, key, self._policy.strategy(player, key))
