"""Whole commands, as their user waits for them, beside a Python that only imports NumPy."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path
from tempfile import mkdtemp

from cfrc.bench.commands import Run, ask_cfrc, run_python
from cfrc.bench.study import Game, Row, Rows, Setup
from cfrc.bench.timing import FEW_REPEATS
from cfrc_formats.summary import TreeSummary


def measure(game: Game, setup: Setup) -> Rows:
    is_tree, out = isinstance(game.load().summary, TreeSummary), game.scratch / "out.cfrpack"
    limits = ["--target", setup.target] if setup.target else []
    solve = partial(_command, "solve", "--device", setup.device, *limits)
    if not is_tree:
        source = "-o", out, "--", game.source or game.path
        yield _row("solve --keep turn", out, partial(solve, "--keep", "turn", *source))
        yield _row("solve --no-state", out, partial(solve, "--no-state", *source))
        yield _row("show", None, partial(_command, "show", out, "x"))
        return
    yield _row("solve", None, partial(solve, "--", game.path))
    if game.source is None:
        return
    compile_ = partial(_command, "compile", "-o", out, *["--expand"] * game.expand, game.source)
    yield _row("compile", out, compile_)
    # Once, and last: it leaves a process that compiles kernels for the next run.
    caches = dict.fromkeys(("CFRC_CACHE_DIR", "NUMBA_CACHE_DIR"), mkdtemp(dir=game.scratch))
    seconds = compile_(**caches).seconds + solve(out, **caches).seconds
    yield {"command": "first compile and solve", "seconds": seconds}


def _command(name: str, *words: object, **variables: str) -> Run:
    return ask_cfrc(name, *words, **variables).run


def _row(name: str, output: Path | None, command: Callable[[], Run]) -> Row:
    """The run of median length, of a few that follow one that fills the caches."""
    command()
    bare = partial(run_python, "-c", "import numpy")
    turns = zip(*[(command(), bare()) for _ in range(FEW_REPEATS)], strict=True)
    run, numpy = (sorted(runs, key=attrgetter("seconds"))[FEW_REPEATS // 2] for runs in turns)
    return {
        "command": name,
        "seconds": run.seconds,
        "numpy_ratio": run.seconds / numpy.seconds,
        "peak_resident_bytes": run.peak_resident_bytes,
        "output_bytes": output and output.stat().st_size,
    }
