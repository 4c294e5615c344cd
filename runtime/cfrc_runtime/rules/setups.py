"""A rule's `setup`: a pass up the infosets, with no payoffs, for its states' first values."""

import functools
from dataclasses import replace
from typing import Any

from cfrc_formats.base import ArgumentError
from cfrc_runtime.rules.language import Step
from cfrc_runtime.rules.rule import Infoset, Rule, Update
from cfrc_runtime.rules.trace import Trace, attributes_set, trace


def setup_rule(rule: Rule) -> Rule:
    """Its states are all that the setup sets."""
    assert rule.setup
    setup = Rule(_keeping(rule.setup, attributes_set(Rule(rule.setup))))
    if any(step.operation in ("factor", "tied") for step in _needed(trace(setup, "float64", True))):
        raise ArgumentError("a rule's setup has no at.t and no at.tied")
    return setup


def with_setups_states(rule: Rule) -> Rule:
    """The rule need not set them again."""
    if rule.setup is None:
        return rule
    return replace(rule, update=_keeping(rule.update, attributes_set(Rule(rule.setup))), setup=None)


def _needed(setup: Trace) -> list[Step]:
    return [setup.steps[number] for number in setup.needs(*setup.stores, setup.result)]


def _keeping(update: Update, states: list[str]) -> Update:
    @functools.wraps(update)
    def keep(at: Infoset, **params: Any) -> None:
        for name in states:
            setattr(at, name, getattr(at, name))
        update(at, **params)

    return keep
