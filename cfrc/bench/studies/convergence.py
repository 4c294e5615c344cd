"""Exploitability against time for each engine, with the default rule.

The clock stops while exploitability is measured, which a solve does far less often.
"""

from collections.abc import Iterator

from cfrc.bench.games import Game
from cfrc.bench.solvers import driver_of, engines_for, on, warmed
from cfrc.bench.study import Row, Setup
from cfrc_runtime import Solver
from cfrc_runtime.solve.options import Options

_SECONDS = 1.0


def measure(game: Game, setup: Setup) -> Iterator[Row]:
    pack = game.load()
    for engine in engines_for(pack):
        points = _curve(warmed(pack, on(setup.device) | Options(engine=engine)), setup)
        yield from ({"kind": "point"} | point for point in points)
        yield points[-1]


def _curve(solver: Solver, setup: Setup) -> list[Row]:
    points: list[Row] = []
    label = {"engine": solver.engine, "rule": driver_of(solver).method.name}

    def add(iterations: int, seconds: float, gap: float) -> None:
        points.append(label | {"iterations": iterations, "seconds": seconds, "exploitability": gap})

    solver.solve(setup.target, seconds=setup.seconds or _SECONDS, on_check=add)
    return points
