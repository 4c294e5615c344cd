"""The boards of each street, one for every class of cards that the suit symmetries merge."""

from dataclasses import dataclass

import numpy as np

from cfrc_formats.arrays import Bool, Int16, Int32
from cfrc_formats.poker.cards import DECK, swap_cards


@dataclass(frozen=True, eq=False)
class Boards:
    """The boards of one street, sorted by their parent and then by their last card."""

    cards: Int16  # [boards, cards] the root board, then the cards dealt, in order
    parent: Int32  # [boards] -> board of the street before; 0 on the first street
    kept_by: Bool  # [boards, symmetries] whether the symmetry fixes every card dealt
    child: Int32  # [boards, 52] -> the next street's board for a card; -1 if none is dealt
    swap: Int16  # [boards, 52] -> the symmetry that turns the card into its child's last card

    def __len__(self) -> int:
        return len(self.cards)


def deal_boards(board: tuple[int, ...], symmetries: Int16) -> list[Boards]:
    """Every street from `board` to the river. The lowest card of a class stands for it."""
    deck = np.arange(DECK)
    image = np.stack([swap_cards(deck, suits) for suits in symmetries])  # [symmetries, 52]
    cards, parent = np.array([board], np.int16), np.zeros(1, np.int32)
    kept_by = np.ones((1, len(symmetries)), np.bool_)
    streets = []
    while cards.shape[1] < 5:
        reachable = np.where(kept_by[:, :, None], image, DECK)  # [boards, symmetries, 52]
        lowest, swap = reachable.min(axis=1), reachable.argmin(axis=1).astype(np.int16)
        unseen = (cards[:, :, None] != deck).all(axis=1)
        stands = unseen & (lowest == deck)
        number = np.cumsum(stands).reshape(stands.shape) - 1
        child = np.where(unseen, np.take_along_axis(number, lowest, axis=1), -1).astype(np.int32)
        streets.append(Boards(cards, parent, kept_by, child, swap))
        above, card = np.nonzero(stands)
        cards = np.column_stack([cards[above], card]).astype(np.int16)
        parent, kept_by = (
            above.astype(np.int32),
            kept_by[above] & (card[:, None] == image[:, card].T),
        )
    none = np.full((len(cards), DECK), -1, np.int32)
    return [*streets, Boards(cards, parent, kept_by, none, np.zeros(none.shape, np.int16))]
