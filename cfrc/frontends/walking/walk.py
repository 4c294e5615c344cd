"""Walk a game's states, on several cores if it is large, and record them as a `GameSpec`."""

import logging
import sys
import time

from cfrc.frontends.walking.findings import to_spec
from cfrc.frontends.walking.moves import ActionT, Rules, StateT
from cfrc.frontends.walking.probes import Prober
from cfrc.frontends.walking.walker import Walker
from cfrc_formats.base import GameSpec, Limits, Progress, usable_cores

_TASK = "walking the game"
_FIRST_PROBE_VISITS = 5_000
# Probing goes on beside the walk, since a game just over the limit takes many probes to convict.
# One that seems far under it gets fewer.
_NODES_PER_PROBE_VISIT, _NODES_PER_IDLE_VISIT = 32, 512
_FAR_UNDER = 1 / 32
_SECONDS_TIMED = 0.5  # before the walk's pace is trusted
_LONG_SECONDS = 10
_NODES_PER_WORKER = 50_000
_MOST_WORKERS = 16


def walk(
    rules: Rules[StateT, ActionT], root: StateT, title: str, limits: Limits, progress: Progress
) -> GameSpec:
    prober = Prober(rules, root, limits)
    prober.spend(_FIRST_PROBE_VISITS)
    watch, findings = _Watch(prober, limits, progress), None
    if (workers := _workers(prober.estimate())) > 1:
        from cfrc.frontends.walking.spread import spread

        findings = spread(rules, root, limits, workers, watch.report)
    if findings is None:
        walker = Walker(rules, root, limits, watch.report)
        walker.record()
        findings = walker.finish()
    spec = to_spec(findings, title)
    progress(_TASK, len(spec.parent), len(spec.parent))
    return spec


class _Watch:
    """Holds a walk to the limit on nodes, and says how it is going."""

    def __init__(self, prober: Prober[StateT, ActionT], limits: Limits, progress: Progress) -> None:
        self._prober, self._limits, self._progress = prober, limits, progress
        self._started, self._announced = time.monotonic(), False

    def report(self, nodes: int) -> None:
        self._limits.check_nodes(nodes)
        total, spent = int(self._prober.estimate()), time.monotonic() - self._started
        seconds = spent * total / nodes
        if not self._announced and spent > _SECONDS_TIMED and seconds - spent > _LONG_SECONDS:
            self._announced = True
            span = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
            logging.getLogger("cfrc").info(
                f"Going by random probes the game has about {total:,} nodes, "
                f"and walking it will take about {span}."
            )
        self._progress(_TASK, nodes, total if total >= nodes else None)
        is_far_under = nodes <= 2 * total < 2 * _FAR_UNDER * self._limits.max_nodes
        per_visit = _NODES_PER_IDLE_VISIT if is_far_under else _NODES_PER_PROBE_VISIT
        self._prober.spend(_FIRST_PROBE_VISITS + nodes // per_visit)


def _workers(nodes: float) -> int:
    """Windows cannot fork, and the libraries of macOS do not survive it."""
    useful = min(int(nodes) // _NODES_PER_WORKER, _MOST_WORKERS)
    return min(usable_cores(), useful) if sys.platform == "linux" else 1
