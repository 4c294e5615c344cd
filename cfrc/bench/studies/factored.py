"""A factored game: its compile, its agreement with OpenSpiel, even play and its speed."""

import time
from importlib.util import find_spec

from cfrc.bench.commands import ask_cfrc
from cfrc.bench.playouts import count_differences
from cfrc.bench.study import Game, Row, Rows, Setup, UnsuitedError
from cfrc.bench.timing import micros_each, repeated
from cfrc_formats.contents import TreeContents
from cfrc_runtime import Solver
from cfrc_runtime.solve.options import Options

_PLAYOUTS = 200


def measure(game: Game, setup: Setup) -> Rows:
    row: Row = {}
    if game.source and not game.path.exists():
        run = ask_cfrc("compile", "-o", game.path, "--", game.source).run
        row = {"compile_seconds": run.seconds, "peak_resident_bytes": run.peak_resident_bytes}
    contents = (pack := game.load()).contents
    if not (isinstance(contents, TreeContents) and contents.summary.factors):
        raise UnsuitedError("it needs a factored game")
    if pack.summary.title.startswith(("phantom_ttt", "dark_hex")) and find_spec("pyspiel"):
        row |= {"playouts": _PLAYOUTS, "differences": count_differences(contents, _PLAYOUTS)}
    yield row | {
        "leaves": contents.summary.leaves,
        "infosets": sum(contents.summary.infosets),
        "sequences": sum(contents.summary.sequences),
        "pack_bytes": game.path.stat().st_size,
    }

    start = time.perf_counter()
    solver = Solver(pack, **setup.options | Options(rule="pcfr+"))
    started = time.perf_counter() - start
    yield {"kind": "uniform"} | _bounds(solver)
    steps = {"iteration_us": solver.step, "exploitability_us": repeated(solver.exploitability)}
    yield {
        "kind": "speed",
        "start_seconds": started,
        "allocated_bytes": solver.memory_bytes,
    } | micros_each(steps)


def _bounds(solver: Solver) -> Row:
    score = solver.evaluate()
    return {
        "value": score.value,
        "least": score.value - score.gains[1],
        "most": score.value + score.gains[0],
    }
