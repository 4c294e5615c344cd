"""Run a rule over the sequence form, a level at a time, in NumPy or in torch.

An array's first axis counts slots, sequences, entries or infosets. Torch's may have a second,
which counts instances.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial, reduce
from itertools import accumulate, chain, pairwise
from operator import add, mul
from typing import NamedTuple, cast

import numpy as np

from cfrc_formats.base import owners
from cfrc_formats.tree.factored import FactoredProgram, Program
from cfrc_formats.tree.sequence import MatrixProgram, SequenceProgram
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.devices.arrays import Buffer, Library
from cfrc_runtime.rules.builtin import BEST_RESPONSE, PLAY
from cfrc_runtime.rules.to_arrays import ArrayRun
from cfrc_runtime.rules.trace import ACTIONS, MEAN, PLAN, STRATEGY, VALUE, Trace
from cfrc_runtime.tree.circuits import Circuit, list_circuits


class Level(NamedTuple):
    infosets: slice
    slots: slice


class _Circuit:
    """A `Circuit` in a library's own arrays."""

    def __init__(self, circuit: Circuit, library: Library) -> None:
        self._library, self._rows = library, len(circuit.inputs) + len(circuit.start) - 1
        self._inputs, self._outputs = map(
            library.convert, (circuit.inputs, circuit.outputs.ravel())
        )
        self._stages = []
        for first, end in pairwise(circuit.stage_start.tolist()):
            start = circuit.start[first : end + 1]
            own = slice(start[0], start[-1])
            tables = owners(start), circuit.source[own], circuit.entry[own]
            self._stages.append((end - first, *map(library.convert, tables)))

    def add_to(self, gradient: Buffer, factors: Buffer, plan: Buffer) -> None:
        """`factors` is [entries + 1], and its last is 1."""
        library, done = self._library, len(inputs := plan[self._inputs])
        rows = library.zeros(self._rows, inputs)
        rows[:done] = sums = inputs
        for count, owner, source, entry in self._stages:
            sums = library.totals(rows[source] * factors[entry][:, None], owner, count)
            rows[done : done + count], done = sums, done + count
        library.add_at(gradient, self._outputs, sums.reshape(-1, *plan.shape[1:]))


