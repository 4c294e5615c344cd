"""Draw with Matplotlib, which is slow to import and may be missing."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from cfrc.cli.common import printable
from cfrc.cli.files import SIGNATURE
from cfrc_formats.base import replacing

Curves = Mapping[str, Sequence[tuple[float, float]]]  # by label: the work, and the exploitability

_MOST_COLUMNS = 4


def save_figure(figure: Figure, path: Path, dpi: int, **metadata: None) -> None:
    with replacing(path) as scratch:
        signed = {"Creator": SIGNATURE, **metadata}
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=dpi, metadata=signed)


def plot_convergence(
    path: Path, panels: Mapping[str, Curves], work: str, unit: str, target: float | None = None
) -> None:
    """Log-log, with a panel for each title."""
    columns, rows = min(len(panels), _MOST_COLUMNS), math.ceil(len(panels) / _MOST_COLUMNS)
    figure = Figure((3.6 * columns + 3.4, 3 * rows + 1.5), layout="constrained")
    figure.supxlabel(work)
    figure.supylabel(f"Exploitability ({unit})")
    for place, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place, xscale="log", yscale="log")
        axes.set_title(printable(title), parse_math=False)
        axes.grid(alpha=0.3)
        for label, curve in curves.items():
            shown = [point for point in curve if min(point) > 0]  # a logarithmic axis has no 0
            axes.plot([x for x, _ in shown], [y for _, y in shown], marker=".", label=label)
        if not any(min(point) > 0 for curve in curves.values() for point in curve):
            axes.set(xlim=(1, 10), ylim=(0.1, 1))
        if target:
            axes.axhline(target, color="grey", linestyle="--", label="Target")
        axes.legend(loc="lower left")
    save_figure(figure, path, dpi=150)
