"""How long a game takes to compile and to start, beside LiteEFG loading it.

Each ratio is LiteEFG's time over ours. A source outside the suite may be huge, so it is compiled
once, by `cfrc compile`, whose time includes loading the compiler's kernels.
"""

import cfrc
from cfrc.bench.commands import ask_python
from cfrc.bench.peers import LiteEfg, certificate, export, has_liteefg
from cfrc.bench.study import Game, Rows, Setup, UnsuitedError, mean_ratios, tree_counts
from cfrc.bench.timing import Call, seconds_each
from cfrc_runtime import Solver

_CERTIFIED_ITERATIONS = 20
_CFRC = "from cfrc import compile, cli; cli.main()"  # so that importing the compiler is not timed

summarise = mean_ratios


def measure(game: Game, setup: Setup) -> Rows:
    if game.source is None:
        raise UnsuitedError("it is compiled already")
    if game.in_suite:
        yield from _from_exports(game, setup)
        return
    words = "-o", game.path, *["--expand"] * game.expand, "--", game.source
    answer = ask_python("-c", _CFRC, "compile", "--json", *words)
    yield {
        "kind": "source",
        "expanded": game.expand,
        "nodes": answer.record.get("nodes"),
        "compile_seconds": answer.record["seconds"],
        "peak_resident_bytes": answer.run.peak_resident_bytes,
        "pack_bytes": answer.record["bytes"],
    }


def _from_exports(game: Game, setup: Setup) -> Rows:
    counts, saved = tree_counts(game.load()), game.scratch / "export.cfrpack"
    efg, lite = (export(game, suffix) for suffix in (".efg", ".game"))
    ours: dict[str, Call] = {
        "from_efg": lambda: cfrc.compile(efg).save(saved),
        "from_game": lambda: cfrc.compile(lite).save(saved),
        "start": lambda: Solver(game.path, **setup.options).step(1),
    }
    for warm_up in ours.values():
        warm_up()
    peer = LiteEfg(lite) if has_liteefg() else None
    seconds = seconds_each(**ours, **{"liteefg": lambda: LiteEfg(lite)} if peer else {})
    yield {
        "nodes": counts.nodes,
        **{f"{name}_seconds": value for name, value in seconds.items()},
        **{f"{name}_ratio": seconds["liteefg"] / seconds[name] for name in ours if peer},
    }
    if peer:
        solver = Solver(game.path, **setup.options)
        peer.step(_CERTIFIED_ITERATIONS)
        solver.step(_CERTIFIED_ITERATIONS)
        yield certificate("liteefg", peer, solver, counts.payoff_range)
