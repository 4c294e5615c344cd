"""How often an infoset of Liar's Dice comes up, and what its actions are worth."""

from functools import cached_property, lru_cache

import numpy as np

from cfrc_formats.base import Array, Float64, Int64
from cfrc_formats.dice.keys import Line
from cfrc_runtime.dice.policy import DicePolicy, node_locks
from cfrc_runtime.public.locks import with_locks
from cfrc_runtime.tree.policy import InfosetReport

_LINES_REMEMBERED = 256
# Decisions with one last bid and one player to act: [nodes], and [players, nodes, hands] reaches.
_Group = tuple[Int64, Float64]


class DiceReports:
    def __init__(self, policy: DicePolicy) -> None:
        self._policy, self._contents, self._keys = policy, policy.contents, policy.contents.keys
        self._at = lru_cache(_LINES_REMEMBERED)(self._value)

    def report(self, player: int, key: str) -> InfosetReport:
        hand, line = self._keys.infoset(player, key)
        reaches, values = self._at(line)
        weights, faced = self._contents.situation.weights[player], float(reaches[1 - player].sum())
        dealt = float(weights[hand] / weights.sum())
        worth = dict(zip(self._keys.actions(line), values[:, hand].tolist(), strict=True))
        lock = self._contents.situation.locks.get(line)
        return InfosetReport(
            player=player,
            key=self._keys.key(hand, line),
            reach=float(reaches[player, hand]) * faced,
            counterfactual_reach=dealt * faced,
            locked=lock is not None and bool(lock[hand].any()),
            strategy=self._policy.strategy(player, key),
            values={name: each / faced if dealt * faced else None for name, each in worth.items()},
            counterfactual_values={name: each * dealt for name, each in worth.items()},
        )

    def _value(self, line: Line) -> tuple[Float64, Float64]:
        """[players, hands] chance times reach, and [actions, hands] values times the opponent's."""
        reaches = np.array([each / each.sum() for each in self._contents.situation.weights])
        for at, bid in enumerate(line):
            reaches[at % 2] *= self._policy.at(line[:at])[:, self._keys.legal(line[:at]).index(bid)]
        player, onward = len(line) % 2, reaches.copy()
        onward[player] = 1
        values = [
            self._after((*line, action), player, onward)
            if action < self._contents.summary.bids
            else self._called(line[-1], player, player, onward[:, None])
            for action in self._keys.legal(line)
        ]
        return reaches, np.array(values)

    def _after(self, line: Line, player: int, reaches: Float64) -> Float64:
        """[hands] over all the calls that may follow. Bids rise, so one pass meets every node."""
        bids, total = self._contents.summary.bids, np.zeros(reaches.shape[1])
        tree = self._contents.game.public.streets[0].tree
        start = np.array([self._keys.node(line)]), reaches[:, None]
        waiting: dict[tuple[int, int], list[_Group]] = {(line[-1], len(line) % 2): [start]}
        while waiting:
            last, actor = min(waiting)
            listed, reaching = zip(*waiting.pop((last, actor)), strict=True)
            nodes, here = np.concatenate(listed), np.concatenate(reaching, axis=1)
            rows = tree.first_row[nodes] + np.arange(bids - last)[:, None]
            weights = self._rows[actor][rows].astype(np.float64)  # [actions, nodes, hands]
            weights += ~weights.any(axis=0)
            for bid, chosen in enumerate(weights / weights.sum(axis=0), last + 1):
                below = here.copy()
                below[actor] *= chosen
                if bid == bids:
                    total += self._called(last, actor, player, below)
                else:
                    step = self._keys.node((last, bid)) - self._keys.node((last,))
                    waiting.setdefault((bid, 1 - actor), []).append((nodes + step, below))
        return total

    def _called(self, bid: int, caller: int, player: int, reaches: Float64) -> Float64:
        """[hands] from [players, nodes, hands]. A bid's truth is the same from either seat."""
        pairs = reaches[player].T @ reaches[1 - player]
        won: Float64 = (pairs * self._contents.game.truths[bid]).sum(axis=1)
        return -won if caller == player else won

    @cached_property
    def _rows(self) -> list[Array]:
        """[players][rows, hands] which the strategy is in proportion to."""
        contents, hands = self._contents, len(self._keys.hands)
        locks = node_locks(self._keys, contents.situation.locks)
        parts = (contents.strategy[f"average.0.{player}"] for player in (0, 1))
        return [
            with_locks(contents.game.public, locks, part, 0, player).whole()[0, :, :hands]
            for player, part in enumerate(parts)
        ]
