"""The strategy of Liar's Dice, read one public node at a time."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from cfrc_formats.base import Float64
from cfrc_formats.contents import DiceContents
from cfrc_formats.dice.keys import DiceKeys, Line
from cfrc_formats.pack import Pack
from cfrc_runtime.public.locks import NodeLock, obeying

_LINES_REMEMBERED = 256


class DicePolicy:
    def __init__(self, pack: Pack, contents: DiceContents) -> None:
        self.pack, self.contents, self._keys = pack, contents, contents.keys
        self._averages = contents.strategy
        self.at = lru_cache(_LINES_REMEMBERED)(self._read)

    def strategy(self, player: int, key: str) -> dict[str, float]:
        hand, line = self._keys.infoset(player, key)
        return dict(zip(self._keys.actions(line), self.at(line)[hand].tolist(), strict=True))

    def keys(self, player: int) -> Iterator[str]:
        lines = (line for line in self._keys.lines() if len(line) % 2 == player)
        hands = range(len(self._keys.hands))
        return (self._keys.key(hand, line) for line in lines for hand in hands)

    def _read(self, line: Line) -> Float64:
        """[hands, actions] probabilities."""
        average = self._averages[f"average.0.{len(line) % 2}"]
        (street,) = self.contents.game.public.streets
        first, width = int(street.tree.first_row[self._keys.node(line)]), average.shape[-1]
        rows = average.read(first * width, (first + len(self._keys.legal(line))) * width)
        weights = rows.reshape(-1, width).T[: len(self._keys.hands)].astype(np.float64)
        lock = self.contents.situation.locks.get(line, np.zeros(weights.shape))
        weights = obeying(_imposed(lock), weights)
        shares: Float64 = weights / weights.sum(axis=1, keepdims=True)
        return shares


def node_locks(keys: DiceKeys, locks: Mapping[Line, Float64]) -> tuple[NodeLock, ...]:
    return tuple(NodeLock(0, 0, keys.node(line), _imposed(lock)) for line, lock in locks.items())


def _imposed(lock: Float64) -> Float64:
    """One of `DiceSituation.locks`, as a `NodeLock` has it."""
    return np.where(lock.any(axis=1, keepdims=True), lock, -1.0)
