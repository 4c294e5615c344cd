"""What every study is given, from the eight-game suite or the user, and what it gives back."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import cfrc
from cfrc.cli.common import Output
from cfrc.cli.files import files_of, is_pack
from cfrc.cli.flags import BenchFlags
from cfrc.frontends.sources import is_spot
from cfrc_formats.base import ArgumentError, GameError, Record
from cfrc_formats.pack import Pack
from cfrc_formats.summary import TreeSummary

SUITE = {
    "kuhn": "openspiel:kuhn_poker",
    "dark-hex": "openspiel:dark_hex(num_rows=2,num_cols=2)",
    "leduc": "openspiel:leduc_poker",
    "goofspiel": "openspiel:turn_based_simultaneous_game("
    "game=goofspiel(num_cards=5,imp_info=True,points_order=descending))",
    "river": "builtin:river",
    "turn": "builtin:turn",
    "liars-dice": "openspiel:liars_dice",
    "battleship": "openspiel:battleship(board_width=3,board_height=2,"
    "ship_sizes=[2],ship_values=[1],num_shots=3,allow_repeated_shots=False)",
}
# Flat. Rows of one study and `kind` make a table, and a key names its unit.
Row = dict[str, Any]
Rows = Iterator[Row]
Setup = BenchFlags


class Game(Record):
    source: str | None  # None for a game that came as a pack
    path: Path  # of its pack, once `load` has made it
    scratch: Path  # a folder
    in_suite: bool = False
    expand: bool = False

    def load(self) -> Pack:
        if self.source is not None and not self.path.exists():
            cfrc.compile(self.source, expand=self.expand).save(self.path)
        return Pack.load(self.path)


def find_games(
    sources: Sequence[str], packs: Path | None, scratch: Path, expand: bool, output: Output
) -> dict[str, Game]:
    """By name, without folders, as rows are made to be published. `packs` keeps the suite's."""
    packs = packs or scratch
    packs.mkdir(parents=True, exist_ok=True)
    games: dict[str, Game] = {}
    for number, source in enumerate(dict.fromkeys(sources or SUITE)):
        if source in SUITE:
            name, path = source, packs / f"{source}.cfrpack"
            game = Game(SUITE[source], path, scratch, in_suite=True)
            needs_openspiel = SUITE[source].startswith("openspiel:") and not path.exists()
            if needs_openspiel and find_spec("pyspiel") is None:
                output.notice(f"Skipping {source}, which needs OpenSpiel.")
                continue
        elif is_pack(source):
            name, game = Path(source).stem, Game(None, Path(source), scratch)
        elif files_of(source) or ":" in source:
            name, is_spot = Path(source).name, source.lower().endswith(".toml")
            game = Game(source, scratch / f"{number}.cfrpack", scratch, expand=expand and is_spot)
        else:
            error = FileNotFoundError if Path(source).suffix else ArgumentError
            raise error(f"{source} is no file, nor a suite game: {', '.join(SUITE)}")
        if games.setdefault(name, game) is not game:
            raise ArgumentError(f"two games are named {name}; measure them in separate runs")
    return games


class UnsuitedError(Exception):
    """The study does not apply to this game."""


def tree_counts(pack: Pack) -> TreeSummary:
    if not isinstance(pack.summary, TreeSummary):
        raise UnsuitedError("it needs an explicit tree, which --expand makes of a spot file")
    if pack.summary.payers or pack.summary.dense or pack.summary.factors:
        raise UnsuitedError("it needs a tree, of two players with a constant sum")
    return pack.summary


def spot_source(game: Game) -> str:
    if not (game.source and is_spot(game.source)):
        raise UnsuitedError("it needs a spot file")
    return game.source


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
