"""A spot solved on many flops and reported on, as two whole commands."""

from pathlib import Path
from tempfile import mkdtemp

from cfrc.bench.commands import ask_cfrc
from cfrc.bench.study import Game, Rows, Setup, spot_source

_BOARDS = "100"
_TARGET = "0.3%"


def measure(game: Game, setup: Setup) -> Rows:
    """The iterating leaves out the checks of the target."""
    source = spot_source(game)
    flags = "--device", setup.device, "--keep", "turn"
    first = "--iterations", 1, "-o", Path(mkdtemp(dir=game.scratch), "first.cfrpack")
    ask_cfrc("solve", *flags, *first, "--", source)  # which fills the caches
    folder = mkdtemp(dir=game.scratch)
    limits = "--boards", _BOARDS, "--target", setup.target or _TARGET
    solved, solving = ask_cfrc("solve-many", *flags, *limits, "-o", folder, "--", source)
    seconds = solving.seconds + (reporting := ask_cfrc("report", folder).run.seconds)
    yield {
        "boards": solved["solved"],
        "seconds": seconds,
        "report_seconds": reporting,
        "iterating_share": sum(row["seconds"] or 0 for row in solved["results"]) / seconds,
        "peak_resident_bytes": solving.peak_resident_bytes,
    }
