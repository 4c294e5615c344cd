"""One line over many boards: the cards that may come in a spot, or the flops of a folder."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from cfrc_formats.base import ArgumentError, read_text, warn
from cfrc_formats.poker.cards import board_name, parse_cards
from cfrc_formats.poker.lines import ANY_CARD, Place, every_place, walk
from cfrc_formats.public.program import DEAL
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.standing import Standing, Units
from cfrc_runtime.poker.textures import Texture, find_texture

Pair = list[float | None]  # [players]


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
    return _report(line, places[0], units, rows[::-1], grouping)


def report_boards(
    solved: Iterable[tuple[HoldemPolicy, float]], line: str, group: str | None, in_bb: bool
) -> BoardsReport:
    """Solutions of one tree on several boards, each with its weight."""
    rows, first, grouping = [], None, find_texture(group)
    for policy, weight in solved:
        place, units = walk(policy.program, line)[-1], Units.of(policy.program, in_bb)
        first = first or (place, units)
        if (place.actions, place.pot, units) != (first[0].actions, first[0].pot, first[1]):
            boards = " and ".join(board_name(each.program.board) for each in (first[0], place))
            raise ArgumentError(f"{boards} differ in their pot or their actions {place.where}")
        rows.append(_row(policy, place, units, weight))
    if first is None:
        raise ArgumentError("there is no solved spot to report on")
    return _report(first[0].line, *first, rows, grouping)


def solved_in(folder: Path) -> list[tuple[Path, float]]:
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


def _report(
    line: str, place: Place, units: Units, rows: list[BoardRow], group: Texture | None
) -> BoardsReport:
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
