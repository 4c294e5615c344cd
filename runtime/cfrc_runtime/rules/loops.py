"""Write a trace out as loops over an infoset's actions, in the syntax of Numba or of CUDA C.

Each reduction is a loop, and one more stores the outputs. A loop works out again whatever it
needs for each action, so a rule takes no scratch, and reads only what was there before it.
"""

from collections.abc import Iterator, Mapping

from cfrc_runtime.rules.language import REDUCTIONS
from cfrc_runtime.rules.trace import Trace

# A template for each operation, over its operands {0}, {1}, ... and its {detail}; and for the
# statements `define`, `begin`, `assign`, `read`, `write`, `end`, `store` and `weigh`.
Syntax = Mapping[str, str]

_SHARED = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "maximum": "larger({0}, {1})",
    "where": "where_above({0}, {1}, {2}, {3})",
    "exp": "exp({0})",
    "log": "log({0})",
    "sqrt": "sqrt({0})",
    "total": "{0} + {1}",
    "largest": "larger({1}, {0})",
}
_NEUTRAL = {"total": 0.0, "largest": float("-inf")}


def write_loops(trace: Trace, own: Syntax) -> Iterator[str]:
    """The lines of a function's body. Step k is the variable `vk`."""
    syntax = {**_SHARED, **own}

    def define(number: int) -> str:
        operation, operands, detail, _ = trace.steps[number]
        text = syntax[operation].format(*(f"v{each}" for each in operands), detail=detail)
        return syntax["define"].format(f"v{number}", text)

    def loop(kind: str, outputs: tuple[int, ...], last: list[str]) -> list[str]:
        outside = tuple(k for k, step in enumerate(trace.steps) if not step.per_action)
        inside = [define(k) for k in trace.needs(*outputs, known=outside) if k not in outside]
        return [syntax[kind], *(f"    {line}" for line in inside + last), syntax["end"]]

    for number in trace.needs(*trace.outputs, trace.result):
        operation, operands, _, per_action = trace.steps[number]
        if operation in REDUCTIONS:
            name, neutral = f"v{number}", syntax["literal"].format(detail=_NEUTRAL[operation])
            yield syntax["begin"].format(name, neutral)
            reduced = syntax[operation].format(name, f"v{operands[0]}")
            yield from loop("read", operands, [syntax["assign"].format(name, reduced)])
        elif not per_action:
            yield define(number)
    if trace.outputs:
        stores = [syntax["store"].format(k, f"v{step}") for k, step in enumerate(trace.stores)]
        weigh = syntax["weigh"].format(f"v{trace.weights}")
        yield from loop("write", trace.outputs, [*stores, weigh])
