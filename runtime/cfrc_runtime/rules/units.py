"""Tell from a trace whether a rule depends on the unit of the payoffs."""

import math

from cfrc_runtime.rules.language import Step
from cfrc_runtime.rules.trace import TINY, Trace

# The power of the unit that a step grows with. None fits any, as 0 does; NaN fits none.
Degree = float | None


def is_unitless(rule: Trace) -> bool:
    """Whether scaling an infoset's values leaves its strategies alone. Engines may then do so."""
    states: list[Degree] = [None] * len(rule.states)
    for _ in range(len(states) + 2):  # a degree passes from one state to the next in each round
        degrees: list[Degree] = []
        for step in rule.steps:
            degrees.append(_degree(step, [degrees[k] for k in step.operands], states))
        states = [_common(old, degrees[new]) for old, new in zip(states, rule.stores, strict=True)]
    found = *states, degrees[rule.weights], _common(degrees[rule.result], 1)
    return not any(map(_misfits, found))


def _degree(step: Step, operands: list[Degree], states: list[Degree]) -> Degree:
    if any(map(_misfits, operands)):
        return math.nan
    match step.operation, operands:
        case "value" | "mean" | "tied", _:
            return 1
        case "state", _:
            return states[int(step.detail)]
        case "literal", _ if abs(step.detail) in (0, math.inf, *TINY.values()):
            return None
        case "exp" | "log", [inner]:
            return _common(inner, 0)
        case "sqrt", [inner]:
            return None if inner is None else inner / 2
        case "multiply" | "divide", [left, right]:
            if left is None or right is None:
                return None
            return left + right if step.operation == "multiply" else left - right
        case "where", [left, right, then, otherwise]:
            return math.nan if _misfits(_common(left, right)) else _common(then, otherwise)
    return _common(*operands) if operands else 0


def _common(*degrees: Degree) -> Degree:
    known = set(degrees) - {None}
    return math.nan if len(known) > 1 else next(iter(known), None)


def _misfits(degree: Degree) -> bool:
    return degree is not None and math.isnan(degree)
