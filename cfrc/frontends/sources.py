"""Recognise a source and hand it to its front end, which alone is imported."""

import os
import re
from collections.abc import Mapping
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from cfrc_formats.base import (
    ArgumentError,
    GameError,
    GameSpec,
    Limits,
    Progress,
    Record,
    no_progress,
    read_text,
)
from cfrc_formats.base.scripts import blame, named_in
from cfrc_formats.dice.game import DiceGame

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from cfrc.frontends.factored import FactoredGame
    from cfrc.frontends.matrix import Matrix
    from cfrc.frontends.native.states import State
    from cfrc.frontends.openspiel.load import SpielGame
    from cfrc.frontends.poker.spot import Spot

Source: TypeAlias = (
    "str | os.PathLike[str] | GameSpec | FactoredGame | DiceGame | Spot | Mapping[str, Any] "
    "| State | SpielGame | ArrayLike"
)
Game: TypeAlias = "GameSpec | Matrix | FactoredGame | Spot | DiceGame"

# The schemes of other programs' poker files, each with its reader in `cfrc.frontends.poker`.
IMPORTS = {"pio": "imports.pio", "texassolver": "imports.texassolver", "acpc": "acpc"}
KINDS = (
    "x.efg, x.game, x.nfg, x.npy, spot.toml, pio:FILE, texassolver:FILE, acpc:FILE, "
    "openspiel:STRING, file.py:NAME or builtin:NAME"
)
_ACPC_BYTES = 4096  # in which such a file's first line is looked for


class Reading(Record):
    """The last three are for OpenSpiel's games, and as in `cfrc.compile`."""

    limits: Limits
    progress: Progress = no_progress
    general: bool = False
    keys: str = "strings"
    tensors: bool = False


def is_spot(source: str) -> bool:
    return source.partition(":")[0] in IMPORTS or Path(source).suffix.lower() == ".toml"


def read_named_spot(source: str, use: str) -> "Spot":
    if not is_spot(source):
        raise ArgumentError(f"{use} applies to spot files, and {source} is not one")
    return cast("Spot", _read_named(source, Reading(Limits())))


def read_source(source: Source, how: Reading) -> Game:
    if isinstance(source, str | os.PathLike):
        return _read_named(os.fspath(source), how)
    from cfrc.frontends.factored import FactoredGame
    from cfrc.frontends.matrix import read_array
    from cfrc.frontends.native.states import is_state, read_native
    from cfrc.frontends.openspiel.load import SpielGame
    from cfrc.frontends.poker.spot import Spot

    if isinstance(source, GameSpec | FactoredGame | DiceGame | Spot):
        return source
    if isinstance(source, Mapping):
        from cfrc.frontends.poker.spot_file import spot_from

        return spot_from(source)
    if isinstance(source, SpielGame):
        return _read_openspiel(source, how)
    if is_state(source):
        return read_native(source, how.limits, how.progress)
    if isinstance(source, list | tuple) or hasattr(source, "__array__"):
        return read_array(source, how.limits)
    raise GameError(
        f"{source!r:.80} is not a game: give a State, a GameSpec, an array or a pyspiel game"
    )


def _read_named(name: str, how: Reading) -> Game:
    scheme, _, rest = name.partition(":")
    if scheme == "openspiel":
        return _read_openspiel(rest, how)
    if scheme in IMPORTS:
        reader = import_module(f"cfrc.frontends.poker.{IMPORTS[scheme]}")
        return cast("Spot", reader.read_spot(read_text(rest, errors="replace")))
    if scheme == "builtin":
        from cfrc.games import make_builtin

        return read_source(make_builtin(rest, how.limits), how)
    file, _, attribute = name.rpartition(":")
    if file.lower().endswith(".py"):
        return _read_script(Path(file), attribute, how)
    path = Path(name)
    match path.suffix.lower():
        case ".efg":
            from cfrc.frontends.text.efg_reader import read_efg

            return read_efg(path, how.limits, how.progress)
        case ".game" | ".openspiel":
            from cfrc.frontends.text.liteefg_reader import read_liteefg

            _refuse_acpc(path)
            return read_liteefg(path, how.limits, how.progress)
        case ".nfg":
            from cfrc.frontends.text.nfg_reader import read_nfg

            return read_nfg(path, how.limits, how.progress)
        case ".npy":
            from cfrc.frontends.matrix import read_npy

            return read_npy(path, how.limits)
        case ".toml":
            from cfrc.frontends.poker.spot_file import read_spot

            return read_spot(path)
        case ".py":
            raise GameError(f"name the game in the script, as in {name}:NAME")
    raise GameError(f"cannot tell what kind of game {name!r} is; a source is {KINDS}")


def _refuse_acpc(path: Path) -> None:
    """Its files have the same suffix as LiteEFG's."""
    if path.is_file():
        with path.open("rb") as file:
            if re.search(rb"(?im)^gamedef\s*$", file.read(_ACPC_BYTES)):
                raise GameError(f"{path} is an ACPC game definition: give it as acpc:{path}")


def _read_openspiel(game: "str | SpielGame", how: Reading) -> GameSpec:
    from cfrc.frontends.openspiel.read import read_openspiel

    return read_openspiel(game, **vars(how))


def _read_script(path: Path, name: str, how: Reading) -> Game:
    """NAME is a game, or a function or class that makes one when called with no arguments."""
    from cfrc.frontends.native.states import is_state
    from cfrc.frontends.walking.moves import GAME_FAILURES

    path.open("rb").close()  # a file that cannot be read is no fault of its code
    with ExitStack() as running:
        try:
            game: Any = running.enter_context(named_in(path, name))
            game = game() if callable(game) and not is_state(game) else game
        except (GameError, MemoryError):
            raise
        except GAME_FAILURES as error:
            raise GameError(blame(error, str(path))) from error
        if isinstance(game, str | os.PathLike):
            raise GameError(f"{path}:{name} is text, not a game")
        return read_source(game, how)
