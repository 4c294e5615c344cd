"""A rule as Numba code. A kernel takes it as an argument, and is compiled once for each."""

import hashlib
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import NativeValue, models, overload, register_model, unbox

from cfrc_runtime.devices.cpu import vectors
from cfrc_runtime.devices.cpu.jit import INLINED
from cfrc_runtime.devices.cpu.vectors import Vector
from cfrc_runtime.rules import builtin
from cfrc_runtime.rules.loops import write_loops
from cfrc_runtime.rules.trace import Trace

_SYNTAX = {
    "value": "value(at, action, mean)",
    "strategy": "strategy(at, action, mean)",
    "plan": "plan(at, action, mean)",
    "state": "state(at, {detail}, action, mean)",
    "mean": "mean",
    "exp": "mapped('exp', {0})",
    "log": "mapped('log', {0})",
    "actions": "splat(actions, mean)",
    "tied": "tied",
    "factor": "splat(factors[{detail}], mean)",
    "literal": "splat({detail}, mean)",
    **dict.fromkeys(("define", "begin", "assign"), "{0} = {1}"),
    **dict.fromkeys(("read", "write"), "for action in range(actions):"),
    "end": "",
    "store": "set_state(at, {0}, action, {1})",
    "weigh": "set_weight(at, action, {0}); weights += {0}",
}
_FUNCTION = """def apply(rule, at, actions, mean, tied, factors):
    weights = splat(-0.0, mean)
    {body}
    return v{result}, weights
"""


class NumbaRule:
    """It has no content at run time: all of it is in its type."""

    def __init__(self, rule: Trace) -> None:
        body = "\n    ".join(write_loops(rule, _SYNTAX))
        self._numba_type_ = _RuleType(_FUNCTION.format(body=body, result=rule.result))


class _RuleType(types.Dummy):  # type: ignore[misc]
    def __init__(self, source: str) -> None:
        self.source = source
        super().__init__(f"Rule_{hashlib.sha256(source.encode()).hexdigest()[:24]}")


register_model(_RuleType)(models.OpaqueModel)
unbox(_RuleType)(lambda kind, value, unboxing: NativeValue(unboxing.context.get_dummy_value()))


BEST_RESPONSE, PLAY = NumbaRule(builtin.BEST_RESPONSE), NumbaRule(builtin.PLAY)


def apply(
    rule: NumbaRule, at: object, actions: int, mean: Vector, tied: Vector, factors: object
) -> tuple[Vector, Vector]:
    """The rule's result and the sum of its weights, for the infosets in the lanes of `mean`.

    `at` is a NamedTuple of the engine's, with the methods that `_SYNTAX` calls. `factors` is the
    iteration's row of the table.
    """
    raise TypeError("a rule is applied inside a kernel only")


@overload(apply, jit_options=INLINED, strict=False)  # type: ignore[untyped-decorator]
def _apply(rule: _RuleType, at: Any, *_: Any) -> Callable[..., Any]:
    names = vars(vectors) | vars(at.instance_class) | {"inf": float("inf")}
    exec(rule.source, names)
    function: Callable[..., Any] = names["apply"]
    return function
