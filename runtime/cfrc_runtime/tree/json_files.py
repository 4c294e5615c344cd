"""Strategies as JSON."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from cfrc_formats import ArgumentError
from cfrc_runtime.tree.keys import Play
from cfrc_runtime.tree.policy import InfosetReport

_SHAPE = '{"player": 0, "key": "...", "strategy": {"action": probability}}'
_encode = json.JSONEncoder(allow_nan=False).encode


def write_infosets(about: dict[str, object], reports: Iterable[InfosetReport], out: TextIO) -> None:
    """One object, with an infoset on each line."""
    out.write(_encode(about | {"infosets": []}).removesuffix("]}"))
    for count, report in enumerate(reports):
        out.write((",\n" if count else "\n") + _encode(vars(report)))
    out.write("\n]}\n")


def read_plays(text: str) -> Iterator[Play]:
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
        case {"player": 0 | 1 as player, "key": str(key), "strategy": dict(strategy)}:
            return Play(int(player), key, strategy, where)
    raise ArgumentError(f"{where} must have the form {_SHAPE}, for player 0 or 1")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
        raise ArgumentError(f"an object names {name!r} twice")
    return members
