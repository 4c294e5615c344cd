"""What the commands say of a spot, and write of a line."""

import csv
import json
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from cfrc.cli.views.poker.grid import grid_view, hand_view
from cfrc.cli.views.view import View
from cfrc_formats import ArgumentError, NotFoundError
from cfrc_formats.contents import HoldemContents
from cfrc_formats.poker.cards import combo_name
from cfrc_formats.poker.lines import find_place
from cfrc_runtime.poker.line_report import LineReport
from cfrc_runtime.poker.policy import require_actor, split_key
from cfrc_runtime.solve.policy import Policy

_PER_HAND = ("hand", "weight", "share", "equity", "ev")


class PokerView(View):
    unit = "chips"
    keys = ("board", "pot", "stack", "hands", "decision_nodes", "boards", "symmetries", "cells")
    announced = ("hands", "decision_nodes")

    contents: HoldemContents

    def in_mbb(self, payoff: float) -> float | None:
        big_blind = self.contents.program.big_blind
        return 1000 * payoff / big_blind if big_blind else None

    def facts(self) -> dict[str, str]:
        spot = self.contents.summary
        return {
            "Spot": f"{spot.board}, pot {spot.pot:,}, stack {spot.stack:,}",
            "Hands": "{:,} OOP, {:,} IP".format(*spot.hands),
            "Decision nodes": f"{spot.decision_nodes:,}",
            "Boards by street": ", ".join(f"{count:,}" for count in spot.boards),
        }

    def result_facts(self, value: float, gap: float, percent: float) -> dict[str, str]:
        pot, mbb = self.contents.summary.pot, self.in_mbb(gap)
        return {
            "Value": f"{value:,.4f} chips for OOP, {pot - value:,.4f} for IP",
            "Exploitability": f"{gap:.4g} chips, {percent:.3g}% of the pot"
            + ("" if mbb is None else f", {mbb:,.2f} mbb/g"),
        }

    def show(self, key: str | None, player: int | None, picture: Path | None) -> None:
        policy = Policy(self.pack)
        combo, line = split_key(key or "")
        actor = find_place(self.contents.program, line).actor
        require_actor(actor, actor if player is None else player, line)
        self.output.progress("Valuing the line", 0, None)
        report = policy.line_report(line)
        if combo is None:
            record, view = asdict(report), grid_view(report, self.output.stdout.width)
        else:
            name = combo_name(combo)
            hand = next((hand for hand in report.hands if hand.hand == name), None)
            if hand is None:
                raise NotFoundError(f"{name} is not in the actor's range on {report.board}")
            record = {"line": report.line, "player": actor, "resolved": report.resolved} | asdict(
                hand
            )
            view = hand_view(report, hand)
        if picture:
            from cfrc.cli.views.poker.picture import save_picture

            save_picture(report, picture)
            self.output.notice(f"Wrote {picture}")
        self.output.result(record, *view)

    def export(self, form: str, line: str | None, out: TextIO) -> None:
        if form not in ("json", "csv"):
            raise ArgumentError(
                "a range-against-range pack has no tree to write: compile the spot with --expand"
            )
        self.output.progress("Valuing the line", 0, None)
        report = Policy(self.pack).line_report(line or "")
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
