"""The strategy of an explicit game, and what it makes each action worth."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cfrc_formats.base import Bool, Float64, Int32, Record
from cfrc_formats.contents import TreeContents
from cfrc_formats.pack import Pack
from cfrc_formats.solution import read_state
from cfrc_runtime.rules.builtin import PLAY
from cfrc_runtime.tree.keys import KeyIndex
from cfrc_runtime.tree.sweeps import Sweeps


class PlayerArrays(Record):
    """A slot is one action of one of the player's infosets."""

    first: Int32  # [infosets + 1] -> slot
    probability: Float64  # [slots]


class PlayerValues(Record):
    reach: Float64  # [infosets] the probability that play gets there
    counterfactual_reach: Float64  # [infosets] chance's and the others' part of that
    counterfactual_value: Float64  # [slots] counterfactual reach * the player's expected payoff


@dataclass(frozen=True)
class InfosetReport:
    player: int
    key: str
    reach: float
    counterfactual_reach: float
    locked: bool
    strategy: dict[str, float]
    # The player's expected payoff from here; None if chance or the opponent never allows this.
    values: dict[str, float | None]
    counterfactual_values: dict[str, float]


class TreePolicy:
    def __init__(self, pack: Pack, contents: TreeContents) -> None:
        self.pack, self.contents = pack, contents
        self._slots, self._index = contents.slots, KeyIndex(contents)

    def strategy(self, player: int, key: str) -> dict[str, float]:
        infoset = self._index.infoset(player, key)
        probabilities = self.probability[self._index.slots(infoset)].tolist()
        return dict(zip(self._index.actions(infoset), probabilities, strict=True))

    def has(self, player: int, key: str) -> bool:
        return key in self._index.infosets[player]

    def keys(self, player: int) -> Iterator[str]:
        return map(self.contents.labels.infoset_keys.__getitem__, self._slots.infosets_of(player))

    def arrays(self, player: int) -> PlayerArrays:
        infosets, own = self._slots.infosets_of(player), self._slots.slots_of(player)
        first = self._slots.first[infosets.start : infosets.stop + 1]
        return PlayerArrays(first - first[0], self.probability[own].copy())

    def values(self, player: int) -> PlayerValues:
        infosets, both = self._slots.infosets_of(player), self._values
        return PlayerValues(
            both.reach[infosets.start : infosets.stop].copy(),
            both.counterfactual_reach[infosets.start : infosets.stop].copy(),
            both.counterfactual_value[self._slots.slots_of(player)].copy(),
        )

    def report(self, player: int, key: str) -> InfosetReport:
        return self._report(self._index.infoset(player, key))

    def reports(self, player: int) -> Iterator[InfosetReport]:
        return map(self._report, self._slots.infosets_of(player))

    def _report(self, infoset: int) -> InfosetReport:
        actions, own, both = self._index.actions(infoset), self._index.slots(infoset), self._values
        allowed = float(both.counterfactual_reach[infoset])
        worth = dict(zip(actions, both.counterfactual_value[own].tolist(), strict=True))
        return InfosetReport(
            player=self._slots.player_of(infoset),
            key=self.contents.labels.infoset_keys[infoset],
            reach=float(both.reach[infoset]),
            counterfactual_reach=allowed,
            locked=bool(self._locked[infoset]),
            strategy=dict(zip(actions, self.probability[own].tolist(), strict=True)),
            values={action: worth[action] / allowed if allowed else None for action in actions},
            counterfactual_values=worth,
        )

    @cached_property
    def probability(self) -> Float64:
        """[slots]"""
        contents, locks = self.contents, self.contents.situation.locks
        stored = read_state(contents.sections["strategy"], contents.summary, "average")["average"]
        average = stored.whole()
        if locks is not None:
            average = np.where(self._locked[self._slots.infoset], locks, average)
        return self._slots.normalised(average)

    @cached_property
    def _locked(self) -> Bool:
        return self._slots.locked(self.contents.situation.locks)

    @cached_property
    def _values(self) -> PlayerValues:
        """Of all players together."""
        contents, slots, strategy = self.contents, self._slots, self.probability
        sweeps = Sweeps(slots, contents.sequence)
        entries = contents.coefficients_in(contents.situation)
        payoffs = entries.by_player(contents.summary.constant_sum)
        plan = sweeps.plan(strategy)
        # In a game that always pays 1, an infoset's counterfactual value is the others' reach.
        (worth, _), (_, allowed) = (
            sweeps.sweep(PLAY, strategy, plan, sweeps.gradient(each, plan), self._locked)
            for each in (payoffs, [entries.chance] * slots.players)
        )
        return PlayerValues(plan[slots.parent] * allowed, allowed, worth[: slots.count])
