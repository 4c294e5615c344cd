"""Read an ACPC game definition: a two-player limit game."""

import re

import numpy as np

from cfrc.frontends.poker.spot import Round, Spot
from cfrc.frontends.poker.tables import MOST_CHIPS
from cfrc_formats.base import GameError
from cfrc_formats.poker.cards import RANKS, SUITS
from cfrc_formats.poker.dealing import MOST_BOARD_CARDS, Dealing
from cfrc_formats.poker.stakes import Stakes

_BEGIN, _END = "GAMEDEF", "END GAMEDEF"
_MOST_ROUNDS = 4
_BOUNDS = {
    "numPlayers": (2, 2),
    "numRounds": (1, _MOST_ROUNDS),
    "blind": (0, MOST_CHIPS),
    "raiseSize": (0, MOST_CHIPS),
    "firstPlayer": (1, 2),
    "maxRaises": (0, MOST_CHIPS),
    "numSuits": (1, len(SUITS)),
    "numRanks": (1, len(RANKS)),
    "numHoleCards": (1, 2),
    "numBoardCards": (0, MOST_BOARD_CARDS),
    "stack": (0, MOST_CHIPS),
}
_KEYS = {key.lower(): key for key in ("limit", *_BOUNDS)}
_LINE = re.compile(r"([^\s=]*)\s*=?\s*(.*)")
_WHOLE = re.compile(r"[-+]?\d{1,30}", re.ASCII)


class _Definition:
    """Its refusals name the key, and give the line as it was written."""

    def __init__(self, text: str) -> None:
        self._lines: dict[str, tuple[int, str, list[str]]] = {}  # the number, text and words
        for number, line in _body(text):
            name, rest = (_LINE.findall(line))[0]
            where = f"line {number}, {line!r}"
            if name.lower() == "nolimit":
                raise GameError(
                    f"{where}: only limit games are read; for no-limit hold'em write a spot file "
                    'with board = "", which lists its bet sizes'
                )
            if (key := _KEYS.get(name.lower())) is None:
                raise GameError(f"{where}: unknown key; the keys are {', '.join(_KEYS.values())}")
            if key in self._lines:
                raise GameError(f"{where}: {key} is repeated, after line {self._lines[key][0]}")
            if key == "limit" and rest:
                raise GameError(f"{where}: limit is a bare word")
            self._lines[key] = number, line, rest.split()

    def __contains__(self, key: str) -> bool:
        return key in self._lines

    def number(self, key: str) -> int:
        first, *more = self.numbers(key, len(self._words(key)) or 1)
        if more:
            raise self.fault(key, "takes one number")
        return first

    def numbers(self, key: str, count: int, of: str = "") -> list[int]:
        """The ACPC dealer ignores any that follow those."""
        words, (least, most) = self._words(key), _BOUNDS[key]
        for word in (word for word in words if not _WHOLE.fullmatch(word)):
            raise self.fault(key, f"takes whole numbers, and {word!r} is not one")
        if len(words) < count:
            needs = f"{count} number{'s' * (count > 1)}{of and f', one for each {of}'}"
            raise self.fault(key, f"needs {needs}")
        for word in (word for word in words[:count] if not least <= int(word) <= most):
            bounds = f"from {least} to {most:,}" if least < most else str(least)
            raise self.fault(key, f"must be {bounds}, not {word}")
        return list(map(int, words[:count]))

    def fault(self, key: str, problem: str) -> GameError:
        number, line, _ = self._lines[key]
        return GameError(f"line {number}, {line!r}: {key} {problem}")

    def _words(self, key: str) -> list[str]:
        if key not in self:
            raise GameError(f"the key {key!r} is missing")
        return self._lines[key][2]


def read_spot(text: str) -> Spot:
    game = _Definition(text)
    game.number("numPlayers")
    count, (first, second) = game.number("numRounds"), game.numbers("blind", 2, "seat")
    rounds, dealing = _read_rounds(game, count), _read_dealing(game, count)
    most = max(first, second) + sum(each.size * each.bets for each in rounds)
    if "stack" in game and min(game.numbers("stack", 2, "seat")) <= most:
        raise game.fault("stack", f"is within reach of the betting, which goes to {most:,}")
    if most > MOST_CHIPS:
        raise game.fault("maxRaises", f"lets the betting go over {MOST_CHIPS:,} chips")
    everything = np.ones(len(dealing.holdings))
    return Spot(
        board=(),
        stakes=Stakes(pot=0, stack=most, blinds=(first, second), limit=True),
        dealing=dealing,
        ranges=(everything, everything),
        sizes=(),
        rounds=rounds,
        big_blind=max(first, second) or None,
    )


def _body(text: str) -> list[tuple[int, str]]:
    """The lines between the two marks, with their numbers, but for blank ones and comments."""
    stripped = enumerate(map(str.strip, text.splitlines()), 1)
    lines = [(number, line) for number, line in stripped if line and not line.startswith("#")]
    marks = [" ".join(line.upper().split()) for _, line in lines]
    if marks[:1] != [_BEGIN]:
        found = f", not {lines[0][1]!r:.60}" if lines else ""
        raise GameError(f"an ACPC game definition starts with the line {_BEGIN}{found}")
    if _END not in marks:
        raise GameError(f"the line {_END} is missing")
    for number, line in lines[marks.index(_END) + 1 :]:
        raise GameError(f"line {number}, {line!r}: it comes after {_END}")
    return lines[1:-1]


def _read_rounds(game: _Definition, count: int) -> tuple[Round, ...]:
    sizes, caps = (game.numbers(key, count, "round") for key in ("raiseSize", "maxRaises"))
    seats = game.numbers("firstPlayer", count, "round") if "firstPlayer" in game else [1] * count
    rounds = tuple(map(Round, (seat - 1 for seat in seats), sizes, caps))
    for number in (at for at, each in enumerate(rounds, 1) if each.bets and not each.size):
        raise game.fault("raiseSize", f"is 0 in round {number}, which has raises")
    return rounds


def _read_dealing(game: _Definition, count: int) -> Dealing:
    cards = game.numbers("numBoardCards", count, "round")
    if sum(cards) > MOST_BOARD_CARDS:
        raise game.fault("numBoardCards", f"makes {sum(cards)}, and {MOST_BOARD_CARDS} is the most")
    ranks, suits, hole = map(game.number, ("numRanks", "numSuits", "numHoleCards"))
    if ranks * suits < (needed := 2 * hole + sum(cards)):
        deck = f"and numSuits = {suits} make a deck of {ranks * suits}"
        raise game.fault("numRanks", f"{deck}, too small for a deal of {needed} cards")
    # Cards before the first round follow a street with no betting.
    return Dealing(ranks=ranks, suits=suits, hole=hole, deals=tuple(cards[not cards[0] :]))
