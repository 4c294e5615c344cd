"""A street of hold'em: a public tree with chips in it, and the boards that it is played on."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from cfrc_formats.base import Bool, Float64, Int16, Int64
from cfrc_formats.poker.cards import DECK, swap_cards
from cfrc_formats.poker.dealing import bits_of, card_sets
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
    """A blocker is a card, and a deal is a set of them. Siblings are sorted by their last deal."""

    cards: Int16  # [boards, cards] the root board, then the cards dealt, in order
    deal_bits: Int64  # [deals] rising, with a bit for each card

    def block(self, blockers: Int16, boards: slice = slice(None)) -> Bool:
        """A flop has thousands of rivers, so each card's flags are copied as one row."""
        held = np.ascontiguousarray(self.holds[boards].T)[blockers.T]
        return np.ascontiguousarray((held[0] | held[-1]).T)


def deal_boards(
    board: tuple[int, ...], symmetries: Int16, deck: Sequence[int], deals: Sequence[int]
) -> list[CardBoards]:
    """Every street from `board` on. The lowest deal of a class stands for it."""
    cards, parent = np.array([board], np.int16), np.zeros(1, np.int32)
    kept_by, streets = np.ones((1, len(symmetries)), np.bool_), []
    absent = sum(1 << card for card in range(DECK) if card not in deck)
    for count in deals:
        # A single card is the deal of its own number, whatever the deck lacks.
        sets = card_sets(range(DECK) if count == 1 else deck, count)
        bits, deal = bits_of(sets), np.arange(len(sets))
        swapped = [bits.searchsorted(bits_of(swap_cards(sets, suits))) for suits in symmetries]
        image = np.array(swapped, np.int32)  # [symmetries, deals] -> deal
        reachable = np.where(kept_by[:, :, None], image, len(sets))  # [boards, symmetries, deals]
        lowest, swap = reachable.min(axis=1), reachable.argmin(axis=1).astype(np.int16)
        unseen = (bits_of(cards)[:, None] | absent) & bits == 0
        stands = unseen & (lowest == deal)
        number = np.cumsum(stands).reshape(stands.shape) - 1
        child = np.where(unseen, np.take_along_axis(number, lowest, axis=1), -1).astype(np.int32)
        streets.append(CardBoards(parent, _holds(cards), kept_by, child, swap, cards, bits))
        above, dealt = np.nonzero(stands)
        cards, parent = np.hstack([cards[above], sets[dealt]]), above.astype(np.int32)
        kept_by = kept_by[above] & (dealt[:, None] == image[:, dealt].T)
    holds, no_deals = _holds(cards), np.zeros(0, np.int64)
    child, swap = np.full(holds.shape, -1, np.int32), np.zeros(holds.shape, np.int16)
    return [*streets, CardBoards(parent, holds, kept_by, child, swap, cards, no_deals)]


def _holds(cards: Int16) -> Bool:
    """[boards, 52] from [boards, cards]."""
    holds = np.zeros((len(cards), DECK), np.bool_)
    np.put_along_axis(holds, cards, True, axis=1)
    return holds
