"""A rule as Numba code. A kernel takes it as an argument, and is compiled once for each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cfrc_runtime.devices.cpu import elementary, vectors
from cfrc_runtime.devices.cpu.primitives import generated
from cfrc_runtime.devices.cpu.signatures import Constant
from cfrc_runtime.rules import builtin
from cfrc_runtime.rules.loops import write_loops
from cfrc_runtime.rules.trace import Trace

_SYNTAX = {
    "value": "value(at, action, mean)",
    "strategy": "strategy(at, action, mean)",
    "plan": "plan(at, action, mean)",
    "state": "state(at, {detail}, action, mean)",
    "mean": "mean",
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


@dataclass(frozen=True)
class NumbaRule(Constant):
    source: str

    def __init__(self, rule: Trace) -> None:
        body = "\n    ".join(write_loops(rule, _SYNTAX))
        vars(self)["source"] = _FUNCTION.format(body=body, result=rule.result)

    @property
    def _numba_type_(self) -> Any:
        from cfrc_runtime.devices.cpu.numba_types import SourceType

        return SourceType(self.source)


BEST_RESPONSE, PLAY = NumbaRule(builtin.BEST_RESPONSE), NumbaRule(builtin.PLAY)


@generated
def apply(
    rule: Any, at: Any, actions: Any, mean: Any, tied: Any, factors: Any
) -> Callable[..., Any]:
    """In a kernel: the rule's result and the sum of its weights, for the lanes of `mean`.

    `at` is a NamedTuple of the engine's, with the methods that `_SYNTAX` calls. `factors` is the
    iteration's row of the table.
    """
    names = (
        vars(elementary)
        | vars(vectors)
        | vars(at.instance_class)
        | {"inf": float("inf"), "nan": float("nan")}
    )
    exec(rule.source, names)
    function: Callable[..., Any] = names["apply"]
    return function
