"""A small betting game whose uneven odds and payoffs leave no ties for rounding to break."""

from dataclasses import dataclass, replace

import cfrc

MOVES = {
    (): ["check", "bet"],
    ("check",): ["check", "bet"],
    ("bet",): ["fold", "call", "raise"],
    ("check", "bet"): ["fold", "call"],
    ("bet", "raise"): ["call"],
}
CONSTANT_SUM = 1


@dataclass(frozen=True)
class Duel:
    cards: tuple = ()
    moves: tuple = ()

    def actor(self):
        if len(self.cards) < 2:
            return cfrc.CHANCE
        return len(self.moves) % 2 if self.moves in MOVES else cfrc.LEAF

    def actions(self):
        return MOVES[self.moves] if len(self.cards) == 2 else ["J", "Q", "K"]

    def probabilities(self):
        return [0.41, 0.36, 0.23] if self.cards else [0.47, 0.22, 0.31]

    def child(self, action):
        if len(self.cards) < 2:
            return replace(self, cards=(*self.cards, action))
        return replace(self, moves=(*self.moves, action))

    def infoset(self):
        return " ".join([self.cards[self.actor()], *self.moves])

    def payoffs(self):
        first, second = ("JQK".index(card) for card in self.cards)
        if self.moves[-1] == "fold":
            won = 1.07 + first / 16 if len(self.moves) == 2 else -0.93 - second / 32
        else:
            stake = 1 + 1.13 * ("bet" in self.moves) + 1.71 * ("raise" in self.moves)
            won = stake * ((first > second) - (first < second))
        return won, CONSTANT_SUM - won
