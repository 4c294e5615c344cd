"""Exploitability against iterations, as CSV and as a plot."""

import csv
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from cfrc.cli.common import printable
from cfrc.cli.kinds import PLOT, check_replaceable
from cfrc_formats.atomic import replacing, replacing_text
from cfrc_formats.errors import ArgumentError, DeviceError
from cfrc_formats.text import read_text


class Point(NamedTuple):
    iterations: int
    seconds: float
    exploitability: float


class Convergence:
    def __init__(self, path: Path | None, resumed: int | None) -> None:
        """It goes on from the file's rows, if they end where the solve resumes."""
        earlier = _read_points(path) if path and resumed is not None and path.exists() else []
        if earlier and earlier[-1].iterations != resumed:
            earlier = []
        self._points = {point.iterations: point for point in earlier}
        self._earlier_seconds = earlier[-1].seconds if earlier else 0.0

    def add(self, iterations: int, seconds: float, gap: float) -> None:
        self._points[iterations] = Point(iterations, self._earlier_seconds + seconds, gap)

    def write_csv(self, path: Path) -> None:
        with replacing_text(path) as stream:
            csv.writer(stream).writerows([Point._fields, *self._points.values()])

    def plot(self, path: Path, title: str, unit: str, target: float | None) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 4.5), dpi=150, layout="constrained")
        axes = figure.add_subplot(xscale="log", yscale="log", xlabel="Iterations")
        axes.set_ylabel(f"Exploitability ({unit})")
        axes.set_title(printable(title), parse_math=False)
        axes.grid(alpha=0.3)
        # A logarithmic axis has no place for 0.
        shown = [p for p in self._points.values() if p.iterations and p.exploitability > 0]
        axes.plot([p.iterations for p in shown], [p.exploitability for p in shown], marker=".")
        if not shown:
            axes.set(xlim=(1, 10), ylim=(0.1, 1))
        if target:
            axes.axhline(target, color="grey", linestyle="--", label="Target")
            axes.legend()
        with replacing(path) as scratch:
            figure.savefig(scratch, format=path.suffix[1:].lower())


def _read_points(path: Path) -> list[Point]:
    try:
        rows = csv.reader(read_text(path).splitlines()[1:])
        return [Point(int(done), float(seconds), float(gap)) for done, seconds, gap in rows]
    except (ValueError, csv.Error):
        raise ArgumentError(f"{path} exists, and is not the convergence of a solve") from None


def check_can_plot(path: Path, suffixes: tuple[str, ...] = (".png", ".svg", ".pdf")) -> None:
    if path.suffix.lower() not in suffixes:
        raise ArgumentError(f"{path} must end in {' or '.join(suffixes)}")
    if find_spec("matplotlib") is None:
        raise DeviceError('pictures need matplotlib: `pip install ".[plot]"` in the cfrc checkout')
    check_replaceable(path, PLOT)
