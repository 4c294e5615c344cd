"""How the turn subgame's costs grow with the number of hands, with the paper's method."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import cfrc
from cfrc.bench.games import Game
from cfrc.bench.solvers import PAPER, driver_of, engines_for, explicit, on, warmed
from cfrc.bench.study import Row, Setup
from cfrc.bench.timing import FEW_REPEATS, medians, micros_each, timed
from cfrc.games.subgames import turn
from cfrc_runtime.solve.options import Options

HANDS = (4, 8, 12, 16, 20, 24)


@dataclass(frozen=True, kw_only=True)
class _Turn(Game):
    hands: int


def games(setup: Setup) -> list[Game]:
    path = setup.scratch / "hands.cfrpack"
    return [_Turn(f"turn-{hands}", None, path, hands=hands) for hands in HANDS]


def measure(game: _Turn, setup: Setup) -> Iterator[Row]:
    spec = turn(game.hands)
    pack = cfrc.compile(spec)
    compiling = medians({"compile": partial(timed, partial(cfrc.compile, spec))}, FEW_REPEATS)
    options = PAPER | on(setup.device)
    solvers = {name: warmed(pack, options | Options(engine=name)) for name in engines_for(pack)}
    micros = micros_each({name: solver.step for name, solver in solvers.items()}, FEW_REPEATS)
    yield {
        "hands": game.hands,
        "nodes": explicit(pack).summary.nodes,
        "compile_seconds": compiling["compile"],
        **{f"{name}_us": micros[name] for name in solvers},
        **{f"{name}_bytes": driver_of(each).engine.allocated for name, each in solvers.items()},
        "fused_path": driver_of(solvers["fused"]).engine.path,
    }
