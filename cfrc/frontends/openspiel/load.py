"""Load an OpenSpiel game in the form that can be walked."""

import difflib
import importlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, Protocol, TypeAlias, cast, runtime_checkable

from cfrc.frontends.walking.moves import shorten
from cfrc_formats import DeviceError, GameError
from cfrc_formats.base.limits import check_players

SpielState: TypeAlias = Any  # pyspiel.State, a C++ class that publishes no types

_STDERR = 2


@runtime_checkable
class SpielGame(Protocol):
    """A `pyspiel.Game`."""

    def new_initial_state(self) -> SpielState: ...

    def num_players(self) -> int: ...

    def get_type(self) -> Any: ...


def load_turn_based(game: str | SpielGame, general: bool = True) -> SpielGame:
    """The game that cfrc walks: the one given, with any simultaneous moves made in turn."""
    pyspiel = import_pyspiel()
    name = game_name(game)
    if isinstance(game, str):
        game = _load(game)
    kind = game.get_type()
    if kind.dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
        raise GameError(f"{name} has a population of players, which has no tree", "players")
    check_players(game.num_players(), general, name)
    if kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC:
        raise GameError(f"{name} samples chance's moves, so its tree cannot be listed")
    if kind.dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS:
        return cast(SpielGame, pyspiel.convert_to_turn_based(game))
    return game


def import_pyspiel() -> ModuleType:
    try:
        return importlib.import_module("pyspiel")
    except ImportError as error:
        raise DeviceError('OpenSpiel is not installed: pip install ".[openspiel]"') from error


def game_name(game: str | SpielGame) -> str:
    return shorten(" ".join(str(game).split()))


def summarise(error: BaseException) -> str:
    """One of OpenSpiel's messages on one short line, less the folders of its C++ source."""
    return shorten(re.sub(r"^\S*/(?=\w+\.(cc|h):)", "", " ".join(str(error).split()))) or repr(
        error
    )


@contextmanager
def muted_errors() -> Iterator[None]:
    """OpenSpiel prints each error from C++ before raising it. Pass on only its warnings."""
    sys.stderr.flush()
    with tempfile.TemporaryFile() as printed:
        stderr = os.dup(_STDERR)
        os.dup2(printed.fileno(), _STDERR)
        try:
            yield
        finally:
            os.dup2(stderr, _STDERR)
            os.close(stderr)
        printed.seek(0)
        sys.stderr.write(printed.read().decode(errors="backslashreplace"))


def _load(text: str) -> SpielGame:
    pyspiel = import_pyspiel()
    if "python_" in text:
        importlib.import_module("open_spiel.python.games")  # registers the games written in Python
    try:
        with muted_errors():
            return cast(SpielGame, pyspiel.load_game(text))
    except Exception as error:
        unknown = re.match(r"Unknown game '(.*)'", str(error))
        if unknown is None:
            raise GameError(f"OpenSpiel cannot load {text!r}: {summarise(error)}") from None
        close = difflib.get_close_matches(unknown[1], pyspiel.registered_names(), cutoff=0.55)
        hint = f"; did you mean {' or '.join(close)}?" if close else ""
        raise GameError(f"OpenSpiel has no game {unknown[1]!r}{hint}") from None
