"""An explicit game, as the commands present it."""

import warnings
from pathlib import Path
from typing import TextIO

from cfrc.cli.views.view import View
from cfrc_formats import ArgumentError
from cfrc_formats.contents import TreeContents


class TreeView(View):
    unit = "payoffs"
    keys = ("nodes", "leaves", "depth", "infosets", "sequences", "constant_sum", "payoff_range")

    contents: TreeContents

    def facts(self) -> dict[str, str]:
        game, (low, high) = self.contents.summary, self.contents.summary.payoff_range
        return {
            "Game": game.title or "untitled",
            "Nodes": f"{game.nodes:,} ({game.leaves:,} leaves, depth {game.depth:,})",
            "Infosets": "{:,} and {:,}".format(*game.infosets),
            "Sequences": "{:,} and {:,}".format(*game.sequences),
            "Payoffs": f"{low:g} to {high:g} for player 0; the two sum to {game.constant_sum:g}",
        }

    def result_facts(self, value: float, gap: float, percent: float) -> dict[str, str]:
        return {
            "Value": f"{value:.8g} for player 0",
            "Exploitability": f"{gap:.3g} in payoffs, {percent:.3g}% of the payoff range",
        }

    def show(self, key: str | None, player: int | None, picture: Path | None) -> None:
        if picture:
            raise ArgumentError("-o draws a hold'em grid; for this strategy, use `cfrc export`")
        from cfrc.cli.views.infosets import show_infosets

        show_infosets(self.output, self.pack, key, player)

    def export(self, form: str, line: str | None, out: TextIO) -> None:
        if line is not None:
            raise ArgumentError("--line applies to range-against-range hold'em spots only")
        if form in ("json", "csv"):
            from cfrc.cli.views.infosets import export_infosets

            export_infosets(self.output, self.pack, form, out)
            return
        from cfrc.frontends.text.efg_writer import write_efg
        from cfrc.frontends.text.liteefg_writer import write_liteefg

        if self.contents.situation.locks is not None:
            warnings.warn(f"a .{form} file cannot hold the pack's locks", stacklevel=1)
        write = write_efg if form == "efg" else write_liteefg
        write(self.contents.game_spec(), out, self.output.progress)
