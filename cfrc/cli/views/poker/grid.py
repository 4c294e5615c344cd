"""A hold'em decision in a terminal. Each action has a letter, so colour is not needed."""

from collections.abc import Iterable
from itertools import accumulate, cycle, pairwise

from rich.console import RenderableType
from rich.text import Text

from cfrc.cli.common import tabulate
from cfrc.cli.views.poker.decision import action_colours, action_words, chips, fullest, headline
from cfrc.cli.views.view import number, percent
from cfrc_formats.poker.cards import SIDE
from cfrc_runtime.poker.line_report import Cell, HandReport, LineReport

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
    legend: list[RenderableType] = (
        ["", tabulate(["", "action", ""], ["frequency"], rows)] if rows else []
    )
    if report.equity is None:
        return [*headline(report), *legend]
    width = min(max((terminal_width + 1) // SIDE - 1, _NARROWEST), _WIDEST)
    rare, lines = _RARE * fullest(report), []
    for row in report.grid:
        lines.append(_line(_name(cell, width, rare) for cell in row))
        lines.append(_line(_mix(cell, width, marks) for cell in row))
    grid = Text("\n", no_wrap=True).join(lines)
    below = (
        f"A letter is {1 / width:.0%} of a hand's play."
        if rows
        else "Below each hand is its equity."
    )
    notes = [f"{below} A hand in brackets seldom gets here."]
    if any(cell and cell.untrained for row in report.grid for cell in row):
        notes.append("One with ? gets here too seldom to have been trained.")
    return [*headline(report), "", grid, *legend, "", *notes]


def class_view(report: LineReport) -> list[RenderableType]:
    view: list[RenderableType] = [*headline(report)]
    for heading, classes in (("made hand", report.made), ("draw", report.draws)):
        rows = (
            (
                *(each.name, f"{each.combos:.1f}", percent(each.share), percent(each.equity)),
                *(chips(each.ev), *map(percent, (each.realisation, *each.strategy.values()))),
            )
            for each in classes
        )
        numbers = ["combos", "share", "equity", "EV", "EQR", *report.actions]
        view += ["", tabulate([heading], numbers, rows)]
    return view


def hand_view(report: LineReport, hand: HandReport) -> list[RenderableType]:
    rows = [
        (
            *(action, action_words(report, action), percent(probability)),
            *(chips(hand.action_evs[action]), chips(hand.action_losses[action])),
        )
        for action, probability in hand.strategy.items()
    ]
    table = tabulate(["action", ""], ["probability", "EV", "loss"], rows)
    standing = (
        "the opponent can hold nothing against it, so it has no equity or EV"
        if hand.equity is None
        else f"equity {percent(hand.equity)}, EV {chips(hand.ev)}"
    )
    about = f"{hand.hand}{' (locked)' * hand.locked}: weight {number(hand.weight, '.3g')}"
    kind = hand.made and "; " + ", ".join([hand.made, *[hand.draw] * (hand.draw != "no draw")])
    rarity = "; untrained, as it too seldom gets here" * hand.untrained
    return [*headline(report), "", f"{about}, {standing}{kind}{rarity}", *[table] * bool(rows)]


def _name(cell: Cell | None, width: int, rare: float) -> list[Run]:
    if cell is None:
        return [(".".ljust(width), "dim")]
    if cell.untrained:
        return [(f"{cell.hand}?".ljust(width), "dim")]
    if cell.weight < rare:
        return [(f"({cell.hand})".ljust(width), "dim")]
    return [(cell.hand.ljust(width), "bold")]


def _mix(cell: Cell | None, width: int, marks: dict[str, Run]) -> list[Run]:
    if cell is None:
        return [(" " * width, "")]
    if not marks:
        return [(f"{cell.equity:.0%}".ljust(width), "")]
    bounds = (round(total * width) for total in accumulate(cell.strategy.values(), initial=0.0))
    return [
        (marks[action][0] * (end - first), marks[action][1])
        for action, (first, end) in zip(cell.strategy, pairwise(bounds), strict=True)
    ]


def _line(cells: Iterable[list[Run]]) -> Text:
    return Text.assemble(*[run for cell in cells for run in ((" ", ""), *cell)][1:])
