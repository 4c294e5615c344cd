"""The sequence program: the payoff matrix over pairs of sequences, which the fused engine runs."""

import numpy as np

from cfrc_formats.base import Float64, Int32, Record
from cfrc_formats.container.section import Section
from cfrc_formats.summary import MOST_SUM, TreeSummary


class Coefficients(Record):
    """The numbers of a payoff matrix: all that new payoffs or ranges change."""

    payoff: Float64  # [entries] the sum of chance * player 0's payoff over the entry's leaves
    chance: Float64  # [entries] the sum of chance alone
    magnitude: Float64  # [sequences] the sum of |chance * payoff| over the sequence's entries

    def by_player(self, constant_sum: float) -> tuple[Float64, Float64]:
        """[players][entries]. A constant sum spares a pack player 1's payoffs."""
        return self.payoff, constant_sum * self.chance - self.payoff

    def require_bound(self, section: Section, payoffs: Float64) -> None:
        """Engines take their unit from the largest magnitude, and a larger payoff can overflow."""
        largest = max(payoffs.max(), -payoffs.min())
        section.require(largest <= 2 * self.magnitude.max(), "a payoff exceeds every magnitude")


class SequenceProgram(Record):
    """Entries are sorted by row, then column. Those that pay 0 stay, as payoffs may change."""

    row: Int32  # [entries] -> player 0's sequence
    column: Int32  # [entries] -> player 1's sequence
    coefficients: Coefficients

    def to_section(self) -> Section:
        arrays = {"row": self.row, "column": self.column, **vars(self.coefficients)}
        return Section("sequence", arrays, required=True)

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "SequenceProgram":
        empty, split = game.slots, game.sequences[0] - 1
        row = section.indices("row", empty + 1, game.entries)
        column = section.indices("column", empty + 2, game.entries, first=split)
        section.require(
            ((row < split) | (row == empty)).all() and (column != empty).all(),
            "an entry pairs two sequences of one player",
        )
        step = np.diff(row)
        section.require(
            ((step > 0) | ((step == 0) & (np.diff(column) > 0))).all(),
            "the entries are repeated or out of order",
        )
        largest = min(2 * game.leaves * max(map(abs, game.payoff_range)), MOST_SUM)
        coefficients = Coefficients(
            payoff=section.numbers("payoff", game.entries, within=(-largest, largest)),
            chance=section.numbers("chance", game.entries, within=(0, 1 + 1e-6)),
            magnitude=section.numbers("magnitude", empty + 2, within=(0, largest)),
        )
        section.require(
            np.count_nonzero(coefficients.payoff) == game.nonzeros,
            "the count of nonzero payoffs differs from the manifest's",
        )
        coefficients.require_bound(section, coefficients.payoff)
        return cls(row, column, coefficients)
