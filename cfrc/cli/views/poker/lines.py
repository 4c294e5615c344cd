"""Show or write a range and its strategy at a line of a spot."""

import csv
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TextIO, cast

from cfrc.cli.common import Output
from cfrc.cli.views.poker.boards import show_boards, write_boards
from cfrc.cli.views.poker.grid import class_view, grid_view, hand_view
from cfrc.cli.views.view import Look
from cfrc_formats import ArgumentError, NotFoundError, Pack
from cfrc_formats.contents import HoldemContents
from cfrc_formats.poker.cards import DECK, combo_name, parse_cards
from cfrc_formats.poker.lines import ANY_CARD, walk
from cfrc_formats.public.program import DEAL
from cfrc_runtime.poker.classes import has_classes
from cfrc_runtime.poker.line_report import LineReport
from cfrc_runtime.poker.policy import split_key
from cfrc_runtime.solve.policy import Policy

_PER_HAND = ("hand", "weight", "share", "equity", "ev")
_LATER = ("realisation", "made", "draw")  # columns that follow those of the first release
_PER_CLASS = ("name", "combos", "share", "equity", "ev", "realisation")


def show_line(output: Output, pack: Pack, look: Look, picture: Path | None) -> None:
    policy, (combo, line) = Policy(pack), _split(pack, look.key or "")
    output.progress("Valuing the line", 0, None)
    if combo is None and not picture and _is_over_cards(pack, look):
        return show_boards(output, policy.card_report(line, bb=look.bb))
    report = _report(policy, line, look)
    if combo is None:
        # Either form of a whole grid takes a while, so only the one that is printed is made.
        record, view = asdict(report) if output.as_json else {}, []
        if not output.as_json:
            view = class_view(report) if look.classes else grid_view(report, output.stdout.width)
    else:
        name = combo_name(combo)
        hand = next((hand for hand in report.hands if hand.hand == name), None)
        if hand is None:
            whose = "the actor's" if report.actions else "that player's"
            raise NotFoundError(f"{name} is not in {whose} range on {report.board or 'any board'}")
        where = {key: getattr(report, key) for key in ("line", "player", "resolved", "unit")}
        record, view = where | asdict(hand), hand_view(report, hand)
    if picture:
        from cfrc.cli.views.poker.picture import save_picture

        save_picture(report, picture)
        output.notice(f"Wrote {picture}")
    return output.result(record, *view)


def export_line(output: Output, pack: Pack, form: str, look: Look, out: TextIO) -> None:
    output.progress("Valuing the line", 0, None)
    policy, line = Policy(pack), look.key or ""
    if form != "txt" and _is_over_cards(pack, look):
        return write_boards(policy.card_report(line, bb=look.bb), form, out)
    report = _report(policy, line, look)
    if form == "txt" and not report.range:
        raise ArgumentError(f"no hand gets to {report.line!r}, so there is no range to write")
    if form == "csv":
        return (_write_classes if look.classes else _write_combos)(report, out)
    out.write(report.range if form == "txt" else json.dumps(asdict(report), allow_nan=False))
    out.write("\n")
    return None


def _split(pack: Pack, key: str) -> tuple[int | None, str]:
    """Where the game starts with a deal, a key is taken for a line if it is one."""
    program = cast(HoldemContents, pack.contents).program
    if program.betting[0].kind[0] == DEAL:
        with suppress(NotFoundError):
            walk(program, key)
            return None, key
    return split_key(key, program.dealing.hole)


def _report(policy: Policy, line: str, look: Look) -> LineReport:
    report = policy.line_report(line, look.player, bb=look.bb)
    hole = cast(HoldemContents, policy.pack.contents).dealing.hole
    if look.classes and not has_classes(tuple(parse_cards(report.board)), hole):
        raise ArgumentError("--classes needs two-card hands and a flop")
    return report


def _is_over_cards(pack: Pack, look: Look) -> bool:
    if look.classes:
        return False
    if ANY_CARD in (line := look.key or "").split():
        return True
    program = cast(HoldemContents, pack.contents).program
    place = walk(program, line)[-1]  # a row for each flop takes long, and so needs its *
    return look.player is None and place.actor == DEAL and len(place.deals()) <= DECK


def _write_combos(report: LineReport, out: TextIO) -> None:
    writer = csv.writer(out)
    by_action = (f"{action}_{name}" for name in ("probability", "ev") for action in report.actions)
    marks = {"resolved": 1} if report.resolved else {}
    losses = (f"{action}_loss" for action in report.actions)
    writer.writerow((*_PER_HAND, *by_action, "locked", *marks, *_LATER, "untrained", *losses))
    for hand in report.hands:
        first, later = ([getattr(hand, name) for name in names] for names in (_PER_HAND, _LATER))
        first += *hand.strategy.values(), *hand.action_evs.values(), int(hand.locked)
        later += int(hand.untrained), *hand.action_losses.values()
        writer.writerow((*first, *marks.values(), *later))


def _write_classes(report: LineReport, out: TextIO) -> None:
    writer = csv.writer(out)
    writer.writerow(("kind", *_PER_CLASS, *(f"{action}_probability" for action in report.actions)))
    for kind, classes in (("made", report.made), ("draw", report.draws)):
        for each in classes:
            writer.writerow(
                (kind, *(getattr(each, n) for n in _PER_CLASS), *each.strategy.values())
            )
