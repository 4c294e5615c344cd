"""Kuhn poker: an ante of 1, a card each, and one bet of 1 that the others call or fold to.

With two players and three cards, the first player's value is -1/18.
"""

from dataclasses import dataclass, replace

from cfrc.games.deck import rank_names, require_deck
from cfrc_formats import CHANCE, LEAF


def kuhn(players: int = 2, ranks: int | None = None) -> "Kuhn":
    """By default there is one card more than there are players."""
    require_deck(players, ranks := players + 1 if ranks is None else ranks, players)
    return Kuhn(players=players, deck=tuple(rank_names(ranks)))


@dataclass(frozen=True)
class Kuhn:
    """An infoset is the player's card and the moves so far, as in `Q check bet`."""

    cards: tuple[str, ...] = ()  # [players dealt to]
    moves: tuple[str, ...] = ()
    players: int = 2
    deck: tuple[str, ...] = ("J", "Q", "K")

    def actor(self) -> int:
        if len(self.cards) < self.players:
            return CHANCE
        before_bet = self.moves.index("bet") if "bet" in self.moves else 0
        is_over = len(self.moves) == before_bet + self.players
        return LEAF if is_over else len(self.moves) % self.players

    def actions(self) -> list[str]:
        if self.actor() == CHANCE:
            return [card for card in self.deck if card not in self.cards]
        return ["fold", "call"] if "bet" in self.moves else ["check", "bet"]

    def child(self, action: str) -> "Kuhn":
        if self.actor() == CHANCE:
            return replace(self, cards=(*self.cards, action))
        return replace(self, moves=(*self.moves, action))

    def probabilities(self) -> list[float]:
        left = len(self.deck) - len(self.cards)
        return [1 / left] * left

    def infoset(self) -> str:
        return " ".join([self.cards[self.actor()], *self.moves])

    def payoffs(self) -> list[int]:
        everyone = range(self.players)
        staked = [
            at % self.players for at, move in enumerate(self.moves) if move in ("bet", "call")
        ]
        winner = max(staked or everyone, key=lambda player: self.deck.index(self.cards[player]))
        pot = self.players + len(staked)
        return [pot * (player == winner) - 1 - (player in staked) for player in everyone]
