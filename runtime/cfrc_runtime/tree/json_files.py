"""Strategies as JSON."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any, TextIO

from cfrc_formats.errors import ArgumentError
from cfrc_runtime.poker.line_report import LineReport
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.tree.entries import Entry
from cfrc_runtime.tree.policy import InfosetReport

_SHAPE = '{"player": 0, "key": "...", "strategy": {"action": probability}}'
_encode = json.JSONEncoder(allow_nan=False).encode


def solve_record(policy: Policy) -> dict[str, Any]:
    return {
        "title": policy.pack.summary.title,
        "iterations": policy.iterations,
        "value": policy.value,
        "exploitability": policy.exploitability,
    }


def write_infosets(policy: Policy, reports: Iterable[InfosetReport], out: TextIO) -> None:
    """One object, with an infoset on each line."""
    out.write(_encode(solve_record(policy) | {"infosets": []}).removesuffix("]}"))
    for count, report in enumerate(reports):
        out.write((",\n" if count else "\n") + _encode(vars(report)))
    out.write("\n]}\n")


def write_line(report: LineReport, out: TextIO) -> None:
    out.write(_encode(asdict(report)) + "\n")


def read_entries(text: TextIO) -> Iterator[Entry]:
    try:
        document = json.load(text, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ArgumentError(f"not valid JSON: {error}") from None
    match document:
        case {"infosets": [*records]}:
            for number, record in enumerate(records):
                yield _entry(record, f"infosets[{number}]")
        case _:
            raise ArgumentError(f'a strategy has the form {{"infosets": [{_SHAPE}, ...]}}')


def _entry(record: object, where: str) -> Entry:
    match record:
        case {"player": 0 | 1 as player, "key": str(key), "strategy": dict(strategy)}:
            return Entry(int(player), key, strategy, where)
    raise ArgumentError(f"{where} must have the form {_SHAPE}, for player 0 or 1")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ArgumentError(f"an object names {name!r} twice")
    return members
