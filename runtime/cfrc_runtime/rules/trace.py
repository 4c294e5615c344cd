"""Run a rule once, on symbols, for the steps that kernels repeat and the factors that they read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from cfrc_formats.base import ArgumentError, Float64
from cfrc_runtime.rules.language import Factor, Step, Tape, Term, maximum

# Tables cover fixed windows, so an iteration's factors never depend on how a run is split.
WINDOW = 2**14
FADE = 0  # the column of every table that holds `Infoset.fade`

# Smaller regrets and totals count as 0, which keeps the arithmetic clear of slow denormals.
# Payoffs are scaled to about 1 first, so this does not depend on a game's units.
TINY = {"float32": 1e-30, "float64": 1e-290}
# Actions that are exactly as good can differ by rounding, and regret matching would turn that
# speck into a pure strategy. Weights under this share of the payoffs at stake count as none.
TIE = {"float32": 0.0, "float64": 1e-15}

# Every trace begins with these steps, and an engine supplies those that its rule needs.
VALUE, STRATEGY, PLAN, MEAN, ACTIONS, TIED, GAIN = range(7)

Parameter = float | bool | tuple[float, ...]


class Infoset:
    """What a rule reads and sets, at each infoset of the updating player, children first.

    Any other attribute is a state: a number for each action, which starts at 0 and is kept.
    """

    def __init__(self, tape: Tape, t: Float64, tiny: float) -> None:
        def given(name: str, per_action: bool) -> Term:
            return Term(tape, tape.add(Step(name, per_action=per_action)))

        # Each action's payoffs, weighted by chance and the others' reach, plus its children's
        # results. With the mean for results, that is its counterfactual value.
        self.value = given("value", True)
        # As just played. Set it to weights: the next is in proportion to their positive part.
        self.strategy = given("strategy", True)
        self.plan = given("plan", True)  # the player's own reach, times `strategy`
        self.mean = given("mean", False)  # of `value` under `strategy`
        self.actions = given("actions", False)  # how many
        self.tied = given("tied", False)  # play is uniform unless the weights sum to more
        self.gain = self.value - self.mean  # the regret of this iteration alone
        self.result = self.mean  # what the action above gets; a locked infoset's is the mean
        self.t, self.tiny = t, tiny  # iterations count from 1
        self.fade: Factor | None = None  # the share of the average that is kept; else (t - 1) / t
        self._tape, self._states = tape, list[str]()

    def __getattr__(self, name: str) -> Term:
        state = Step("state", detail=len(self._states), per_action=True)
        self._states.append(name)
        setattr(self, name, term := Term(self._tape, self._tape.add(state)))
        return term

    def __setattr__(self, name: str, value: object) -> None:
        """Tells type checkers that states may be set."""
        super().__setattr__(name, value)


@dataclass(frozen=True)
class Rule:
    """`update` takes an `Infoset`, and the parameters by name."""

    update: Callable[..., None]
    parameters: Mapping[str, Parameter] = field(default_factory=dict, hash=False)
    # Whether scaling an infoset's values leaves its strategies alone. Engines may then do so.
    unitless: bool = True


@dataclass(frozen=True)
class Trace:
    steps: tuple[Step, ...]
    states: tuple[str, ...]
    stores: tuple[int, ...]  # [states] -> the step that gives its new value
    weights: int  # -> step: the next strategy is in proportion to it; STRATEGY if it stays
    result: int  # -> step
    implied_by: int | None  # -> the state whose positive part the weights are
    columns: int  # of the table

    @property
    def outputs(self) -> tuple[int, ...]:
        """The steps that a rule stores for each action."""
        return () if self.weights == STRATEGY else (*self.stores, self.weights)

    def needs(self, *outputs: int, known: tuple[int, ...] = ()) -> list[int]:
        """These steps and those behind them, in order, leaving out what only the `known` need."""
        needed = set(outputs)
        for number in reversed(range(len(self.steps))):
            if number in needed and number not in known:
                needed.update(self.steps[number].operands)
        return sorted(needed)

    def reads(self, step: int) -> bool:
        return step in self.needs(*self.outputs, self.result)


@lru_cache(maxsize=32)
def trace(rule: Rule, dtype: str, folds: bool = False) -> Trace:
    """Unless it `folds` the parameters in, they change only the table, and so no kernel."""
    tape, at = _run(rule, dtype, 0, folds)
    if tape.steps[at.result.number].per_action:
        raise ArgumentError("a rule's result is one number for the infoset")
    states = [getattr(at, name) for name in at._states]
    stores = tuple(map(tape.number, states))
    learns = at.strategy.number != STRATEGY
    weights = maximum(at.strategy, 0).number if learns else STRATEGY
    implying = (k for k, state in enumerate(states) if maximum(state, 0).number == weights)
    implied_by = next(implying, None)
    columns = (len(tape.factors) + 2) // 2 * 2  # an even number keeps rows aligned on a GPU
    names = tuple(at._states)
    return Trace(tuple(tape.steps), names, stores, weights, at.result.number, implied_by, columns)


def write_factors(table: Float64, rule: Rule, dtype: str, window: int, folds: bool) -> None:
    """[WINDOW + 1, columns] for the iterations from window * WINDOW + 1, and one to look ahead."""
    tape, at = _run(rule, dtype, window, folds)
    fade = (at.t - 1) / at.t if at.fade is None else at.fade
    for column, factor in enumerate([fade, *tape.factors]):
        if np.ndim(factor) or table[0, column] != factor:  # a constant is there from before
            table[:, column] = factor


def _run(rule: Rule, dtype: str, window: int, folds: bool) -> tuple[Tape, Infoset]:
    tape = Tape(folds)
    at = Infoset(tape, np.arange(WINDOW + 1.0) + (window * WINDOW + 1), TINY[dtype])
    given = rule.parameters.items()
    rule.update(at, **{name: np.float64(v) if type(v) is float else v for name, v in given})
    return tape, at
