"""A hold'em decision in a terminal. Each action has a letter, so colour is not needed."""

from collections.abc import Iterable
from itertools import accumulate, cycle, pairwise

from rich.console import RenderableType
from rich.text import Text

from cfrc.cli.common import tabulate
from cfrc.cli.views.poker.decision import action_colours, action_words, chips, fullest, headline
from cfrc.cli.views.view import number, percent
from cfrc_runtime.poker.line_report import SIDE, Cell, HandReport, LineReport

Run = tuple[str, str]  # text, and its style

_BET_LETTERS = "123456789ABDEGHJKLMNPQRSTUVWYZ"
_NARROWEST, _WIDEST = 5, 10  # characters in a cell
_RARE = 0.05  # of the fullest cell's weight


def grid_view(report: LineReport, terminal_width: int) -> list[RenderableType]:
    letters = cycle(_BET_LETTERS)
    marks = {
        action: (next(letters) if action[1:] else action, f"black on {colour}")
        for action, colour in action_colours(report).items()
    }
    rows = [
        (
            Text.assemble(*[marks[action]] * 3),
            action,
            action_words(report, action),
            percent(frequency),
        )
        for action, frequency in report.frequencies.items()
    ]
    legend = tabulate(["", "action", ""], ["frequency"], rows)
    if report.equity is None:
        return [*headline(report), "", legend]
    width = min(max((terminal_width + 1) // SIDE - 1, _NARROWEST), _WIDEST)
    rare, lines = _RARE * fullest(report), []
    for row in report.grid:
        lines.append(_line(_name(cell, width, rare) for cell in row))
        lines.append(_line(_mix(cell, width, marks) for cell in row))
    grid = Text("\n", no_wrap=True).join(lines)
    note = f"A letter is {1 / width:.0%} of a hand's play. A hand in brackets seldom gets here."
    return [*headline(report), "", grid, "", legend, "", note]


def hand_view(report: LineReport, hand: HandReport) -> list[RenderableType]:
    rows = [
        (action, action_words(report, action), percent(probability), chips(hand.action_evs[action]))
        for action, probability in hand.strategy.items()
    ]
    table = tabulate(["action", ""], ["probability", "EV"], rows)
    standing = (
        "the opponent can hold nothing against it, so it has no equity or EV"
        if hand.equity is None
        else f"equity {percent(hand.equity)}, EV {chips(hand.ev)}"
    )
    about = f"{hand.hand}{' (locked)' * hand.locked}: weight {number(hand.weight, '.3g')}"
    return [*headline(report), "", f"{about}, {standing}", table]


def _name(cell: Cell | None, width: int, rare: float) -> list[Run]:
    if cell is None:
        return [(".".ljust(width), "dim")]
    if cell.weight < rare:
        return [(f"({cell.hand})".ljust(width), "dim")]
    return [(cell.hand.ljust(width), "bold")]


def _mix(cell: Cell | None, width: int, marks: dict[str, Run]) -> list[Run]:
    if cell is None:
        return [(" " * width, "")]
    bounds = (round(total * width) for total in accumulate(cell.strategy.values(), initial=0.0))
    return [
        (marks[action][0] * (end - first), marks[action][1])
        for action, (first, end) in zip(cell.strategy, pairwise(bounds), strict=True)
    ]


def _line(cells: Iterable[list[Run]]) -> Text:
    return Text.assemble(*[run for cell in cells for run in ((" ", ""), *cell)][1:])
