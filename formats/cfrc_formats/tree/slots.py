"""The numbering of infosets and slots that both programs, and every saved state, share."""

from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

import numpy as np

from cfrc_formats.base import Array, Bool, Float64, Int32, Record, owners
from cfrc_formats.base.runs import sums
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary


class Slots(Record):
    """Each player's forest of infosets, level by level, one player after another.

    A slot is one action of one infoset. A sequence is a slot, or `count + player` for that
    player's empty sequence. An infoset's level is how often its player has moved before.
    """

    first: Int32  # [infosets + 1] -> slot
    parent: Int32  # [infosets] -> the sequence that leads to it
    level_start: Int32  # [levels + 1] -> infoset
    player_start: tuple[int, ...]  # [players + 1] -> infoset

    @property
    def count(self) -> int:
        return int(self.first[-1])

    @property
    def infosets(self) -> int:
        return len(self.parent)

    @property
    def players(self) -> int:
        return len(self.player_start) - 1

    @property
    def sequences(self) -> int:
        return self.count + self.players

    def infosets_of(self, player: int) -> range:
        return range(*self.player_start[player : player + 2])

    def player_of(self, infoset: int) -> int:
        return bisect_right(self.player_start, infoset) - 1

    def slots_of(self, player: int) -> slice:
        infosets = self.infosets_of(player)
        return slice(int(self.first[infosets.start]), int(self.first[infosets.stop]))

    @cached_property
    def player(self) -> Int32:
        """[infosets] whose it is."""
        return owners(np.array(self.player_start))

    @cached_property
    def actions(self) -> Int32:
        """[infosets] how many."""
        return np.diff(self.first)

    @cached_property
    def infoset(self) -> Int32:
        """[slots] -> infoset."""
        return owners(self.first)

    def totals(self, values: Array) -> Float64:
        """[slots] to [infosets], by summing."""
        return sums(self.infoset, values, self.infosets)

    def locked(self, locks: Float64 | None) -> Bool:
        """[infosets] from a situation's [slots] locks."""
        return np.zeros(self.infosets, np.bool_) if locks is None else self.totals(locks) > 0

    def normalised(self, weights: Array) -> Float64:
        """[slots] probabilities in proportion to the weights; uniform where they sum to 0."""
        total = self.totals(weights)[self.infoset]
        uniform: Float64 = 1 / self.actions[self.infoset]
        return np.divide(weights, total, out=uniform, where=total > 0)

    def to_section(self) -> Section:
        arrays = {"first": self.first, "parent": self.parent, "level_start": self.level_start}
        return Section("slots", arrays, required=True)

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "Slots":
        infosets = sum(game.infosets)
        slots = cls(
            first=section.starts("first", game.slots, infosets),
            parent=section.indices("parent", sum(game.sequences), infosets),
            level_start=section.starts("level_start", infosets),
            player_start=(0, *accumulate(game.infosets)),
        )
        counts = np.diff(slots.first[list(slots.player_start)]) + 1
        starts_player = np.isin(slots.level_start, slots.player_start)  # [levels + 1]
        section.require(
            starts_player.sum() == len(set(slots.player_start)) and tuple(counts) == game.sequences,
            "the players' shares of the slots differ from the manifest's",
        )
        level = owners(slots.level_start)
        above = np.append(level[slots.infoset], [-2] * game.players)[slots.parent]
        is_empty = slots.parent == game.slots + slots.player
        rooted = np.where(starts_player[level], is_empty, above == level - 1)
        if not rooted.all():
            section.fail(f"the parent of infoset {rooted.argmin()} is not on the level above it")
        return slots
