"""Walk an OpenSpiel game."""

import random
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from operator import methodcaller
from typing import Any, cast

import numpy as np

from cfrc.frontends.openspiel import load
from cfrc.frontends.openspiel.keys import Labeller, answers, infoset_labeller
from cfrc.frontends.openspiel.load import SpielGame, SpielState, game_name, summarise
from cfrc.frontends.walking.moves import describe_path
from cfrc.frontends.walking.walk import walk
from cfrc_formats import CHANCE, LEAF, CfrcError, GameError, GameSpec, Limits
from cfrc_formats.base import Array, Progress, free_host_bytes, no_progress, size_text
from cfrc_formats.base.limits import OPT_IN

_PLAYOUTS = 50
_MOST_PLAYOUT_MOVES = 2_000
# Far above the tolerance of validation, which has the last word on the games that pass here.
_CLEARLY_UNEQUAL = 1e-6

_tensor = methodcaller("information_state_tensor")


def read_openspiel(
    game: str | SpielGame,
    limits: Limits = Limits(),
    progress: Progress = no_progress,
    *,
    general: bool = False,
    keys: str = "strings",
    tensors: bool = False,
) -> GameSpec:
    """List the tree of a game string, such as `leduc_poker`, or of a `pyspiel.Game`."""
    with _blamed_on(game):
        turn_based = load.load_turn_based(game, general)
        if not general:
            _refuse_general_sum(turn_based, game_name(game))
        if tensors and not answers(turn_based, _tensor):
            raise GameError(f"{game_name(game)} has no information state tensors")
        root = turn_based.new_initial_state()
        rules = _SpielRules(root, infoset_labeller(turn_based, keys))
    try:
        spec = replace(walk(rules, root, str(game), limits, progress), keyed_by=keys)
    except GameError as error:
        if error.kind != "too-large" or not (builtin := _builtin_for(turn_based)):
            raise
        raise GameError(
            f"{error}. builtin:{builtin} is this game with no tree", "too-large"
        ) from None
    if not tensors:
        return spec
    with _blamed_on(game):
        return _with_tensors(spec, turn_based)


def _builtin_for(game: Any) -> str | None:
    name, given = str(game.get_type().short_name), game.get_parameters()
    abrupt = given.get("gameversion") in ("abrupt", "adh")
    if given.get("obstype", "reveal-nothing") != "reveal-nothing":
        return None
    if name == "phantom_ttt":
        return name + "(abrupt=true)" * abrupt
    if name == "dark_hex":
        return f"{name}(rows={given['num_rows']},cols={given['num_cols']}{',abrupt=true' * abrupt})"
    if name == "liars_dice" and given["bidding_rule"] == "reset-face":
        dice = {given.get(f"numdice{player}", given["numdice"]) for player in (0, 1)}
        return f"{name}(dice={dice.pop()},sides={given['dice_sides']})" if len(dice) == 1 else None
    return None


@contextmanager
def _blamed_on(game: str | SpielGame) -> Iterator[None]:
    try:
        yield
    except (CfrcError, MemoryError):
        raise
    except Exception as error:
        raise GameError(f"OpenSpiel fails on {game_name(game)}: {summarise(error)}") from error


def _with_tensors(spec: GameSpec, game: Any) -> GameSpec:
    """Each infoset's at its first node, by playing the moves that lead to those."""
    shape = len(spec.infoset_labels), game.information_state_tensor_size()
    if (size := 4 * shape[0] * shape[1]) > free_host_bytes() // 2:
        raise GameError(f"the tensors take {size_text(size)}, too much memory", "too-large")
    tensors, ids = np.empty(shape, np.float32), cast(Array, spec.action_ids)
    first = np.unique(spec.infoset, return_index=True)[1][1:]  # after that of -1
    trail = {0: game.new_initial_state()}  # by node, from the root to the last one visited
    for node in np.sort(first).tolist():
        way = [node]
        while way[-1] not in trail:
            way.append(int(spec.parent[way[-1]]))
        while next(reversed(trail)) != way[-1]:
            trail.popitem()
        for above, below in pairwise(way[::-1]):
            trail[below] = trail[above].child(int(ids[spec.action[below]]))
        tensors[spec.infoset[node]] = _tensor(trail[node])
    return replace(spec, infoset_tensors=tensors, action_count=game.num_distinct_actions())


