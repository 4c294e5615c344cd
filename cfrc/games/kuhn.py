"""Kuhn poker: three cards, an ante of 1 and one bet of 1. The first player's value is -1/18."""

from dataclasses import dataclass

from cfrc_formats import CHANCE, LEAF

_DECK = ("J", "Q", "K")


@dataclass(frozen=True)
class Kuhn:
    """An infoset is the player's card and the moves so far, as in `Q check bet`."""

    cards: tuple[str, ...] = ()  # [players dealt to]
    moves: tuple[str, ...] = ()

    def actor(self) -> int:
        if len(self.cards) < 2:
            return CHANCE
        if self.moves[-1:] in (("fold",), ("call",)) or self.moves == ("check", "check"):
            return LEAF
        return len(self.moves) % 2

    def actions(self) -> list[str]:
        if self.actor() == CHANCE:
            return [card for card in _DECK if card not in self.cards]
        return ["fold", "call"] if "bet" in self.moves else ["check", "bet"]

    def child(self, action: str) -> "Kuhn":
        if self.actor() == CHANCE:
            return Kuhn((*self.cards, action))
        return Kuhn(self.cards, (*self.moves, action))

    def probabilities(self) -> list[float]:
        left = len(_DECK) - len(self.cards)
        return [1 / left] * left

    def infoset(self) -> str:
        return " ".join([self.cards[self.actor()], *self.moves])

    def payoffs(self) -> tuple[int, int]:
        if self.moves[-1] == "fold":
            winner = len(self.moves) % 2
        else:
            winner = self.cards.index(max(self.cards, key=_DECK.index))
        stake = 2 if self.moves[-1] == "call" else 1
        return (stake, -stake) if winner == 0 else (-stake, stake)
