"""An explicit game, as the commands present it."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TextIO

from cfrc.cli.views.view import Look, View, listed, value_bounds
from cfrc_formats import ArgumentError
from cfrc_formats.contents import TreeContents
from cfrc_formats.summary import Factors


class TreeView(View):
    keys = ("nodes", "leaves", "depth", "infosets", "sequences", "constant_sum", "payoff_range")

    contents: TreeContents

    def record(self) -> dict[str, object]:
        if not (factors := self.contents.summary.factors):
            return super().record()
        return super().record() | {"nodes": None, "depth": None, "terms": Factors(*factors).terms}

    def facts(self) -> dict[str, str]:
        game = self.contents.summary
        ranges = listed(f"{low:g} to {high:g}" for low, high in game.payoff_ranges)
        total = "" if game.payers else f" for player 0; the two sum to {game.constant_sum:g}"
        if game.dense:
            size = {"Matrix": " by ".join(f"{count - 1:,}" for count in game.sequences)}
        else:
            size = {"Nodes": f"{game.nodes:,} ({game.leaves:,} leaves, depth {game.depth:,})"}
            if game.factors:
                size = {"Leaves": f"{game.leaves:,}, in {Factors(*game.factors).terms:,} terms"}
            size |= {
                "Infosets": listed(f"{count:,}" for count in game.infosets),
                "Sequences": listed(f"{count:,}" for count in game.sequences),
            }
        players = {"Players": str(game.players)} if game.payers else {}
        return {"Game": game.title or "untitled", **players, **size, "Payoffs": ranges + total}

    def result_facts(self, score: Mapping[str, Any]) -> dict[str, str]:
        gap, percent = score["exploitability"], score["exploitability_percent"]
        rows = {"Value": f"{score['value']:.8g} for player 0"}
        if self.contents.summary.factors:
            rows |= value_bounds(score)
        if self.contents.summary.payers:
            rows = {
                "Values": listed(f"{value:.8g}" for value in score["values"]),
                "Gains": listed(f"{gain:.3g}" for gain in score["gains"]),
                "NashConv": f"{score['nash_conv']:.3g}",
            }
        return rows | {
            "Exploitability": f"{gap:.3g} in payoffs, {percent:.3g}% of the payoff range"
        }

    def show(self, look: Look, picture: Path | None) -> None:
        _refuse_for_spots({"--bb": look.bb, "--classes": look.classes})
        if picture:
            raise ArgumentError("-o draws a hold'em grid; for this strategy, use `cfrc export`")
        from cfrc.cli.views.infosets import show_infosets

        show_infosets(self.output, self.pack, look.key, look.player)

    def export(self, form: str, look: Look, out: TextIO) -> None:
        given = {"--line": look.key is not None, "--player": look.player is not None}
        _refuse_for_spots(
            given | {"--bb": look.bb, "--classes": look.classes, ".txt": form == "txt"}
        )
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


def _refuse_for_spots(given: Mapping[str, bool]) -> None:
    for flag in filter(given.get, given):
        raise ArgumentError(f"{flag} applies to range-against-range hold'em spots only")
