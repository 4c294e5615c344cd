"""Which rule and order of updates reach a target soonest."""

from itertools import product
from statistics import geometric_mean

from cfrc.bench.study import Game, Row, Rows, Setup
from cfrc.bench.timing import solve_to, warmed
from cfrc_runtime.rules.builtin import RULES
from cfrc_runtime.rules.rule import UPDATES
from cfrc_runtime.solve.options import Options

_TARGETS = {"tree": "0.01%", "holdem": "0.1%"}
_SECONDS = 2.0


def measure(game: Game, setup: Setup) -> Rows:
    pack = game.load()
    target, seconds = setup.target or _TARGETS[pack.summary.kind], setup.seconds or _SECONDS
    for updates, rule in product(UPDATES, RULES):
        solver = warmed(pack, setup.options | Options(rule=rule, updates=updates))
        yield {"family": pack.summary.kind} | solve_to(solver, updates, target, seconds)


def summarise(rows: list[Row]) -> Rows:
    """Best first: by misses, then by the geometric mean of the time over each game's best.

    A miss counts the time that it was given, so with misses the mean is only a lower bound.
    A game that no rule solved is a miss for all, and is left out of the mean.
    """
    best: dict[str, float] = {}
    methods: dict[tuple[str, str, str], list[Row]] = {}
    for row in rows:
        methods.setdefault((row["family"], row["rule"], row["updates"]), []).append(row)
        if row["reached"]:
            best[row["game"]] = min(row["wall_seconds"], best.get(row["game"], float("inf")))
    summaries: list[Row] = []
    for (family, rule, updates), runs in methods.items():
        ranked = [run for run in runs if run["game"] in best]
        times = [max(run["wall_seconds"] / best[run["game"]], 1) for run in ranked]
        summaries.append(
            {
                "family": family,
                "rule": rule,
                "updates": updates,
                "games": len(runs),
                "wins": sum(r["reached"] and r["wall_seconds"] == best[r["game"]] for r in ranked),
                "misses": sum(not run["reached"] for run in runs),
                "relative_time": geometric_mean(times) if times else None,
                "lower_bound": not all(run["reached"] for run in ranked),
            }
        )
    yield from sorted(
        summaries, key=lambda row: (row["family"], row["misses"], row["relative_time"] or 0)
    )
