"""An explicit game: its changeable payoffs, root ranges and locks."""

import math
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cfrc_formats.base import ArgumentError, Float64
from cfrc_formats.container.section import Section
from cfrc_formats.contents import TreeContents
from cfrc_formats.pack import Pack, with_solution
from cfrc_formats.solution import Outcome
from cfrc_formats.tree.leaves import MOST_PAYOFF, TreeSituation
from cfrc_formats.tree.sequence import Coefficients
from cfrc_runtime.devices.choose import require_torch
from cfrc_runtime.devices.device import Device, MemoryPlan
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.numbers import as_numbers
from cfrc_runtime.solve.options import TREE_DEFAULTS, Method
from cfrc_runtime.solve.problem import Evaluation, Probabilities, Problem, Ranges, Scored
from cfrc_runtime.tree.by_keys import probabilities_of
from cfrc_runtime.tree.engine import LOCKED, TreeEngine, TreeInputs, tie_thresholds
from cfrc_runtime.tree.keys import KeyIndex
from cfrc_runtime.tree.memory import estimate_fused, plan_dataflow
from cfrc_runtime.tree.policy import TreePolicy
from cfrc_runtime.tree.sequence_form import SequenceForm


class TreeProblem(Problem[TreeInputs]):
    defaults = TREE_DEFAULTS
    check_iterations = 1.5

    def __init__(self, pack: Pack, contents: TreeContents) -> None:
        self.pack, self.contents, self._keys = pack, contents, KeyIndex(contents)

    def iteration_seconds(self, on_gpu: bool, instances: int) -> float:
        work = (self.contents.summary.nonzeros + 2 * self.contents.summary.slots) * instances
        return 2e-6 + work * 1e-11 if on_gpu else 1e-7 + work * 1e-9

    def plan_memory(self, setup: Setup) -> MemoryPlan:
        if setup.engine == "dataflow" and setup.instances > 1:
            raise ArgumentError("a batch runs on the fused engine only")
        setup.ranks.require_deals(0)
        plan = plan_dataflow if setup.engine == "dataflow" else estimate_fused
        return plan(self.contents.summary, setup)

    def create_engine(self, setup: Setup, device: Device) -> TreeEngine:
        if setup.engine == "dataflow":
            require_torch("the dataflow engine", device.name)
            from cfrc_runtime.tree.dataflow.device import TorchDevice
            from cfrc_runtime.tree.dataflow.engine import DataflowEngine

            return DataflowEngine(self.contents, setup, TorchDevice(device))
        if setup.on_gpu:
            from cfrc_runtime.tree.gpu.engine import GpuTreeEngine

            return GpuTreeEngine(self.contents, setup, device)
        from cfrc_runtime.tree.cpu.engine import CpuTreeEngine

        return CpuTreeEngine(self.contents, setup, device)

    def inputs(self, method: Method) -> TreeInputs:
        coefficients = self.contents.sequence.coefficients
        if self._situation.changes_leaves:
            from cfrc_runtime.tree.merge import merge_quickly

            coefficients = merge_quickly(self.contents, self.contents.leaves_in(self._situation))
        return self._inputs(coefficients, method.dtype, method.rule.unitless)

    def state_parts(self, method: Method) -> tuple[str, ...]:
        return *method.trace.states, "current"

    @property
    def unit(self) -> float:
        low, high = self._payoff_range
        return high - low

    def section(self) -> Section:
        return self._situation.to_section()

    def with_payoffs(self, values: ArrayLike) -> Self:
        payoffs = as_numbers(values, len(self.contents.leaves.payoff), "payoffs", "leaf")
        if np.abs(payoffs).max() > MOST_PAYOFF:
            raise ArgumentError(f"payoffs must lie within {MOST_PAYOFF:g} of 0")
        return self._with(replace(self._situation, payoffs=payoffs))

    def range_arguments(self, first: object, second: object) -> Ranges:
        return (first if second is None else (first, second),)

    def with_ranges(self, ranges: Ranges) -> Self:
        leaves = self.contents.leaves
        if not leaves.chance_root:
            raise ArgumentError("this game's root is not a chance node, so it has no ranges")
        root = as_numbers(ranges[0], len(leaves.root), "weights", "branch of the root")
        if root.min() < 0 or root.max() == 0:
            raise ArgumentError("weights must not be negative, and one at least must be positive")
        root /= _power_of_two_above(root.max())
        return self._with(replace(self._situation, root=root / root.sum()))

    def range_loader(self, problems: Sequence[Self], engine: Any) -> Callable[..., bool]:
        from cfrc_runtime.tree.tensors import RootLoader

        payoffs = [self.contents.leaves_in(each._situation).payoff for each in problems]
        return RootLoader(self.contents, payoffs, engine)

    def lock(self, player: int, key: str, strategy: Probabilities, hands: str | None) -> None:
        if hands is not None:
            raise ArgumentError("`hands` applies to hold'em spots only")
        infoset, slots = self._keys.infoset(player, key), self.contents.slots
        probabilities, locks = self._keys.probabilities(infoset, strategy), self._situation.locks
        if locks is None or locks is self.contents.situation.locks:  # other solvers share those
            locks = np.zeros(slots.count) if locks is None else locks.copy()
            self._situation = replace(self._situation, locks=locks)
        locks[slots.first[infoset] : slots.first[infoset + 1]] = probabilities

    def payoffs(self) -> Float64:
        return self.contents.leaves_in(self._situation).payoff.copy()

    def leaf(self, path: Iterable[str]) -> int:
        return self._keys.leaf(path)

    def root_branches(self) -> list[str]:
        return self._keys.branches()

    def strategies(self) -> TreePolicy:
        return TreePolicy(self.pack, self.contents)

    def evaluate(self, strategy: Scored) -> Evaluation:
        return self.score(probabilities_of(strategy, self.pack, self.contents))

    def score(self, probability: Float64) -> Evaluation:
        """Of [slots] probabilities, without Numba."""
        inputs = self._inputs(self.contents.coefficients_in(self._situation), "float64", True)
        form = self._form
        strategy = form.average_strategy(probability, inputs.start, inputs.locked)
        payoffs = inputs.payoffs_of(0), inputs.payoffs_of(1)
        played, best = (
            form.score(strategy, payoffs, inputs.locked, best)[0][-2:] * inputs.scale
            for best in (False, True)
        )
        return self.graded(played[0] + inputs.offsets[0], max((best - played).mean(), 0))

    def solved_as(self, probability: Float64) -> Pack:
        """The pack as if a solve of no iterations had found these [slots] probabilities."""
        score = self.score(probability)
        meta = vars(Outcome(0, score.value, score.exploitability)) | {"dtype": "float64"}
        return with_solution(self.pack, Section("strategy", {"average": probability}, meta))

    @cached_property
    def _situation(self) -> TreeSituation:
        return self.contents.situation

    @cached_property
    def _form(self) -> SequenceForm:
        return SequenceForm(self.contents.slots, self.contents.sequence)

    @property
    def _payoff_range(self) -> tuple[float, float]:
        if (payoffs := self._situation.payoffs) is None:
            return self.contents.summary.payoff_range
        return float(payoffs.min()), float(payoffs.max())

    def _with(self, situation: TreeSituation) -> Self:
        changed = copy(self)
        changed._situation = situation
        return changed

    def _inputs(self, coefficients: Coefficients, dtype: str, scaled: bool) -> TreeInputs:
        slots, locks, (low, high) = self.contents.slots, self._situation.locks, self._payoff_range
        scale = _power_of_two_above(coefficients.magnitude.max()) if scaled else 1.0
        # Far from 0, what the payoffs have in common would round their differences away.
        centre = (low + high) / 2 if max(low, -high) > high - low else 0.0
        payoff, chance = coefficients.payoff, coefficients.chance
        threshold = tie_thresholds(self._form, coefficients.magnitude / scale, dtype)
        threshold[slots.locked(locks)] = LOCKED
        return TreeInputs(
            scale=scale,
            offsets=(centre, self.contents.summary.constant_sum - centre),
            zero_sum=True,  # as the compiler has proved of every pack
            payoffs=((payoff - centre * chance if centre else payoff) / scale,),
            chance=chance,
            threshold=threshold,
            start=slots.normalised(np.zeros(slots.count) if locks is None else locks),
            situation=None if centre else self._situation,
        )


def _power_of_two_above(number: float) -> float:
    """Dividing by it rounds nothing."""
    return math.ldexp(1, min(math.frexp(number)[1], 1023))
