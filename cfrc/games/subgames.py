"""The river and turn hold'em subgames of GPU-CFR (Li and Huang), as explicit trees.

The pot is 20 and the stacks are 100. On each street a player checks, or bets half the pot or the
pot; a bet is folded to or called. Payoffs are chips won, each player owning half the pot at first.

The root deals both hands, with a branch such as `AhKd QsQc` for each deal. An infoset is the
player's hand and all that is public, as in `AhKd bet10 call 2s check`.
"""

import random
from dataclasses import replace
from itertools import combinations

import numpy as np

from cfrc.frontends.native.builder import TreeBuilder
from cfrc.frontends.poker.strength import rank_hands
from cfrc_formats.base import GameError, GameSpec, Int16, Int32, Int64, Record
from cfrc_formats.poker.cards import COMBO_BITS, COMBO_OF, DECK, card_name, combo_name, parse_cards

_POT = 20
_STACK = 100
_POT_SHARES = (0.5, 1.0)


def river(hands: int = 100, *, seed: int = 0) -> GameSpec:
    """One street on Ks Js Th 7d 2c, with this many random hands for each player."""
    return _Subgame("Ks Js Th 7d 2c", hands, seed).build()


def turn(hands: int = 12, *, seed: int = 0) -> GameSpec:
    """Two streets on Ks Js Th 7d, with this many random hands for each player, and every river."""
    return _Subgame("Ks Js Th 7d", hands, seed).build()


class _Line(Record):
    """One sequence of bets, in all the deals (and under all the river cards) at once."""

    nodes: Int32  # [deals, runouts]; there is one runout until a river card falls
    views: Int64  # [players, deals, runouts] -> position in that player's `seen`
    seen: tuple[list[str], ...]  # [players][views] the infoset labels so far
    paid: float  # by each player

    def after(self, action: str, nodes: Int32) -> "_Line":
        seen = tuple([f"{label} {action}" for label in labels] for labels in self.seen)
        return replace(self, nodes=nodes, seen=seen)


class _Subgame:
    def __init__(self, board: str, hands: int, seed: int) -> None:
        self._tree = TreeBuilder(f"Hold'em on {board}, {hands} hands each")
        cards = parse_cards(board)
        # Suits run c, d, h, s here. The order decides which hands a seed draws.
        deck = sorted(range(DECK), key=lambda card: (card // 4, -card))
        self._deck = [card for card in deck if card not in cards]
        self._ranges = _draw_ranges(self._deck, hands, seed)  # [players, hands] -> combo
        first, second = COMBO_BITS[self._ranges]
        self._deals = np.argwhere((first[:, None] & second) == 0).T  # [players, deals] -> hand
        if not self._deals.size:
            raise GameError("the two ranges block each other in full; take more hands")
        if len(cards) == 5:
            boards, self._runouts = [cards], np.zeros((1, 1), np.int64)
        else:
            boards = [[*cards, card] for card in self._deck]
            held = first[self._deals[0]] | second[self._deals[1]]  # [deals] a bit for each card
            live = (held[:, None] >> self._deck & 1) == 0  # [deals, deck]
            self._runouts = np.nonzero(live)[1].reshape(len(live), -1)  # [deals, runouts] -> deck
        ranks = rank_hands(np.array(boards, np.int16), tuple(self._ranges))
        ours, theirs = (ranks[p][self._runouts, self._deals[p, :, None]] for p in (0, 1))
        self._showdown = np.sign(ours - theirs)  # [deals, runouts] 1, 0 or -1 for player 0

    def build(self) -> GameSpec:
        names = tuple([combo_name(combo) for combo in combos] for combos in self._ranges)
        deals = [f"{names[0][first]} {names[1][second]}" for first, second in self._deals.T]
        nodes = self._tree.chance(self._tree.root, deals)
        self._open(_Line(nodes[:, None], self._deals[:, :, None], names, _POT / 2), player=0)
        return self._tree.build()

    def _open(self, line: _Line, player: int) -> None:
        """The player checks or bets."""
        behind = _STACK + _POT / 2 - line.paid
        bets = [min(2 * line.paid * share, behind) for share in _POT_SHARES]
        checked, *facing = self._decide(line, player, ["check", *(f"bet{bet:g}" for bet in bets)])
        if player == 0:
            self._open(checked, player=1)
        else:
            self._end_street(checked)
        for bet, faced in zip(bets, facing, strict=True):
            folded, called = self._decide(faced, 1 - player, ["fold", "call"])
            self._tree.leaf(folded.nodes, line.paid if player == 0 else -line.paid)
            self._end_street(replace(called, paid=line.paid + bet))

    def _decide(self, line: _Line, player: int, actions: list[str]) -> list[_Line]:
        infosets = self._tree.infosets(player, line.seen[player], actions)
        children = self._tree.decision(line.nodes, infosets[line.views[player]])
        return [line.after(action, children[..., at]) for at, action in enumerate(actions)]

    def _end_street(self, line: _Line) -> None:
        if line.nodes.shape == self._showdown.shape:  # the river card has fallen
            self._tree.leaf(line.nodes, line.paid * self._showdown)
            return
        names = [card_name(card) for card in self._deck]
        nodes = self._tree.chance(line.nodes[:, 0], names, among=self._runouts)
        views = line.views * len(names) + self._runouts
        seen = tuple([f"{old} {name}" for old in labels for name in names] for labels in line.seen)
        self._open(_Line(nodes, views, seen, line.paid), player=0)


def _draw_ranges(deck: list[int], hands: int, seed: int) -> Int16:
    """[players, hands] -> combo."""
    combos = [COMBO_OF[pair] for pair in combinations(deck, 2)]
    if not 1 <= hands <= len(combos):
        raise GameError(f"a player can have 1 to {len(combos):,} hands on this board, not {hands}")
    draw = random.Random(seed)
    return np.array([draw.sample(combos, hands) for _ in range(2)])
