"""One line over many boards: the cards that may come in a spot, or the flops of a folder."""

import csv
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cfrc_formats.base import ArgumentError, read_text, usable_cores, warn
from cfrc_formats.poker.cards import board_name, parse_cards
from cfrc_formats.poker.lines import ANY_CARD, Place, every_place, walk
from cfrc_formats.public.program import DEAL
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.standing import Standing, Units
from cfrc_runtime.poker.textures import Texture, find_texture

Pair = list[float | None]  # [players]
_MOST_THREADS = 4  # over boards; more would only wait for the interpreter


@dataclass(frozen=True)
class BoardRow:
    """Of one board, or the weighted mean of several."""

    board: str  # or the name of a group
    weight: float  # as listed; of a card, its chance at the line
    reach: float
    equity: Pair
    ev: Pair
    realisation: Pair
    frequencies: dict[str, float | None]  # of the player who acts
    untrained: bool  # of a mean, whether all its rows are


@dataclass(frozen=True)
class BoardsReport:
    line: str
    player: int | None  # who acts
    actions: list[str]
    unit: str  # of EVs
    rows: list[BoardRow]
    mean: BoardRow
    groups: list[BoardRow]


class _Heading(NamedTuple):
    """What a report says of its line. Unlike a Place, it keeps no program in memory."""

    line: str
    where: str
    actor: int
    actions: list[str]
    pot: float
    stripped: int
    units: Units

    @classmethod
    def of(cls, place: Place, units: Units) -> "_Heading":
        stripped = place.program.stripped
        return cls(place.line, place.where, place.actor, place.actions, place.pot, stripped, units)


def report_cards(policy: HoldemPolicy, line: str, group: str | None, in_bb: bool) -> BoardsReport:
    """The line stops before a card, or has `*` for one."""
    program, grouping = policy.program, find_texture(group)
    if ANY_CARD not in line.split():
        if (place := walk(program, line)[-1]).actor != DEAL:
            raise ArgumentError(f"no card comes {place.where}: end the street, or put * for a card")
        line = f"{place.line} {ANY_CARD}"
    places, units = every_place(program, line), Units.of(program, in_bb)
    if len({place.cards for place in places}) > len(program.unseen(program.board)):
        raise ArgumentError("a report is over one card: name the other")
    rows = [_row(policy, place, units, None) for place in places]
    total = sum(row.weight for row in rows) or 1
    rows = [replace(row, weight=row.weight / total) for row in rows]
    return _report(_Heading.of(places[0], units)._replace(line=line), rows[::-1], grouping)


def report_boards(
    folder: Path, load: Callable[[Path], HoldemPolicy], line: str, group: str | None, in_bb: bool
) -> BoardsReport:
    """Of the solutions of one tree on several boards."""

    def read(path: Path, weight: float) -> tuple[_Heading, BoardRow]:
        policy = load(path)
        place, units = walk(policy.program, line)[-1], Units.of(policy.program, in_bb)
        return _Heading.of(place, units), _row(policy, place, units, weight)

    grouping = find_texture(group)
    if not (solved := _solved_in(folder)):
        raise ArgumentError("there is no solved spot to report on")
    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        headings, rows = zip(*pool.map(read, *zip(*solved, strict=True)), strict=True)
    first = headings[0]
    for heading, row in zip(headings, rows, strict=True):
        if (heading.actions, heading.pot, heading.units) != (first.actions, first.pot, first.units):
            boards = f"{rows[0].board} and {row.board}"
            raise ArgumentError(f"{boards} differ in their pot or their actions {heading.where}")
    return _report(first, list(rows), grouping)


def _solved_in(folder: Path) -> list[tuple[Path, float]]:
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
        weight=both[0].mass if weight is None else weight,
        reach=both[0].reach,
        equity=[oop.equity, ip.equity],
        ev=[oop.ev, ip.ev],
        realisation=[oop.realisation, ip.realisation],
        frequencies=dict.fromkeys(place.actions) | oop.strategy | ip.strategy,
        untrained=both[0].is_untrained,
    )


def _report(heading: _Heading, rows: list[BoardRow], group: Texture | None) -> BoardsReport:
    line, _, actor, actions, chips, stripped, units = heading
    groups: dict[str, list[BoardRow]] = {}
    if group:
        for row in rows:
            groups.setdefault(group(parse_cards(row.board), stripped), []).append(row)
    pot = None if units.name == "prizes" else units.shown(chips)
    return BoardsReport(
        line=line,
        player=actor if actions else None,
        actions=actions,
        unit=units.name,
        rows=rows,
        mean=_mean("all", rows, pot),
        groups=[_mean(name, members, pot) for name, members in groups.items()],
    )


def _mean(name: str, rows: Sequence[BoardRow], pot: float | None) -> BoardRow:
    def mean(field: str, key: Any = None) -> Any:
        numbers = ((getattr(row, field), row.weight) for row in rows if row.weight)
        given = [(x if key is None else x[key], weight) for x, weight in numbers]
        if not (given := [pair for pair in given if pair[0] is not None]):
            return None
        values, weights = zip(*given, strict=True)
        return float(np.average(values, weights=weights))

    equity, ev = ([mean(field, player) for player in (0, 1)] for field in ("equity", "ev"))
    owed = (pot and share and pot * share for share in equity)
    return BoardRow(
        board=name,
        weight=sum(row.weight for row in rows),
        reach=mean("reach") or 0,
        equity=equity,
        ev=ev,
        realisation=[
            x / due if due and x is not None else None for x, due in zip(ev, owed, strict=True)
        ],
        frequencies={action: mean("frequencies", action) for action in rows[0].frequencies},
        untrained=all(row.untrained for row in rows),
    )
