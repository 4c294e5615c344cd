"""A factored program: A = U M Vᵀ, where U and V are sets of sequences, and M lists the terms.

A term pays the same for every pair of a sequence from its one set and a sequence from its other.
Terms come in *families*. All *copies* of a family have the same sets and terms, but over other
sequences, as a board game's endings do on each board with so many stones.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np

from cfrc_formats.base import Array, Float64, Int32, Record, owners
from cfrc_formats.base.runs import sums
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.sequence import Coefficients, MatrixProgram, SequenceProgram
from cfrc_formats.tree.slots import Slots

_TOLERANCE = 1e-9


class Side(Record):
    """One player's sets in a family: first those of one listed sequence, then unions."""

    listed: Int32  # [listed sets, copies] -> sequence
    start: Int32  # [unions + 1] -> member
    member: Int32  # [members] -> a listed set, or a union of an earlier level
    level_start: Int32  # [levels + 1] -> union

    def __len__(self) -> int:
        return len(self.listed) + len(self.start) - 1

    def totals(self, weights: Float64) -> Float64:
        """[sets, copies] from [sequences]."""
        totals, listed = np.empty((len(self), self.listed.shape[1])), len(self.listed)
        totals[:listed] = weights[self.listed]
        for first, end in pairwise(self.level_start.tolist()):
            start = self.start[first : end + 1]
            members = totals[self.member[start[0] : start[-1]]]
            totals[listed + first : listed + end] = sums(owners(start), members, end - first)
        return totals

    @classmethod
    def from_section(cls, section: Section, name: str, slots: Slots, player: int) -> "Side":
        listed = section.indices(f"{name}.listed", slots.sequences, None, None)
        own = slots.slots_of(player)
        is_own = ((own.start <= listed) & (listed < own.stop)) | (listed == slots.count + player)
        section.require(listed.size > 0 and is_own.all(), f"{name}.listed is not that player's")
        member = section.indices(f"{name}.member", 2**31, None)
        start = section.starts(f"{name}.start", len(member))
        level_start = section.starts(f"{name}.level_start", len(start) - 1)
        earlier = np.repeat(level_start[:-1], np.diff(start[level_start])) + np.int64(len(listed))
        section.require((member < earlier).all(), f"{name}.member is not of an earlier level")
        return cls(listed, start, member, level_start)


class Family(Record):
    sides: tuple[Side, ...]  # [players]
    sets: tuple[Int32, ...]  # [players][terms] -> that side's set

    @property
    def copies(self) -> int:
        return int(self.sides[0].listed.shape[1])

    def products(self, weights: Float64) -> Float64:
        """[terms] over all copies, the one set's total of [sequences] weights times the other's."""
        pairs = zip(self.sides, self.sets, strict=True)
        return np.asarray(np.einsum("tc,tc->t", *(side.totals(weights)[at] for side, at in pairs)))


