"""A street of hold'em: a public tree with chips in it, and the boards that it is played on."""

import numpy as np

from cfrc_formats.base import Float64, Int16, Int64
from cfrc_formats.poker.cards import DECK, swap_cards
from cfrc_formats.public.program import FOLDED, SHOWDOWN, Boards, PublicTree

# Actions, beside a positive number: a bet or raise to that street total.
ENTER = 0  # no action: the node starts the street
CHECK = -1
FOLD = -2
CALL = -3


class Betting(PublicTree):
    """Player 0 is OOP, and a FOLDED node's parent is where the fold was made."""

    action: Int64  # [nodes] what the parent's actor did
    paid: Int64  # [nodes, 2] chips that each player has put in since the spot's root

    def action_names(self, node: int) -> list[str]:
        return [action_name(int(self.action[child])) for child in self.children[node]]

    def payoffs(self, pot: int) -> Float64:
        """As `Street.payoffs`, in pots, with half the pot counted as each player's already."""
        payoffs = np.zeros((len(self.kind), 2, 3))
        shown, folded = self.kind == SHOWDOWN, self.kind == FOLDED
        payoffs[shown] = (0.5 + self.paid[shown, 0] / pot)[:, None, None] * [1, 0, -1]
        folder = self.kind[self.parent[folded]]
        lost = 0.5 + self.paid[folded, folder] / pot
        sign = np.where(folder[:, None] == [0, 1], -1, 1)
        payoffs[folded] = sign[..., None] * lost[:, None, None]
        return payoffs


def action_name(action: int) -> str:
    return {CHECK: "x", FOLD: "f", CALL: "c"}.get(action, f"b{action}")


class CardBoards(Boards):
    """A blocker is a card, and so is a deal. Siblings are sorted by their last card."""

    cards: Int16  # [boards, cards] the root board, then the cards dealt, in order


def deal_boards(board: tuple[int, ...], symmetries: Int16) -> list[CardBoards]:
    """Every street from `board` to the river. The lowest card of a class stands for it."""
    deck = np.arange(DECK)
    image = np.stack([swap_cards(deck, suits) for suits in symmetries])  # [symmetries, 52]
    cards, parent = np.array([board], np.int16), np.zeros(1, np.int32)
    kept_by = np.ones((1, len(symmetries)), np.bool_)
    streets = []
    while cards.shape[1] <= 5:
        reachable = np.where(kept_by[:, :, None], image, DECK)  # [boards, symmetries, 52]
        lowest, swap = reachable.min(axis=1), reachable.argmin(axis=1).astype(np.int16)
        holds = (cards[:, :, None] == deck).any(axis=1)
        unseen = ~holds & (cards.shape[1] < 5)
        stands = unseen & (lowest == deck)
        number = np.cumsum(stands).reshape(stands.shape) - 1
        child = np.where(unseen, np.take_along_axis(number, lowest, axis=1), -1).astype(np.int32)
        streets.append(CardBoards(parent, holds, kept_by, child, swap, cards))
        above, card = np.nonzero(stands)
        cards = np.column_stack([cards[above], card]).astype(np.int16)
        parent = above.astype(np.int32)
        kept_by = kept_by[above] & (card[:, None] == image[:, card].T)
    return streets
