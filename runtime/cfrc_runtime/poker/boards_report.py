"""One line over many boards: the cards that may come in a spot, or the flops of a folder."""

import csv
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

import numpy as np

from cfrc_formats.base import ArgumentError, Bool, Float64, naming, read_text, usable_cores, warn
from cfrc_formats.poker.cards import DECK, board_name, card_name, parse_cards
from cfrc_formats.poker.lines import ANY_CARD, Place, every_place, walk
from cfrc_formats.public.program import DEAL
from cfrc_formats.summary import HoldemSummary
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.standing import Standing, Units
from cfrc_runtime.poker.textures import TEXTURES, Texture, find_texture

Pair = list[float | None]  # [players]
Load = Callable[[Path], HoldemPolicy]
Solved = tuple[Path, float]  # a pack and its weight
Read = tuple["BoardRow", bool] | None  # and whether its ranges are the first pack's
Item = TypeVar("Item")
Result = TypeVar("Result")
_MOST_THREADS = 4  # over boards; more would only wait for the interpreter


@dataclass(frozen=True)
class BoardRow:
    """Of one board, or the mean of several by their shares."""

    board: str  # or the name of a group
    weight: float  # as listed; of a card, its chance given both ranges, before any action
    reach: float
    share: float  # its chance at the line: weight times reach, over the sum of those
    equity: Pair
    ev: Pair
    realisation: Pair
    frequencies: dict[str, float | None]  # of the player who acts
    untrained: bool  # of a mean, whether all its rows are
    textures: dict[str, str] = field(default_factory=dict)  # a folder's board's, by kind of group
    file: str | None = None  # the name of its pack there


@dataclass(frozen=True)
class BoardsReport:
    line: str
    player: int | None  # who acts
    actions: list[str]
    unit: str  # of EVs
    rows: list[BoardRow]
    mean: BoardRow
    groups: list[BoardRow]


def report_cards(policy: HoldemPolicy, line: str, group: str | None, in_bb: bool) -> BoardsReport:
    """The line stops before a card, or has `*` for one."""
    program, grouping = policy.program, find_texture(group)
    if ANY_CARD not in line.split():
        if (place := walk(program, line)[-1]).actor != DEAL:
            raise ArgumentError(f"no card comes {place.where}: end the street, or put * for a card")
        line = f"{place.line} {ANY_CARD}"
    if line.split().count(ANY_CARD) > 1:
        raise ArgumentError("a report is over one card: name the other")
    places, units = every_place(program, line), Units.of(program, in_bb)
    alike = [[place] for place in places]
    if len(places) > DECK:  # as of flops, where one stands for all that differ by their suits
        by_board = groupby(sorted(places, key=attrgetter("board")), attrgetter("board"))
        alike = [list(each) for _, each in by_board]
    rows = [_row(policy, each[0], units, None) for each in alike]
    rows = [replace(r, weight=r.weight * len(each)) for r, each in zip(rows, alike, strict=True)]
    total = sum(row.weight for row in rows) or 1
    rows = [replace(row, weight=row.weight / total) for row in rows]
    return _report(places[0], line, units, rows[::-1], grouping)


def in_threads(read: Callable[[Item], Result], items: Sequence[Item], _: int) -> list[Result]:
    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        return list(pool.map(read, items))


def report_boards(
    folder: Path,
    load: Load,
    line: str,
    group: str | None,
    in_bb: bool,
    spread: Callable[[Callable[[Solved], Read], list[Solved], int], list[Read]] = in_threads,
) -> BoardsReport:
    """Of the solutions of one tree on several boards.

    `spread` maps a function over the packs, given the bytes that one call may take. If `load` can
    be pickled, so can that function.
    """
    grouping = find_texture(group)
    if ANY_CARD in line.split():
        raise ArgumentError(f"a folder's report has a row a board: name a card for {ANY_CARD}")
    if not (solved := _solved_in(folder)):
        raise ArgumentError(f"{folder} has no solved spot to report on")
    if not (first := next(filter(None, (_open(load, line, path) for path, _ in solved)), None)):
        raise ArgumentError(f"every board of {folder} already has a card of {line!r}")
    place, units = walk(first.program, line)[-1], Units.of(first.program, in_bb)
    read = partial(_read, load, line, units, _Spot.of(first))
    # A whole pack's values may have to be worked out, from all its strategy in float64.
    most_bytes = 0 if first.kept else 8 * cast(HoldemSummary, first.pack.summary).cells
    found = list(filter(None, spread(read, solved, most_bytes)))
    rows = [row for row, _ in found]
    boards = Counter(board_name(sorted(parse_cards(row.board), reverse=True)) for row in rows)
    for board in (board for board, count in boards.items() if count > 1):
        raise ArgumentError(f"{folder} has {board} more than once: give each spot its own folder")
    for row in [row for row, agree in found if not agree][:1]:
        warn(
            f"{rows[0].board} and {row.board} have different ranges, so the mean is of no one spot"
        )
    if left_out := len(solved) - len(rows):
        warn(
            f"{left_out:,} of the {len(solved):,} boards have a card of the line, and are left out"
        )
    return _report(place, place.line, units, rows, grouping)


