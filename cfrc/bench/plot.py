"""The convergence study's curves, with a panel for each game."""

import math
from pathlib import Path

from matplotlib.figure import Figure

from cfrc.bench.study import Row
from cfrc.cli.common import printable
from cfrc_formats.atomic import replacing

_MOST_COLUMNS = 4


def plot_curves(points: list[Row], path: Path) -> None:
    curves: dict[str, dict[str, list[Row]]] = {}
    for point in points:
        curve = curves.setdefault(point["game"], {}).setdefault(point["engine"], [])
        if point["seconds"] > 0 and point["exploitability"] > 0:  # a logarithmic axis has no 0
            curve.append(point)
    columns = min(len(curves), _MOST_COLUMNS)
    lines = math.ceil(len(curves) / columns)
    figure = Figure(figsize=(3.6 * columns + 0.4, 3 * lines + 0.4), dpi=150, layout="constrained")
    figure.supxlabel(f"Seconds of iterating on {points[0]['device']}")
    figure.supylabel("Exploitability (payoffs)")
    for place, (game, engines) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(lines, columns, place, xscale="log", yscale="log")
        axes.set_title(printable(game), parse_math=False)
        axes.grid(alpha=0.3)
        for engine, curve in engines.items():
            axes.plot(
                [p["seconds"] for p in curve], [p["exploitability"] for p in curve], label=engine
            )
        if not any(engines.values()):
            axes.set(xlim=(0.1, 1), ylim=(0.1, 1))
        axes.legend(loc="lower left")
    with replacing(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower())
