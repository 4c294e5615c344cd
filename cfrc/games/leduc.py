"""Leduc hold'em: an ante of 1, a card each, and two rounds with a board card between them.

Bets are of 2 in the first round and 4 in the second. A pair with the board wins, or else the higher
card. With two players and three ranks, the first player's value is -0.0856064. An infoset is the
player's card and all that is public, as in `Ks bet call Jh check`.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from cfrc.frontends.native.builder import TreeBuilder
from cfrc.games.deck import rank_names, require_deck
from cfrc_formats.base import Float64, GameError, GameSpec, Int32, Int64, Limits

_BET_SIZES = (2, 4)  # [rounds]
_SUITS = "shdc"
_MOST_BETS = 20


def leduc(
    players: int = 2,
    ranks: int | None = None,
    suits: int = 2,
    bets: int = 2,
    *,
    limits: Limits = Limits(),
) -> GameSpec:
    """`bets` is the most in a round, with raises. By default, ranks are one more than players."""
    ranks = players + 1 if ranks is None else ranks
    if suits > len(_SUITS) or bets > _MOST_BETS:
        raise GameError(f"leduc has at most {len(_SUITS)} suits, and {_MOST_BETS} bets a round")
    require_deck(players, ranks * suits, players + 1)
    deals = math.perm(ranks * suits, players)
    limits.check_nodes(min(deals, 10**300))
    everyone = tuple(range(players))
    root = _Betting(0, bets, bets, (1,) * players, everyone, everyone)
    limits.check_nodes(deals * _size(root, ranks * suits - players))
    return _Builder(players, ranks, suits).build(root)


class _Betting(NamedTuple):
    round: int
    bets: int  # that a round allows
    bets_left: int
    paid: tuple[int, ...]  # [players]
    playing: tuple[int, ...]  # who have not folded
    waiting: tuple[int, ...]  # who must still act, in order

    @property
    def is_over(self) -> bool:
        return len(self.playing) == 1 or (self.round == 1 and not self.waiting)

    def after_the_board(self) -> "_Betting":
        return self._replace(round=1, bets_left=self.bets, waiting=self.playing)

    def moves(self) -> dict[str, "_Betting"]:
        (actor, *rest), stake = self.waiting, max(self.paid)
        faces_bet, passed = self.paid[actor] < stake, self._replace(waiting=tuple(rest))
        at, moves = self.playing.index(actor), {}
        if faces_bet:
            moves["fold"] = passed._replace(playing=self.playing[:at] + self.playing[at + 1 :])
        moves["call" if faces_bet else "check"] = passed._paying(actor, stake)
        if self.bets_left:
            others = self.playing[at + 1 :] + self.playing[:at]
            raised = self._replace(bets_left=self.bets_left - 1, waiting=others)
            moves["raise" if faces_bet else "bet"] = raised._paying(
                actor, stake + _BET_SIZES[self.round]
            )
        return moves

    def _paying(self, player: int, total: int) -> "_Betting":
        return self._replace(paid=(*self.paid[:player], total, *self.paid[player + 1 :]))


@cache
def _size(betting: _Betting, boards: int) -> int:
    """The nodes from here on, in one deal."""
    if betting.is_over:
        return 1
    if not betting.waiting:
        return 1 + boards * _size(betting.after_the_board(), boards)
    return 1 + sum(_size(after, boards) for after in betting.moves().values())


class _Builder:
    """It follows each line once, in all deals at a time."""

    def __init__(self, players: int, ranks: int, suits: int) -> None:
        self._tree, self._suits = TreeBuilder("Leduc", players=players), suits
        self._deck = [rank + suit for rank in rank_names(ranks) for suit in _SUITS[:suits]]

    def build(self, root: _Betting) -> GameSpec:
        nodes, cards = np.zeros(1, np.int32), np.empty((1, 0), np.int64)
        for _ in root.playing:
            nodes, cards = self._deal(nodes, cards)
        self._follow(root, nodes, cards, self._deck)
        return self._tree.build()

    def _deal(self, nodes: Int32, cards: Int64) -> tuple[Int32, Int64]:
        """[deals] nodes and [deals, dealt] cards, with one more card."""
        unseen = (cards[:, :, None] != np.arange(len(self._deck))).all(axis=1)
        deal, card = np.nonzero(unseen)
        children = self._tree.chance(nodes, self._deck, among=card.reshape(len(nodes), -1))
        return children.ravel(), np.column_stack([cards[deal], card])

    def _follow(self, betting: _Betting, nodes: Int32, cards: Int64, labels: list[str]) -> None:
        """`labels` is by a player's card, and then by the board's once it has come."""
        if betting.is_over:
            self._tree.leaf(nodes, self._payoffs(betting, cards))
        elif not betting.waiting:
            labels = [f"{label} {board}" for label in labels for board in self._deck]
            self._follow(betting.after_the_board(), *self._deal(nodes, cards), labels)
        else:
            moves, own = betting.moves(), cards[:, betting.waiting[0]]
            view = own * len(self._deck) + cards[:, -1] if betting.round else own
            infosets = self._tree.infosets(betting.waiting[0], labels, moves)
            children = self._tree.decision(nodes, infosets[view])
            for (move, after), below in zip(moves.items(), children.T, strict=True):
                self._follow(after, below, cards, [f"{label} {move}" for label in labels])

    def _payoffs(self, betting: _Betting, cards: Int64) -> Float64:
        players, rank = len(betting.paid), cards // self._suits
        strength = rank[:, :players] + len(self._deck) * (rank[:, :players] == rank[:, -1:])
        strength[:, [p for p in range(players) if p not in betting.playing]] = -1
        wins = strength == strength.max(axis=1, keepdims=True)
        won: Float64 = wins * sum(betting.paid) / wins.sum(axis=1, keepdims=True) - betting.paid
        return won
