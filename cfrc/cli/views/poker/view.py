"""A spot, as the commands present it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TextIO

from cfrc.cli.views.view import View
from cfrc_formats import ArgumentError
from cfrc_formats.contents import HoldemContents
from cfrc_formats.poker.solution import street_names


class PokerView(View):
    unit = "chips"
    keys = ("board", "pot", "stack", "hands", "decision_nodes", "boards", "symmetries", "cells")
    announced = ("hands", "decision_nodes")

    contents: HoldemContents

    def in_mbb(self, payoff: float) -> float | None:
        big_blind = self.contents.program.big_blind
        return 1000 * payoff / big_blind if big_blind else None

    def last_kept(self) -> str | None:
        kept = self.contents.kept
        return street_names(self.contents.summary)[kept - 1] if kept else None

    def facts(self) -> dict[str, str]:
        spot = self.contents.summary
        return {
            "Spot": f"{spot.board}, pot {spot.pot:,}, stack {spot.stack:,}",
            "Hands": "{:,} OOP, {:,} IP".format(*spot.hands),
            "Decision nodes": f"{spot.decision_nodes:,}",
            "Boards by street": ", ".join(f"{count:,}" for count in spot.boards),
        }

    def result_facts(self, score: Mapping[str, Any]) -> dict[str, str]:
        (oop, ip), gap = score["values"], score["exploitability"]
        percent, mbb = score["exploitability_percent"], self.in_mbb(gap)
        return {
            "Value": f"{oop:,.4f} chips for OOP, {ip:,.4f} for IP",
            "Exploitability": f"{gap:.4g} chips, {percent:.3g}% of the pot"
            + ("" if mbb is None else f", {mbb:,.2f} mbb/g"),
        }

    def show(self, key: str | None, player: int | None, picture: Path | None) -> None:
        from cfrc.cli.views.poker.lines import show_line

        show_line(self.output, self.pack, key, player, picture)

    def export(self, form: str, line: str | None, out: TextIO) -> None:
        if form not in ("json", "csv"):
            raise ArgumentError(
                "a range-against-range pack has no tree to write: compile the spot with --expand"
            )
        from cfrc.cli.views.poker.lines import export_line

        export_line(self.output, self.pack, form, line or "", out)
