"""Rules made of other rules. What an option adds to a solve is written here, for every engine."""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from cfrc_formats.base import ArgumentError
from cfrc_runtime.rules.language import Factor, Term, largest, total, where
from cfrc_runtime.rules.rule import Infoset, Parameter, Rule

# The states that adapters add, under names that no rule's code can spell.
UNIT, FAULT, CCE_GAIN, CCE_WEIGHT = "the-unit", "a-fault", "cce-gain", "cce-weight"
_RISKY = ("divide", "exp", "log", "sqrt")

Around = Callable[..., Iterator[None]]  # what it does before its `yield`, and after


def adapter(around: Around) -> Callable[..., Rule]:
    """Its numbers become parameters of the rule, so they too change no kernel."""

    def adapt(rule: Rule, **numbers: Parameter) -> Rule:
        @functools.wraps(rule.update)
        def update(at: Infoset, **params: Any) -> None:
            with contextmanager(around)(at, *(params.pop(f"-{name}") for name in numbers)):
                rule.update(at, **params)

        own = {f"-{name}": number for name, number in numbers.items()}
        return replace(rule, update=update, params={**rule.params, **own})

    return adapt


@adapter
def perturbed(at: Infoset, least: Factor) -> Iterator[None]:
    """To choose an action is to play each with the probability `least`, and that one otherwise."""
    free, given = 1 - least * at.actions, at.strategy
    value, strategy = least * total(at.value) + free * at.value, (given - least) / free
    vars(at).update(value=value, gain=value - at.mean, strategy=strategy)
    yield
    at.strategy = given if at.strategy is strategy else least + free * at.normalized(at.strategy)


@adapter
def in_game_units(at: Infoset) -> Iterator[None]:
    """For an engine whose values lack a factor for each infoset, which it puts in a state."""
    setattr(at, UNIT, getattr(at, UNIT))  # it stays as the engine set it
    unit = largest(getattr(at, UNIT))
    scaled = {name: getattr(at, name) * unit for name in ("value", "mean", "tied", "gain")}
    vars(at).update(scaled, result=scaled["mean"])
    yield
    at.result = at.result / unit


@adapter
def tracking_cce(at: Infoset) -> Iterator[None]:
    """A plan's total of these gains is what it would have won over the plans that were played."""
    gain, mean = at.gain, at.mean
    yield
    if at.result.number != mean.number:
        raise ArgumentError("the CCE gap needs a rule that leaves at.result alone, as CFR does")
    for name, step in ((CCE_GAIN, gain), (CCE_WEIGHT, 1)):
        setattr(at, name, getattr(at, name) * at.fade + step)


@adapter
def checked(at: Infoset) -> Iterator[None]:
    """For users' rules. Normalising would hide a NaN among the weights, so a state recalls one."""
    given = at.strategy
    yield
    for name, state in at._states.items():
        if getattr(at, name) is state:
            line = at._first_reads[name]
            raise ArgumentError(f"line {line} reads at.{name}, which is never set: is it misspelt?")
    if at.strategy is given:
        raise ArgumentError("the rule never sets at.strategy, and what it returns is not used")
    if any(step.operation in _RISKY for step in at._tape.steps):
        setattr(
            at, FAULT, _unless_finite(at.strategy, _unless_finite(at.result, getattr(at, FAULT)))
        )


def _unless_finite(term: Term, otherwise: Term) -> Term:
    return where(term < math.inf, otherwise, math.inf)
