"""Strategies as JSON and as CSV."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from cfrc_formats.base import MOST_PLAYERS, ArgumentError
from cfrc_runtime.tree.keys import Play
from cfrc_runtime.tree.policy import InfosetReport

_SHAPE = '{"player": 0, "key": "...", "strategy": {"action": probability}}'
_encode = json.JSONEncoder(allow_nan=False).encode
_NEEDED = ("player", "key", "action", "probability")
_EXPLAINING = ("value", "counterfactual_value", "reach", "counterfactual_reach", "locked")
# A spreadsheet runs such a cell unless an apostrophe comes first. Matching labels that already
# have apostrophes as well is what lets the reader undo it.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_LONGEST_KEY = 2**31 - 1
_MOST_SNIFFED = 1000  # characters


def write_json(about: dict[str, object], reports: Iterable[InfosetReport], out: TextIO) -> None:
    """One object, with an infoset on each line."""
    out.write(_encode(about | {"infosets": []}).removesuffix("]}"))
    for count, report in enumerate(reports):
        out.write((",\n" if count else "\n") + _encode(vars(report)))
    out.write("\n]}\n")


def read_json(text: str) -> Iterator[Play]:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ArgumentError(f"not valid JSON: {error}") from None
    match document:
        case {"infosets": [*records]}:
            for number, record in enumerate(records):
                yield _play(record, f"infosets[{number}]")
        case _:
            raise ArgumentError(f'a strategy has the form {{"infosets": [{_SHAPE}, ...]}}')


def _play(record: object, where: str) -> Play:
    match record:
        case {"player": int() | float() as player, "key": str(key), "strategy": dict(strategy)} if (
            player in range(MOST_PLAYERS)
        ):
            return Play(int(player), key, strategy, where)
    raise ArgumentError(f"{where} must have the form {_SHAPE}, with players from 0")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ArgumentError(f"an object names {name!r} twice")
    return members


def write_csv(reports: Iterable[InfosetReport], out: TextIO) -> None:
    """A row for each action."""
    writer = csv.writer(out)
    writer.writerow(_NEEDED + _EXPLAINING)
    for report in reports:
        infoset = report.player, as_text(report.key)
        reached = report.reach, report.counterfactual_reach, int(report.locked)
        for action, probability in report.strategy.items():
            worth = report.values[action], report.counterfactual_values[action]
            writer.writerow((*infoset, as_text(action), probability, *worth, *reached))


def read_csv(text: str) -> Iterator[Play]:
    """The rows of an infoset need not be together, as sorting in a spreadsheet parts them."""
    plays: dict[tuple[int, str], tuple[dict[str, float], str]] = {}
    for where, (player, key, action, probability) in _rows(text):
        if player.strip() not in map(str, range(MOST_PLAYERS)):
            raise ArgumentError(f"{where}: the player is a number from 0, not {player!r}")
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
