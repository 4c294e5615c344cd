"""An explicit game: its changeable payoffs, root ranges and locks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cfrc_formats.arrays import Float64
from cfrc_formats.container.section import Section
from cfrc_formats.contents import TreeContents
from cfrc_formats.errors import ArgumentError
from cfrc_formats.tree.leaves import MOST_PAYOFF
from cfrc_formats.tree.situation import TreeSituation
from cfrc_runtime.solve.engine import TIE, TINY
from cfrc_runtime.solve.numbers import as_numbers
from cfrc_runtime.tree.inputs import LOCKED, TreeInputs
from cfrc_runtime.tree.keys import KeyIndex
from cfrc_runtime.tree.sequence_form import average_strategy, sweep_up


class TreeProblem:
    default_target = "0.01%"

    def __init__(self, contents: TreeContents, dtype: str) -> None:
        self.contents, self.keys, self._dtype = contents, KeyIndex(contents), dtype

    def unit(self, situation: TreeSituation) -> float:
        """What a target in percent refers to."""
        if situation.payoffs is not None:
            return float(np.ptp(situation.payoffs))
        low, high = self.contents.summary.payoff_range
        return high - low

    def with_payoffs(self, situation: TreeSituation, values: ArrayLike) -> TreeSituation:
        payoffs = as_numbers(values, len(self.contents.leaves.payoff), "payoffs", "leaf")
        if np.abs(payoffs).max() > MOST_PAYOFF:
            raise ArgumentError(f"payoffs must lie within {MOST_PAYOFF:g} of 0")
        return replace(situation, payoffs=payoffs)

    def with_ranges(self, situation: TreeSituation, weights: ArrayLike) -> TreeSituation:
        leaves = self.contents.leaves
        if not leaves.chance_root:
            raise ArgumentError("this game's root is not a chance node, so it has no ranges")
        root = as_numbers(weights, len(leaves.root), "weights", "branch of the root")
        if root.min() < 0 or root.max() == 0:
            raise ArgumentError("weights must not be negative, and one at least must be positive")
        root /= power_of_two_above(root.max())
        return replace(situation, root=root / root.sum())

    def with_lock(
        self,
        situation: TreeSituation,
        player: int,
        key: str,
        strategy: Mapping[str, float] | Sequence[float],
        hands: str | None,
    ) -> TreeSituation:
        if hands is not None:
            raise ArgumentError("`hands` applies to hold'em spots only")
        infoset, slots = self.keys.infoset(player, key), self.contents.slots
        locks = np.zeros(slots.count) if situation.locks is None else situation.locks.copy()
        first, end = slots.first[infoset : infoset + 2]
        locks[first:end] = self.keys.probabilities(infoset, strategy)
        return replace(situation, locks=locks)

    def payoffs(self, situation: TreeSituation) -> Float64:
        return self.contents.leaves_in(situation).payoff.copy()

    def counterfactual_values(
        self, engine: Any, inputs: Sequence[TreeInputs], player: int, tensors: bool
    ) -> Any:
        """[instances, the player's infosets] in that player's own payoffs."""
        slots, program = self.contents.slots, self.contents.sequence
        constant_sum = self.contents.summary.constant_sum
        own = slice(slots.infosets_of(player).start, slots.infosets_of(player).stop)
        if tensors and hasattr(engine, "averages"):
            from cfrc_runtime.tree.dataflow.sequence_form import SequenceForm

            form = SequenceForm(slots, program, engine.device)
            form.load(inputs, constant_sum)
            return form.sweep(engine.averages(), best=False)[1][:, own]
        values = []
        for instance, each in enumerate(inputs):
            average = engine.export_state(instance)["average"].read(0, slots.count)
            locks = each.start * (each.threshold == LOCKED)[slots.infoset]
            strategy, payoffs = (
                average_strategy(slots, average, locks),
                each.own_payoffs(constant_sum),
            )
            values.append(sweep_up(slots, program, strategy, payoffs)[1][own])
        return np.stack(values)

    def section(self, situation: TreeSituation) -> Section:
        return situation.to_section()

    def inputs(self, situation: TreeSituation) -> TreeInputs:
        slots, coefficients, leaves = self.contents.slots, self.contents.sequence.coefficients, None
        if situation.payoffs is not None or situation.root is not None:
            from cfrc_runtime.tree.merge import merge_quickly

            leaves = self.contents.leaves_in(situation)
            coefficients = merge_quickly(self.contents, leaves)
        scale = power_of_two_above(coefficients.magnitude.max())
        threshold = TIE[self._dtype] * self._payoffs_below(coefficients.magnitude / scale)
        threshold = np.maximum(threshold, TINY[self._dtype])
        start = slots.normalised(
            np.zeros(slots.count) if situation.locks is None else situation.locks
        )
        if situation.locks is not None:
            threshold[slots.totals(situation.locks) > 0] = LOCKED
        return TreeInputs(
            scale, coefficients.payoff / scale, coefficients.chance, threshold, start, leaves
        )

    def _payoffs_below(self, magnitude: Float64) -> Float64:
        """[infosets] the sum of |chance * payoff| over the leaves below. Uses up `magnitude`."""
        slots = self.contents.slots
        below = np.empty(slots.infosets)
        for first, end in reversed(list(pairwise(slots.level_start.tolist()))):
            below[first:end] = np.add.reduceat(
                magnitude[: slots.first[end]], slots.first[first:end]
            )
            np.add.at(magnitude, slots.parent[first:end], below[first:end])
        return below


def power_of_two_above(number: float) -> float:
    """Dividing by it rounds nothing."""
    return math.ldexp(1, min(math.frexp(number)[1], 1023))
