"""A rule, and the infoset that it is given."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cfrc_formats.base import ArgumentError, Bool, Float64
from cfrc_runtime.rules.language import Factor, Step, Tape, Term, maximum, total, where

UPDATES = ("alternating", "simultaneous")
ITERATES = ("average", "last")
_GIVEN = ("value", "plan", "mean", "actions", "tied", "gain", "t", "tiny")


class Sweep(tuple[float, ...]):
    """A parameter with a value for each instance of a batch."""


Parameter = Any  # a number, a Sweep, or whatever else the function takes
REQUIRED = inspect.Parameter.empty  # one that has no default
Update = Callable[..., object]


@dataclass(frozen=True)
class Rule:
    """`update` takes an `Infoset`, and then parameters, whose defaults `params` overrides.

    `setup` takes an `Infoset` once, with no payoffs, and sets the first values of states.
    `updates` and `iterate` are what a solver takes unless it is told otherwise.
    """

    update: Update
    params: Mapping[str, Parameter] = field(default_factory=dict, hash=False)
    setup: Update | None = field(default=None, kw_only=True)
    name: str = field(default="", kw_only=True, compare=False)
    updates: str = field(default="alternating", kw_only=True, compare=False)
    iterate: str = field(default="average", kw_only=True, compare=False)

    def __post_init__(self) -> None:
        for function in (self.update, self.setup or self.update):
            if not callable(function):
                raise ArgumentError(f"a rule is a function of an infoset, not {function!r:.80}")
        if self.updates not in UPDATES or self.iterate not in ITERATES:
            raise ArgumentError(f"a rule's updates are one of {UPDATES}, its iterate of {ITERATES}")
        taken = list(inspect.signature(self.update).parameters.values())[1:]
        named = (each for each in taken if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL))
        vars(self)["params"] = {each.name: each.default for each in named} | dict(self.params)
        vars(self)["name"] = self.name or getattr(self.update, "__name__", "rule")


class Infoset:
    """What a rule reads and sets, at each infoset of the updating player, children first.

    Any other attribute is a state: a number for each action, which starts at 0 and is kept.
    """

    # Each action's payoffs, weighted by chance and the others' reach, plus its children's results.
    # With the mean for results, that is its counterfactual value.
    value: Term
    # As just played. Set it to weights: the next is in proportion to their positive part.
    strategy: Term
    plan: Term  # the player's own reach, times `strategy`
    mean: Term  # of `value` under `strategy`
    actions: Term  # how many
    tied: Term  # play is uniform unless the weights sum to more
    gain: Term  # `value - mean`: the regret of this iteration alone
    result: Term  # what the action above gets: the mean, unless this is set and there is no lock
    t: Float64  # iterations count from 1
    tiny: float  # a number that is as good as 0
    fade: Factor  # the share of the average that is kept: (t - 1) / t, unless this is set

    def __init__(self, tape: Tape, t: Float64, tiny: float) -> None:
        names = "value", "strategy", "plan", "mean", "actions", "tied"  # as `trace` numbers them
        for number, name in enumerate(names):
            vars(self)[name] = Term(tape, tape.add(Step(name, per_action=number < 3)))
        vars(self).update(gain=self.value - self.mean, result=self.mean, t=t, tiny=tiny)
        vars(self).update(fade=(t - 1) / t, _tape=tape, _states={}, _first_reads={})

    @property
    def reach(self) -> Term:
        """The plan of the action above: the product of the player's own probabilities so far."""
        return total(self.plan)

    def every(self, period: Factor) -> Bool:
        """A condition for `where` that holds in iterations `period`, 2 * `period`, ..."""
        return np.asarray(self.t % period == 0)

    def normalized(self, weights: Term) -> Term:
        """The strategy that the solver would make of these weights."""
        mass = total(positive := maximum(weights, 0))
        return where(mass > self.tied, positive / mass, 1 / self.actions)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        state = Step("state", detail=len(self._states), per_action=True)
        self._states[name] = vars(self)[name] = Term(self._tape, self._tape.add(state))
        self._first_reads[name] = inspect.currentframe().f_back.f_lineno  # type: ignore[union-attr]
        return self._states[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _GIVEN or hasattr(Infoset, name):
            raise ArgumentError(f"at.{name} is the solver's to set: give the state another name")
        if name == "fade" and isinstance(value, Term):
            raise ArgumentError("at.fade may depend on at.t and the parameters alone")
        term = value if name == "fade" else Term(self._tape, self._tape.number(value))
        if name == "result" and self._tape.steps[term.number].per_action:
            raise ArgumentError("a rule's result is one number for the infoset, such as a total()")
        vars(self)[name] = term
