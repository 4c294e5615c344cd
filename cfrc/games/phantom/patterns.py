"""The lists of tries that match each of many patterns, as unions that share their parts.

A pattern has two sets of stones, as bits, for each turn: those that may be tried on the way, in
any number and order, and those of which one ends the turn. No stone is tried twice. A *state* is
some tries and what they leave of a pattern. Patterns that come to the same state share its union.
"""

import numpy as np

from cfrc_formats.base import Array, Int64, Record, offsets

_STONE_BITS = 4


class Tries(Record):
    """The lists of one length."""

    before: Int64  # [lists] -> the list without its last try
    stone: Int64  # [lists] that it tries last
    listed: Int64  # -> the lists that end a pattern


class Matched(Record):
    """The sets are numbered as in `Sets`. The listed ones are those of `tries`, in order."""

    tries: list[Tries]  # from the lists of one try up
    sizes: Int64
    members: Int64
    sets: Int64  # [patterns] -> set


def match(groups: list[Array]) -> Matched:
    """Each group is [patterns, turns, 2], with one turn at least."""
    turns = max(group.shape[1] for group in groups)
    rest = np.concatenate([np.pad(g, ((0, 0), (0, turns - g.shape[1]), (0, 0))) for g in groups])
    first, tops = _distinct(prefix := np.zeros(len(rest), np.int64), rest)
    prefix, rest = prefix[first], rest[first]
    tries, sizes, children, is_done = [], [], [tops], [np.zeros(len(rest), np.bool_)]
    while len(rest):
        allowed = rest[:, 0, 0] | rest[:, 0, 1]
        state, stone = np.nonzero(
            allowed[:, None] >> np.arange(int(allowed.max()).bit_length(), dtype=np.int16) & 1
        )
        bit, rest = (1 << stone).astype(np.int16), rest[state]
        ends = rest[:, 0, 1] & bit > 0
        rest[ends] = np.pad(rest[ends, 1:], ((0, 0), (0, 1), (0, 0)))
        rest &= ~bit[:, None, None]
        lists, prefix = np.unique(prefix[state] << _STONE_BITS | stone, return_inverse=True)
        first, child = _distinct(prefix, rest)
        prefix, rest, done = prefix[first], rest[first], rest[first, 0, 1] == 0
        tries.append(Tries(*np.divmod(lists, 1 << _STONE_BITS), prefix[done]))
        sizes.append(np.bitwise_count(allowed))
        children.append(child)
        is_done.append(done)
        prefix, rest = prefix[~done], rest[~done]
    # Unions come after their members, so the longest lists' are first.
    listed = offsets(np.array([done.sum() for done in is_done]))
    unions = listed[-1] + offsets(np.array([(~done).sum() for done in is_done[::-1]]))[-2::-1]
    sets = [
        np.where(done, listed[at] + np.cumsum(done), unions[at] + np.cumsum(~done))[child] - 1
        for at, (done, child) in enumerate(zip(is_done, children, strict=True))
    ]
    return Matched(tries, np.concatenate(sizes[::-1]), np.concatenate(sets[:0:-1]), sets[0])


def _distinct(prefix: Int64, rest: Array) -> tuple[Int64, Int64]:
    """The first of each distinct state, in the order of the prefixes, and [states] -> that list."""
    key = prefix
    for column in rest.reshape(len(rest), -1).T:
        if bits := int(column.max()).bit_length():
            if int(key.max()).bit_length() + bits > 63:
                key = np.unique(key, return_inverse=True)[1]
            key = key << bits | column
    _, first, which = np.unique(key, return_index=True, return_inverse=True)
    return first, which
