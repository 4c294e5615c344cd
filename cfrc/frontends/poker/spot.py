"""A hold'em spot or a limit game, whichever file it came from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from cfrc_formats.base import Bool, Float64, GameError, Int16, Record
from cfrc_formats.poker.cards import DECK, any_compatible, blocked_by, board_name, card_name
from cfrc_formats.poker.dealing import Dealing
from cfrc_formats.poker.sizes import Sizes
from cfrc_formats.poker.stakes import Stakes

STREETS = ("flop", "turn", "river")


@dataclass(frozen=True)
class SpotLock:
    line: str
    hands: str | None  # range text and classes; None for all hands
    # A mix; or the solved pack whose play it takes; or the actions that it forbids.
    strategy: Mapping[str, float] | Path | tuple[str, ...]


class Round(NamedTuple):
    """Of a limit game's betting."""

    opener: int
    size: int  # what a bet or raise adds
    bets: int  # the most bets and raises together


class Spot(Record, kw_only=True):
    """Only `board` depends on the board, so replacing it gives the same spot on other cards."""

    board: tuple[int, ...]  # 3, 4 or 5 cards, or none in a whole game
    stakes: Stakes
    ranges: tuple[Float64, Float64]  # [the game's own hands], those that the board blocks included
    sizes: tuple[tuple[Sizes, Sizes], ...]  # [flop, turn, river][player]
    preflop: tuple[Sizes, Sizes] = ({}, {})  # [player]
    limp: bool = True
    last_street: int = len(STREETS)  # that has betting, from 0 before the flop
    dealing: Dealing = Dealing()
    rounds: tuple[Round, ...] = ()  # of a limit game, in place of the sizes
    big_blind: float | None = None
    stripped: int = 0  # the lowest cards, which the deck lacks
    add_allin: Fraction = Fraction(0)
    force_allin: Fraction = Fraction(0)
    allin_behind: int = 0  # steps
    merge: Fraction = Fraction(0)
    raise_cap: int | None = None
    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    locks: tuple[SpotLock, ...] = ()
    # By kind of case, as `Rules` knows them: what the tool that it came from would do otherwise.
    quirks: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        board = board_name(self.board)
        if self.is_whole and self.board:
            raise GameError(f"board: a game with blinds starts before any card, not on {board!r}")
        if not (self.is_whole or 3 <= len(set(self.board)) == len(self.board) <= 5):
            raise GameError(f"board: {board!r} is not 3, 4 or 5 different cards")
        if len(self.board) - 2 > self.last_street:
            raise GameError(f"board: {board!r} comes after last_street")
        if min(self.board, default=DECK) < self.stripped:
            raise GameError(f"board: the short deck has no {card_name(min(self.board))}")
        oop, ip = (self.holdings(weights > 0) for weights in self.ranges)
        if not any_compatible(oop, ip):
            raise GameError(
                f"ranges: no compatible pair of hands on the board {board!r}, "
                f"which leaves {len(oop)} to oop and {len(ip)} to ip"
            )

    @property
    def is_whole(self) -> bool:
        """Whether it starts before any card is seen."""
        return self.stakes.limit or any(self.stakes.blinds)

    def holdings(self, wanted: Bool) -> Int16:
        """Of [the game's own hands], those that the deck and the board leave possible."""
        gone = {*range(DECK)} - {*self.dealing.deck(self.stripped)} | {*self.board}
        return self.dealing.holdings[wanted & ~blocked_by(gone, self.dealing.holdings)]

    @property
    def title(self) -> str:
        return "Limit poker" if self.rounds else "Hold'em"

    @property
    def has_many_boards(self) -> bool:
        """Whether a thousand or more are to come, as after a flop."""
        coming, unseen = sum(self.dealing.deals) - len(self.board), len(self.dealing.deck())
        return self.last_street > 0 and math.comb(unseen - len(self.board), coming) > 1000
