"""The counts in a pack's manifest: enough to describe a game and plan its memory."""

import math
from dataclasses import dataclass, fields
from typing import Any, ClassVar, cast, get_args

from cfrc_formats.base import MOST_NODES, PackError
from cfrc_formats.container.section import typed
from cfrc_formats.public.program import StreetSize

MOST_SUM = 1e300  # of payoffs: above what any valid game adds up to, and clear of overflow


@dataclass(frozen=True, kw_only=True)
class TreeSummary:
    kind: ClassVar[str] = "tree"
    average_dtype: ClassVar[str | None] = "float64"  # None for the solver's own type
    most_current: ClassVar[float] = 1.001  # a probability, after rounding

    title: str
    nodes: int
    leaves: int
    depth: int  # edges on the longest path
    infosets: tuple[int, int]
    sequences: tuple[int, int]  # the empty sequence counts
    entries: int  # pairs of sequences that reach a leaf
    nonzeros: int  # entries whose payoff is not 0
    constant_sum: float
    payoff_range: tuple[float, float]  # player 0's lowest and highest

    @property
    def slots(self) -> int:
        return sum(self.sequences) - 2

    def state_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each part of a state, strategy or average, by the suffix of its name."""
        return {"": (self.slots,)}

    def is_sound(self) -> bool:
        low, high = self.payoff_range
        return (
            -MOST_SUM <= low <= high <= MOST_SUM
            and abs(self.constant_sum) <= MOST_SUM
            and max(self.nonzeros, 1) <= self.entries <= self.leaves <= self.nodes <= MOST_NODES
            and max(self.depth, self.slots) < self.nodes
            and all(self.infosets[player] < self.sequences[player] for player in (0, 1))
        )


@dataclass(frozen=True, kw_only=True)
class HoldemSummary:
    kind: ClassVar[str] = "holdem"
    average_dtype: ClassVar[str | None] = None
    most_current: ClassVar[float] = math.inf  # a weight

    title: str
    board: str
    pot: int
    stack: int
    hands: tuple[int, int]
    decision_nodes: int  # before cards are expanded
    symmetries: int  # suit permutations in use, the identity included
    boards: tuple[int, ...]  # [streets] after suit isomorphism
    entries: tuple[int, ...]  # [streets] ways to enter the street
    rows: tuple[int, ...]  # [streets * 2] actions of each player
    widths: tuple[int, ...]  # [streets * 2] lanes of each player
    cells: int  # actions of hands that are possible on their board

    @property
    def sizes(self) -> list[StreetSize]:
        return [
            StreetSize(boards, roots, self.rows[2 * at :][:2], self.widths[2 * at :][:2])
            for at, (boards, roots) in enumerate(zip(self.boards, self.entries, strict=True))
        ]

    def state_shapes(self) -> dict[str, tuple[int, ...]]:
        streets = enumerate(self.sizes)
        return {f".{at}.{p}": size.state_shape(p) for at, size in streets for p in (0, 1)}

    def is_sound(self) -> bool:
        streets = len(self.boards)
        agree = len(self.rows) == len(self.widths) == 2 * len(self.entries) == 2 * streets
        return agree and 1 <= streets <= 3 and min(self.pot, *self.boards) > 0


Summary = TreeSummary | HoldemSummary
_KINDS: dict[str, type[Summary]] = {each.kind: each for each in get_args(Summary)}


def summary_record(summary: Summary) -> dict[str, Any]:
    values = {"kind": summary.kind} | vars(summary)
    return {name: list(each) if isinstance(each, tuple) else each for name, each in values.items()}


def read_summary(record: dict[str, Any]) -> Summary:
    if (kind := typed(record, "kind", str, "manifest")) not in _KINDS:
        raise PackError(f"manifest: this cfrc does not know games of kind {kind!r}")
    hints = {field.name: cast(Any, field.type) for field in fields(_KINDS[kind])}
    summary = _KINDS[kind](**{key: typed(record, key, hints[key], "manifest") for key in hints})
    if not summary.is_sound():
        raise PackError("manifest: the game's counts contradict one another")
    return summary
