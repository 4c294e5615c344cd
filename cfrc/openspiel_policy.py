"""Convert strategies to and from OpenSpiel's policies. This module needs the `openspiel` extra."""

import re
from collections.abc import Iterator
from typing import Any

from open_spiel.python.policy import Policy as SpielPolicy

from cfrc.frontends.openspiel import load
from cfrc.frontends.openspiel.keys import infoset_labeller
from cfrc.frontends.openspiel.load import SpielGame, SpielState
from cfrc.frontends.poker.universal import UniversalMatch
from cfrc_formats.base import ArgumentError, Limits, NotFoundError, PathLike
from cfrc_formats.contents import DiceContents, HoldemContents, TreeContents
from cfrc_formats.pack import Pack, as_pack
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.tree.by_keys import gather
from cfrc_runtime.tree.keys import KeyIndex, Play
from cfrc_runtime.tree.problem import TreeProblem

__all__ = ["from_openspiel", "to_openspiel"]

_NUMBERED = re.compile(r"#\d+")


def to_openspiel(policy: Policy, game: str | SpielGame) -> SpielPolicy:
    """An OpenSpiel policy for the game that the pack was compiled from. It looks states up lazily.

    For a simultaneous game it answers for both that game's states and its turn-based form's. For
    an ACPC game, `game` is a `universal_poker`, or `acpc:FILE` to make one.
    """
    return _LookedUp(policy, game)


def from_openspiel(policy: Any, game: str | SpielGame, pack: Pack | PathLike) -> Policy:
    """Any OpenSpiel policy as a strategy for `pack`, which was compiled from `game`."""
    pack = as_pack(pack)
    match = _Match(pack, game)
    # A policy from C++ does not say which game it plays.
    played = getattr(policy, "game", game)
    simultaneous = load.import_pyspiel().GameType.Dynamics.SIMULTANEOUS
    moves_at_once = not isinstance(played, str) and played.get_type().dynamics == simultaneous

    def plays() -> Iterator[Play]:
        for state, key in match.infosets():
            player, names = state.current_player(), match.actions(state, key)
            asked = (state.simultaneous_game_state(), player) if moves_at_once else (state,)
            chosen = _probabilities(policy, asked, key)
            yield Play(player, key, {names.get(a, f"id {a}"): p for a, p in chosen.items() if p})

    return Policy(TreeProblem(pack, match.contents).solved_as(gather(match.contents, plays())))


def _probabilities(policy: Any, asked: tuple[Any, ...], key: str) -> dict[int, float]:
    try:
        return dict(policy.action_probabilities(*asked))
    except (KeyError, RuntimeError) as error:  # OpenSpiel's own errors derive from the second
        raise NotFoundError(f"the policy has no answer for the infoset {key!r}") from error


class _Match:
    """A pack's keys for the states and action ids of a turn-based game."""

    def __init__(self, pack: Pack, game: str | SpielGame) -> None:
        contents = pack.contents
        if not isinstance(contents, TreeContents) or contents.labels.slot_id is None:
            raise ArgumentError("the pack has no action ids: compile it from the OpenSpiel game")
        self.contents, self._ids = contents, contents.labels.slot_id
        self.game = load.load_turn_based(game)
        self._label, self._index = (
            infoset_labeller(self.game, contents.labels.keyed_by),
            KeyIndex(contents),
        )
        # [player] the key of the infoset whose label is blank, as the root's often is.
        self._unlabelled = [
            "" if contents.summary.factors else next(filter(_NUMBERED.fullmatch, keys), "")
            for keys in self._index.infosets
        ]

    def key(self, state: SpielState) -> str:
        label = self._label(state)
        return label if label.strip() else self._unlabelled[state.current_player()]

    def actions(self, state: SpielState, key: str) -> dict[int, str]:
        """Each legal action's key, by its id."""
        infoset = self._index.infoset(state.current_player(), key)
        ids = self._ids[self._index.slots(infoset)].tolist()
        if ids != state.legal_actions():
            raise ArgumentError(
                f"the pack is of another game: at {key!r} it has the actions {ids}, "
                f"not {state.legal_actions()}"
            )
        return dict(zip(ids, self._index.actions(infoset), strict=True))

    def infosets(self) -> Iterator[tuple[SpielState, str]]:
        """A state of each infoset, with its key."""
        Limits().check_nodes(self.contents.summary.leaves, "is walked for this, and has over")
        pending, seen = [self.game.new_initial_state()], set()
        while pending:
            state = pending.pop()
            if state.is_player_node():
                infoset = self._index.infoset(state.current_player(), key := self.key(state))
                if infoset not in seen:
                    seen.add(infoset)
                    yield state, key
            pending += map(state.child, state.legal_actions())


class _DiceMatch:
    """As `_Match`, for the built-in Liar's Dice, whose keys are worked out."""

    def __init__(self, contents: DiceContents, game: str | SpielGame) -> None:
        self.game, self._keys = load.load_turn_based(game), contents.keys
        dice, sides = contents.summary.dice, contents.summary.sides
        wanted = f"liars_dice(numdice={dice},dice_sides={sides})"
        given, rules = _parameters(self.game), _parameters(load.load_turn_based(wanted))
        own_dice = [given.pop(f"numdice{player}", given.get("numdice")) for player in (0, 1)]
        if given | {"numdice": dice} != rules or own_dice != [dice, dice]:
            raise ArgumentError(f"the pack is of another game: {wanted}, not {self.game}")

    def key(self, state: SpielState) -> str:
        return str(state.information_state_string())

    def actions(self, state: SpielState, key: str) -> dict[int, str]:
        _, line = self._keys.infoset(state.current_player(), key)
        return dict(zip(self._keys.legal(line), self._keys.actions(line), strict=True))


def _parameters(game: Any) -> dict[str, object]:
    return dict(game.get_parameters())


def _match_of(pack: Pack, game: str | SpielGame) -> _Match | _DiceMatch | UniversalMatch:
    if isinstance(pack.contents, HoldemContents) and pack.contents.stakes.limit:
        return UniversalMatch(pack.contents.program, game)
    if isinstance(pack.contents, DiceContents):
        return _DiceMatch(pack.contents, game)
    return _Match(pack, game)


class _LookedUp(SpielPolicy):  # type: ignore[misc]
    def __init__(self, policy: Policy, game: str | SpielGame) -> None:
        self._policy, self._match = policy, _match_of(policy.pack, game)
        super().__init__(
            self._match.game if isinstance(game, str) else game, [*range(policy.players)]
        )

    def action_probabilities(
        self, state: SpielState, player_id: int | None = None
    ) -> dict[int, float]:
        if state.get_game().get_type().dynamics != self._match.game.get_type().dynamics:
            state = self._in_turn(state, state.current_player() if player_id is None else player_id)
        if not state.is_player_node() or player_id not in (None, state.current_player()):
            return {}
        key = self._match.key(state)
        strategy = self._policy[state.current_player(), key]
        return {action: strategy[name] for action, name in self._match.actions(state, key).items()}

    def _in_turn(self, state: SpielState, player: int) -> SpielState:
        """The turn-based state in which `player` faces a simultaneous game's."""
        if state.is_simultaneous_node() and player not in range(self._policy.players):
            raise ArgumentError("all players move here, so pass player_id")
        in_turn = self._match.game.new_initial_state()
        for move in state.full_history():
            if move.player == in_turn.current_player():
                in_turn.apply_action(move.action)
        while state.is_simultaneous_node() and 0 <= in_turn.current_player() < player:
            in_turn.apply_action(in_turn.legal_actions()[0])  # any will do, as it stays hidden
        return in_turn
