"""What folding and merging lose of each leaf, kept so that payoffs and ranges can change."""

import numpy as np

from cfrc_formats.arrays import Array, Float64, Int32, Record
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.sequence import Coefficients

# Sums over all leaves must stay finite.
MOST_PAYOFF = 1e290


class Leaves(Record):
    """Leaves in the source's preorder. A root that is not chance counts as one sure branch."""

    payoff: Float64  # [leaves] player 0's
    chance: Float64  # [leaves] the product of chance probabilities below the root
    branch: Int32  # [leaves] -> the root branch above it
    root: Float64  # [branches] probability
    chance_root: bool

    def reach(self) -> Float64:
        """[leaves] the whole product of chance probabilities."""
        return self.root[self.branch] * self.chance

    def merge(self, entry: Int32, row: Int32, column: Int32, sequences: int) -> Coefficients:
        """Sum the leaves into the matrix; `entry` is [leaves] -> entry."""
        reach = self.reach()
        weighted = reach * self.payoff
        size = np.bincount(entry, np.abs(weighted), len(row))
        return Coefficients(
            payoff=_sums(entry, weighted, len(row)),
            chance=_sums(entry, reach, len(row)),
            magnitude=_sums(row, size, sequences) + _sums(column, size, sequences),
        )

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "Leaves":
        root = read_root(section, None)
        return cls(
            payoff=section.numbers("leaf_payoff", game.leaves, within=game.payoff_range),
            chance=section.numbers("leaf_chance", game.leaves, within=(0, 1)),
            branch=section.indices("leaf_branch", len(root), game.leaves),
            root=root,
            chance_root=section.value("chance_root", bool),
        )


def read_root(section: Section, branches: int | None) -> Float64:
    root = section.numbers("root", branches, within=(0, 1))
    section.require(abs(root.sum() - 1) < 1e-6, "the root's probabilities do not sum to 1")
    return root


def _sums(index: Int32, values: Array, count: int) -> Float64:
    return np.bincount(index, values, count).astype(np.float64, copy=False)
