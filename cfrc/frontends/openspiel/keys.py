"""What tells an OpenSpiel game's infosets apart: its strings, its tensors, or its observations."""

import hashlib
from array import array
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from operator import eq, methodcaller

from cfrc.frontends.openspiel.load import (
    SpielGame,
    SpielState,
    game_name,
    import_pyspiel,
    muted_errors,
)
from cfrc_formats import GameError

Labeller = Callable[[SpielState], str]  # of a state where a player moves

_MOST_STATES_SCANNED = 10_000
_MOST_MOVES_SCANNED = 200  # a state holds its history, so a deep scan takes quadratic memory

_information_state: Labeller = methodcaller("information_state_string")
_history: Labeller = methodcaller("history_str")


def infoset_labeller(game: SpielGame, keys: str = "strings") -> Labeller:
    """`game` comes from `load_turn_based`."""
    if keys == "strings":
        return _by_strings(game)
    labeller = _hashed_tensor if keys == "tensor" else _Observations(game)
    if not answers(game, labeller):
        lacking = "information state tensors" if keys == "tensor" else "observation strings"
        raise GameError(f"{game_name(game)} has no {lacking}, which --keys {keys} needs")
    return labeller


def answers(game: SpielGame, ask: Callable[[SpielState], object]) -> bool:
    """Ask a state, since some games have what their type denies."""
    scanned = islice(_preorder(game.new_initial_state()), _MOST_STATES_SCANNED)
    for state in islice((state for state in scanned if state.is_player_node()), 1):
        try:
            with muted_errors():
                ask(state)
        except RuntimeError:  # OpenSpiel's own errors derive from this
            return False
    return True


def _by_strings(game: SpielGame) -> Labeller:
    """The information state string, or else the history where that hides nothing."""
    pyspiel = import_pyspiel()
    hidden = pyspiel.GameType.Information.IMPERFECT_INFORMATION
    perfect = pyspiel.GameType.Information.PERFECT_INFORMATION
    root, has_strings = game.new_initial_state(), answers(game, _information_state)
    if game.get_type().information == perfect:
        return _information_state if has_strings and _strings_never_merge(root) else _history
    if has_strings:
        return _information_state
    if isinstance(root, pyspiel.TurnBasedSimultaneousState):
        simultaneous = root.simultaneous_game_state().get_game()
        if simultaneous.get_type().information != hidden:
            return _completed_rounds
    raise GameError(
        f"{game_name(game)} has hidden information but no information state strings, so nothing "
        "says what each player knows: try --keys observations, or --keys tensor"
    )


def _completed_rounds(state: SpielState) -> str:
    """The history without the moves that other players have just chosen in secret."""
    return _history(state.simultaneous_game_state())


def _hashed_tensor(state: SpielState) -> str:
    return hashlib.sha256(array("f", state.information_state_tensor())).hexdigest()[:32]


class _Observations:
    """A player's own actions, and each observation that differs from the one before.

    Repeats would tell how often the others have moved, which phantom games hide.
    """

    def __init__(self, game: SpielGame) -> None:
        self._game, self._moves = game, list[int]()
        # Along the last history asked about: the state, and each player's label and observation.
        self._trail: list[tuple[SpielState, list[tuple[str, str]]]] = []

    def __call__(self, state: SpielState) -> str:
        history, trail = state.history(), self._trail
        if not trail:
            self._visit(self._game.new_initial_state(), [("", "")] * self._game.num_players())
        shared = len(list(takewhile(bool, map(eq, history, self._moves))))
        del trail[shared + 1 :], self._moves[shared:]
        for action in history[len(self._moves) :]:
            above, known = trail[-1][0], trail[-1][1].copy()
            if (mover := above.current_player()) >= 0:
                known[mover] = f"{known[mover][0]} [{action}]", known[mover][1]
            self._visit(above.child(action), known)
            self._moves.append(action)
        label, _ = trail[-1][1][int(state.current_player())]
        return label.lstrip()

    def _visit(self, state: SpielState, known: list[tuple[str, str]]) -> None:
        # Some games cannot be observed while chance deals.
        for player, (label, last) in enumerate(() if state.is_chance_node() else known):
            if (seen := state.observation_string(player)) != last:
                known[player] = f"{label} {seen!r}", seen
        self._trail.append((state, known))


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
