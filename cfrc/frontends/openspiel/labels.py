"""Choose the string that tells an OpenSpiel game's infosets apart."""

from collections.abc import Callable, Iterator
from itertools import islice
from operator import methodcaller

from cfrc.frontends.openspiel.load import (
    SpielGame,
    SpielState,
    game_name,
    import_pyspiel,
    muted_errors,
)
from cfrc_formats.errors import GameError

Labeller = Callable[[SpielState], str]

_MOST_STATES_SCANNED = 10_000
_MOST_MOVES_SCANNED = 200  # a state holds its history, so a deep scan takes quadratic memory

_information_state: Labeller = methodcaller("information_state_string")
_history: Labeller = methodcaller("history_str")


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
    deciding = (
        state for state in islice(_preorder(root), _MOST_STATES_SCANNED) if state.is_player_node()
    )
    state = next(deciding, None)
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
