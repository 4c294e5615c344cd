"""Check tokens against a grammar given as a table of states, and find each node's fields."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from cfrc.frontends.text.numbers import read_players
from cfrc.frontends.text.tokens import Tokens
from cfrc_formats.base import CHANCE, LEAF, Array, Bool, Bytes, Int32, Int64, Record
from cfrc_runtime.devices.cpu.jit import jit

# A state is named for the token that leads to it. It has what a message says is expected next,
# and the state that each kind of token leads to. Reading starts in the first.
Grammar = Mapping[str, tuple[str, Mapping[int, str]]]

_KINDS = 16
_FAULT = 255


class Lists(Record):
    """A list of tokens for each node or line."""

    items: Int64  # [items] -> token, one list after another
    start: Int64  # [lists + 1] -> item

    @cached_property
    def counts(self) -> Int64:
        return np.diff(self.start)

    def __getitem__(self, index: int) -> Int64:
        return self.items[self.start[index] : self.start[index + 1]]

    def differ(self, values: Array, these: Array, those: Array) -> Bool:
        """[pairs] whether lists these[i] and those[i] are unlike in their [items] values."""
        return _differ(values, self.start, these.astype(np.int64), those.astype(np.int64))


class Nodes(Record):
    """In the order of the file."""

    token: Int64  # [nodes] -> the token that says which kind of node it is
    actor: Int64  # [nodes] a player from 0, or CHANCE or LEAF
    actions: Lists  # [nodes]
    payoffs: Lists  # [nodes]


class Parse:
    """The state that each token from `first` on leads to. `kinds` is [words] -> kind of token."""

    def __init__(self, tokens: Tokens, grammar: Grammar, kinds: Bytes, first: int = 0) -> None:
        self._tokens, self._names = tokens, list(grammar)
        table = np.full((_KINDS, len(grammar)), _FAULT, np.uint8)  # [kinds, states] -> state
        for state, (_, moves) in enumerate(grammar.values()):
            table[list(moves), state] = [self._names.index(name) for name in moves.values()]
        self._state = np.zeros(len(tokens.word), np.uint8)  # [tokens + 1]
        at = _follow(table, kinds, tokens.word, first, self._state)
        if at < len(tokens.word):
            message = f"expected {grammar[self._names[self._state[at - 1]]][0]}, found "
            if tokens.syntax.opens_node(tokens.word[: at + 1])[-1:].any():
                raise tokens.error(at - 1, message + "the next node")
            raise tokens.error(at, message + tokens.show(at))

    def has(self, at: Int64 | slice, *names: str) -> Bool:
        """[at] whether each token leads to one of these states."""
        state = self._state[at]
        found: Bool = state == self._names.index(names[0])
        for name in names[1:]:
            found |= state == self._names.index(name)
        return found

    def where(self, *names: str) -> Int64:
        return np.flatnonzero(self.has(slice(None), *names))

    def lists(self, heads: Int64, *names: str) -> Lists:
        """[heads] the tokens of these states from each head up to the next."""
        items = self.where(*names)
        return Lists(items, _starts(items, heads))

    def forget(self, at: Int64) -> None:
        self._state[at] = 0

    def nodes(self, players: int | None, player_at: int, *actions: str) -> Nodes:
        """A player's number comes `player_at` tokens on; `actions` are the states of labels."""
        token = self.where("chance", "player", "leaf")
        actor, moves = np.where(self.has(token, "chance"), CHANCE, LEAF), self.has(token, "player")
        actor[moves] = read_players(self._tokens, token[moves] + player_at, players) - 1
        return Nodes(token, actor, self.lists(token, *actions), self.lists(token, "payoff"))


@jit
def _follow(table: Bytes, kinds: Bytes, word: Int32, first: int, states: Bytes) -> int:
    """Fill `states`, and return the token at which that stops."""
    state = np.uint8(0)
    for at in range(np.uint64(first), np.uint64(len(word))):
        state = table[kinds[np.uint64(word[at])], state]
        if state == _FAULT:
            return np.int64(at)  # type: ignore[return-value]
        states[at] = state
    return len(word)


@jit
def _starts(items: Int64, heads: Int64) -> Int64:
    """[heads + 1] how many items precede each head. A merge, which outruns `searchsorted`."""
    start, item = np.full(len(heads) + 1, len(items)), 0
    for head in range(len(heads)):
        while item < len(items) and items[item] < heads[head]:
            item += 1
        start[head] = item
    return start


@jit
def _differ(values: Array, start: Int64, these: Int64, those: Int64) -> Bool:
    unlike = np.zeros(len(these), np.bool_)
    for pair in range(len(these)):
        ours, theirs = start[these[pair]], start[those[pair]]
        count = start[these[pair] + 1] - ours
        unlike[pair] = start[those[pair] + 1] - theirs != count
        for offset in range(0 if unlike[pair] else count):
            unlike[pair] |= values[ours + offset] != values[theirs + offset]
    return unlike
