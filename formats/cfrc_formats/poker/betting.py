"""The betting of one street: a public tree with chips in it."""

import numpy as np

from cfrc_formats.arrays import Float64, Int64
from cfrc_formats.public.tree import FOLDED, SHOWDOWN, PublicTree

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
        payoffs[folded] = (
            np.where(folder[:, None] == [0, 1], -1, 1)[..., None] * lost[:, None, None]
        )
        return payoffs


def action_name(action: int) -> str:
    return {CHECK: "x", FOLD: "f", CALL: "c"}.get(action, f"b{action}")
