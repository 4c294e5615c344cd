"""The fused engine beside the dataflow engine and, on a CPU, beside other solvers.

Each ratio is the other's time over the fused engine's.
"""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, cast

from cfrc.bench.games import Game
from cfrc.bench.peers import certificate, installed_peers
from cfrc.bench.solvers import PAPER, customary, driver_of, engines_for, explicit, on
from cfrc.bench.study import Row, Setup, mean_ratios
from cfrc.bench.timing import FEW_REPEATS, medians, micros_each, timed
from cfrc_formats.pack import Pack
from cfrc_runtime import Solver
from cfrc_runtime.solve.options import Options

if TYPE_CHECKING:
    from cfrc_runtime.tree.dataflow.engine import DataflowEngine

_WARM_UP = 50
_TIMED = {"eager": 100, "graph": 1000, "fused": 1000}

summarise = mean_ratios


def measure(game: Game, setup: Setup) -> Iterator[Row]:
    if setup.device == "cpu":
        yield from _beside_peers(game, setup)
    else:
        yield papers_protocol(game.load(), setup.device)


def papers_protocol(pack: Pack, device: str) -> Row:
    summary, options = explicit(pack).summary, PAPER | on(device)
    eager, graph = (Solver(pack, **options | Options(engine="dataflow")) for _ in range(2))
    _dataflow(eager).use_graph(False)
    solvers = {"eager": eager, "graph": graph, "fused": Solver(pack, **options)}
    trials = {name: partial(_one_run, solvers[name], count) for name, count in _TIMED.items()}
    micros = {name: 1e6 * seconds for name, seconds in medians(trials, FEW_REPEATS).items()}
    return {
        "nodes": summary.nodes,
        **_compared(micros),
        "aten_operations": _count_operations(_dataflow(eager)),
        "paper_operations": 8 * summary.depth + 32,
        "graph_path": _dataflow(graph).path,  # "eager" if the capture failed
        "fused_path": driver_of(solvers["fused"]).engine.path,
    }


def _beside_peers(game: Game, setup: Setup) -> Iterator[Row]:
    pack = game.load()
    contents, options = explicit(pack), customary(pack) | on("cpu") | Options(dtype="float64")
    ours = {name: Solver(pack, **options | Options(engine=name)) for name in engines_for(pack)}
    peers = installed_peers(game, contents, setup.scratch)
    steps = {name: solver.step for name, solver in (ours | peers).items()}
    yield {"nodes": contents.summary.nodes, **_compared(micros_each(steps))}
    for name, peer in peers.items():
        yield certificate(name, peer, ours["fused"], contents)


def _one_run(solver: Solver, iterations: int) -> float:
    """Seconds an iteration."""
    solver.reset()
    solver.step(_WARM_UP)
    return timed(partial(solver.step, iterations)) / iterations


def _compared(micros: dict[str, float]) -> Row:
    ratios = {f"{name}_ratio": micros[name] / micros["fused"] for name in micros if name != "fused"}
    return {f"{name}_us": value for name, value in micros.items()} | ratios


def _dataflow(solver: Solver) -> "DataflowEngine":
    return cast("DataflowEngine", driver_of(solver).engine)


def _count_operations(engine: "DataflowEngine") -> int:
    """Those of one iteration, views included."""
    from torch.utils._python_dispatch import TorchDispatchMode

    operations = []

    class Counting(TorchDispatchMode):  # type: ignore[no-untyped-call]
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):  # type: ignore[no-untyped-def]
            operations.append(func)
            return func(*args, **kwargs or {})

    with Counting():  # type: ignore[no-untyped-call]
        engine.iterate()
    return len(operations)
