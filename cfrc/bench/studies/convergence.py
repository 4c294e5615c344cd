"""Exploitability against time for each engine, with the default rule.

The clock stops while exploitability is measured, which a solve does far less often.
"""

from cfrc.bench.study import Game, Row, Rows, Setup
from cfrc.bench.timing import each_engine
from cfrc_runtime import Solver

_SECONDS = 1.0


def measure(game: Game, setup: Setup) -> Rows:
    for solver in each_engine(game.load(), setup.options).values():
        points = _curve(solver, setup)
        yield from ({"kind": "point"} | point for point in points)
        yield points[-1]


def _curve(solver: Solver, setup: Setup) -> list[Row]:
    points: list[Row] = []
    label = {"engine": solver.engine, "rule": solver.rule}

    def add(iterations: int, seconds: float, gap: float) -> None:
        points.append(label | {"iterations": iterations, "seconds": seconds, "exploitability": gap})

    solver.solve(setup.target, seconds=setup.seconds or _SECONDS, on_check=add)
    return points
