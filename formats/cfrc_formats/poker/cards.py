"""Cards and two-card combos, numbered as in the Libratus range files.

A card is 4 * rank + suit, with ranks 2 to A and suits s, h, d, c. A combo is a pair of cards
i < j, in lexicographic order. A *holding* is a combo, or in a game of one-card hands 1326 + a card.
"""

from collections.abc import Iterable
from functools import cache
from itertools import combinations

import numpy as np

from cfrc_formats.base import Array, Bool, GameError, Int16, Int64

RANKS = "23456789TJQKA"
SUITS = "shdc"
DECK = 52
COMBOS = 1326
DECKS = {"full": 0, "short": 16}  # how many of the lowest cards each lacks

COMBO_CARDS: Int16 = np.array(list(combinations(range(DECK), 2)), np.int16)  # [combos, 2]
COMBO_OF: Int16 = np.full((DECK, DECK), -1, np.int16)  # [card, card] -> combo, in either order
COMBO_OF[tuple(COMBO_CARDS.T)] = COMBO_OF[tuple(COMBO_CARDS.T[::-1])] = np.arange(COMBOS)
COMBO_OF[np.diag_indices(DECK)] = COMBOS + np.arange(DECK)
# [holdings, 2] in which a single card comes twice, and [holdings] a bit for each card
HELD_CARDS: Int16 = np.vstack([COMBO_CARDS, np.arange(DECK, dtype=np.int16)[:, None].repeat(2, 1)])
HELD_BITS: Int64 = np.bitwise_or.reduce(1 << HELD_CARDS.astype(np.int64), axis=1)
COMBO_BITS = HELD_BITS[:COMBOS]
COMBO_RANKS = (COMBO_CARDS // 4).T  # [2, combos] the lower, and the higher
SUITED: Bool = COMBO_CARDS[:, 0] % 4 == COMBO_CARDS[:, 1] % 4  # [combos]
SIDE = len(RANKS)  # of the grid, which starts from the aces and has suited hands above the diagonal
_LOW, _HIGH = SIDE - 1 - COMBO_RANKS
CELL_OF = np.where(SUITED, _HIGH * SIDE + _LOW, _LOW * SIDE + _HIGH)  # [combos] -> cell of the grid
_MOST_BLOCKED = 101  # the combos that share a card with any one combo, itself included


def card_name(card: int) -> str:
    return RANKS[card // 4] + SUITS[card % 4]


def board_name(cards: Iterable[int]) -> str:
    return " ".join(map(card_name, cards))


def deal_name(cards: Iterable[int]) -> str:
    """The higher cards first, as in `AhQd`; those of one rank in suit order, as in `AsAh`."""
    return "".join(map(card_name, sorted(cards, key=lambda card: (-(card // 4), card))))


@cache
def combo_name(holding: int) -> str:
    return deal_name(set(HELD_CARDS[holding].tolist()))


def cell_name(cell: int) -> str:
    """As in `AKs`."""
    row, column = divmod(cell, SIDE)
    ranks = "".join(RANKS[-1 - place] for place in sorted((row, column)))
    return ranks if row == column else ranks + ("s" if row < column else "o")


def parse_cards(text: str) -> list[int]:
    """Read `Ks Js Th` or `KsJsTh`, in any case, with spaces or commas between cards."""
    letters = "".join(text.replace(",", " ").split())
    cards: list[int] = []
    for name in (letters[at : at + 2] for at in range(0, len(letters), 2)):
        if len(name) < 2 or name[0].upper() not in RANKS or name[1].lower() not in SUITS:
            raise GameError(
                f"{name!r} is not a card: write a rank from {RANKS} and a suit from {SUITS}"
            )
        card = 4 * RANKS.index(name[0].upper()) + SUITS.index(name[1].lower())
        if card in cards:
            raise GameError(f"{card_name(card)} appears twice")
        cards.append(card)
    return cards


def parse_hand(text: str, hole: int = 2) -> int | None:
    """The holding, if the text is so many cards."""
    try:
        cards = parse_cards(text)
    except GameError:
        return None
    return int(COMBO_OF[cards[0], cards[-1]]) if len(cards) == hole else None


def blocked_by(cards: Iterable[int], holdings: Array | slice = slice(COMBOS)) -> Bool:
    """[holdings] whether each uses one of the cards. By default they are all the combos."""
    return (HELD_BITS[holdings] & sum({1 << int(card) for card in cards})).astype(np.bool_)


def compatible(oop: Array, ip: Array) -> Bool:
    """[oop holdings, ip holdings] whether the two share no card."""
    return ~(HELD_BITS[oop][:, None] & HELD_BITS[ip]).astype(np.bool_)


def any_compatible(oop: Array, ip: Array) -> bool:
    """Whether two lists of distinct combos hold a pair that shares no card."""
    if max(len(oop), len(ip)) > _MOST_BLOCKED:
        return min(len(oop), len(ip)) > 0
    return bool(compatible(oop, ip).any())


def swap_cards(cards: Array, suits: Array) -> Int16:
    """Cards of any shape under a permutation of suits, given as [4] suit -> suit."""
    cards = np.asarray(cards, np.int16)  # an empty board has no type of its own
    return np.asarray(cards - cards % 4 + suits[cards % 4], np.int16)


def swap_combos(combos: Array, suits: Array) -> Int16:
    """What each holding becomes under a permutation of suits."""
    return np.asarray(COMBO_OF[tuple(swap_cards(HELD_CARDS[combos], suits).T)])
