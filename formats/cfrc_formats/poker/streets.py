"""A street of hold'em: a public tree with chips in it, and the boards that it is played on."""

import re
from collections.abc import Callable

import numpy as np

from cfrc_formats.base import Bool, Float64, Int16, Int64
from cfrc_formats.poker.cards import DECK, swap_cards
from cfrc_formats.poker.stakes import WHOLE, amount_of
from cfrc_formats.public.program import FOLDED, SHOWDOWN, Boards, PublicTree

# Actions, beside a positive number: a bet or raise to that street total, in steps.
ENTER = 0  # no action: the node starts the street
CHECK = -1
FOLD = -2
CALL = -3


class Betting(PublicTree):
    """Player 0 is OOP, and a FOLDED node's parent is where the fold was made."""

    action: Int64  # [nodes] what the parent's actor did
    paid: Int64  # [nodes, 2] steps that each player has put in since the spot's root
    cents: int = WHOLE  # as in `Stakes`

    def name(self, node: int) -> str:
        """Of the action that leads to it."""
        return action_name(int(self.action[node]), self.cents)

    def action_names(self, node: int) -> list[str]:
        return list(map(self.name, self.children[node]))

    def at_ends(self, results: Callable[[Int64], Float64]) -> Float64:
        """As `Street.payoffs`, from `Stakes.payoffs` or `Stakes.evs`. An uncalled bet goes back."""
        payoffs, ends = np.zeros((len(self.kind), 2, 3)), np.isin(self.kind, (FOLDED, SHOWDOWN))
        matched, which = np.unique(self.paid[ends].min(axis=1), return_inverse=True)
        payoffs[ends] = results(matched)[which]
        folded = self.kind == FOLDED
        loses = self.kind[self.parent[folded], None, None] == [[0], [1]]
        payoffs[folded] = np.where(loses, payoffs[folded, :, 2:], payoffs[folded, :, :1])
        return payoffs


def action_name(action: int, cents: int = WHOLE) -> str:
    return {CHECK: "x", FOLD: "f", CALL: "c"}.get(action) or f"b{amount_of(action, cents)}"


def spelled(word: object) -> str:
    """An action as `action_name` has it: `B6.50` is `b6.5`."""
    return re.sub(r"^(b\d+)(?:\.0*|(\.\d*[1-9])0+)$", r"\1\2", str(word).lower())


class CardBoards(Boards):
    """A blocker is a card, and so is a deal. Siblings are sorted by their last card."""

    cards: Int16  # [boards, cards] the root board, then the cards dealt, in order

    def block(self, blockers: Int16, boards: slice = slice(None)) -> Bool:
        """A flop has thousands of rivers, so each card's flags are copied as one row."""
        first, second = np.ascontiguousarray(self.holds[boards].T)[blockers.T]
        return np.ascontiguousarray((first | second).T)


def deal_boards(board: tuple[int, ...], symmetries: Int16, stripped: int = 0) -> list[CardBoards]:
    """Every street from `board` to the river. The lowest card of a class stands for it."""
    deck = np.arange(DECK)
    image = np.stack([swap_cards(deck, suits) for suits in symmetries])  # [symmetries, 52]
    cards, parent = np.array([board], np.int16), np.zeros(1, np.int32)
    kept_by = np.ones((1, len(symmetries)), np.bool_)
    holds, streets = np.isin(deck, board)[None], []
    while cards.shape[1] < 5:
        reachable = np.where(kept_by[:, :, None], image, DECK)  # [boards, symmetries, 52]
        lowest, swap = reachable.min(axis=1), reachable.argmin(axis=1).astype(np.int16)
        unseen = ~holds & (deck >= stripped)
        stands = unseen & (lowest == deck)
        number = np.cumsum(stands).reshape(stands.shape) - 1
        child = np.where(unseen, np.take_along_axis(number, lowest, axis=1), -1).astype(np.int32)
        streets.append(CardBoards(parent, holds, kept_by, child, swap, cards))
        above, card = np.nonzero(stands)
        cards = np.column_stack([cards[above], card]).astype(np.int16)
        parent = above.astype(np.int32)
        kept_by = kept_by[above] & (card[:, None] == image[:, card].T)
        holds = holds[above] | (card[:, None] == deck)
    child, swap = np.full(holds.shape, -1, np.int32), np.zeros(holds.shape, np.int16)
    return [*streets, CardBoards(parent, holds, kept_by, child, swap, cards)]
