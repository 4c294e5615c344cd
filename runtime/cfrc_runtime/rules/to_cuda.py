"""A rule as CUDA C. common.cuh says what an engine must give it."""

from collections.abc import Iterator

from cfrc_runtime.rules.builtin import BEST_RESPONSE, PLAY
from cfrc_runtime.rules.loops import write_loops
from cfrc_runtime.rules.trace import MEAN, Trace

_SYNTAX = {
    "value": "action.value",
    "strategy": "action.strategy",
    "plan": "action.plan",
    "state": "action.state[{detail}]",
    "mean": "at.mean",
    "actions": "spread<Number>(at.actions())",
    "tied": "spread<Number>(at.tied)",
    "factor": "spread<Number>(factors.at[{detail} - 1])",
    "literal": "spread<Number>({detail})",
    "define": "const Number {0} = {1};",
    "begin": "Number {0} = {1};",
    "assign": "{0} = {1};",
    "read": "at.template each<false>([&](const Action<Number>& action) {",
    "write": "at.template each<true>([&](Action<Number>& action) {",
    "end": "});",
    "store": "action.state[{0}] = {1};",
    "weigh": "action.weight = {0};",
}
_FUNCTION = """template <class At>
INLINE auto {name}(At& at, const Factors& factors) {{
  using Number = decltype(at.mean);
  {body}
  return v{result};
}}
"""


def cuda_constants(update: Trace) -> dict[str, int]:
    hands_up_mean = int(update.result == MEAN)
    return {"STATES": len(update.states), "COLUMNS": update.columns, "HANDS_UP_MEAN": hands_up_mean}


def cuda_rules(update: Trace) -> Iterator[str]:
    """A function for each of the kernels' three rules, which returns its result."""
    for name, rule in {"update": update, "best_response": BEST_RESPONSE, "play": PLAY}.items():
        body = "\n  ".join(write_loops(rule, _SYNTAX))
        yield _FUNCTION.format(name=name, body=body, result=rule.result)
