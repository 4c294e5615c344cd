"""The rules that cfrc comes with. The regret update is written here, and nowhere else."""

import math

import numpy as np

from cfrc_formats.base import Float64
from cfrc_runtime.rules.language import Factor, largest, where
from cfrc_runtime.rules.trace import Infoset, Parameter, Rule, trace

AVERAGINGS = {"uniform": 0.0, "linear": 1.0, "quadratic": 2.0}
_UNSCHEDULED: dict[str, Parameter] = {"restart": False, "drift": (0.0,) * 3, "horizon": 1000}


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
        start + moved * np.minimum(at.t / horizon, 1) if moved and np.isfinite(start) else start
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


def best_response(at: Infoset) -> None:
    at.result = largest(at.value)


def play(at: Infoset) -> None:
    at.result = at.mean


def _kept(t: Float64, power: Factor, offset: Factor = 1.0) -> Factor:
    if isinstance(power, float) and math.isinf(power):
        return np.float64(power > 0)
    with np.errstate(over="ignore"):
        return 1 / (1 + offset * t**-power)


def _cfr(*numbers: float, **others: Parameter) -> Rule:
    named = dict(zip(("alpha", "beta", "gamma", "predict"), map(float, numbers), strict=True))
    return Rule(discounted_cfr, {**named, **_UNSCHEDULED, **others})


RULES = {
    "cfr": _cfr(math.inf, math.inf, 0, 0),
    "cfr+": _cfr(math.inf, -math.inf, 1, 0),
    "lcfr": _cfr(1, 1, 1, 0),
    "dcfr": _cfr(1.5, 0, 2, 0),
    "dcfr+": _cfr(1.5, -math.inf, 4, 0),
    "pcfr+": _cfr(math.inf, -math.inf, 2, 1),
    "pdcfr+": _cfr(2.3, -math.inf, 5, 1),
    "sapcfr+": _cfr(math.inf, -math.inf, 2, 1 / 3),
    "hs-dcfr": _cfr(1, -1, 30, 0, drift=(3.0, -2.0, -5.0)),
    "hs-pcfr+": _cfr(math.inf, -math.inf, 30, 1, drift=(0.0, 0.0, -5.0)),
    "dcfr-restart": _cfr(1.5, 0, 3, 0, restart=True),
    "dcfr-tuned": _cfr(1.25, 1, 4, 0, offset=20.0),
}
# They have no literals and no factors, so one trace serves both types.
BEST_RESPONSE, PLAY = (trace(Rule(each), "float64") for each in (best_response, play))
