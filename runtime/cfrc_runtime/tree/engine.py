"""What every engine for explicit games is given, and what they answer alike."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cfrc_formats.base import Bool, Float64
from cfrc_formats.contents import TreeContents
from cfrc_formats.tree.leaves import TreeSituation
from cfrc_runtime.devices.arrays import Buffer, Library, Torch, on_host
from cfrc_runtime.devices.device import Device
from cfrc_runtime.rules.setups import setup_rule
from cfrc_runtime.rules.to_arrays import ArrayRun
from cfrc_runtime.rules.trace import TIE, TINY, trace
from cfrc_runtime.solve.engine import Engine, Inputs, Setup
from cfrc_runtime.tree.sweeps import Level, Sweeps

LOCKED = -1.0


class TreeInputs(Inputs, kw_only=True):
    """The scale is a power of two, so that float32 holds any game and nothing is rounded."""

    payoffs: tuple[Float64, ...]  # [players][entries] the game's; if zero-sum, player 0's alone
    chance: Float64  # [entries] as in Coefficients
    # [infosets] play is uniform unless the weights sum to more than this; or LOCKED
    threshold: Float64
    start: Float64  # [slots] the first strategy: uniform, or the lock
    situation: TreeSituation | None  # whose leaves pay just this, but for the scale; if any does

    @property
    def locked(self) -> Bool:
        locked: Bool = self.threshold == LOCKED
        return locked

    def payoffs_of(self, player: int) -> Float64:
        """[entries] in the engine's units."""
        if player and self.zero_sum:
            return -self.payoffs_of(0)
        own, centre = self.payoffs[player], self.offsets[player]
        centred = own if isinstance(centre, float) and not centre else own - centre * self.chance
        return centred / self.scale

    def all_payoffs(self) -> list[Float64]:
        return list(map(self.payoffs_of, range(len(self.offsets))))

    def own_payoffs(self) -> list[Float64]:
        """[players][entries] in the game's units."""
        if not self.zero_sum:
            return list(self.payoffs)
        return [self.payoffs[0], sum(self.offsets) * self.chance - self.payoffs[0]]


def tie_thresholds(sweeps: Sweeps, magnitude: Buffer, dtype: str) -> Buffer:
    """[infosets], from the [sequences] sums of |chance * payoff|, which it uses up."""
    return (TIE[dtype] * sweeps.below(magnitude)).clip(min=TINY[dtype])


class TreeEngine(Engine[TreeInputs]):
    # If the ranges came as tensors: what replaces `_inputs`, with a last axis of instances.
    _stacked: TreeInputs | None = None

    def __init__(self, contents: TreeContents, setup: Setup, device: Device) -> None:
        super().__init__(setup, device)
        self._contents, self._turns = contents, setup.method.turns(contents.summary.players)

    @property
    def inputs(self) -> Sequence[TreeInputs]:
        return self._inputs

    def counterfactual_values(self, player: int, on_device: bool) -> Buffer:
        library = Torch(self.device.name) if on_device or self._stacked else Library()
        slots, averages = self._contents.slots, self._answers(library)
        own = slice(slots.infosets_of(player).start, slots.infosets_of(player).stop)
        sweeps = Sweeps(slots, self._contents.sequence, library)

        def given(inputs: TreeInputs) -> tuple[Buffer, ...]:
            return inputs.start, inputs.locked, *inputs.own_payoffs()

        def values(average: Buffer, start: Buffer, locked: Buffer, *payoffs: Buffer) -> Buffer:
            strategy = sweeps.average_strategy(average, start, locked)
            return sweeps.score(strategy, payoffs, locked)[1][own]

        if self._stacked:
            found = values(averages.T, *given(self._stacked)).T
            return found if on_device else on_host(found)
        if on_device:
            parts = zip(*map(given, self._inputs), strict=True)
            return values(averages.T, *(library.convert(np.stack(each, 1)) for each in parts)).T
        rows = zip(averages, self._inputs, strict=True)
        return np.stack([values(average, *given(each)) for average, each in rows])

    @cached_property
    def _first_states(self) -> Float64 | None:
        """[states, slots] what the rule's setup makes them, if it has one."""
        if self._method.rule.setup is None:
            return None
        slots, setup = self._contents.slots, trace(setup_rule(self._method.rule), "float64", True)
        first = np.zeros((len(self._trace.states), slots.count))

        def visit(run: ArrayRun, level: Level) -> None:
            run.states = np.zeros((len(setup.states), len(run.owner)))
            for name, step in zip(setup.states, setup.stores, strict=True):
                first[self._trace.states.index(name), level.slots] = run.for_each_action(step)

        sweeps, even = (
            Sweeps(slots, self._contents.sequence),
            slots.normalised(np.zeros(slots.count)),
        )
        nothing = np.zeros(slots.sequences), slots.locked(None)
        sweeps.sweep(setup, even, sweeps.plan(even), *nothing, visit)
        return first

    @abstractmethod
    def _answers(self, library: Library) -> Buffer:
        """[instances, slots] weights of the average or the last iterate, in that library."""
