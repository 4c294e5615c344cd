"""Whole commands, as their user waits for them, beside a Python that only imports NumPy."""

import tempfile
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path

from cfrc.bench.commands import Run, ask_cfrc, run_python
from cfrc.bench.study import Game, Row, Rows, Setup
from cfrc.bench.timing import FEW_REPEATS
from cfrc_formats.summary import TreeSummary


def measure(game: Game, setup: Setup) -> Rows:
    is_tree, out = isinstance(game.load().summary, TreeSummary), game.scratch / "out.cfrpack"
    solve = "solve", "--device", setup.device, *["--target", setup.target] * bool(setup.target)
    if not is_tree:
        source = "-o", out, "--", game.source or game.path
        yield _row("solve --keep turn", out, _command(*solve, "--keep", "turn", *source))
        yield _row("solve --no-state", out, _command(*solve, "--no-state", *source))
        yield _row("show", None, _command("show", out, "x"))
        return
    yield _row("solve", None, _command(*solve, "--", game.path))
    if game.source is None:
        return
    compile_ = "compile", "-o", out, *["--expand"] * game.expand, "--", game.source
    yield _row("compile", out, _command(*compile_))
    # Once, and last: it leaves a process that compiles kernels for the next run.
    empty = tempfile.mkdtemp(dir=game.scratch)
    caches = {"CFRC_CACHE_DIR": empty, "NUMBA_CACHE_DIR": empty}
    seconds = sum(ask_cfrc(*words, **caches).run.seconds for words in (compile_, (*solve, out)))
    yield {"command": "first compile and solve", "seconds": seconds}


def _command(name: str, *words: object) -> Callable[[], Run]:
    return lambda: ask_cfrc(name, *words).run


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
