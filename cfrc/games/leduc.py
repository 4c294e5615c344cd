"""Leduc hold'em: six cards, an ante of 1, and two rounds with a board card between them.

A round allows a bet and one raise, of 2 in the first round and 4 in the second. A pair with the
board wins, or else the higher card. The first player's value is -0.0856064.
"""

from dataclasses import dataclass

from cfrc_formats import CHANCE, LEAF

_RANKS = "JQK"
_DECK = tuple(rank + suit for rank in _RANKS for suit in "sh")
_BET_SIZES = (2, 4)  # [rounds]


@dataclass(frozen=True)
class Leduc:
    """An infoset is the player's card and all that is public, as in `Ks bet call Jh check`."""

    cards: tuple[str, ...] = ()  # each player's, then the board
    first_round: tuple[str, ...] = ()  # filled in once it is over
    moves: tuple[str, ...] = ()  # of the round in play

    def actor(self) -> int:
        if len(self.cards) < 2:
            return CHANCE
        if "fold" in self.moves:
            return LEAF
        if "call" in self.moves or self.moves == ("check", "check"):
            return LEAF if self.first_round else CHANCE
        return len(self.moves) % 2

    def actions(self) -> list[str]:
        if self.actor() == CHANCE:
            return [card for card in _DECK if card not in self.cards]
        if "raise" in self.moves:
            return ["fold", "call"]
        return ["fold", "call", "raise"] if "bet" in self.moves else ["check", "bet"]

    def child(self, action: str) -> "Leduc":
        if action in _DECK:
            return Leduc((*self.cards, action), first_round=self.moves)
        return Leduc(self.cards, self.first_round, (*self.moves, action))

    def probabilities(self) -> list[float]:
        left = len(_DECK) - len(self.cards)
        return [1 / left] * left

    def infoset(self) -> str:
        return " ".join([self.cards[self.actor()], *self.first_round, *self.cards[2:], *self.moves])

    def payoffs(self) -> tuple[int, int]:
        rounds = (self.first_round, self.moves) if self.first_round else (self.moves,)
        # Each call or raise matches one bet.
        stake = 1 + sum(
            size * (moves.count("call") + moves.count("raise"))
            for size, moves in zip(_BET_SIZES, rounds, strict=False)
        )
        if "fold" in self.moves:
            sign = 1 if len(self.moves) % 2 == 0 else -1
        else:
            first, second = self._strength(0), self._strength(1)
            sign = (first > second) - (first < second)
        return sign * stake, -sign * stake

    def _strength(self, player: int) -> tuple[bool, int]:
        rank = self.cards[player][0]
        return rank == self.cards[2][0], _RANKS.index(rank)
