"""An explicit game, as the commands present it."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table

from cfrc.cli.common import facts, printable
from cfrc.cli.views.view import View, number, percent, rarity
from cfrc.frontends.text.efg_writer import write_efg
from cfrc.frontends.text.liteefg_writer import write_liteefg
from cfrc_formats import ArgumentError, NotFoundError
from cfrc_formats.contents import TreeContents
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.tree.files import write_csv, write_json
from cfrc_runtime.tree.policy import InfosetReport

_GAME_WRITERS = {"efg": write_efg, "game": write_liteefg}
_FIRST_PAGE = 8  # infosets of each player
_INFOSETS_BETWEEN_REPORTS = 4096
_NOTES = {
    "locked": "the strategy there was fixed, not solved.",
    "avoided": "the player's own earlier choices never lead there.",
    "unreached": (
        "chance or the opponent never lets it happen, so its actions have no value "
        "and any strategy is as good as another."
    ),
}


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
            self.output.result(vars(report), *_infosets_view([report]))

    def export(self, form: str, line: str | None, out: TextIO) -> None:
        if line is not None:
            raise ArgumentError("--line applies to range-against-range hold'em spots only")
        if form in _GAME_WRITERS:
            if self.contents.situation.locks is not None:
                warnings.warn(f"a .{form} file cannot hold the pack's locks", stacklevel=1)
            _GAME_WRITERS[form](self.contents.game_spec(), out, self.output.progress)
        elif form == "json":
            policy = Policy(self.pack)
            write_json(_solve_record(policy), self._reports(policy), out)
        else:
            write_csv(self._reports(Policy(self.pack)), out)

    def _reports(self, policy: Policy) -> Iterator[InfosetReport]:
        for done, report in enumerate(each for p in (0, 1) for each in policy.reports(p)):
            if done % _INFOSETS_BETWEEN_REPORTS == 0:
                self.output.progress("Writing", done, sum(self.contents.summary.infosets))
            yield report

    def _show_first_page(self, policy: Policy, players: list[int]) -> None:
        reports = [report for at in players for report in islice(policy.reports(at), _FIRST_PAGE)]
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
            *_infosets_view(reports),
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


def _infosets_view(reports: Sequence[InfosetReport]) -> list[RenderableType]:
    """Each key ends a line that is never wrapped, so that it can be copied."""
    parts: list[RenderableType] = []
    for report in reports:
        about = [f"player {report.player}", f"reach {rarity(report.reach)}", *_marks(report)]
        table = Table.grid(
            Column(overflow="fold"), Column(justify="right", width=8), padding=(0, 2)
        )
        for action, probability in report.strategy.items():
            value = f"value {number(report.values[action])}"
            table.add_row(printable(action), percent(probability), value)
        parts += [f"{', '.join(about)}: {printable(report.key)}", Padding.indent(table, 4)]
    used = {mark for report in reports for mark in _marks(report)}
    notes = [f"{mark}: {note}" for mark, note in _NOTES.items() if mark in used]
    return [*parts, "", "value: the player's expected payoff from taking the action there.", *notes]


def _marks(report: InfosetReport) -> list[str]:
    holds = {
        "locked": report.locked,
        "avoided": report.reach == 0 < report.counterfactual_reach,
        "unreached": report.counterfactual_reach == 0,
    }
    return [mark for mark in holds if holds[mark]]
