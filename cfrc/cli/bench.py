"""`cfrc bench`."""

import json
import math
import tempfile
from pathlib import Path
from typing import Any

import click

import cfrc
from cfrc.bench.studies import STUDIES
from cfrc.cli.common import PATH, Output, check_outputs, command
from cfrc.cli.convergence import check_can_plot
from cfrc.cli.flags import checked_target
from cfrc.cli.packs import files_of
from cfrc_formats import ArgumentError, DeviceError
from cfrc_runtime import Solver

_DEVICES = ("auto", "cpu", "cuda")


def _cap(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(f"{text} is not a finite number above 0")
    return float(text)


@command
@click.argument("sources", nargs=-1)
@click.option(
    "--study",
    "studies",
    type=click.Choice(STUDIES),
    multiple=True,
    default=["suite"],
    help="What to measure; give it again for more.  [default: suite]",
)
@click.option(
    "--device", type=click.Choice(_DEVICES), default="auto", help="auto is a GPU if there is one."
)
@click.option("--packs", type=PATH, metavar="DIR", help="Keep the suite's packs here, for reuse.")
@click.option("-o", "--output", "path", type=PATH, help="Append the rows to this .jsonl file.")
@click.option("--target", type=checked_target, metavar="X|X%", help="Where timed solves stop.")
@click.option(
    "--seconds",
    type=_cap,
    metavar="S",
    help="The cap on each solve.  [default: 30 in speed, 2 in rules, 1 in convergence]",
)
@click.option(
    "--instances",
    type=click.IntRange(1),
    default=1024,
    metavar="N",
    help="The size of the batch.  [default: 1,024]",
)
@click.option("--expand", is_flag=True, help="Compile spot files to explicit trees.")
@click.option("--plot", type=PATH, help="Draw the convergence study to this picture.")
def bench(
    output: Output,
    sources: tuple[str, ...],
    studies: tuple[str, ...],
    device: str,
    packs: Path | None,
    path: Path | None,
    expand: bool,
    plot: Path | None,
    **settings: Any,
) -> None:
    """Measure cfrc on this machine.

    SOURCES are packs, sources or games of the suite, and by default all eight of those: kuhn,
    dark-hex, leduc, goofspiel, river, turn, liars-dice and battleship.
    """
    from cfrc.bench.environment import environment
    from cfrc.bench.games import find_games
    from cfrc.bench.study import Setup, run_study
    from cfrc.bench.tables import show_tables

    _check_files(sources, studies, path, plot)
    device = _chosen(device)
    machine, rows = environment(device), []
    if packs:
        packs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="cfrc-bench-") as folder:
        scratch = Path(folder)
        games = find_games(sources, packs or scratch, scratch, expand, output.notice)
        setup = Setup(device=device, scratch=scratch, **settings)
        for study in dict.fromkeys(studies):
            for row in run_study(study, games, setup, output):
                rows.append(row)
                if path:  # a row at a time, so that a run cut short keeps what it measured
                    with path.open("a", encoding="utf-8") as out:
                        out.write(json.dumps(row | {"environment": machine}) + "\n")
            own = [row for row in rows if row["study"] == study]
            show_tables(own, output)
            if plot and (points := [row for row in own if row["kind"] == "point"]):
                from cfrc.bench.plot import plot_curves

                plot_curves(points, plot)
    if not rows:
        raise ArgumentError("nothing was measured, as every game was skipped")
    output.result({"environment": machine, "rows": rows})
    if failed := [row for row in rows if row["kind"] == "certificate" and not row["holds"]]:
        pairs = ", ".join(f"{row['peer']} on {row['game']}" for row in failed)
        output.notice(f"error: the value certificate fails with {pairs}", "red")
        raise SystemExit(1)


def _check_files(
    sources: tuple[str, ...], studies: tuple[str, ...], path: Path | None, plot: Path | None
) -> None:
    if path and path.suffix.lower() != ".jsonl":
        raise ArgumentError(f"rows are appended to a .jsonl file, and {path} is not one")
    if plot:
        if "convergence" not in studies:
            raise click.UsageError("--plot goes with --study convergence")
        check_can_plot(plot)
    check_outputs([path, plot], [file for source in sources for file in files_of(source)])


def _chosen(device: str) -> str:
    """auto is a GPU that a solver starts on, however small the games."""
    try:
        return Solver(cfrc.compile("builtin:kuhn"), device=device.replace("auto", "cuda")).device
    except DeviceError:
        if device != "auto":
            raise
        return "cpu"
