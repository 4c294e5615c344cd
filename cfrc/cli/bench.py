"""`cfrc bench`."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import cfrc
from cfrc.bench.studies import STUDIES
from cfrc.cli.common import PATH, Output, command
from cfrc.cli.files import PLOT, ROWS, check_outputs
from cfrc.cli.flags import BenchFlags, flags
from cfrc_formats import ArgumentError, DeviceError
from cfrc_runtime import Solver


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
@flags("setup", BenchFlags)
@click.option("--packs", type=PATH, metavar="DIR", help="Keep the suite's packs here, for reuse.")
@click.option("-o", "--output", "path", type=PATH, help="Append the rows to this .jsonl file.")
@click.option("--expand", is_flag=True, help="Compile spot files to explicit trees.")
@click.option("--plot", type=PATH, help="Draw the convergence study to this picture.")
def bench(
    output: Output,
    sources: tuple[str, ...],
    studies: tuple[str, ...],
    setup: BenchFlags,
    packs: Path | None,
    path: Path | None,
    expand: bool,
    plot: Path | None,
) -> None:
    """Measure cfrc on this machine.

    SOURCES are packs, sources or games of the suite, and by default all eight of those: kuhn,
    dark-hex, leduc, goofspiel, river, turn, liars-dice and battleship.
    """
    from cfrc.bench.environment import environment
    from cfrc.bench.games import find_games
    from cfrc.bench.study import run_study
    from cfrc.bench.tables import show_tables

    if plot and "convergence" not in studies:
        raise click.UsageError("--plot goes with --study convergence")
    check_outputs(sources, (path, ROWS), (plot, PLOT))
    setup = replace(setup, device=_chosen(setup.device))
    machine, rows = environment(setup.device), []
    with tempfile.TemporaryDirectory(prefix="cfrc-bench-") as scratch:
        games = find_games(sources, packs, Path(scratch), expand, output)
        for study in dict.fromkeys(studies):
            for row in run_study(study, games, setup, output):
                rows.append(row)
                if path:  # a row at a time, so that a run cut short keeps what it measured
                    with path.open("a", encoding="utf-8") as out:
                        out.write(json.dumps(row | {"environment": machine}) + "\n")
            own = [row for row in rows if row["study"] == study]
            show_tables(own, output)
            if plot and (points := [row for row in own if row["kind"] == "point"]):
                _plot(points, plot)
    if not rows:
        raise ArgumentError("nothing was measured, as every game was skipped")
    output.result({"environment": machine, "rows": rows})
    if failed := [row for row in rows if row["kind"] == "certificate" and not row["holds"]]:
        pairs = ", ".join(f"{row['peer']} on {row['game']}" for row in failed)
        output.notice(f"error: the value certificate fails with {pairs}", "red")
        raise SystemExit(1)


def _plot(points: list[dict[str, Any]], path: Path) -> None:
    from cfrc.cli.plots import plot_convergence

    panels: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for point in points:
        curve = panels.setdefault(point["game"], {}).setdefault(point["engine"], [])
        curve.append((point["seconds"], point["exploitability"]))
    plot_convergence(path, panels, f"Seconds of iterating on {points[0]['device']}", "payoffs")


def _chosen(device: str) -> str:
    """auto is a GPU that a solver starts on, however small the games."""
    try:
        return Solver(cfrc.compile("builtin:kuhn"), device=device.replace("auto", "cuda")).device
    except DeviceError:
        if device != "auto":
            raise
        return "cpu"
