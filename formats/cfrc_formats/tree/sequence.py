"""The sequence program: the payoff matrix A, sparse or dense, which the fused engine runs.

An array of payoffs has `TreeSummary.payers` as its first axes: none for a constant sum, where it
holds player 0's, and one of players in a general game.
"""

import math

import numpy as np

from cfrc_formats.base import Bool, Float64, Int32, Record
from cfrc_formats.container.section import Section
from cfrc_formats.summary import MOST_SUM, TreeSummary


class Coefficients(Record):
    """The numbers of a payoff matrix: all that new payoffs or ranges change."""

    payoff: Float64  # [payers, entries] the sum of chance * payoff over the entry's leaves
    chance: Float64  # [entries] the sum of chance alone
    magnitude: Float64  # [sequences] the sum of |chance * its player's payoff| over its entries

    def by_player(self, constant_sum: float | None) -> list[Float64]:
        """[players][entries]"""
        if constant_sum is None:
            return list(self.payoff)
        return [self.payoff, constant_sum * self.chance - self.payoff]

    def pays(self) -> Bool:
        """[entries] whether anyone gets anything there."""
        return np.asarray(np.atleast_2d(self.payoff).any(axis=0))

    def require_bound(self, section: Section, payoffs: Float64) -> None:
        """Engines take their unit from the largest magnitude, and a larger payoff can overflow."""
        largest = max(payoffs.max(), -payoffs.min())
        section.require(largest <= 2 * self.magnitude.max(), "a payoff exceeds every magnitude")


class SequenceProgram(Record):
    """A, sparse. Entries are sorted by their sequences. Those that pay 0 stay, for new payoffs."""

    sequences: tuple[Int32, ...]  # [players][entries] -> that player's sequence
    coefficients: Coefficients

    def to_section(self) -> Section:
        is_general = self.coefficients.payoff.ndim > 1
        name, names = _names(is_general, len(self.sequences))
        arrays = dict(zip(names, self.sequences, strict=True)) | vars(self.coefficients)
        return Section(name, arrays, required=True)

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "SequenceProgram":
        count, names = sum(game.sequences), _names(bool(game.payers), game.players)[1]
        sequences = tuple(section.indices(name, count, game.entries) for name in names)
        first, rises, ties = 0, np.zeros(game.entries - 1, np.bool_), np.True_
        for player, own in enumerate(sequences):
            end, step = first + game.sequences[player] - 1, np.diff(own)
            is_own = ((first <= own) & (own < end)) | (own == game.slots + player)
            section.require(is_own.all(), "an entry pairs two sequences of one player")
            first, rises, ties = end, rises | (ties & (step > 0)), ties & (step == 0)
        section.require(rises.all(), "the entries are repeated or out of order")
        most = min(2 * game.leaves * max(map(abs, game.payoff_bounds)), MOST_SUM)
        coefficients = Coefficients(
            payoff=section.numbers("payoff", *game.payers, game.entries, within=(-most, most)),
            chance=section.numbers("chance", game.entries, within=(0, 1 + 1e-6)),
            magnitude=section.numbers("magnitude", count, within=(0, most)),
        )
        section.require(
            np.count_nonzero(coefficients.pays()) == game.nonzeros,
            "the count of nonzero payoffs differs from the manifest's",
        )
        coefficients.require_bound(section, coefficients.payoff)
        return cls(sequences, coefficients)


class MatrixProgram(Record):
    """A, dense: each player has one infoset. Entries and leaves are the cells, in C order."""

    shape: tuple[int, ...]  # [players] actions
    coefficients: Coefficients

    @classmethod
    def of(cls, shape: tuple[int, ...], payoff: Float64) -> "MatrixProgram":
        """`payoff` is [payers, entries]."""
        by_player = payoff if payoff.ndim > 1 else (payoff, payoff)
        magnitudes = [
            np.abs(own).reshape(math.prod(shape[:player]), shape[player], -1).sum(axis=(0, 2))
            for player, own in enumerate(by_player)
        ]
        magnitude = np.concatenate([*magnitudes, np.zeros(len(shape))])
        return cls(shape, Coefficients(payoff, np.broadcast_to(1.0, payoff.shape[-1]), magnitude))

    def to_section(self) -> Section:
        payoff = self.coefficients.payoff
        arrays = {"payoff": payoff.reshape(*payoff.shape[:-1], *self.shape)}
        return Section("matrix", arrays, required=True)

    @classmethod
    def from_section(cls, section: Section, game: TreeSummary) -> "MatrixProgram":
        shape = tuple(count - 1 for count in game.sequences)
        payoff = section.numbers("payoff", *game.payers, *shape, within=game.payoff_bounds)
        return cls.of(shape, payoff.reshape(*game.payers, -1))


def section_of(game: TreeSummary) -> str:
    """The one that holds A. A reader of format 1.0 refuses all but `sequence`."""
    if game.factors:
        return "factored"
    return "matrix" if game.dense else _names(bool(game.payers), game.players)[0]


def _names(is_general: bool, players: int) -> tuple[str, list[str]]:
    """Of a sparse program's section, and of its arrays of sequences."""
    if is_general:
        return "general", [f"sequence.{player}" for player in range(players)]
    return "sequence", ["row", "column"]
