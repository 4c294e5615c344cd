"""A hold'em decision as a PNG or SVG picture."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch, Rectangle

from cfrc.cli.plots import save_figure
from cfrc.cli.views.poker.decision import action_colours, action_words, fullest, headline
from cfrc.cli.views.view import percent
from cfrc_formats.poker.cards import RANKS, SIDE, cell_name
from cfrc_runtime.poker.line_report import Cell, LineReport

_NOTE = "Widths are the mix of actions. The solid height is how much of the hand gets here."
_FADED = 0.22
_HELD = "#b4a7d6"  # for the range of a player who does not act


def save_picture(report: LineReport, path: Path) -> None:
    # An SVG keeps its text searchable, and is the same on every run.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "cfrc"}):
        save_figure(_draw(report), path, dpi=120, Date=None)


def _draw(report: LineReport) -> Figure:
    figure = Figure((9, 10), layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.1))
    axes = figure.add_subplot(
        xlim=(0, SIDE), ylim=(len(report.grid), 0), aspect=1, xticks=[], yticks=[]
    )
    axes.set_frame_on(False)
    title, *details = headline(report)
    figure.suptitle(title, fontsize=15, fontweight="bold", wrap=True)
    axes.set_title("\n".join(details), fontsize=12)
    axes.set_xlabel(_NOTE, color="#555555")
    colours, full = action_colours(report) | {"": _HELD}, fullest(report)
    for row, cells in enumerate(report.grid):
        for column, cell in enumerate(cells):
            if cell:
                _draw_mix(axes, row, column, cell, colours, cell.weight / full)
            else:
                axes.add_patch(Rectangle((column, row), 1, 1, facecolor="#f3f3f3"))
            axes.add_patch(Rectangle((column, row), 1, 1, fill=False, edgecolor="white", lw=2))
            name = cell_name(row * SIDE + column) if len(report.grid) > 1 else RANKS[-1 - column]
            name += "?" * bool(cell and cell.untrained)
            ink = "black" if cell else "#b5b5b5"
            axes.text(column + 0.08, row + 0.1, name, va="top", color=ink)
    legend = [
        Patch(color=colours[action], label=f"{action_words(report, action)}: {percent(frequency)}")
        for action, frequency in report.frequencies.items()
    ]
    figure.legend(handles=legend, loc="outside lower center", ncols=4, frameon=False, fontsize=11)
    return figure


def _draw_mix(
    axes: Axes, row: int, column: int, cell: Cell, colours: dict[str, str], solid: float
) -> None:
    left = float(column)
    for action, width in (cell.strategy or {"": 1}).items():
        for height, alpha in ((1, _FADED), (solid, 1)):
            corner = left, row + 1 - height
            axes.add_patch(Rectangle(corner, width, height, facecolor=(colours[action], alpha)))
        left += width
