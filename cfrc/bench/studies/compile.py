"""How long a game takes to compile and to start, beside LiteEFG loading it.

Each ratio is LiteEFG's time over ours. A source outside the suite may be huge, so it is compiled
once, in a process of its own, whose time includes loading the compiler's kernels.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cfrc
from cfrc.bench.children.launch import ask_child
from cfrc.bench.games import Game
from cfrc.bench.peers import LiteEfg, certificate, export, has_liteefg
from cfrc.bench.solvers import explicit, on
from cfrc.bench.study import Row, Setup, UnsuitedError, mean_ratios
from cfrc.bench.timing import FEW_REPEATS, medians, timed
from cfrc_runtime import Solver

_CERTIFIED_ITERATIONS = 20

summarise = mean_ratios


def measure(game: Game, setup: Setup) -> Iterator[Row]:
    if game.source is None:
        raise UnsuitedError("it is compiled already")
    if game.in_suite:
        yield from _from_exports(game, setup)
        return
    words = [*["--expand"] * game.expand, "--", game.source, str(game.path)]
    yield {"kind": "source", "expanded": game.expand} | ask_child("compile", words)


def _from_exports(game: Game, setup: Setup) -> Iterator[Row]:
    contents = explicit(game.load())
    efg, lite = (export(contents, setup.scratch / name) for name in ("export.efg", "export.game"))

    def compile_and_save(source: Path) -> None:
        cfrc.compile(source).save(setup.scratch / "export.cfrpack")

    def start() -> Solver:
        solver = Solver(game.path, **on(setup.device))
        solver.step(1)
        return solver

    compile_and_save(efg)
    compile_and_save(lite)
    solver, peer = start(), LiteEfg(lite) if has_liteefg() else None
    ours = {
        "from_efg": partial(timed, partial(compile_and_save, efg)),
        "from_game": partial(timed, partial(compile_and_save, lite)),
        "start": partial(timed, start),
    }
    theirs = {"liteefg": partial(timed, partial(LiteEfg, lite))} if peer else {}
    seconds = medians(ours | theirs, FEW_REPEATS)
    yield {
        "nodes": contents.summary.nodes,
        **{f"{name}_seconds": value for name, value in seconds.items()},
        **{f"{name}_ratio": seconds["liteefg"] / seconds[name] for name in ours if peer},
    }
    if peer:
        peer.step(_CERTIFIED_ITERATIONS)
        solver.step(_CERTIFIED_ITERATIONS)
        yield certificate("liteefg", peer, solver, contents)
