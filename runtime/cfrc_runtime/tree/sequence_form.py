"""A game's sequence form, laid out for a solver of linear programs."""

from typing import Any, NamedTuple

import numpy as np

from cfrc_formats.base import ArgumentError, Float64, Int64, PathLike
from cfrc_formats.pack import Pack, as_pack
from cfrc_formats.tree.factored import FactoredProgram
from cfrc_formats.tree.sequence import MatrixProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.solve.numbers import as_numbers, check_player
from cfrc_runtime.tree import profiles
from cfrc_runtime.tree.problem import tree_problem
from cfrc_runtime.tree.sweeps import Sweeps


class Sparse(NamedTuple):
    """An array by its coordinates, none of which comes twice."""

    data: Float64  # [items]
    coords: tuple[Int64, ...]  # [axes][items]
    shape: tuple[int, ...]

    def toarray(self) -> Float64:
        array = np.zeros(self.shape)
        array[self.coords] = self.data
        return array

    def to_scipy(self) -> Any:
        """As a `coo_array`. It needs SciPy."""
        from scipy.sparse import coo_array

        return coo_array((self.data, self.coords), self.shape)


class SequenceForm:
    """With the pack's saved payoffs, ranges and locks.

    A player's sequence 0 is the empty one, and the others are the actions of `Policy.arrays`.
    """

    def __init__(self, pack: Pack | PathLike) -> None:
        self._contents = tree_problem(as_pack(pack), "the sequence form").contents
        self._slots, self.shape = self._contents.slots, self._contents.summary.sequences

    def payoffs(self, player: int = 0) -> Sparse:
        """A, with an axis for each player: the value is its product with all their plans."""
        contents, program = self._contents, self._contents.sequence
        if isinstance(program, FactoredProgram):
            raise ArgumentError("a factored game's A is not listed: use Evaluator.action_values")
        coefficients = contents.coefficients_in(contents.situation)
        own = coefficients.by_player(contents.summary.constant_sum)[self._player(player)]
        entries = np.flatnonzero(own)
        if isinstance(program, MatrixProgram):
            coords = [axis + 1 for axis in np.unravel_index(entries, program.shape)]
        else:
            coords = [self._numbered(p, each[entries]) for p, each in enumerate(program.sequences)]
        return Sparse(own[entries], tuple(coords), self.shape)

    def constraints(self, player: int) -> tuple[Sparse, Float64]:
        """E and e: a plan is any x >= 0 with E x = e.

        Row 0 holds the empty sequence at 1. Then comes a row for each infoset, or for each action
        of one that is locked.
        """
        slots, locks = self._slots, self._contents.situation.locks
        own = slots.slots_of(player := self._player(player))
        infoset, slot = slots.infoset[own], np.arange(own.start, own.stop)
        is_locked = slots.locked(locks)[infoset]
        opens_row = is_locked | (slot == slots.first[infoset])
        row = np.cumsum(opens_row)
        share = np.where(is_locked, 0 if locks is None else locks[own], 1)[opens_row]
        parent = self._numbered(player, slots.parent[infoset[opens_row]])
        rows = np.concatenate([[0], row, row[opens_row]])
        columns = np.concatenate([np.arange(len(slot) + 1), parent])
        shape = len(parent) + 1, self.shape[player]
        data = np.concatenate([np.ones(len(slot) + 1), -share])
        return Sparse(data, (rows, columns), shape), np.eye(1, shape[0])[0]

    def plan(self, player: int, strategy: Buffer) -> Float64:
        """The product of the player's own probabilities along each sequence."""
        profile = [strategy if p == self._player(player) else None for p in range(len(self.shape))]
        sweeps = Sweeps(self._slots, self._contents.sequence)
        plans = sweeps.plan(profiles.single(self._contents, profile))
        return np.append(1.0, plans[self._slots.slots_of(player)])

    def strategy(self, player: int, plan: Buffer) -> Float64:
        """The reverse. It plays evenly where the plan never goes, and reads negatives as 0."""
        own, weights = self._slots.slots_of(self._player(player)), np.zeros(self._slots.count)
        weights[own] = as_numbers(plan, self.shape[player], "a plan", "sequence")[1:].clip(min=0)
        return self._slots.normalised(weights)[own]

    def _player(self, player: int) -> int:
        return check_player(player, len(self.shape))

    def _numbered(self, player: int, sequences: Buffer) -> Int64:
        """From the pack's numbering to the player's own."""
        start = np.int64(self._slots.slots_of(player).start)
        return np.where(sequences < self._slots.count, sequences - start + 1, 0)
