"""The rules that cfrc comes with. The regret update is written here, and nowhere else."""

import math

import numpy as np

from cfrc_formats.base import Float64
from cfrc_runtime.rules.language import Factor, Term, exp, largest, log, maximum, total, where
from cfrc_runtime.rules.rule import Infoset, Parameter, Rule
from cfrc_runtime.rules.trace import trace

AVERAGINGS = {"uniform": 0.0, "linear": 1.0, "quadratic": 2.0}
_UNSCHEDULED: dict[str, Parameter] = {"restart": False, "drift": (0.0,) * 3, "horizon": 1000}
_LEAST_START = 1e-12  # multiplicative weights would never leave a probability of 0
# The least and the most that each parameter of these rules may be.
RANGES = {
    **dict.fromkeys(("alpha", "beta"), (-math.inf, math.inf)),
    **dict.fromkeys(("gamma", "predict"), (0, 1e6)),
    **dict.fromkeys(("temperature", "mu"), (0, 1e15)),
    **dict.fromkeys(("step", "offset"), (1e-15, 1e15)),
    "period": (1, 1e15),
    "epsilon": (0, 1),
}


def discounted_cfr(
    at: Infoset,
    alpha: Factor,  # positive regrets are kept in the share t^alpha / (t^alpha + 1)
    beta: Factor,  # and the others in the share t^beta / (t^beta + offset)
    gamma: Factor,  # iterate t has weight t^gamma in the average
    predict: Factor,  # the next strategy also counts this share of the last gain
    restart: bool,  # the average starts afresh at iterations 4, 16, 64, ...
    drift: tuple[float, ...],  # alpha, beta and gamma move by this much
    horizon: int,  # over this many iterations
    offset: Factor = 1.0,
) -> None:
    alpha, beta, gamma = (
        start + moved * np.minimum(at.t / horizon, 1) if moved else start
        for start, moved in zip((alpha, beta, gamma), drift, strict=True)
    )
    regret = at.regret + at.gain
    positive = regret * _kept(at.t, alpha)
    # A regret that keeps halving ends at 0, not in denormals.
    negative = where(regret < -at.tiny, regret * _kept(at.t, beta, offset), 0)
    at.regret = where(regret > 0, positive, negative)
    at.strategy = at.regret + at.gain * predict

    averaged = at.t - (4.0 ** ((np.frexp(at.t)[1] - 1) // 2) if restart else 1)
    at.fade = (averaged / (averaged + 1)) ** gamma * (averaged > 0)


def mmd(at: Infoset, *, temperature: Factor = 0.1, step: Factor) -> None:
    """Magnetic mirror descent (Sokota et al., arXiv 2206.05825)."""
    shrink = 1 + step * temperature
    at.result = _soften(at, step * at.value, shrink) * (shrink / step)


def omwu(at: Infoset, step: Factor = 0.1) -> None:
    """Optimistic multiplicative weights: its two steps are one, on 2 * this gradient - the last."""
    level = _soften(at, step * (2 * at.value - at.last_value))
    # The infoset above doubles this result too, and takes the last one off, which leaves `level`.
    at.result = (level / step + largest(at.last_result)) / 2
    at.last_value, at.last_result = at.value, at.result


def rtcfr(at: Infoset, mu: Factor = 1e-3, period: Factor = 100.0, epsilon: Factor = 1e-10) -> None:
    """RTCFR+ (Meng et al., NeurIPS 2025): CFR+ with a pull towards a plan that it renews."""
    at.reference = where((at.t == 1) | at.every(period), at.plan, at.reference)
    value = at.value + mu * (at.reference - at.plan)
    at.result = total(at.normalized(at.regret) * value)
    at.regret = maximum(at.regret + (value - at.result), 0)
    floor = epsilon * 0.5 ** (at.t // period)
    at.strategy = (1 - epsilon * at.actions) * at.normalized(at.regret) + floor


def best_response(at: Infoset) -> None:
    at.result = largest(at.value)


def play(at: Infoset) -> None:
    at.result = at.mean


def soft_response(at: Infoset, temperature: Factor) -> None:
    """The best response of a player who is also paid for entropy."""
    at.result = temperature * _log_total_exp(at.value / temperature)


def soft_play(at: Infoset, temperature: Factor) -> None:
    at.result = at.mean - temperature * total(at.strategy * log(maximum(at.strategy, at.tiny)))


def _soften(at: Infoset, push: Term, shrink: Factor = 1) -> Term:
    """One step of mirror descent with dilated entropy. Gives what the infoset above adds."""
    # Probabilities underflow, so the state is their logarithm.
    before = where(at.t == 1, log(maximum(at.strategy, _LEAST_START)), at.log_strategy)
    logit = (before + push) / shrink
    level = _log_total_exp(logit)
    at.log_strategy = logit - level
    at.strategy = exp(at.log_strategy)
    return level


def _log_total_exp(term: Term) -> Term:
    return largest(term) + log(total(exp(term - largest(term))))


def _kept(t: Float64, power: Factor, offset: Factor = 1.0) -> Factor:
    if np.isinf(power).all():
        return (power > 0) * np.float64(1)
    return np.where(np.isinf(power), power > 0, 1 / (1 + offset * t**-power))


def _cfr(name: str, *numbers: float, **others: Parameter) -> Rule:
    named = dict(zip(("alpha", "beta", "gamma", "predict"), map(float, numbers), strict=True))
    return Rule(discounted_cfr, {**named, **_UNSCHEDULED, **others}, name=name)


_DISCOUNTED = (
    _cfr("cfr", math.inf, math.inf, 0, 0),
    _cfr("cfr+", math.inf, -math.inf, 1, 0),
    _cfr("lcfr", 1, 1, 1, 0),
    _cfr("dcfr", 1.5, 0, 2, 0),
    _cfr("dcfr+", 1.5, -math.inf, 4, 0),
    _cfr("pcfr+", math.inf, -math.inf, 2, 1),
    _cfr("pdcfr+", 2.3, -math.inf, 5, 1),
    _cfr("sapcfr+", math.inf, -math.inf, 2, 1 / 3),
    _cfr("hs-dcfr", 1, -1, 30, 0, drift=(3.0, -2.0, -5.0)),
    _cfr("hs-pcfr+", math.inf, -math.inf, 30, 1, drift=(0.0, 0.0, -5.0)),
    _cfr("dcfr-restart", 1.5, 0, 3, 0, restart=True),
    _cfr("dcfr-tuned", 1.25, 1, 4, 0, offset=20.0),
)
RULES = {rule.name: rule for rule in _DISCOUNTED}  # the family of CFR
BUILTIN = RULES | {
    "mmd": Rule(mmd, updates="simultaneous", iterate="last"),
    "omwu": Rule(omwu, updates="simultaneous", iterate="last"),
    "rtcfr+": Rule(rtcfr, name="rtcfr+", iterate="last"),
}
# They have no literals and no factors, so one trace serves both types.
BEST_RESPONSE, PLAY = (trace(Rule(each), "float64") for each in (best_response, play))
