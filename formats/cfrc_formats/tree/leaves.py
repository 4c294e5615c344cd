"""The leaves as they were before folding and merging, and what a user has changed since."""

from itertools import cycle

import numpy as np

from cfrc_formats.base import Float64, Int32, Record
from cfrc_formats.base.runs import sums
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.sequence import Coefficients
from cfrc_formats.tree.slots import Slots

# Sums over all leaves must stay finite.
MOST_PAYOFF = 1e290


class Leaves(Record):
    """Leaves in the source's preorder. A root that is not chance counts as one sure branch."""

    payoff: Float64  # [payers, leaves]
    chance: Float64  # [leaves] the product of chance probabilities below the root
    branch: Int32  # [leaves] -> the root branch above it
    root: Float64  # [branches] probability
    chance_root: bool

    def reach(self) -> Float64:
        """[leaves] the whole product of chance probabilities."""
        return self.root[self.branch] * self.chance

    def merge(self, entry: Int32, sequences: tuple[Int32, ...], count: int) -> Coefficients:
        """Sum the leaves into A. `entry` is [leaves] -> entry, and there are `count` sequences."""
        reach, entries = self.reach(), len(sequences[0])
        weighted = np.atleast_2d(reach * self.payoff)
        payoff = np.array([sums(entry, own, entries) for own in weighted])
        sizes = cycle([sums(entry, np.abs(own), entries) for own in weighted])
        return Coefficients(
            payoff=payoff.reshape(*self.payoff.shape[:-1], entries),
            chance=sums(entry, reach, entries),
            magnitude=np.add.reduce([sums(own, next(sizes), count) for own in sequences]),
        )

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "Leaves":
        root, bounds = _read_root(section, None), game.payoff_bounds
        return cls(
            payoff=section.numbers("leaf_payoff", *game.payers, game.leaves, within=bounds),
            chance=section.numbers("leaf_chance", game.leaves, within=(0, 1)),
            branch=section.indices("leaf_branch", len(root), game.leaves),
            root=root,
            chance_root=section.value("chance_root", bool),
        )


def _read_root(section: Section, branches: int | None) -> Float64:
    root = section.numbers("root", branches, within=(0, 1))
    section.require(abs(root.sum() - 1) < 1e-6, "the root's probabilities do not sum to 1")
    return root


class TreeSituation(Record):
    """None stands for what was compiled."""

    payoffs: Float64 | None = None  # [payers, leaves]
    root: Float64 | None = None  # [root branches] probability
    locks: Float64 | None = None  # [slots] probability; all 0 in an infoset that is free

    @property
    def changes_leaves(self) -> bool:
        return self.payoffs is not None or self.root is not None

    def to_section(self) -> Section:
        changed = {name: array for name, array in vars(self).items() if array is not None}
        return Section("situation", changed, required=True)

    @classmethod
    def from_section(
        cls, section: Section, game: TreeSummary, slots: Slots, branches: int | None
    ) -> "TreeSituation":
        payoffs = root = locks = None
        if "payoffs" in section.arrays:
            bounds = -MOST_PAYOFF, MOST_PAYOFF
            payoffs = section.numbers("payoffs", *game.payers, game.leaves, within=bounds)
        if "root" in section.arrays:
            root = _read_root(section, branches)
        if "locks" in section.arrays:
            locks = section.numbers("locks", game.slots, within=(0, 1))
            totals = slots.totals(locks)
            sound = (totals == 0) | (np.abs(totals - 1) < 1e-6)
            section.require(sound.all(), "a lock does not sum to 1")
        return cls(payoffs, root, locks)
