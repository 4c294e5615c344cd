"""Load an OpenSpiel game in the form that can be walked, with a label for each of its infosets."""

import difflib
import importlib
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from operator import methodcaller
from types import ModuleType
from typing import Any, Protocol, TypeAlias, cast, runtime_checkable

from cfrc.frontends.walking.moves import shorten
from cfrc_formats import DeviceError, GameError

SpielState: TypeAlias = Any  # pyspiel.State, a C++ class that publishes no types

_STDERR = 2
Labeller = Callable[[SpielState], str]

_MOST_STATES_SCANNED = 10_000
_MOST_MOVES_SCANNED = 200  # a state holds its history, so a deep scan takes quadratic memory

_information_state: Labeller = methodcaller("information_state_string")
_history: Labeller = methodcaller("history_str")


@runtime_checkable
class SpielGame(Protocol):
    """A `pyspiel.Game`."""

    def new_initial_state(self) -> SpielState: ...

    def num_players(self) -> int: ...

    def get_type(self) -> Any: ...


def load_turn_based(game: str | SpielGame) -> SpielGame:
    """The game that cfrc walks: the one given, with any simultaneous moves made in turn."""
    pyspiel = import_pyspiel()
    name = game_name(game)
    if isinstance(game, str):
        game = _load(game)
    kind = game.get_type()
    if game.num_players() != 2 or kind.dynamics == pyspiel.GameType.Dynamics.MEAN_FIELD:
        count = game.num_players()
        players = "a population of players" if count == 2 else f"{count} player{'s' * (count != 1)}"
        raise GameError(f"{name} has {players}; cfrc solves games of two", "players")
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


def infoset_labeller(game: SpielGame) -> Labeller:
    """The function from a state where a player moves to the label of its infoset.

    `game` comes from `load_turn_based`. The label is OpenSpiel's information state string, or else
    the history where that hides nothing.
    """
    pyspiel = import_pyspiel()
    hidden = pyspiel.GameType.Information.IMPERFECT_INFORMATION
    perfect = pyspiel.GameType.Information.PERFECT_INFORMATION
    root = game.new_initial_state()
    has_strings = _has_strings(root)
    if game.get_type().information == perfect:
        return _information_state if has_strings and _strings_never_merge(root) else _history
    if has_strings:
        return _information_state
    if isinstance(root, pyspiel.TurnBasedSimultaneousState):
        simultaneous = root.simultaneous_game_state().get_game()
        if simultaneous.get_type().information != hidden:
            return _completed_rounds
    raise GameError(
        f"{game_name(game)} has hidden information but no information state strings, "
        "so nothing says what each player knows"
    )


def _completed_rounds(state: SpielState) -> str:
    """The history without the move that the other player has just chosen in secret."""
    return _history(state.simultaneous_game_state())


def _has_strings(root: SpielState) -> bool:
    """Ask a state, since some games have the strings although their type denies it."""
    scanned = islice(_preorder(root), _MOST_STATES_SCANNED)
    state = next((state for state in scanned if state.is_player_node()), None)
    if state is None:
        return True
    try:
        with muted_errors():
            _information_state(state)
    except RuntimeError:  # OpenSpiel's own errors derive from this
        return False
    return True


def _strings_never_merge(root: SpielState) -> bool:
    """Whether a short scan proves it. In most games too big for that the string is the history."""
    seen = set()
    for scanned, state in enumerate(_preorder(root), 1):
        if scanned == _MOST_STATES_SCANNED or state.move_number() > _MOST_MOVES_SCANNED:
            return False
        if state.is_player_node():
            key = state.current_player(), _information_state(state)
            if key in seen:
                return False
            seen.add(key)
    return True


def _preorder(root: SpielState) -> Iterator[SpielState]:
    stack: list[Iterator[SpielState]] = [iter([root])]
    while stack:
        state = next(stack[-1], None)
        if state is None:
            stack.pop()
        else:
            yield state
            stack.append(map(state.child, state.legal_actions()))