class FactoredProgram(Record):
    """Its entries are the terms, one family after another."""

    families: tuple[Family, ...]
    coefficients: Coefficients

    @classmethod
    def of(
        cls, families: tuple[Family, ...], payoff: Float64, chance: Float64
    ) -> "FactoredProgram":
        """A plan weighs the leaves, so the largest payoff bounds every value: one magnitude."""
        largest = np.max(np.abs(payoff) / chance, keepdims=True)
        return cls(families, Coefficients(payoff, chance, largest))

    def with_entries(self) -> Iterator[tuple[Family, slice]]:
        bounds = pairwise([0, *accumulate(len(family.sets[0]) for family in self.families)])
        return ((family, slice(*own)) for family, own in zip(self.families, bounds, strict=True))

    def counts(self) -> tuple[int, ...]:
        """As `Factors`."""
        sides = [side for family in self.families for side in family.sides]
        stored = np.array([[len(s.listed), len(s.start) - 1, len(s.member)] for s in sides])
        copied = np.array([side.listed.shape[1] for side in sides]) @ stored
        terms = sum(len(family.sets[0]) * family.copies for family in self.families)
        largest = max(sum(map(len, family.sides)) for family in self.families)
        return *copied.tolist(), terms, int(stored[:, 2].sum()), largest

    def leaves(self, slots: Slots) -> float:
        return float(self._products(np.ones(slots.sequences)).sum())

    def gap_in_play(self, slots: Slots, leaves: float) -> str | None:
        """Whatever is played, the chances of the leaves that it reaches must add up to 1.

        The sum is a polynomial in the strategies, so an arbitrary profile tells if it is constant.
        """
        draws = np.random.default_rng(0).random(slots.count)
        total = self._products(_plan(slots, slots.normalised(1 + draws))) @ self.coefficients.chance
        if not abs(total - 1) <= _TOLERANCE:
            return f"under a trial strategy, the chances of the terms add up to {total:.10g}, not 1"
        # That reaches a deep leaf too rarely to miss it. Small whole numbers reach every leaf.
        with np.errstate(over="ignore"):
            plan = _plan(slots, _signed_shares(slots, draws))
        first, second = (float(np.abs(plan[slots.slots_of(p)]).max(initial=1)) for p in (0, 1))
        if leaves * first * second >= 2**53:  # the sums would not be exact
            return None
        chances, which = np.unique(self.coefficients.chance, return_inverse=True)
        parts = chances * sums(which, self._products(plan), len(chances))
        if abs(parts.sum() - 1) <= _TOLERANCE * np.abs(parts).sum():
            return None
        return "the chances of the terms do not add up to 1 under every strategy"

    def to_section(self) -> Section:
        arrays: dict[str, Array] = {
            "payoff": self.coefficients.payoff,
            "chance": self.coefficients.chance,
        }
        for number, family in enumerate(self.families):
            for player, side in enumerate(family.sides):
                own = vars(side) | {"sets": family.sets[player]}
                arrays |= {f"{number}.{player}.{name}": array for name, array in own.items()}
        return Section("factored", arrays, {"families": len(self.families)}, required=True)

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary, slots: Slots) -> "FactoredProgram":
        families = tuple(
            _read_family(section, number, slots) for number in range(section.value("families", int))
        )
        terms = sum(len(family.sets[0]) for family in families)
        section.require(terms == game.entries, "the count of terms differs from the manifest's")
        chance = section.numbers("chance", terms, within=(np.finfo(float).tiny, 1))
        payoff, (low, high) = (
            section.numbers("payoff", terms, within=(-1e300, 1e300)),
            game.payoff_range,
        )
        within = (low * chance <= payoff) & (payoff <= high * chance)
        section.require(within.all(), "a payoff lies outside the manifest's range")
        program = cls.of(families, payoff, chance)
        section.require(
            (int(np.count_nonzero(payoff)), program.counts()) == (game.nonzeros, game.factors),
            "the counts of the factors differ from the manifest's",
        )
        return program

    def verify(self, section: Section, game: TreeSummary, slots: Slots) -> None:
        """What takes a pass over all copies, and so is left out of loading."""
        if gap := self.gap_in_play(slots, leaves := self.leaves(slots)):
            section.fail(gap)
        is_counted = np.isclose(leaves, game.leaves, rtol=1e-14)
        section.require(is_counted, "the count of leaves differs from the manifest's")

    def _products(self, weights: Float64) -> Float64:
        return np.concatenate([family.products(weights) for family in self.families])


Program = SequenceProgram | MatrixProgram | FactoredProgram


def _plan(slots: Slots, shares: Float64) -> Float64:
    """[sequences] the product of the [slots] shares along each."""
    plan = np.append(shares, np.ones(slots.players))
    for first, end in pairwise(slots.level_start.tolist()):
        level = slice(slots.first[first], slots.first[end])
        plan[level] *= np.repeat(plan[slots.parent[first:end]], slots.actions[first:end])
    return plan


def _signed_shares(slots: Slots, draws: Float64) -> Float64:
    """[slots] 1 and -1 in turn, from a drawn action on, which takes 2 if that makes the sum 1."""
    actions, first = slots.actions[slots.infoset], slots.first[slots.infoset]
    place = (np.arange(slots.count) - first + (draws[first] * actions).astype(np.int32)) % actions
    return np.asarray(1.0 - 2 * (place & 1) + ((place == 0) & (actions & 1 == 0)))


def _read_family(section: Section, number: int, slots: Slots) -> Family:
    sides = tuple(Side.from_section(section, f"{number}.{p}", slots, p) for p in (0, 1))
    sets = tuple(section.indices(f"{number}.{p}.sets", len(sides[p]), None) for p in (0, 1))
    section.require(
        sides[0].listed.shape[1] == sides[1].listed.shape[1] and len(sets[0]) == len(sets[1]) > 0,
        f"the sides of family {number} differ in their copies or terms",
    )
    return Family(sides, sets)