class _Spot(NamedTuple):
    """What the packs of a folder are compared by."""

    board: str
    game: object
    possible: Bool  # [combos]
    ranges: Float64  # [players, combos]

    @classmethod
    def of(cls, policy: HoldemPolicy) -> "_Spot":
        program = policy.program
        game = program.betting_key, program.stakes, program.big_blind, program.stripped
        ranges = program.by_combo(policy.situation.weights)
        return cls(board_name(program.board), game, program.possible(program.board), ranges)


def _open(load: Load, line: str, path: Path) -> HoldemPolicy | None:
    """None if the line deals a card of its board."""
    with naming(str(path)):
        policy = load(path)
    dealt = {card_name(card).lower() for card in policy.program.board} & set(line.lower().split())
    return None if dealt else policy


def _read(load: Load, line: str, units: Units, first: _Spot, solved: Solved) -> Read:
    path, weight = solved
    if not (policy := _open(load, line, path)):
        return None
    if (spot := _Spot.of(policy)).game != first.game:
        names = " and ".join(each.board or "a preflop game" for each in (first, spot))
        raise ArgumentError(
            f"{names} differ in their betting, stakes or deck: give each spot its own folder"
        )
    row = _row(policy, walk(policy.program, line)[-1], units, weight)
    cards, stripped = parse_cards(row.board), policy.program.stripped
    textures = {kind: name(cards, stripped) for kind, name in TEXTURES.items() if len(cards) > 2}
    row = replace(row, textures=textures, file=path.name)
    left = first.possible & spot.possible
    return row, np.array_equal(first.ranges[:, left], spot.ranges[:, left])


def _solved_in(folder: Path) -> list[Solved]:
    """The packs that its summary lists, with their weights; without a summary, all of them."""
    if not (summary := folder / "summary.csv").exists():
        return [(path, 1) for path in sorted(folder.iterdir()) if path.suffix == ".cfrpack"]
    rows = list(csv.DictReader(read_text(summary).splitlines(keepends=True)))
    if missing := sum(not row.get("output") for row in rows):
        warn(f"{missing:,} of the {len(rows):,} rows of {summary} are not solved, and are left out")
    try:
        names = ((Path(row["output"]).name, row.get("weight")) for row in rows if row.get("output"))
        return [(folder / name, float(weight or 1)) for name, weight in names]
    except ValueError as error:
        raise ArgumentError(f"{summary} has a weight that is not a number: {error}") from None


def _row(policy: HoldemPolicy, place: Place, units: Units, weight: float | None) -> BoardRow:
    both = [Standing(policy, walk(policy.program, place.line), player, units) for player in (0, 1)]
    oop, ip = (standing.mean() for standing in both)
    return BoardRow(
        board=board_name(place.cards),
        weight=both[0].pairs if weight is None else weight,
        reach=both[0].reach,
        share=0,  # until all rows are known
        equity=[oop.equity, ip.equity],
        ev=[oop.ev, ip.ev],
        realisation=[oop.realisation, ip.realisation],
        frequencies=dict.fromkeys(place.actions) | oop.strategy | ip.strategy,
        untrained=both[0].is_untrained,
    )


def _report(
    place: Place, line: str, units: Units, rows: list[BoardRow], group: Texture | None
) -> BoardsReport:
    """`place` is where the line leads on any one of the boards."""
    total = sum(row.weight * row.reach for row in rows) or 1
    rows = [replace(row, share=row.weight * row.reach / total) for row in rows]
    groups: dict[str, list[BoardRow]] = {}
    if group:
        for row in rows:
            groups.setdefault(group(parse_cards(row.board), place.program.stripped), []).append(row)
    pot = None if units.name == "prizes" else units.shown(place.pot)
    return BoardsReport(
        line=line,
        player=place.actor if place.actions else None,
        actions=place.actions,
        unit=units.name,
        rows=rows,
        mean=_mean("all", rows, pot),
        groups=[_mean(name, members, pot) for name, members in groups.items()],
    )


def _mean(name: str, rows: Sequence[BoardRow], pot: float | None) -> BoardRow:
    def mean(measure: str, key: int | str) -> float | None:
        given = [(getattr(row, measure)[key], row.share) for row in rows if row.share]
        if not (given := [pair for pair in given if pair[0] is not None]):
            return None
        values, weights = zip(*given, strict=True)
        return float(np.average(values, weights=weights))

    equity, ev = ([mean(each, player) for player in (0, 1)] for each in ("equity", "ev"))
    owed = (pot and share and pot * share for share in equity)
    return BoardRow(
        board=name,
        weight=(weight := sum(row.weight for row in rows)),
        reach=sum(row.weight * row.reach for row in rows) / (weight or 1),
        share=sum(row.share for row in rows),
        equity=equity,
        ev=ev,
        realisation=[
            x / due if due and x is not None else None for x, due in zip(ev, owed, strict=True)
        ],
        frequencies={action: mean("frequencies", action) for action in rows[0].frequencies},
        untrained=all(row.untrained for row in rows),
    )
