"""The counts in a pack's manifest: enough to describe a game and plan its memory."""

import math
from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, NamedTuple, cast, get_args

from cfrc_formats.base import MOST_NODES, MOST_PLAYERS, PackError
from cfrc_formats.container.section import typed
from cfrc_formats.public.program import StreetSize, width_for

MOST_SUM = 1e300  # of payoffs: above what any valid game adds up to, and clear of overflow


class Factors(NamedTuple):
    """The sizes of a factored A. The first four count every copy."""

    listed: int
    unions: int
    members: int
    terms: int
    stored_members: int
    largest: int  # the most sets in one family


@dataclass(frozen=True, kw_only=True)
class TreeSummary:
    kind: ClassVar[str] = "tree"
    average_dtype: ClassVar[str | None] = "float64"  # None for the solver's own type
    most_current: ClassVar[float] = 1.001  # a probability, after rounding

    title: str
    nodes: int  # 0 in a factored game, which has none listed
    leaves: int
    depth: int  # edges on the longest path
    infosets: tuple[int, ...]  # [players]
    sequences: tuple[int, ...]  # [players] the empty sequence counts
    entries: int  # tuples of sequences, one of each player, that reach a leaf
    nonzeros: int  # entries that pay anyone anything
    constant_sum: float | None = None  # of two players; None in a general game
    payoff_range: tuple[float, float]  # player 0's lowest and highest
    other_ranges: tuple[float, ...] = ()  # in a general game, each later player's in turn
    dense: bool = False  # whether it is a matrix game
    factors: tuple[int, ...] = ()  # as `Factors`, if A is factored; its entries are then its terms

    @property
    def players(self) -> int:
        return len(self.infosets)

    @property
    def slots(self) -> int:
        return sum(self.sequences) - self.players

    @property
    def payers(self) -> tuple[int, ...]:
        """The axes in front of an array of payoffs. With a constant sum, it holds player 0's."""
        return (self.players,) if self.constant_sum is None else ()

    @property
    def payoff_ranges(self) -> list[tuple[float, float]]:
        """Of each player whose payoffs are stored."""
        others = zip(self.other_ranges[::2], self.other_ranges[1::2], strict=False)
        return [self.payoff_range, *others]

    @property
    def payoff_bounds(self) -> tuple[float, float]:
        ends = *self.payoff_range, *self.other_ranges
        return min(ends), max(ends)

    def state_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each part of a state, strategy or average, by the suffix of its name."""
        return {"": (self.slots,)}

    def is_sound(self) -> bool:
        return (
            0 < self.players == len(self.sequences) <= MOST_PLAYERS
            and len(self.other_ranges) == 2 * (math.prod(self.payers) - 1)
            and all(-MOST_SUM <= low <= high <= MOST_SUM for low, high in self.payoff_ranges)
            and (self.constant_sum is None or self.players == 2)
            and abs(self.constant_sum or 0) <= MOST_SUM
            and max(self.nonzeros, 1) <= self.entries <= self.leaves
            and (self._is_factored() if self.factors else self._is_a_tree())
            and all(map(int.__lt__, self.infosets, self.sequences))
            and (not self.dense or self._is_a_matrix())
        )

    def _is_a_tree(self) -> bool:
        return self.leaves <= self.nodes <= MOST_NODES and max(self.depth, self.slots) < self.nodes

    def _is_factored(self) -> bool:
        is_plain = (self.nodes, self.constant_sum, self.dense) == (0, 0, False)
        return is_plain and len(self.factors) == len(Factors._fields) and self.slots <= MOST_NODES

    def _is_a_matrix(self) -> bool:
        cells = math.prod(count - 1 for count in self.sequences)
        return set(self.infosets) == {1} and self.entries == self.leaves == cells


class _OfStreets(ABC):
    """Of any game that is solved as a public program."""

    average_dtype: ClassVar[str | None] = None
    most_current: ClassVar[float] = math.inf  # a weight
    players: ClassVar[int] = 2

    @property
    @abstractmethod
    def sizes(self) -> list[StreetSize]: ...

    def state_shapes(self) -> dict[str, tuple[int, ...]]:
        streets = enumerate(self.sizes)
        return {f".{at}.{p}": size.state_shape(p) for at, size in streets for p in (0, 1)}


@dataclass(frozen=True, kw_only=True)
class HoldemSummary(_OfStreets):
    kind: ClassVar[str] = "holdem"

    title: str
    board: str
    pot: float  # an int, if it is whole
    stack: float  # likewise; the shorter one
    hands: tuple[int, int]
    decision_nodes: int  # before cards are expanded
    symmetries: int  # suit permutations in use, the identity included
    boards: tuple[int, ...]  # [streets] after suit isomorphism
    entries: tuple[int, ...]  # [streets] ways to enter the street
    rows: tuple[int, ...]  # [streets * 2] actions of each player
    widths: tuple[int, ...]  # [streets * 2] lanes of each player
    cells: int  # actions of hands that are possible on their board
    infosets: int = 0  # of a game that starts with no board: both players', with no suits merged
    matrices: int = 0  # by which its showdowns pay, if they deal the board

    @property
    def sizes(self) -> list[StreetSize]:
        return [
            StreetSize(
                boards, roots, self.rows[2 * at :][:2], self.widths[2 * at :][:2], self.matrices
            )
            for at, (boards, roots) in enumerate(zip(self.boards, self.entries, strict=True))
        ]

    def is_sound(self) -> bool:
        streets = len(self.boards)
        agree = len(self.rows) == len(self.widths) == 2 * len(self.entries) == 2 * streets
        is_amount = 0 <= self.pot < 2**63 and 0 <= self.stack < 2**63
        return agree and 1 <= streets <= 5 and min(self.boards) > 0 and is_amount


@dataclass(frozen=True, kw_only=True)
class DiceSummary(_OfStreets):
    """Of Liar's Dice. Every count follows from the dice."""

    kind: ClassVar[str] = "dice"

    title: str
    dice: int  # of each player
    sides: int

    @property
    def bids(self) -> int:
        return 2 * self.dice * self.sides

    @property
    def hands(self) -> tuple[int, int]:
        return (count := math.comb(self.dice + self.sides - 1, self.dice)), count

    @property
    def decision_nodes(self) -> int:
        """One for each set of bids."""
        return 1 << self.bids

    @property
    def sizes(self) -> list[StreetSize]:
        """Each decision but the first gives one player a row for its bid, the other for a call."""
        rows, widths = (self.decision_nodes - 1,) * 2, tuple(map(width_for, self.hands))
        return [StreetSize(1, 1, rows, widths, matrices=self.bids, only_matrices=True)]

    @property
    def cells(self) -> int:
        return sum(self.sizes[0].rows) * self.hands[0]

    def is_sound(self) -> bool:
        return 0 < self.bids < MOST_NODES.bit_length()


PublicSummary = HoldemSummary | DiceSummary
Summary = TreeSummary | HoldemSummary | DiceSummary
_KINDS: dict[str, type[Summary]] = {each.kind: each for each in get_args(Summary)}


def summary_record(summary: Summary) -> dict[str, Any]:
    """A field at its default is left out."""
    given = (f.name for f in fields(summary) if getattr(summary, f.name) != f.default)
    values = {"kind": summary.kind} | {name: getattr(summary, name) for name in given}
    return {name: list(each) if isinstance(each, tuple) else each for name, each in values.items()}


def read_summary(record: dict[str, Any]) -> Summary:
    if (kind := typed(record, "kind", str, "manifest")) not in _KINDS:
        raise PackError(f"manifest: this cfrc does not know games of kind {kind!r}")
    stored = (f for f in fields(_KINDS[kind]) if f.default is MISSING or f.name in record)
    hints = {f.name: cast(Any, f.type if f.default is not None else float) for f in stored}
    hints |= {key: int for key in ("pot", "stack") if key in hints and type(record.get(key)) is int}
    summary = _KINDS[kind](**{key: typed(record, key, hints[key], "manifest") for key in hints})
    if not summary.is_sound():
        raise PackError("manifest: the game's counts contradict one another")
    return summary
