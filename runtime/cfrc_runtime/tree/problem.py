"""An explicit game: its changeable payoffs, root ranges and locks."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cfrc_formats.base import ArgumentError, Array, Float64
from cfrc_formats.container.section import LazyArray, Section
from cfrc_formats.contents import TreeContents
from cfrc_formats.pack import Pack, with_solution
from cfrc_formats.solution import Outcome
from cfrc_formats.tree.leaves import MOST_PAYOFF, TreeSituation
from cfrc_formats.tree.sequence import Coefficients, MatrixProgram
from cfrc_runtime.devices.arrays import on_host
from cfrc_runtime.devices.choose import require_torch
from cfrc_runtime.devices.device import Device, MemoryPlan
from cfrc_runtime.rules.trace import TIE, TINY
from cfrc_runtime.solve.choose import open_problem
from cfrc_runtime.solve.engine import Scores, Setup
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.numbers import as_numbers
from cfrc_runtime.solve.options import TREE_DEFAULTS
from cfrc_runtime.solve.problem import Evaluation, Probabilities, Problem, Ranges, Scored
from cfrc_runtime.solve.ranks import State
from cfrc_runtime.tree.by_keys import probabilities_of
from cfrc_runtime.tree.engine import LOCKED, TreeEngine, TreeInputs, tie_thresholds
from cfrc_runtime.tree.gaps import find_gaps
from cfrc_runtime.tree.keys import KeyIndex, describe_infoset
from cfrc_runtime.tree.memory import estimate_fused, plan_dataflow
from cfrc_runtime.tree.policy import TreePolicy
from cfrc_runtime.tree.sweeps import Sweeps

# Beyond so many leaves, the sum of their payoffs would make ties of real differences. What is at
# stake at any infoset is then taken as so many times the largest payoff.
_MOST_LEAVES_AT_STAKE, _TIES_AT_STAKE = 2**24, 128


class TreeProblem(Problem[TreeInputs]):
    defaults = TREE_DEFAULTS
    check_iterations = 1.5
    is_explicit = True

    def __init__(self, pack: Pack, contents: TreeContents) -> None:
        self.pack, self.contents, self._keys = pack, contents, KeyIndex(contents)

    def iteration_seconds(self, on_gpu: bool, instances: int) -> float:
        game = self.contents.summary
        work = (game.nonzeros * game.players / 2 + 2 * game.slots) * instances
        work += sum(game.factors[:4]) * instances
        # On a GPU, one lane takes all the actions of an infoset in turn.
        least = 2e-6 + game.slots * 5e-7 * game.dense
        return least + work * 1e-11 if on_gpu else 1e-7 + work * 1e-9

    @property
    def is_general(self) -> bool:
        return bool(self.contents.summary.payers)

    @property
    def most_actions(self) -> int:
        return int(self.contents.slots.actions.max(initial=1))

    def largest_entry(self) -> float:
        payoffs = self.contents.coefficients_in(self._situation).payoff
        return float(max(payoffs.max(), -payoffs.min()))

    def plan_memory(self, setup: Setup) -> MemoryPlan:
        if setup.engine == "dataflow" and setup.instances > 1:
            raise ArgumentError("a batch runs on the fused engine only")
        setup.ranks.require_deals(0)
        if setup.engine == "dataflow" and self.contents.summary.factors:
            raise ArgumentError("a factored game runs on the fused engine only")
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
        return self._inputs(self._coefficients, method.dtype, method.is_unitless)

    def state_parts(self, method: Method) -> tuple[str, ...]:
        return *method.trace.states, "current"

    @property
    def unit(self) -> float:
        return max(high - low for low, high in self._payoff_ranges)

    def section(self) -> Section:
        return self._situation.to_section()

    def with_payoffs(self, values: ArrayLike) -> Self:
        shape, each = self.contents.leaves.payoff.shape, "player and " * self.is_general + "leaf"
        if isinstance(program := self.contents.sequence, MatrixProgram):
            with suppress(ValueError):  # it is ragged
                if np.shape(values := on_host(values)) == (*shape[:-1], *program.shape):
                    values = np.reshape(values, shape)
        payoffs = as_numbers(values, shape, "payoffs", each)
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
        if self.is_general or self.contents.summary.dense or self.contents.summary.factors:
            return super().range_loader(problems, engine)
        from cfrc_runtime.tree.tensors import RootLoader

        payoffs = [self.contents.leaves_in(each._situation).payoff for each in problems]
        return RootLoader(self.contents, payoffs, engine)

    def lock(self, player: int, key: str, strategy: Probabilities, hands: str | None) -> None:
        if hands is not None:
            raise ArgumentError("`hands` applies to hold'em spots only")
        infoset = self._keys.infoset(player, key)
        probabilities = self._keys.probabilities(infoset, strategy)
        self._own_locks()[self._keys.slots(infoset)] = probabilities

    def lock_all(self, player: int, strategy: object, infosets: object) -> None:
        from cfrc_runtime.tree import profiles

        slots, chosen = self.contents.slots, np.zeros(self.contents.slots.infosets, np.bool_)
        own, count = slots.slots_of(player), len(slots.infosets_of(player))
        picked = np.asarray(infosets.cpu() if hasattr(infosets, "cpu") else infosets)
        try:
            mine = chosen[slots.player_start[player] :][:count]
            mine[slice(None) if infosets is None else picked if picked.size else []] = True
        except IndexError:
            raise ArgumentError(f"infosets is a mask of {count:,}, or indices into that") from None
        given = on_host(profiles.of_player(self.contents, player, strategy))
        # What is not locked need not be a strategy.
        given = np.where(
            chosen[slots.infoset[own]], given, profiles.of_player(self.contents, player, None)
        )
        profile = [given if other == player else None for other in range(slots.players)]
        probability = profiles.single(self.contents, profile)
        np.copyto(self._own_locks(), probability, where=chosen[slots.infoset])

    def payoffs(self) -> Float64:
        return self.contents.leaves_in(self._situation).payoff.copy()

    def leaf(self, path: Iterable[str]) -> int:
        return self._keys.leaf(path)

    def root_branches(self) -> list[str]:
        return self._keys.branches()

    def strategies(self) -> TreePolicy:
        return TreePolicy(self.pack, self.contents)

    def evaluate(self, strategy: Scored, device: str) -> Evaluation:
        probability = self.probabilities(strategy)
        if device in ("cpu", "auto"):  # which a GPU's start would outlast
            return self.score(probability)
        return self.evaluate_on(device, "float64", [{"average": LazyArray.of(probability)}])

    def probabilities(self, strategy: Scored) -> Float64:
        """[slots]; 0 throughout an infoset that needs no saying."""
        return probabilities_of(strategy, self.pack, self.contents)

    def score(self, probability: Float64) -> Evaluation:
        """Of [slots] probabilities, without Numba."""
        inputs, sweeps = self._exact_inputs(), self._sweeps
        strategy = sweeps.average_strategy(probability, inputs.start, inputs.locked)
        played, best = sweeps.played_and_best(strategy, inputs.all_payoffs(), inputs.locked)
        gains = np.maximum(best - played, 0)[None] * inputs.scale
        return self.graded(
            Scores(played[None] * inputs.scale + inputs.offsets, gains, gains.mean(1))
        )

    def solved_as(self, probability: Float64) -> Pack:
        """The pack as if a solve of no iterations had found these [slots] probabilities."""
        score = self.score(probability)
        outcome = Outcome(0, score.value, score.exploitability, self.own_values(score.values))
        meta = outcome.record() | {"dtype": "float64"}
        return with_solution(self.pack, Section("strategy", {"average": probability}, meta))

    def strategy_parts(self, strategy: Scored) -> dict[str, Array]:
        return {"": self._played(self.probabilities(strategy))}

    def totals(self, suffix: str, part: Array) -> Array:
        return self.contents.slots.totals(part)[self.contents.slots.infoset]

    def locate(self, suffix: str, items: Array) -> str:
        return describe_infoset(self.contents, int(self.contents.slots.infoset[items[-1]]))

    def flat_strategy(self, answer: State, player: int) -> Float64:
        return self._played(answer["average"].whole())[self.contents.slots.slots_of(player)]

    def gaps(self, method: Method, answer: State) -> Float64:
        inputs = self._inputs(self._coefficients, "float64", method.is_unitless)
        return find_gaps(method, self._sweeps, inputs, lambda name: answer[name].whole())

    def _played(self, weights: Float64) -> Float64:
        """[slots] probabilities, with the locks."""
        slots, locks = self.contents.slots, self._situation.locks
        if locks is not None:
            weights = np.where(slots.locked(locks)[slots.infoset], locks, weights)
        return slots.normalised(weights)

    def _own_locks(self) -> Float64:
        locks = self._situation.locks
        if locks is None or locks is self.contents.situation.locks:  # other solvers share those
            locks = np.zeros(self.contents.slots.count) if locks is None else locks.copy()
            self._situation = replace(self._situation, locks=locks)
        return locks

    def _exact_inputs(self) -> TreeInputs:
        return self._inputs(self.contents.coefficients_in(self._situation), "float64", True)

    @property
    def _coefficients(self) -> Coefficients:
        if not self._situation.changes_leaves:
            return self.contents.sequence.coefficients
        from cfrc_runtime.tree.merge import merge_quickly

        return merge_quickly(self.contents, self.contents.leaves_in(self._situation))

    @cached_property
    def _situation(self) -> TreeSituation:
        return self.contents.situation

    @cached_property
    def _sweeps(self) -> Sweeps:
        return Sweeps(self.contents.slots, self.contents.sequence)

    @property
    def _payoff_ranges(self) -> list[tuple[float, float]]:
        if (payoffs := self._situation.payoffs) is None:
            return self.contents.summary.payoff_ranges
        return [(float(own.min()), float(own.max())) for own in np.atleast_2d(payoffs)]

    def _with(self, situation: TreeSituation) -> Self:
        changed = copy(self)
        changed._situation = situation
        return changed

    def _tie_thresholds(self, coefficients: Coefficients, scale: float, dtype: str) -> Float64:
        """A factored game that could be walked ties just as its tree does."""
        game, magnitude = self.contents.summary, coefficients.magnitude / scale
        if game.factors and game.leaves > _MOST_LEAVES_AT_STAKE:
            return np.full(
                sum(game.infosets), max(_TIES_AT_STAKE * TIE[dtype] * magnitude[0], TINY[dtype])
            )
        if game.factors:
            sizes = [np.abs(coefficients.payoff) / scale] * game.players
            magnitude = self._sweeps.gradient(sizes, np.ones(sum(game.sequences)))
        return np.asarray(tie_thresholds(self._sweeps, magnitude, dtype))

    def _inputs(self, coefficients: Coefficients, dtype: str, scaled: bool) -> TreeInputs:
        slots, locks = self.contents.slots, self._situation.locks
        scale = _power_of_two_above(coefficients.magnitude.max()) if scaled else 1.0
        # Far from 0, what the payoffs have in common would round their differences away.
        centres = [(a + b) / 2 if max(a, -b) > b - a else 0.0 for a, b in self._payoff_ranges]
        total = self.contents.summary.constant_sum
        threshold = self._tie_thresholds(coefficients, scale, dtype)
        threshold[slots.locked(locks)] = LOCKED
        return TreeInputs(
            scale=scale,
            offsets=tuple(centres) if total is None else (centres[0], total - centres[0]),
            zero_sum=total is not None,
            payoffs=tuple(np.atleast_2d(coefficients.payoff)),
            chance=coefficients.chance,
            threshold=threshold,
            start=slots.normalised(np.zeros(slots.count) if locks is None else locks),
            situation=None if any(centres) else self._situation,
        )


def tree_problem(pack: Pack, user: str) -> TreeProblem:
    if not isinstance(pack.contents, TreeContents):
        raise ArgumentError(f"{user} needs an explicit game: {open_problem(pack).explicit_form}")
    return TreeProblem(pack, pack.contents)


def _power_of_two_above(number: float) -> float:
    """Dividing by it rounds nothing."""
    return math.ldexp(1, min(math.frexp(number)[1], 1023))
