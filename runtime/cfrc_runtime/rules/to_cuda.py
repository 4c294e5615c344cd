"""A rule as CUDA C. common.cuh says what an engine must give it."""

from cfrc_runtime.rules.builtin import BEST_RESPONSE, PLAY
from cfrc_runtime.rules.loops import write_loops
from cfrc_runtime.rules.trace import MEAN, Trace, trace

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
__device__ __forceinline__ auto {name}(At& at, const Factors& factors) {{
  using Number = decltype(at.mean);
  {body}
  return v{result};
}}
"""


def cuda_constants(update: Trace) -> dict[str, int]:
    return {
        "STATES": len(update.states),
        "COLUMNS": update.columns,
        "HANDS_UP_MEAN": int(update.result == MEAN),
    }


def cuda_rules(update: Trace, dtype: str) -> str:
    """The functions `update`, `best_response` and `play`, each of which returns its result."""
    scoring = {"best_response": trace(BEST_RESPONSE, dtype), "play": trace(PLAY, dtype)}
    return "\n".join(
        _FUNCTION.format(
            name=name, body="\n  ".join(write_loops(rule, _SYNTAX)), result=rule.result
        )
        for name, rule in ({"update": update} | scoring).items()
    )
