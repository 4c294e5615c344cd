"""Start a solve from a given strategy."""

import numpy as np

from cfrc_formats.container.section import LazyArray
from cfrc_runtime.rules.trace import REGRET
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.problem import Scored

_PROBING_ITERATIONS = 16
# The start's regrets over the probe's. A rule that predicts is slowed more by large ones.
_INERTIA, _PREDICTING_INERTIA = 4.0, 0.75


def start_from(driver: Driver, strategy: Scored) -> None:
    """Regret matching forgets a strategy at once, unless the regrets are in proportion to it.

    How large they should be at each infoset is learnt from a few iterations from scratch.
    """
    problem, method = driver.problem, driver.setup.method
    start = problem.strategy_parts(strategy)
    parts = {f"average{suffix}": each for suffix, each in start.items()}
    if "current" in problem.state_parts(method):
        parts |= {f"current{suffix}": each for suffix, each in start.items()}
    driver.mark()
    driver.reset()
    implied_by, states = method.folded.implied_by, driver.setup.method.trace.states
    if (name := REGRET if implied_by is None else states[implied_by]) in states:
        driver.advance(_PROBING_ITERATIONS)
        probed = driver.engine.export_state(0)
        inertia = _PREDICTING_INERTIA if implied_by is None else _INERTIA
        for suffix, probability in start.items():
            driver.setup.ranks.add_up(sizes := np.abs(probed[name + suffix].whole()))
            parts[name + suffix] = inertia * problem.totals(suffix, sizes) * probability
        driver.reset()
    driver.engine.import_state({name: LazyArray.of(part) for name, part in parts.items()})
    driver.is_warm = True
