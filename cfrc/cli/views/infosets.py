"""An explicit game's infosets in a terminal."""

from collections.abc import Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table

from cfrc.cli.common import printable
from cfrc.cli.views.text import number, percent, rarity
from cfrc_runtime.tree.policy import InfosetReport

_NOTES = {
    "locked": "the strategy there was fixed, not solved.",
    "avoided": "the player's own earlier choices never lead there.",
    "unreached": (
        "chance or the opponent never lets it happen, so its actions have no value "
        "and any strategy is as good as another."
    ),
}


def infosets_view(reports: Sequence[InfosetReport]) -> list[RenderableType]:
    """Each key ends a line that is never wrapped, so that it can be copied."""
    parts: list[RenderableType] = []
    for report in reports:
        about = ", ".join(
            [f"player {report.player}", f"reach {rarity(report.reach)}", *_marks(report)]
        )
        table = Table.grid(
            Column(overflow="fold"), Column(justify="right", width=8), padding=(0, 2)
        )
        for action, probability in report.strategy.items():
            value = f"value {number(report.values[action])}"
            table.add_row(printable(action), percent(probability), value)
        parts += [f"{about}: {printable(report.key)}", Padding.indent(table, 4)]
    used = {mark for report in reports for mark in _marks(report)}
    notes = [f"{mark}: {note}" for mark, note in _NOTES.items() if mark in used]
    return [*parts, "", "value: the player's expected payoff from taking the action there.", *notes]


def _marks(report: InfosetReport) -> list[str]:
    holds = {
        "locked": report.locked,
        "avoided": report.reach == 0 < report.counterfactual_reach,
        "unreached": report.counterfactual_reach == 0,
    }
    return [mark for mark in holds if holds[mark]]
