"""What every study is given, and what it gives back."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from statistics import geometric_mean
from typing import Any

from cfrc.bench.games import Game
from cfrc.cli.common import Output
from cfrc.cli.flags import BenchFlags
from cfrc_formats import GameError, Pack
from cfrc_formats.summary import TreeSummary

# Flat. Rows of one study and `kind` make a table, and a key names its unit.
Row = dict[str, Any]
Rows = Iterator[Row]
Setup = BenchFlags


class UnsuitedError(Exception):
    """The study does not apply to this game."""


def tree_counts(pack: Pack) -> TreeSummary:
    if not isinstance(pack.summary, TreeSummary):
        raise UnsuitedError("it needs an explicit tree, which --expand makes of a spot file")
    return pack.summary


def run_study(name: str, games: dict[str, Game], setup: Setup, output: Output) -> Rows:
    study = import_module(f"cfrc.bench.studies.{name}")
    games = getattr(study, "GAMES", games)
    label, rows = {"study": name, "kind": "game", "device": setup.device}, []
    for done, (title, game) in enumerate(games.items()):
        output.progress(f"Study {name}", done, len(games))
        try:
            for row in study.measure(game, setup):
                rows.append(label | {"game": title} | row)
                yield rows[-1]
        except (UnsuitedError, GameError) as error:
            if isinstance(error, GameError) and error.kind != "too-large":
                raise
            output.notice(f"The {name} study skips {title}: {error}")
    if rows and hasattr(study, "summarise"):
        for row in study.summarise(rows):
            yield label | {"kind": "summary", "device": rows[0]["device"]} | row


def mean_ratios(rows: Iterable[Row]) -> Rows:
    """A row for each key that ends in `_ratio`, over the games that have it."""
    ratios: dict[str, list[float]] = {}
    for row in rows:
        for key, value in row.items():
            if key.endswith("_ratio"):
                ratios.setdefault(key, []).append(value)
    for key, values in ratios.items():
        mean = geometric_mean(values)
        yield {"ratio": key, "games": len(values), "geometric_mean": mean, "least": min(values)}
