"""Run a rule over the sequence form, a level at a time, in NumPy or in torch.

An array's first axis counts slots, sequences, entries or infosets. Torch's may have a second,
which counts instances.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfrc_formats.tree.sequence import SequenceProgram
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.devices.arrays import Buffer, Library
from cfrc_runtime.rules.builtin import BEST_RESPONSE, PLAY
from cfrc_runtime.rules.to_arrays import ArrayRun
from cfrc_runtime.rules.trace import ACTIONS, MEAN, PLAN, STRATEGY, VALUE, Trace


class Level(NamedTuple):
    infosets: slice
    slots: slice


class SequenceForm:
    def __init__(self, slots: Slots, program: SequenceProgram, library: Library | None = None):
        self._library = library = library or Library()
        self._infoset, self._parent, self._row, self._column = map(
            library.convert, (slots.infoset, slots.parent, program.row, program.column)
        )
        self._actions = library.convert(slots.actions.astype(np.float64))
        self._levels = [
            Level(slice(first, end), slice(int(slots.first[first]), int(slots.first[end])))
            for first, end in pairwise(slots.level_start.tolist())
        ]

    def average_strategy(self, average: Buffer, start: Buffer, locked: Buffer) -> Buffer:
        """[slots]. It is `start` at the [infosets] that are locked, or that were never reached."""
        where = self._library.module.where
        total = self._library.totals(average, self._infoset, len(locked)) * ~locked
        shares = average / (total + (total == 0))[self._infoset]
        return where((total > 0)[self._infoset], shares, start)

    def plan(self, strategy: Buffer) -> Buffer:
        """[sequences] the product of the player's own probabilities along each."""
        plan = self._library.zeros(len(strategy) + 2, strategy) + 1
        for level in self._levels:
            above = plan[self._parent[self._infoset[level.slots]]]
            plan[level.slots] = strategy[level.slots] * above
        return plan

    def by_sequence(self, first: Buffer, second: Buffer) -> Buffer:
        """[sequences] the totals of each player's [entries]."""
        sequences = len(self._infoset) + 2
        totals = self._library.totals(first, self._row, sequences)
        totals += self._library.totals(second, self._column, sequences)
        return totals

    def below(self, amounts: Buffer) -> Buffer:
        """[infosets] the total of the [sequences] amounts below each. It uses them up."""
        below = self._library.zeros(len(self._parent), amounts)
        for infosets, slots in reversed(self._levels):
            owner, count = self._infoset[slots] - infosets.start, infosets.stop - infosets.start
            below[infosets] = self._library.totals(amounts[slots], owner, count)
            self._library.add_at(amounts, self._parent[infosets], below[infosets])
        return below

    def score(
        self, strategy: Buffer, payoffs: Sequence[Buffer], locked: Buffer, best: bool = False
    ) -> tuple[Buffer, Buffer]:
        """Counterfactual values. The last two sequences are empty, so theirs are the game's."""
        return self.sweep(BEST_RESPONSE if best else PLAY, strategy, payoffs, locked)

    def sweep(
        self,
        rule: Trace,
        strategy: Buffer,
        payoffs: Sequence[Buffer],
        locked: Buffer,
        visit: Callable[[ArrayRun, Level], None] | None = None,
    ) -> tuple[Buffer, Buffer]:
        """[sequences] values and [infosets] results, given [players][entries] payoffs.

        `visit` may give the rule its states and factors at each level, and take its outputs.
        """
        library, plan = self._library, self.plan(strategy)
        value = self.by_sequence(payoffs[0] * plan[self._column], payoffs[1] * plan[self._row])
        results = library.zeros(len(locked), strategy)
        for level in reversed(self._levels):
            run = self._run(rule, level, value[level.slots], strategy, plan)
            if visit:
                visit(run, level)
            result = run[rule.result]
            if rule.result != MEAN:
                result = library.module.where(locked[level.infosets], run[MEAN], result)
            results[level.infosets] = result
            library.add_at(value, self._parent[level.infosets], result)
        return value, results

    def _run(
        self, rule: Trace, level: Level, value: Buffer, strategy: Buffer, plan: Buffer
    ) -> ArrayRun:
        owner = self._infoset[level.slots] - level.infosets.start
        actions = self._actions[level.infosets]
        given = {
            VALUE: lambda: value,
            STRATEGY: lambda: strategy[level.slots],
            PLAN: lambda: plan[level.slots],
            MEAN: lambda: self._library.totals(strategy[level.slots] * value, owner, len(actions)),
            ACTIONS: lambda: actions,
        }
        return ArrayRun(rule, self._library, owner, len(actions), given)
