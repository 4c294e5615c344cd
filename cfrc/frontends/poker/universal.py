"""Follow the states of OpenSpiel's `universal_poker` through the pack of an ACPC game."""

from typing import Any

from cfrc.frontends.openspiel.load import SpielGame, SpielState, import_pyspiel, load_turn_based
from cfrc.frontends.poker.acpc import read_spot
from cfrc.frontends.poker.spot import Spot
from cfrc.frontends.poker.tree import grow_betting
from cfrc_formats.base import ArgumentError, GameError, Limits, read_text
from cfrc_formats.poker.cards import deal_name
from cfrc_formats.poker.lines import find_place, walk
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.poker.streets import Betting

_NAME, _SCHEME = "universal_poker", "acpc:"
_FOLD, _CALL, _RAISE = range(3)
_IDS = {"f": _FOLD, "x": _CALL, "c": _CALL, "b": _RAISE}  # by an action's first letter
_RULES = (
    *("numPlayers", "numRounds", "blind", "raiseSize", "firstPlayer", "maxRaises"),
    *("numSuits", "numRanks", "numHoleCards", "numBoardCards"),
)


class UniversalMatch:
    """A pack's keys for the game's states, and its actions for their ids."""

    def __init__(self, program: SpotProgram, game: str | SpielGame) -> None:
        if isinstance(game, str) and game.startswith(_SCHEME):
            spot = read_spot(read_text(game.removeprefix(_SCHEME), errors="replace"))
            if not any(spot.stakes.blinds):
                raise ArgumentError(f"{_NAME} takes no game without a blind")
            game = import_pyspiel().load_game(_NAME, _parameters(spot))
        self.game, self._program = load_turn_based(game), program
        _require_same_rules(program, self.game)
        # OpenSpiel's cards rise as ours do, but from the twos, and with their suits reversed.
        self._cards = sorted(program.deck, key=lambda card: (card // 4, -card))

    def key(self, state: SpielState) -> str:
        """From the history, as OpenSpiel's own string does not say in which round a card came."""
        hole, moves = self._program.dealing.hole, state.full_history()
        own = moves[hole * state.current_player() :][:hole]
        (place,), dealt = walk(self._program, ""), []
        for move in moves[2 * hole :]:
            if move.player >= 0:
                place = place.after(_by_id(place.actions)[move.action])
                continue
            dealt.append(self._cards[move.action])
            if len(dealt) == place.coming:
                place, dealt = place.after(deal_name(dealt)), []
        return f"{deal_name(self._cards[move.action] for move in own)} {place.line}"

    def actions(self, state: SpielState, key: str) -> dict[int, str]:
        return _by_id(find_place(self._program, key.partition(" ")[2]).actions)


def _by_id(actions: list[str]) -> dict[int, str]:
    return {_IDS[action[0]]: action for action in actions}


def _parameters(spot: Spot) -> dict[str, object]:
    (openers, sizes, caps), dealing = zip(*spot.rounds, strict=True), spot.dealing
    lists = {
        "blind": spot.stakes.blinds,
        "raiseSize": sizes,
        "firstPlayer": [opener + 1 for opener in openers],
        "maxRaises": caps,
        "numBoardCards": (0, *dealing.deals)[-len(spot.rounds) :],
    }
    deck = {"numSuits": dealing.suits, "numRanks": dealing.ranks, "numHoleCards": dealing.hole}
    counts = {"numPlayers": 2, "numRounds": len(spot.rounds), **deck}
    return {"betting": "limit", **counts, **{k: " ".join(map(str, v)) for k, v in lists.items()}}


def _require_same_rules(program: SpotProgram, game: Any) -> None:
    if game.get_type().short_name != _NAME:
        raise ArgumentError(f"an ACPC game is played in {_NAME}, not in {game}")
    given = game.get_parameters()
    lines = [given["betting"], *(f"{key} = {given.get(key, '')}" for key in _RULES)]
    try:
        spot = read_spot("\n".join(["GAMEDEF", *lines, "END GAMEDEF"]))
    except GameError as error:
        raise ArgumentError(f"the pack is of another game than {game}: {error}") from None
    differs = {
        "deck or deals": spot.dealing != program.dealing,
        "betting": _arrays(grow_betting(spot, Limits())) != _arrays(program.betting),
        "start": any(given.get(key) for key in ("boardCards", "handReaches", "potSize")),
    }
    for what in filter(differs.get, differs):
        raise ArgumentError(f"the pack is of another game: {game} differs in its {what}")


def _arrays(streets: tuple[Betting, ...]) -> list[bytes]:
    return [array.tobytes() for each in streets for array in (each.parent, each.kind, each.paid)]
