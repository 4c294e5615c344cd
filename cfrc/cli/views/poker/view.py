"""A spot, as the commands present it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TextIO

from cfrc.cli.views.view import Look, View, listed
from cfrc_formats import ArgumentError
from cfrc_formats.contents import HoldemContents
from cfrc_formats.poker.solution import street_names


class PokerView(View):
    keys = ("board", "pot", "stack", "hands", "decision_nodes", "boards", "symmetries", "cells")
    announced = ("hands", "decision_nodes")

    contents: HoldemContents

    @property
    def unit(self) -> str:
        return "prizes" if self.contents.stakes.payouts else "chips"

    def record(self) -> dict[str, object]:
        spot, stakes = self.contents.summary, self.contents.stakes
        whole = {"blinds": list(map(stakes.amount, stakes.blinds)), "infosets": spot.infosets}
        return super().record() | {"pot_worth": stakes.worth} | ({} if spot.board else whole)

    def in_mbb(self, payoff: float) -> float | None:
        big_blind = self.contents.program.big_blind
        return 1000 * payoff / big_blind if big_blind and self.unit == "chips" else None

    def last_kept(self) -> str | None:
        kept = self.contents.kept
        return street_names(self.contents.summary)[kept - 1] if kept else None

    def facts(self) -> dict[str, str]:
        spot, stakes = self.contents.summary, self.contents.stakes
        cap = f", at most {stakes.rake_cap:g}" if stakes.rake_cap < math.inf else ""
        stacks = *(stakes.amount(stakes.stack + more) for more in stakes.surplus), *stakes.others
        unusual = {
            "Rake": stakes.rake_rate and f"{100 * stakes.rake_rate:g}%{cap}",
            "Prizes": stakes.payouts and listed(f"{prize:,g}" for prize in stakes.payouts),
            "All stacks": stakes.payouts and listed(f"{stack:,.15g}" for stack in stacks),
            "Deck": self.contents.stripped and "short",
        }
        return {
            **self._start(),
            **{name: text for name, text in unusual.items() if text},
            "Hands": "{:,} OOP, {:,} IP".format(*spot.hands),
            "Decision nodes": f"{spot.decision_nodes:,}",
            **({} if spot.board else {"Infosets": f"{spot.infosets:,}, with no suits merged"}),
            "Boards by street": ", ".join(f"{count:,}" for count in spot.boards),
        }

    def _start(self) -> dict[str, str]:
        spot, stakes, dealing = self.contents.summary, self.contents.stakes, self.contents.dealing
        blinds = "blinds " + listed(f"{stakes.amount(blind):,}" for blind in stakes.blinds)
        if stakes.limit:
            deck = f"{dealing.ranks} ranks in {dealing.suits} suit{'s' * (dealing.suits > 1)}"
            return {"Game": f"limit, {spot.board or blinds}; {deck}, {dealing.hole} in a hand"}
        return {"Spot": f"{spot.board or blinds}, pot {spot.pot:,}, stack {spot.stack:,}"}

    def result_facts(self, score: Mapping[str, Any]) -> dict[str, str]:
        (oop, ip), gap = score["values"], score["exploitability"]
        percent, mbb = score["exploitability_percent"], self.in_mbb(gap)
        unit, pot = ("chips", "pot") if self.unit == "chips" else ("in prizes", "pot's worth")
        return {
            "Value": f"{oop:,.4f} {unit} for OOP, {ip:,.4f} for IP",
            "Exploitability": f"{gap:.4g} {unit}, {percent:.3g}% of the {pot}"
            + ("" if mbb is None else f", {mbb:,.2f} mbb/g"),
        }

    def show(self, look: Look, picture: Path | None) -> None:
        from cfrc.cli.views.poker.lines import show_line

        show_line(self.output, self.pack, look, picture)

    def export(self, form: str, look: Look, out: TextIO) -> None:
        if form not in ("json", "csv", "txt"):
            raise ArgumentError(
                "a range-against-range pack has no tree to write: compile the spot with --expand"
            )
        from cfrc.cli.views.poker.lines import export_line

        export_line(self.output, self.pack, form, look, out)
