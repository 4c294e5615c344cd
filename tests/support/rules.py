"""Rules that are not built in, which between them use all of the language."""

import numpy as np

from cfrc_runtime.rules import Rule, exp, largest, log, maximum, minimum, sqrt, total


def cfr_plus(at):
    at.regret = maximum(at.regret + at.gain, 0)
    at.strategy = at.regret


def adagrad(at, step=1.0, floor=1e-3):
    """It depends on the unit of the payoffs."""
    at.squares = at.squares + total(at.gain**2)
    at.score = at.score + step * at.gain / sqrt(at.squares + floor)
    at.strategy = exp(at.score - largest(at.score))


def _restless(at):
    """Of no use, but scaling payoffs scales all that it sums, so both forms of a spot agree."""
    at.regret, at.earlier = (
        at.regret * np.float64(0.9) + at.gain * (1 + at.plan),
        at.regret + at.earlier / 2,
    )
    at.strategy = at.regret - at.earlier / 4 * exp(
        log(minimum(at.strategy, 0.9) + 1) / sqrt(at.actions)
    )
    at.result = (at.mean + largest(at.value)) / 2


RESTLESS = Rule(_restless)
