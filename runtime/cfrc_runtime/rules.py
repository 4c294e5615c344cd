"""Update rules. Each is a few parameters of one formula, which engines read as a table."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cfrc_formats.arrays import Float64

# Columns of the table.
KEEP_POSITIVE, KEEP_NEGATIVE, FADE, PREDICT = range(4)
# Tables cover fixed windows, so an iteration's factors never depend on how a run is split.
WINDOW = 8192

AVERAGINGS = {"uniform": 0.0, "linear": 1.0, "quadratic": 2.0}


@dataclass(frozen=True)
class Rule:
    alpha: float  # positive regrets are kept in the share t^alpha / (t^alpha + 1)
    beta: float  # and the others likewise
    gamma: float  # iterate t has weight t^gamma in the average
    predict: float = 0.0  # the next strategy also counts this share of the last regret
    restart: bool = False  # the average starts afresh at iterations 4, 16, 64, ...
    # The first three parameters move by this much over the first `horizon` iterations.
    drift: tuple[float, float, float] = (0.0, 0.0, 0.0)
    horizon: int = 1000


RULES = {
    "cfr": Rule(math.inf, math.inf, 0.0),
    "cfr+": Rule(math.inf, -math.inf, 1.0),
    "lcfr": Rule(1.0, 1.0, 1.0),
    "dcfr": Rule(1.5, 0.0, 2.0),
    "dcfr+": Rule(1.5, -math.inf, 4.0),
    "pcfr+": Rule(math.inf, -math.inf, 2.0, 1.0),
    "pdcfr+": Rule(2.3, -math.inf, 5.0, 1.0),
    "sapcfr+": Rule(math.inf, -math.inf, 2.0, 1 / 3),
    "hs-dcfr": Rule(1.0, -1.0, 30.0, drift=(3.0, -2.0, -5.0)),
    "hs-pcfr+": Rule(math.inf, -math.inf, 30.0, 1.0, drift=(0.0, 0.0, -5.0)),
    "dcfr-restart": Rule(1.5, 0.0, 3.0, restart=True),
}


@lru_cache(maxsize=8)
def factors(rule: Rule, window: int) -> Float64:
    """[WINDOW + 1, 4] for the iterations from window * WINDOW + 1, and one to look ahead."""
    t = np.arange(WINDOW + 1.0) + (window * WINDOW + 1)
    alpha, beta, gamma = (
        start + drift * np.minimum(t / rule.horizon, 1) if drift and math.isfinite(start) else start
        for start, drift in zip((rule.alpha, rule.beta, rule.gamma), rule.drift, strict=True)
    )
    # The iterates already in the average.
    earlier = t - (4.0 ** ((np.frexp(t)[1] - 1) // 2) if rule.restart else 1)
    table = np.empty((WINDOW + 1, 4))
    table[:, KEEP_POSITIVE], table[:, KEEP_NEGATIVE] = _kept(t, alpha), _kept(t, beta)
    table[:, FADE] = (earlier / (earlier + 1)) ** gamma * (earlier > 0)
    table[:, PREDICT] = rule.predict
    return table


def _kept(t: Float64, power: Float64 | float) -> Float64 | float:
    if isinstance(power, float) and math.isinf(power):
        return float(power > 0)
    with np.errstate(over="ignore"):
        return 1 / (1 + t**-power)
