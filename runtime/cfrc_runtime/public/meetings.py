"""Sums over the opposing hands that each hand can meet, on the host, with no pair listed."""

from functools import cached_property

import numpy as np

from cfrc_formats.base import Array, Float64, Int16
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.public.lanes import _blocker_pairs, _same_hands

_STRENGTHS = 2**16


class Meetings:
    """A hand meets all, less those with either of its blockers, plus the one that has both.

    A reach is [..., the opponent's hands], and what it gives is [..., the player's hands].
    """

    __array_ufunc__ = None  # so that NumPy leaves `@` to `__rmatmul__`

    def __init__(self, program: PublicProgram, player: int) -> None:
        self._own, self._theirs = (_blocker_pairs(program, p) for p in (player, 1 - player))
        self._same = _same_hands(self._own, self._theirs)[:-1]

    def __rmatmul__(self, reach: Array) -> Float64:
        """As with the matrix of the pairs that can meet."""
        held = reach @ self._holds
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
        keys, sums = keys[order], np.zeros((*reach.shape[:-1], len(order) + 1))
        np.cumsum(reach[..., order % len(theirs)], axis=-1, out=sums[..., 1:])

        def before(strength: Array | int) -> Float64:
            of_all, first, second = (sums[..., at] for at in keys.searchsorted(asked + strength))
            return np.asarray(of_all - first - second)

        none = before(0)
        return before(own + 1) - none, before(own + 2) - none + self._of_same(reach)

    def _of_same(self, reach: Array) -> Array:
        return np.asarray(reach[..., self._same] * (self._same >= 0))

    @cached_property
    def _holds(self) -> Float64:
        """[the opponent's hands, blockers]"""
        holds = np.zeros((len(self._theirs), 1 + max(self._own.max(), self._theirs.max())))
        np.put_along_axis(holds, self._theirs, 1, axis=1)
        return holds
