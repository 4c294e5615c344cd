"""Find one's way about a game that goes by keys: along its tree, or among its infosets."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from cfrc_formats.base import NotFoundError
from cfrc_runtime.solve.numbers import listed_keys

_MOST_READ = 50_000  # keys in one search, which so takes about a second at worst


@dataclass(frozen=True)
class Node:
    actor: int  # a player, CHANCE or LEAF
    reach: float  # the probability of this very history
    key: str | None = None  # of its infoset
    actions: dict[str, float] = field(default_factory=dict)  # each one's probability
    payoffs: list[float] = field(default_factory=list)  # [players] at a leaf


@dataclass(frozen=True)
class Found:
    keys: list[str]
    read: int  # how many of the player's keys have been read, which is where to go on
    total: int


@dataclass(frozen=True)
class Links:
    """Among one player's infosets."""

    before: list[tuple[str, str]]  # the keys on the way here, each with the action taken there
    after: dict[str, list[str]]  # for each action, the keys at which the player may act next


class Browser(ABC):
    @abstractmethod
    def walk(self, path: Sequence[str]) -> list[Node]:
        """The root, and the node after each action."""

    @abstractmethod
    def links(self, player: int, key: str) -> Links: ...

    @abstractmethod
    def _keys_from(self, player: int, start: int) -> tuple[Iterator[str], int]:
        """And how many the player has in all."""

    @abstractmethod
    def _require(self, player: int, key: str) -> None:
        """Raise NotFoundError unless the player has it."""

    def search(self, player: int, text: str, start: int, count: int) -> Found:
        keys, total = self._keys_from(player, start)
        found, read, wanted = list[str](), start, text.casefold()
        if text and not start:
            with suppress(NotFoundError):
                self._require(player, text)
                found.append(text)
        for key in islice(keys, _MOST_READ):
            if len(found) >= count:
                break
            read += 1
            if wanted in key.casefold() and not (text and key == text):
                found.append(key)
        return Found(found, read, total)


def action_number(node: Node, action: str) -> int:
    if action not in (actions := list(node.actions)):
        legal = f"only {listed_keys(actions)}" if actions else "as the game is over"
        raise NotFoundError(f"there is no action {action!r} here, {legal}")
    return actions.index(action)
