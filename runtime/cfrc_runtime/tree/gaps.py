"""Measures of progress that fall to 0 where the exploitability does not."""

from collections.abc import Callable

import numpy as np

from cfrc_formats.base import Float64
from cfrc_runtime.rules import builtin
from cfrc_runtime.rules.adapters import CCE_GAIN, CCE_WEIGHT
from cfrc_runtime.rules.rule import Rule
from cfrc_runtime.rules.trace import saved_name, trace
from cfrc_runtime.solve.method import Method
from cfrc_runtime.tree.engine import TreeInputs
from cfrc_runtime.tree.sweeps import Sweeps


def find_gaps(
    method: Method, sweeps: Sweeps, inputs: TreeInputs, state: Callable[[str], Float64]
) -> Float64:
    """[players] terms of `Method.gap`, from the [slots] parts of a solved pack."""
    strategy = sweeps.average_strategy(state("average"), inputs.start, inputs.locked)
    plan, slots = sweeps.plan(strategy), len(strategy)

    def results(rule: Rule, gradient: Float64) -> Float64:
        traced = trace(method.perturbing(rule), "float64", folds=True)
        return np.asarray(sweeps.sweep(traced, strategy, plan, gradient, inputs.locked)[0][slots:])

    # Before any play, the only joint distribution that there is is the starting profile.
    if method.cce and (weight := state(saved_name(CCE_WEIGHT)).max(initial=0)):
        gains = state(saved_name(CCE_GAIN)).astype(np.float64) * (inputs.scale / weight)
        return results(Rule(builtin.best_response), np.append(gains, np.zeros(len(plan) - slots)))
    respond, play = Rule(builtin.best_response), Rule(builtin.play)
    if method.temperature:
        params = {"temperature": method.temperature}
        respond, play = Rule(builtin.soft_response, params), Rule(builtin.soft_play, params)
    gradient = sweeps.gradient(inputs.all_payoffs(), plan) * inputs.scale
    return results(respond, gradient) - results(play, gradient)
