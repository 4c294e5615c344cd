"""A hold'em spot, whichever file it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from cfrc_formats.base import Float64, GameError, Record
from cfrc_formats.poker.cards import any_compatible, blocked_by, board_name, card_name
from cfrc_formats.poker.sizes import Sizes
from cfrc_formats.poker.stakes import Stakes

STREETS = ("flop", "turn", "river")


@dataclass(frozen=True)
class SpotLock:
    line: str
    hands: str | None  # range text and classes; None for all hands
    # A mix; or the solved pack whose play it takes; or the actions that it forbids.
    strategy: Mapping[str, float] | Path | tuple[str, ...]


class Spot(Record, kw_only=True):
    """Only `board` depends on the board, so replacing it gives the same spot on other cards."""

    board: tuple[int, ...]  # 3, 4 or 5 cards
    stakes: Stakes
    ranges: tuple[Float64, Float64]  # [combos] of OOP and IP, those that the board blocks included
    sizes: tuple[tuple[Sizes, Sizes], ...]  # [flop, turn, river][player]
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
        if not 3 <= len(set(self.board)) == len(self.board) <= 5:
            raise GameError(f"board: {board!r} is not 3, 4 or 5 different cards")
        if min(self.board) < self.stripped:
            raise GameError(f"board: the short deck has no {card_name(min(self.board))}")
        possible = ~blocked_by((*self.board, *range(self.stripped)))
        oop, ip = (np.flatnonzero(possible & (weights > 0)) for weights in self.ranges)
        if not any_compatible(oop, ip):
            raise GameError(
                f"ranges: no compatible pair of hands on the board {board!r}, "
                f"which leaves {len(oop)} to oop and {len(ip)} to ip"
            )
