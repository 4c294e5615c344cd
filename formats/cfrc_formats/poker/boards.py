"""The boards of each street, one for every class of cards that the suit symmetries merge."""

import numpy as np

from cfrc_formats.arrays import Int16
from cfrc_formats.poker.cards import DECK, swap_cards
from cfrc_formats.public.program import Boards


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
