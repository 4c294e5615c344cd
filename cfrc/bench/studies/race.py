"""How long default flags take to reach a target, over the time of the best named rule."""

from functools import partial

from cfrc.bench.study import Game, Rows, Setup, mean_ratios, tree_counts
from cfrc.bench.timing import REPEATS, medians, timed, warmed
from cfrc_runtime import Solver
from cfrc_runtime.rules.builtin import RULES
from cfrc_runtime.solve.options import Options

_TARGET = "0.001%"
_SECONDS = 30.0
_FINALISTS = 3

summarise = mean_ratios


def measure(game: Game, setup: Setup) -> Rows:
    pack, target, seconds = game.load(), setup.target or _TARGET, setup.seconds or _SECONDS
    tree_counts(pack)
    default = warmed(pack, setup.options)
    result = default.solve(target, seconds=seconds)
    # All rules cost the same an iteration, so one that needs far more than the default is not best.
    most, needed = 2 * result.iterations + 100, {}
    for rule in RULES:
        solver = Solver(pack, **setup.options | Options(rule=rule))
        tried = solver.solve(target, iterations=most)
        needed[rule] = tried.iterations, tried.exploitability
    finalists = sorted(needed, key=needed.__getitem__)[:_FINALISTS]
    solvers = {rule: warmed(pack, setup.options | Options(rule=rule)) for rule in finalists}

    def trial(solver: Solver) -> float:
        solver.reset()
        return timed(lambda: solver.solve(target, seconds=seconds))

    solvers["default"] = default
    taken = medians({name: partial(trial, solver) for name, solver in solvers.items()}, REPEATS)
    best = min(finalists, key=taken.__getitem__)
    yield {
        "target": target,
        "reached": result.reached,
        "rule": default.rule,
        "best_rule": best,
        "iterations": result.iterations,
        "best_iterations": needed[best][0],
        "wall_seconds": taken["default"],
        "best_seconds": taken[best],
        "time_ratio": taken["default"] / taken[best],
    }
