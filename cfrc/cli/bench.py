"""`cfrc bench`."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import cfrc
from cfrc.cli.common import PATH, Output, command, printable, tabulate
from cfrc.cli.files import PLOT, ROWS, check_outputs
from cfrc.cli.flags import BenchFlags, flags
from cfrc_formats import ArgumentError, DeviceError
from cfrc_runtime import Solver

_IN_TITLE = ("study", "kind", "device")


@command
@click.argument("sources", nargs=-1)
@flags("setup", BenchFlags)
@click.option("-o", "--output", "path", type=PATH, help="Append the rows to this .jsonl file.")
def bench(output: Output, sources: tuple[str, ...], setup: BenchFlags, path: Path | None) -> None:
    """Measure cfrc on this machine.

    SOURCES are packs, sources or games of the suite, and by default all eight of those: kuhn,
    dark-hex, leduc, goofspiel, river, turn, liars-dice and battleship.
    """
    from cfrc.bench.environment import environment
    from cfrc.bench.study import find_games, run_study

    if setup.plot and "convergence" not in setup.study:
        raise click.UsageError("--plot goes with --study convergence")
    check_outputs(sources, (path, ROWS), (setup.plot, PLOT))
    setup = replace(setup, device=_chosen(setup.device))
    machine, rows = environment(setup.device), []
    # A first run leaves a process that is still filling its cache there.
    with tempfile.TemporaryDirectory(prefix="cfrc-bench-", ignore_cleanup_errors=True) as scratch:
        games = find_games(sources, setup.packs, Path(scratch), setup.expand, output)
        for study in dict.fromkeys(setup.study):
            for row in run_study(study, games, setup, output):
                rows.append(row)
                if path:  # a row at a time, so that a run cut short keeps what it measured
                    with path.open("a", encoding="utf-8") as out:
                        out.write(json.dumps(row | {"environment": machine}) + "\n")
            own = [row for row in rows if row["study"] == study]
            _show_tables(own, output)
            if setup.plot and (points := [row for row in own if row["kind"] == "point"]):
                _plot(points, setup.plot)
    if not rows:
        raise ArgumentError("nothing was measured, as every game was skipped")
    output.result({"environment": machine, "rows": rows})
    if failed := [row for row in rows if row["kind"] == "certificate" and not row["holds"]]:
        pairs = ", ".join(f"{row['peer']} on {row['game']}" for row in failed)
        output.notice(f"error: the value certificate fails with {pairs}", "red")
        raise SystemExit(1)


def _show_tables(rows: list[dict[str, Any]], output: Output) -> None:
    """One for each kind of row, but for the points of a curve, which are too many to read."""
    console = output.stdout.console
    for kind in dict.fromkeys(row["kind"] for row in rows if row["kind"] != "point"):
        own = [row for row in rows if row["kind"] == kind]
        columns = {key: value for row in own for key, value in row.items() if key not in _IN_TITLE}
        words = [key for key, value in columns.items() if isinstance(value, str)]
        numbers = [key for key in columns if key not in words]
        cells = ([_cell(row.get(key)) for key in words + numbers] for row in own)
        table = tabulate(words, [key.replace("_", "\n") for key in numbers], cells)
        # A narrow console would cut digits off.
        needed = console.measure(table, options=console.options.update_width(10_000)).maximum
        console.width = max(console.width, needed)
        title = "{study} on {device}" if kind == "game" else "{study} on {device}: {kind}"
        output.say(title.format_map(own[0]), table, "")


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    return printable(value)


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
