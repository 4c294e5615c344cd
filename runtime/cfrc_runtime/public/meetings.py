"""Sums over the opposing hands that each hand can meet, on the host, with no pair listed."""

from weakref import WeakKeyDictionary

import numpy as np

from cfrc_formats.base import Array, Float64, Int16
from cfrc_formats.base.runs import sums
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.public.lanes import blocker_pairs, same_hands

_STRENGTHS = 2**16
_MADE: WeakKeyDictionary[PublicProgram, tuple["Meetings", "Meetings"]] = WeakKeyDictionary()


class Meetings:
    """A hand meets all, less those with either of its blockers, plus the one that has both.

    A reach is [the opponent's hands] or rows of those, and gives the same of the player's.
    """

    __array_ufunc__ = None  # so that NumPy leaves `@` to `__rmatmul__`

    def __init__(self, program: PublicProgram, player: int) -> None:
        self._own, self._theirs = (blocker_pairs(program, p) for p in (player, 1 - player))
        self._same = same_hands(self._own, self._theirs)[:-1]
        self._blockers = 1 + int(max(self._own.max(), self._theirs.max()))

    @classmethod
    def of(cls, program: PublicProgram, player: int) -> "Meetings":
        """Made once, for as long as the program lasts."""
        if program not in _MADE:
            _MADE[program] = cls(program, 0), cls(program, 1)
        return _MADE[program][player]

    def __rmatmul__(self, reach: Array) -> Float64:
        """As with the matrix of the pairs that can meet."""
        held = sums(self._theirs.ravel(), np.repeat(reach.T, 2, axis=0), self._blockers).T
        taken = held[..., self._own[:, 0]] + held[..., self._own[:, 1]]
        return np.asarray(reach.sum(axis=-1, keepdims=True) - taken + self._of_same(reach))

    def below(self, reach: Array, own: Int16, theirs: Int16) -> tuple[Float64, Float64]:
        """Of the hands that are weaker, and of those not stronger, from both players' strengths."""
        # One sorted list has each hand thrice: among all, and among the holders of each blocker.
        asked, listed = (
            np.vstack([np.zeros(len(pairs), np.int64), pairs.T + 1]) * _STRENGTHS
            for pairs in (self._own, self._theirs)
        )
        order = np.argsort(keys := (listed + theirs + 1).ravel())
        keys, running = keys[order], np.zeros((*reach.shape[:-1], len(order) + 1))
        np.cumsum(reach[..., order % len(theirs)], axis=-1, out=running[..., 1:])

        def before(strength: Array | int) -> Float64:
            of_all, first, second = (running[..., at] for at in keys.searchsorted(asked + strength))
            return np.asarray(of_all - first - second)

        none = before(0)
        return before(own + 1) - none, before(own + 2) - none + self._of_same(reach)

    def _of_same(self, reach: Array) -> Array:
        return np.asarray(reach[..., self._same] * (self._same >= 0))
