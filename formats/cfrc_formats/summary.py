"""The counts in a pack's manifest: enough to describe a game and plan its memory."""

from dataclasses import dataclass, fields
from typing import Any, ClassVar, get_args, get_origin, get_type_hints

from cfrc_formats.container.section import typed, typed_list
from cfrc_formats.errors import PackError
from cfrc_formats.limits import MOST_NODES

MOST_SUM = 1e300  # of payoffs: above what any valid game adds up to, and clear of overflow


@dataclass(frozen=True, kw_only=True)
class TreeSummary:
    kind: ClassVar[str] = "tree"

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


@dataclass(frozen=True, kw_only=True)
class HoldemSummary:
    kind: ClassVar[str] = "holdem"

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


Summary = TreeSummary | HoldemSummary


def summary_record(summary: Summary) -> dict[str, Any]:
    values = {field.name: getattr(summary, field.name) for field in fields(summary)}
    lists = {name: list(value) for name, value in values.items() if isinstance(value, tuple)}
    return {"kind": summary.kind} | values | lists


def read_summary(record: dict[str, Any]) -> Summary:
    kind = typed(record, "kind", str, "manifest")
    if kind == TreeSummary.kind:
        tree = TreeSummary(**_read_fields(record, TreeSummary))
        low, high = tree.payoff_range
        return _checked(
            tree,
            -MOST_SUM <= low <= high <= MOST_SUM
            and abs(tree.constant_sum) <= MOST_SUM
            and max(tree.nonzeros, 1) <= tree.entries <= tree.leaves <= tree.nodes <= MOST_NODES
            and max(tree.depth, tree.slots) < tree.nodes
            and all(tree.infosets[player] < tree.sequences[player] for player in (0, 1)),
        )
    if kind == HoldemSummary.kind:
        spot = HoldemSummary(**_read_fields(record, HoldemSummary))
        streets = len(spot.boards)
        sound = len(spot.rows) == len(spot.widths) == 2 * len(spot.entries) == 2 * streets
        return _checked(spot, sound and 1 <= streets <= 3 and min(spot.pot, *spot.boards) > 0)
    raise PackError(f"manifest: this cfrc does not know games of kind {kind!r}")


def _checked(summary: Summary, sound: bool) -> Summary:
    if not sound:
        raise PackError("manifest: the game's counts contradict one another")
    return summary


def _read_fields(record: dict[str, Any], summary: type[Summary]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    hints = get_type_hints(summary)
    for field in fields(summary):
        hint = hints[field.name]
        if get_origin(hint) is not tuple:
            values[field.name] = typed(record, field.name, hint, "manifest")
            continue
        item, second = get_args(hint)
        values[field.name] = tuple(typed_list(record, field.name, item, "manifest"))
        if second is not Ellipsis and len(values[field.name]) != 2:
            raise PackError(f"manifest: {field.name} must be a pair")
    return values
