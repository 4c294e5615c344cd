"""Recognise a source and hand it to its front end, which alone is imported."""

import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypeAlias

from cfrc_formats.base import GameError, GameSpec, Limits, Progress

if TYPE_CHECKING:
    from cfrc.frontends.native.states import State
    from cfrc.frontends.openspiel.load import SpielGame
    from cfrc.frontends.poker.spot import Spot

Source: TypeAlias = "str | os.PathLike[str] | GameSpec | Spot | State | SpielGame"
Game: TypeAlias = "GameSpec | Spot"

_KINDS = "x.efg, x.game, spot.toml, openspiel:STRING, file.py:NAME or builtin:NAME"


def read_source(source: Source, limits: Limits, progress: Progress) -> Game:
    if isinstance(source, str | os.PathLike):
        return _read_named(os.fspath(source), limits, progress)
    from cfrc.frontends.native.states import is_state, read_native
    from cfrc.frontends.openspiel.load import SpielGame
    from cfrc.frontends.openspiel.read import read_openspiel
    from cfrc.frontends.poker.spot import Spot

    if isinstance(source, GameSpec | Spot):
        return source
    if isinstance(source, SpielGame):
        return read_openspiel(source, limits, progress)
    if is_state(source):
        return read_native(source, limits, progress)
    raise GameError(f"{source!r:.80} is not a game: give a State, a GameSpec or a pyspiel game")


def _read_named(name: str, limits: Limits, progress: Progress) -> Game:
    scheme, _, rest = name.partition(":")
    if scheme == "openspiel":
        from cfrc.frontends.openspiel.read import read_openspiel

        return read_openspiel(rest, limits, progress)
    if scheme == "builtin":
        from cfrc.games import BUILTIN

        if rest not in BUILTIN:
            raise GameError(f"there is no {name}; the built-in games are {', '.join(BUILTIN)}")
        return read_source(BUILTIN[rest](), limits, progress)
    file, _, attribute = name.rpartition(":")
    if file.lower().endswith(".py"):
        return _read_script(Path(file), attribute, limits, progress)
    path = Path(name)
    match path.suffix.lower():
        case ".efg":
            from cfrc.frontends.text.efg_reader import read_efg

            return read_efg(path, limits, progress)
        case ".game" | ".openspiel":
            from cfrc.frontends.text.liteefg_reader import read_liteefg

            return read_liteefg(path, limits, progress)
        case ".toml":
            from cfrc.frontends.poker.spot import read_spot

            return read_spot(path)
        case ".py":
            raise GameError(f"name the game in the script, as in {name}:NAME")
    raise GameError(f"cannot tell what kind of game {name!r} is; a source is {_KINDS}")


def _read_script(path: Path, name: str, limits: Limits, progress: Progress) -> Game:
    folder = str(Path(os.path.realpath(path)).parent)
    sys.path.insert(0, folder)  # as for any script, so that it can import its neighbours
    try:
        game = _run(path, name)
        if isinstance(game, str | os.PathLike):
            raise GameError(f"{path}:{name} is text, not a game")
        return read_source(game, limits, progress)
    finally:
        sys.path.remove(folder)


def _run(script: Path, name: str) -> Source:
    """NAME is a game, or a function or class that makes one when called with no arguments."""
    from cfrc.frontends.native.states import is_state
    from cfrc.frontends.walking.moves import GAME_FAILURES

    code = script.read_bytes()
    module = sys.modules["cfrc_game"] = ModuleType("cfrc_game")  # dataclasses look it up there
    module.__file__ = str(script)
    try:
        exec(compile(code, script, "exec"), vars(module))
        if not hasattr(module, name):
            raise GameError(f"{script} defines nothing named {name!r}")
        game: Source = getattr(module, name)
        return game() if callable(game) and not is_state(game) else game
    except (GameError, MemoryError):
        raise
    except GAME_FAILURES as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(script)]
        where = f"{script}:{lines[-1]}" if lines else script
        raise GameError(f"{where}: {type(error).__name__}: {error}") from error
