"""An explicit game, as the commands present it."""

import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from cfrc.cli.common import facts, printable
from cfrc.cli.views.infosets import infosets_view
from cfrc.cli.views.text import number
from cfrc.cli.views.view import View
from cfrc.frontends.text.efg_writer import write_efg
from cfrc.frontends.text.liteefg_writer import write_liteefg
from cfrc_formats.contents import TreeContents
from cfrc_formats.errors import ArgumentError, NotFoundError
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.tree import csv_files, json_files
from cfrc_runtime.tree.policy import InfosetReport

_GAME_WRITERS = {"efg": write_efg, "game": write_liteefg}
_FIRST_PAGE = 8  # infosets of each player
_INFOSETS_BETWEEN_REPORTS = 4096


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
        policy, players = Policy(self.pack), [0, 1] if player is None else [player]
        if key is None:
            self._show_first_page(policy, players)
        else:
            report = _find_infoset(policy, key, players)
            self.output.result(vars(report), *infosets_view([report]))

    def export(self, form: str, line: str | None, out: TextIO) -> None:
        if line is not None:
            raise ArgumentError("--line applies to range-against-range hold'em spots only")
        if form in _GAME_WRITERS:
            if self.contents.situation.locks is not None:
                warnings.warn(f"a .{form} file cannot hold the pack's locks", stacklevel=1)
            _GAME_WRITERS[form](self.contents.game_spec(), out, self.output.progress)
        elif form == "json":
            policy = Policy(self.pack)
            json_files.write_infosets(_solve_record(policy), self._reports(policy), out)
        else:
            csv_files.write_infosets(self._reports(Policy(self.pack)), out)

    def _reports(self, policy: Policy) -> Iterator[InfosetReport]:
        for done, report in enumerate(each for p in (0, 1) for each in policy.reports(p)):
            if done % _INFOSETS_BETWEEN_REPORTS == 0:
                self.output.progress("Writing", done, sum(self.contents.summary.infosets))
            yield report

    def _show_first_page(self, policy: Policy, players: list[int]) -> None:
        reports = [
            report for each in players for report in islice(policy.reports(each), _FIRST_PAGE)
        ]
        more = sum(self.contents.summary.infosets[each] for each in players) - len(reports)
        about = {
            "game": self.contents.summary.title,
            "iterations": f"{policy.iterations:,}",
            "value": f"{number(policy.value)} for player 0",
            "exploitability": number(policy.exploitability, ".3g"),
        }
        rest = f"{more:,} more infosets: name one by its key, or list all with `cfrc export`."
        self.output.result(
            _solve_record(policy) | {"infosets": list(map(vars, reports)), "more": more},
            facts(about),
            "",
            *infosets_view(reports),
            *[rest] * (more > 0),
        )


def _solve_record(policy: Policy) -> dict[str, object]:
    solved = {name: getattr(policy, name) for name in ("iterations", "value", "exploitability")}
    return {"title": policy.pack.summary.title, **solved}


def _find_infoset(policy: Policy, key: str, players: list[int]) -> InfosetReport:
    reports, refusals = [], []
    for player in players:
        try:
            reports.append(policy.report(player, _as_stored(policy, player, key)))
        except NotFoundError as error:
            refusals.append(str(error))
    if not reports:
        raise NotFoundError("\n".join(refusals))
    if len(reports) > 1:
        raise NotFoundError(f"both players have an infoset {key!r}: add --player 0 or --player 1")
    return reports[0]


def _as_stored(policy: Policy, player: int, key: str) -> str:
    """Take a key as it is shown too, with its line breaks spelled out."""
    if "\\" not in key or (player, key) in policy:
        return key
    return next((stored for stored in policy.keys(player) if printable(stored) == key), key)
