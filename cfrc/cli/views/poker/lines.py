"""Show or write the strategy at a line of a spot."""

import csv
import json
from dataclasses import asdict
from pathlib import Path
from typing import TextIO, cast

from cfrc.cli.common import Output
from cfrc.cli.views.poker.grid import grid_view, hand_view
from cfrc_formats import NotFoundError, Pack
from cfrc_formats.contents import HoldemContents
from cfrc_formats.poker.cards import combo_name
from cfrc_formats.poker.lines import find_place
from cfrc_runtime.poker.line_report import LineReport
from cfrc_runtime.poker.policy import require_actor, split_key
from cfrc_runtime.solve.policy import Policy

_PER_HAND = ("hand", "weight", "share", "equity", "ev")


def show_line(
    output: Output, pack: Pack, key: str | None, player: int | None, picture: Path | None
) -> None:
    policy = Policy(pack)
    combo, line = split_key(key or "")
    actor = find_place(cast(HoldemContents, pack.contents).program, line).actor
    require_actor(actor, actor if player is None else player, line)
    output.progress("Valuing the line", 0, None)
    report = policy.line_report(line)
    if combo is None:
        # Either form of a whole grid takes a while, so only the one that is printed is made.
        record = asdict(report) if output.as_json else {}
        view = [] if output.as_json else grid_view(report, output.stdout.width)
    else:
        name = combo_name(combo)
        hand = next((hand for hand in report.hands if hand.hand == name), None)
        if hand is None:
            raise NotFoundError(f"{name} is not in the actor's range on {report.board}")
        record = {"line": report.line, "player": actor, "resolved": report.resolved} | asdict(hand)
        view = hand_view(report, hand)
    if picture:
        from cfrc.cli.views.poker.picture import save_picture

        save_picture(report, picture)
        output.notice(f"Wrote {picture}")
    output.result(record, *view)


def export_line(output: Output, pack: Pack, form: str, line: str, out: TextIO) -> None:
    output.progress("Valuing the line", 0, None)
    report = Policy(pack).line_report(line)
    if form == "json":
        out.write(json.dumps(asdict(report), allow_nan=False) + "\n")
    else:
        _write_csv(report, out)


def _write_csv(report: LineReport, out: TextIO) -> None:
    """A row for each combo."""
    writer = csv.writer(out)
    by_action = (f"{action}_{name}" for name in ("probability", "ev") for action in report.actions)
    marks = {"resolved": 1} if report.resolved else {}
    writer.writerow((*_PER_HAND, *by_action, "locked", *marks))
    for hand in report.hands:
        numbers = *hand.strategy.values(), *hand.action_evs.values(), int(hand.locked)
        writer.writerow((*(getattr(hand, name) for name in _PER_HAND), *numbers, *marks.values()))
