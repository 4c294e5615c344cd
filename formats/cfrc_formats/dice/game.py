"""Liar's Dice with OpenSpiel's rules, and the public program that it stands for.

Each player rolls in secret. They then take turns to raise the bid, or to call the last bid a lie.
A bid says that so many of all the dice show a face, or the highest face, which is wild. Bids rise
by quantity and then by face. Whoever is right about the last one wins 1 from the other.
"""

from functools import cached_property
from itertools import combinations_with_replacement
from math import factorial, prod

import numpy as np

from cfrc_formats.base import Bool, Float64, Int16, Int32, Record
from cfrc_formats.public.program import (
    SHOWDOWN,
    Boards,
    Hands,
    MatrixTerminals,
    PublicProgram,
    PublicTree,
    Street,
)
from cfrc_formats.summary import DiceSummary


class DiceGame(Record):
    summary: DiceSummary

    @cached_property
    def hands(self) -> Int16:
        """[hands, dice] faces from 1. Each hand rises, and so does the list."""
        faces = range(1, self.summary.sides + 1)
        return np.array(list(combinations_with_replacement(faces, self.summary.dice)), np.int16)

    @property
    def rolls(self) -> Float64:
        """[hands] in how many orders the dice can show each."""
        repeats = (prod(map(factorial, np.bincount(hand))) for hand in self.hands)
        return np.array([factorial(self.summary.dice) / each for each in repeats])

    @cached_property
    def truths(self) -> Int16:
        """[bids, player 0's hands, player 1's] 1 where the bid is true, and -1 where it is not."""
        sides = self.summary.sides
        fewer, face = np.divmod(np.arange(self.summary.bids)[:, None, None], sides)
        shown = ((self.hands == face + 1) | (self.hands == sides)).sum(axis=2)  # [bids, hands]
        return np.where(shown[:, :, None] + shown[:, None] > fewer, 1, -1).astype(np.int16)

    @cached_property
    def public(self) -> PublicProgram:
        parent, mover, called = _grow_tree(self.summary.bids)
        tree = PublicTree(parent, np.where(called >= 0, SHOWDOWN, ~mover).astype(np.int16))
        # A payout is a bid and the player who called it.
        bid, caller = np.divmod(np.arange(2 * self.summary.bids, dtype=np.int16), 2)
        terminals = MatrixTerminals(
            matrices=self.truths.astype(np.float64),
            payout=np.where(called >= 0, 2 * called + mover, np.int16(-1)),
            matrix=np.column_stack([bid, bid]),
            scale=np.where(caller[:, None] == [0, 1], -1.0, 1.0),
        )
        names = np.arange(len(self.hands), dtype=np.int16)
        hands = Hands(names, np.empty((len(names), 0), np.int16), names[None])
        no_payoffs = np.broadcast_to(0.0, (len(parent), 2, 3))
        no_strength = np.zeros((1, len(names)), np.int16)
        return PublicProgram(
            hands=(hands, hands),
            streets=(Street(tree, Boards.lone(), no_payoffs, 1.0, terminals),),
            strength=(no_strength, no_strength),
            named_hands=len(names),
            unit=1.0,
            offsets=(0.0, 0.0),
            most_payoff=1.0,
        )


def _grow_tree(bids: int) -> tuple[Int32, Bool, Int16]:
    """[nodes] in preorder: the parent, whether player 1 moved there, and any bid that was called.

    It grows from the highest bid down. The play from one bid on is that bid, the play from the
    next on, and the call; and beside those, the play from the next on again.
    """
    parent, mover, called = np.empty(0, np.int32), np.empty(0, np.bool_), np.empty(0, np.int16)
    for bid in reversed(range(bids)):
        beside = np.where(parent < 0, parent, parent + len(parent) + 2)
        parent = np.concatenate([[-1], parent + 1, [0], beside], dtype=np.int32)
        mover = np.concatenate([[False], ~mover, [True], mover])
        called = np.concatenate([[-1], called, [bid], called], dtype=np.int16)
    return np.insert(parent + 1, 0, -1), np.insert(mover, 0, True), np.insert(called, 0, -1)
