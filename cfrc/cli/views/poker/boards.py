"""A report over boards, as a table, JSON or CSV."""

import csv
import json
from dataclasses import asdict
from typing import TextIO

from cfrc.cli.common import Output, tabulate
from cfrc.cli.views.poker.decision import chips
from cfrc.cli.views.view import number, percent
from cfrc_formats.poker.lines import ANY_CARD
from cfrc_formats.poker.program import PLAYERS
from cfrc_runtime.poker.boards_report import BoardsReport

_BY_PLAYER = {"equity": "equity", "ev": "EV", "realisation": "EQR"}
_CERTAIN = 0.9995


def show_boards(output: Output, report: BoardsReport) -> None:
    """With groups, the table leaves the single boards out."""
    rows, columns = [*(report.groups or report.rows), report.mean], dict[str, list[str]]()
    if not (is_by_card := ANY_CARD in report.line.split()):
        columns["weight"] = [number(row.weight, "g") for row in rows]
    if is_by_card or any(row.reach < _CERTAIN for row in rows):
        columns["reach"] = [percent(row.reach) for row in rows]
        columns["share"] = [percent(row.share) for row in rows]
    for field, heading in _BY_PLAYER.items():
        show = chips if field == "ev" else percent
        for at, player in enumerate(PLAYERS):
            columns[f"{player}\n{heading}"] = [show(getattr(row, field)[at]) for row in rows]
    columns |= {each: [percent(row.frequencies[each]) for row in rows] for each in report.actions}
    hidden = _shared_cards(report) if is_by_card else set()
    names = [
        (row.board if report.groups else "".join(c for c in row.board.split() if c not in hidden))
        + "?" * row.untrained
        for row in rows
    ]
    table = tabulate(["board"], list(columns), zip(names, *columns.values(), strict=True))
    output.stdout.make_room(table)
    who = "Nobody" if report.player is None else PLAYERS[report.player]
    where = f"after {report.line}" if report.line else "at the root"
    notes = ["", "A row with ? is too seldom reached to have been trained."]
    output.result(
        asdict(report),
        f"{who} acts {where}; EVs in {report.unit}",
        "",
        table,
        *notes * any(row.untrained for row in rows),
    )


def _shared_cards(report: BoardsReport) -> set[str]:
    return set.intersection(*(set(row.board.split()) for row in report.rows))


def write_boards(report: BoardsReport, form: str, out: TextIO) -> None:
    if form == "json":
        out.write(json.dumps(asdict(report), allow_nan=False) + "\n")
        return
    writer = csv.writer(out)
    players = (f"{player.lower()}_{what}" for what in _BY_PLAYER for player in PLAYERS)
    actions = (f"{action}_frequency" for action in report.actions)
    writer.writerow(("board", "weight", "reach", "share", *players, *actions, "untrained", "kind"))
    for kind, rows in (("board", report.rows), ("group", report.groups), ("mean", [report.mean])):
        for row in rows:
            numbers = row.share, *row.equity, *row.ev, *row.realisation, *row.frequencies.values()
            writer.writerow((row.board, row.weight, row.reach, *numbers, int(row.untrained), kind))
