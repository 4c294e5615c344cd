"""Rules that are not built in, which between them use all of the language."""

import numpy as np

from cfrc_runtime.rules.language import exp, largest, log, maximum, total, where
from cfrc_runtime.rules.trace import Rule


def _mmd(at, temperature, step):
    """Magnetic mirror descent (Sokota et al., arXiv 2206.05825)."""
    shrink = 1 + step * temperature
    old = where(at.t == 1, -log(at.actions), at.log_strategy)
    logit = (old + step * at.value) / shrink
    level = largest(logit) + log(total(exp(logit - largest(logit))))
    at.log_strategy = logit - level
    at.strategy = exp(at.log_strategy)
    at.result = level * (shrink / step)


def _rtcfr(at, mu, period, epsilon):
    """RTCFR+ (Meng et al., NeurIPS 2025)."""

    def matched(regret):
        return where(total(regret) > at.tied, regret / total(regret), 1 / at.actions)

    at.reference = where((at.t == 1) | (at.t % period == 0), at.plan, at.reference)
    value = at.value + mu * (at.reference - at.plan)
    at.result = total(matched(at.regret) * value)
    at.regret = maximum(at.regret + (value - at.result), 0)
    at.strategy = (1 - epsilon * at.actions) * matched(at.regret) + epsilon * 0.5 ** (
        at.t // period
    )


def _restless(at):
    """Of no use, but scaling payoffs scales all that it sums, so both forms of a spot agree."""
    at.regret, at.earlier = (
        at.regret * np.float64(0.9) + at.gain * (1 + at.plan),
        at.regret + at.earlier / 2,
    )
    at.strategy = at.regret - at.earlier / 4 * exp(log(at.strategy + 1) / at.actions)
    at.result = (at.mean + largest(at.value)) / 2


def mmd(**parameters):
    return Rule(_mmd, parameters, unitless=False)


def rtcfr(**parameters):
    return Rule(_rtcfr, parameters, unitless=False)


RESTLESS = Rule(_restless)
