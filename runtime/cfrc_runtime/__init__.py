"""Load a compiled game, solve it, and look strategies up.

Torch and Numba are imported only when a solver needs them, so `Policy` runs without either.
"""

from typing import TYPE_CHECKING

from cfrc_formats import Pack, __version__
from cfrc_formats.base import deferred_names

__all__ = [
    "Agent",
    "Batch",
    "DepthLimit",
    "Evaluator",
    "Leaves",
    "Pack",
    "Policy",
    "Resolution",
    "Result",
    "Rule",
    "SequenceForm",
    "Solver",
    "ValueNetwork",
    "__version__",
    "evaluate",
    "resolve",
    "translate",
]

if TYPE_CHECKING:
    from cfrc_runtime.poker.leaves import Leaves
    from cfrc_runtime.poker.network import ValueNetwork
    from cfrc_runtime.rules.rule import Rule
    from cfrc_runtime.search.poker.agent import Agent
    from cfrc_runtime.search.resolution import Resolution
    from cfrc_runtime.search.resolve import resolve
    from cfrc_runtime.search.translation import translate
    from cfrc_runtime.solve.batch import Batch
    from cfrc_runtime.solve.limits import DepthLimit
    from cfrc_runtime.solve.policy import Policy, evaluate
    from cfrc_runtime.solve.solver import Result, Solver
    from cfrc_runtime.tree.evaluator import Evaluator
    from cfrc_runtime.tree.sequence_form import SequenceForm
else:
    __getattr__, __dir__ = deferred_names(
        __name__,
        {"Batch": "solve.batch", "Rule": "rules.rule"}
        | {"Agent": "search.poker.agent", "Resolution": "search.resolution"}
        | {"resolve": "search.resolve", "translate": "search.translation"}
        | {"Evaluator": "tree.evaluator", "SequenceForm": "tree.sequence_form"}
        | {"DepthLimit": "solve.limits", "Leaves": "poker.leaves", "ValueNetwork": "poker.network"}
        | dict.fromkeys(("Policy", "evaluate"), "solve.policy")
        | dict.fromkeys(("Result", "Solver"), "solve.solver"),
    )
