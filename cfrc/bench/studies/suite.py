"""The fused engine beside the dataflow engine and, on a CPU, beside other solvers.

Each ratio is the other's time over the fused engine's.
"""

from functools import partial

from cfrc.bench.peers import certificate, installed_peers
from cfrc.bench.study import Game, Row, Rows, Setup, mean_ratios, tree_counts
from cfrc.bench.timing import CUSTOMARY, PAPER, REPEATS, each_engine, medians, micros_each, timed
from cfrc_runtime import Pack, Solver
from cfrc_runtime.solve.options import Options

_WARM_UP = 50
_TIMED = {"eager": 100, "graph": 1000, "fused": 1000}

summarise = mean_ratios


def measure(game: Game, setup: Setup) -> Rows:
    pack = game.load()
    if setup.device != "cpu":
        yield papers_protocol(pack, setup.options)
        return
    counts, ours = tree_counts(pack), each_engine(pack, CUSTOMARY["tree"] | setup.options)
    peers = installed_peers(game)
    steps = {name: solver.step for name, solver in (ours | peers).items()}
    yield {"nodes": counts.nodes, **_compared(micros_each(steps, REPEATS))}
    for name, peer in peers.items():
        yield certificate(name, peer, ours["fused"], counts.payoff_range)


def papers_protocol(pack: Pack, options: Options) -> Row:
    from cfrc.bench.operations import count_in_iteration

    counts, solver = tree_counts(pack), partial(Solver, pack, **PAPER | options)
    eager, graph = (solver(engine="dataflow", graph=graph) for graph in (False, True))
    solvers = {"eager": eager, "graph": graph, "fused": solver()}
    trials = {name: partial(_micros, solvers[name], count) for name, count in _TIMED.items()}
    return {
        "nodes": counts.nodes,
        **_compared(medians(trials)),
        "aten_operations": count_in_iteration(eager, lambda *_: 1),
        "paper_operations": 8 * counts.depth + 32,
        "graph_path": graph.schedule,  # "eager" if the capture failed
        "fused_path": solvers["fused"].schedule,
    }


def _micros(solver: Solver, iterations: int) -> float:
    solver.reset()
    solver.step(_WARM_UP)
    return 1e6 * timed(partial(solver.step, iterations)) / iterations


def _compared(micros: dict[str, float]) -> Row:
    ratios = {f"{name}_ratio": micros[name] / micros["fused"] for name in micros if name != "fused"}
    return {f"{name}_us": value for name, value in micros.items()} | ratios
