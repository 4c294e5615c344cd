"""Strategies as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from cfrc_formats import ArgumentError
from cfrc_runtime.tree.keys import Play
from cfrc_runtime.tree.policy import InfosetReport

_NEEDED = ("player", "key", "action", "probability")
_EXPLAINING = ("value", "counterfactual_value", "reach", "counterfactual_reach", "locked")
# A spreadsheet runs such a cell unless an apostrophe comes first. Matching labels that already
# have apostrophes as well is what lets the reader undo it.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_LONGEST_KEY = 2**31 - 1
_MOST_SNIFFED = 1000  # characters


def write_infosets(reports: Iterable[InfosetReport], out: TextIO) -> None:
    """A row for each action."""
    writer = csv.writer(out)
    writer.writerow(_NEEDED + _EXPLAINING)
    for report in reports:
        infoset = report.player, as_text(report.key)
        reached = report.reach, report.counterfactual_reach, int(report.locked)
        for action, probability in report.strategy.items():
            worth = report.values[action], report.counterfactual_values[action]
            writer.writerow((*infoset, as_text(action), probability, *worth, *reached))


def read_plays(text: str) -> Iterator[Play]:
    """The rows of an infoset need not be together, as sorting in a spreadsheet parts them."""
    plays: dict[tuple[int, str], tuple[dict[str, float], str]] = {}
    for where, (player, key, action, probability) in _rows(text):
        if player.strip() not in ("0", "1"):
            raise ArgumentError(f"{where}: the player is 0 or 1, not {player!r}")
        key, action = _from_text(key), _from_text(action)
        strategy, _ = plays.setdefault((int(player), key), ({}, where))
        if action in strategy:
            raise ArgumentError(f"{where}: the action {action!r} of infoset {key!r} comes twice")
        try:
            strategy[action] = float(probability)
        except ValueError:
            raise ArgumentError(
                f"{where}: the probability {probability!r} is not a number such as 0.25"
            ) from None
    return (Play(*infoset, *play) for infoset, play in plays.items())


def _rows(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each row's place, and its needed cells."""
    csv.field_size_limit(_LONGEST_KEY)
    lines = io.StringIO(text, newline="")
    first = next(filter(str.strip, lines), "").strip()
    no_header = f"the first row must name {', '.join(_NEEDED)} once each, but is {first!r:.100}"
    try:
        form = csv.Sniffer().sniff(first[:_MOST_SNIFFED], delimiters=",;\t")
    except csv.Error:
        raise ArgumentError(no_header) from None
    lines.seek(0)
    reader = csv.reader(lines, delimiter=form.delimiter, skipinitialspace=form.skipinitialspace)
    rows = (row for row in reader if any(map(str.strip, row)))
    header = [name.strip().lower() for name in next(rows, [])]
    if any(header.count(name) != 1 for name in _NEEDED):
        raise ArgumentError(no_header)
    columns = [header.index(name) for name in _NEEDED]
    for row in rows:
        where = f"line {reader.line_num}"
        if len(row) <= max(columns) or any(map(str.strip, row[len(header) :])):
            raise ArgumentError(f"{where} has {len(row)} cells, and the first row {len(header)}")
        yield where, [row[column] for column in columns]


def as_text(label: str) -> str:
    return f"'{label}" if _FORMULA.match(label) else label


def _from_text(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
