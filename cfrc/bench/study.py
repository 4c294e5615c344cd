"""What every study is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from cfrc.bench.games import Game
from cfrc_formats.errors import GameError
from cfrc_formats.progress import Progress

# Flat. Rows of one study and `kind` make a table, and a key names its unit.
Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Setup:
    device: str  # cpu or cuda
    scratch: Path
    target: str | None
    seconds: float | None  # the cap on one solve; each study has its own default
    instances: int
    notice: Callable[[str], None]
    progress: Progress


class UnsuitedError(Exception):
    """The study does not apply to this game."""


def run_study(name: str, games: list[Game], setup: Setup) -> Iterator[Row]:
    study = import_module(f"cfrc.bench.studies.{name}")
    games = study.games(setup) if hasattr(study, "games") else games
    label, rows = {"study": name, "kind": "game", "device": setup.device}, []
    for done, game in enumerate(games):
        setup.progress(f"Study {name}", done, len(games))
        try:
            for row in study.measure(game, setup):
                rows.append(label | {"game": game.name} | row)
                yield rows[-1]
        except (UnsuitedError, GameError) as error:
            if isinstance(error, GameError) and error.kind != "too-large":
                raise
            setup.notice(f"The {name} study skips {game.name}: {error}")
    if rows and hasattr(study, "summarise"):
        for row in study.summarise(rows):
            yield label | {"kind": "summary", "device": rows[0]["device"]} | row


def mean_ratios(rows: Iterable[Row]) -> Iterator[Row]:
    """A row for each key that ends in `_ratio`, over the games that have it."""
    ratios: dict[str, list[float]] = {}
    for row in rows:
        for key, value in row.items():
            if key.endswith("_ratio"):
                ratios.setdefault(key, []).append(value)
    for key, values in ratios.items():
        mean = geometric_mean(values)
        yield {"ratio": key, "games": len(values), "geometric_mean": mean, "least": min(values)}
