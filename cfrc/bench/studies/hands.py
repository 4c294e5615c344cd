"""How the turn subgame's costs grow with the number of hands, with the paper's method."""

import cfrc
from cfrc.bench.study import Rows, Setup, tree_counts
from cfrc.bench.timing import PAPER, each_engine, micros_each, seconds_each
from cfrc.games.subgames import turn

GAMES = {f"turn-{hands}": hands for hands in (4, 8, 12, 16, 20, 24)}


def measure(hands: int, setup: Setup) -> Rows:
    spec = turn(hands)
    pack = cfrc.compile(spec)
    solvers = each_engine(pack, PAPER | setup.options)
    yield {
        "hands": hands,
        "nodes": tree_counts(pack).nodes,
        **seconds_each(compile_seconds=lambda: cfrc.compile(spec)),
        **micros_each({f"{name}_us": solver.step for name, solver in solvers.items()}),
        **{f"{name}_bytes": solver.memory_bytes for name, solver in solvers.items()},
        "fused_path": solvers["fused"].schedule,
    }