def _refuse_general_sum(game: SpielGame, name: str) -> None:
    """Spare the walk if the type says general-sum and random plays bear that out."""
    utility = load.import_pyspiel().GameType.Utility
    if game.get_type().utility in (utility.ZERO_SUM, utility.CONSTANT_SUM):
        return
    draw = random.Random(0)
    results = []
    for _ in range(_PLAYOUTS):
        state = game.new_initial_state()
        while state.move_number() < _MOST_PLAYOUT_MOVES and (actions := state.legal_actions()):
            state.apply_action(draw.choice(actions))
        if state.is_terminal():
            results.append([float(payoff) for payoff in state.returns()])
    if not results:
        return
    low, high = min(results, key=sum), max(results, key=sum)
    scale = max(abs(payoff) for payoffs in results for payoff in payoffs)
    if sum(high) - sum(low) > _CLEARLY_UNEQUAL * scale:
        raise GameError(
            f"{name} is general-sum: one play pays {low} and another {high}; {OPT_IN}",
            "general-sum",
        )


class _SpielRules:
    identify = staticmethod(tuple)

    def __init__(self, root: SpielState, labeller: Labeller) -> None:
        player_id = load.import_pyspiel().PlayerId
        self._actor_of = {player: player for player in range(root.num_players())}
        self._actor_of |= {int(player_id.CHANCE): CHANCE, int(player_id.TERMINAL): LEAF}
        self._root = root
        # Calls made at every node go straight to C++, with no Python frame or look-up between.
        kind = type(root)
        self._is_terminal, self._player = kind.is_terminal, kind.current_player
        self.actions: Callable[[SpielState], Sequence[int]] = kind.legal_actions
        self.payoffs: Callable[[SpielState], Sequence[float]] = kind.returns
        self.child: Callable[[SpielState, int], SpielState] = kind.child
        self.advance: Callable[[SpielState, int], None] | None = kind.apply_action
        self.infoset = labeller

    def actor(self, state: SpielState) -> int:
        return LEAF if self._is_terminal(state) else self._actor_of[self._player(state)]

    def outcomes(self, state: SpielState) -> tuple[Sequence[int], Sequence[float]]:
        outcomes = state.chance_outcomes()
        return [action for action, _ in outcomes], [probability for _, probability in outcomes]

    def label(self, state: SpielState, action: int) -> tuple[str, int]:
        """A game written in Python may name an action without its player, or not at all."""
        try:
            return str(state.action_to_string(action)), action
        except (TypeError, AttributeError, RuntimeError) as error:
            _require_missing(error)
        for method, arguments in (
            ("action_to_string", (state.current_player(), action)),
            ("_action_to_string", (action,)),
        ):
            try:
                return str(getattr(state, method)(*arguments)), action
            except (TypeError, AttributeError, RuntimeError) as error:
                _require_missing(error)
        return str(action), action

    def locate(self, state: SpielState, path: Sequence[int]) -> str:
        above, labels = self._root, []
        try:
            for action in path:
                labels.append(self.label(above, action)[0])
                above = above.child(action)
        except Exception:
            labels = [str(action) for action in path]
        return describe_path(labels)

    def explain(self, error: BaseException) -> str:
        return f"OpenSpiel fails: {summarise(error)}"


def _require_missing(error: Exception) -> None:
    """Raise the error again if it came from a method that is there, and failed."""
    is_missing = not isinstance(error, RuntimeError) or "pure virtual" in str(error)
    if not is_missing or (error.__traceback__ and error.__traceback__.tb_next):
        raise error