class Sweeps:
    def __init__(self, slots: Slots, program: Program, library: Library | None = None):
        self._library = library = library or Library()
        self._infoset, self._parent = map(library.convert, (slots.infoset, slots.parent))
        self._players, self._sequences = range(slots.players), slots.sequences
        self._shape = program.shape if isinstance(program, MatrixProgram) else None
        self._factored = program if isinstance(program, FactoredProgram) else None
        listed = program.sequences if isinstance(program, SequenceProgram) else ()
        self._entries = [library.convert(own) for own in listed]  # [players][entries] -> sequence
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
        plan = self._library.zeros(self._sequences, strategy) + 1
        for level in self._levels:
            above = plan[self._parent[self._infoset[level.slots]]]
            plan[level.slots] = strategy[level.slots] * above
        return plan

    def by_sequence(self, amounts: Iterable[Buffer]) -> Buffer:
        """[sequences] the totals of each player's [entries] of a sparse A."""
        pairs = zip(amounts, self._entries, strict=True)
        return reduce(add, (self._library.totals(*pair, self._sequences) for pair in pairs))

    def gradient(self, payoffs: Sequence[Buffer], plan: Buffer) -> Buffer:
        """[sequences] each player's [entries] payoffs, times the others' plans."""
        if self._factored:
            return self._through_circuits(payoffs, plan)
        if self._shape is None:
            reaches = [plan[own] for own in self._entries]
            others = (reaches[:player] + reaches[player + 1 :] for player in self._players)
            return self.by_sequence(map(partial(reduce, mul), others, payoffs))
        gradient, bounds = self._library.zeros(self._sequences, plan), [0, *accumulate(self._shape)]
        mixes = [(plan[slice(*own)], [axis, ...]) for axis, own in enumerate(pairwise(bounds))]
        for player, own in enumerate(payoffs):
            cells = own.reshape(*self._shape, *own.shape[1:]), [*self._players, ...]
            terms = chain(cells, *mixes[:player], *mixes[player + 1 :], [[player, ...]])
            gradient[bounds[player] : bounds[player + 1]] = self._library.module.einsum(*terms)
        return gradient

    def below(self, amounts: Buffer) -> Buffer:
        """[infosets] the total of the [sequences] amounts below each. It uses them up."""
        below = self._library.zeros(len(self._parent), amounts)
        for infosets, slots in reversed(self._levels):
            owner, count = self._infoset[slots] - infosets.start, infosets.stop - infosets.start
            below[infosets] = self._library.totals(amounts[slots], owner, count)
            self._library.add_at(amounts, self._parent[infosets], below[infosets])
        return below

    def score(
        self, strategy: Buffer, payoffs: Sequence[Buffer], locked: Buffer, rule: Trace = PLAY
    ) -> tuple[Buffer, Buffer]:
        """Counterfactual values. The last sequences are empty, so theirs are the game's."""
        plan = self.plan(strategy)
        return self.sweep(rule, strategy, plan, self.gradient(payoffs, plan), locked)

    def played_and_best(
        self, strategy: Buffer, payoffs: Sequence[Buffer], locked: Buffer
    ) -> list[Buffer]:
        """[players] values, as they play and as each would best respond."""
        plan = self.plan(strategy)
        given = strategy, plan, self.gradient(payoffs, plan), locked
        return [self.sweep(rule, *given)[0][len(strategy) :] for rule in (PLAY, BEST_RESPONSE)]

    def sweep(
        self,
        rule: Trace,
        strategy: Buffer,
        plan: Buffer,
        gradient: Buffer,
        locked: Buffer,
        visit: Callable[[ArrayRun, Level], None] | None = None,
    ) -> tuple[Buffer, Buffer]:
        """[sequences] values and [infosets] results.

        `visit` may give the rule its states and factors at each level, and take its outputs.
        """
        library, value = self._library, gradient + 0
        results = library.zeros(len(locked), strategy)
        for level in reversed(self._levels):
            # A copy, as autograd needs these numbers after `value` has changed.
            run = self._run(rule, level, value[level.slots] + 0, strategy, plan)
            if visit:
                visit(run, level)
            result = run[rule.result]
            if rule.result != MEAN:
                result = library.module.where(locked[level.infosets], run[MEAN], result)
            results[level.infosets] = result
            library.add_at(value, self._parent[level.infosets], result)
        return value, results

    def _through_circuits(self, payoffs: Sequence[Buffer], plan: Buffer) -> Buffer:
        gradient = self._library.zeros(self._sequences, plan)
        for own, circuits in zip(payoffs, self._circuits, strict=True):
            factors = self._library.zeros(len(own) + 1, own) + 1
            factors[:-1] = own
            for circuit in circuits:
                circuit.add_to(gradient, factors, plan)
        return gradient

    @cached_property
    def _circuits(self) -> list[list[_Circuit]]:
        """[players]"""
        program = cast(FactoredProgram, self._factored)
        every = np.ones(len(program.coefficients.chance), np.bool_)
        circuits = (list_circuits(program, player, every) for player in self._players)
        return [[_Circuit(each, self._library) for each in own] for own in circuits]

    def _run(
        self, rule: Trace, level: Level, value: Buffer, strategy: Buffer, plan: Buffer
    ) -> ArrayRun:
        owner = self._infoset[level.slots] - level.infosets.start
        actions = self._actions[level.infosets].reshape(-1, *[1] * (value.ndim - 1))
        given = {
            VALUE: lambda: value,
            STRATEGY: lambda: strategy[level.slots],
            PLAN: lambda: plan[level.slots],
            MEAN: lambda: self._library.totals(strategy[level.slots] * value, owner, len(actions)),
            ACTIONS: lambda: actions,
        }
        return ArrayRun(rule, self._library, owner, len(actions), given)
