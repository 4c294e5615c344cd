"""Show or write the strategy of an explicit game."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TextIO, cast

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Column, Table

from cfrc.cli.common import Output, facts, printable
from cfrc.cli.views.view import listed, number, percent, rarity
from cfrc_formats import NotFoundError, Pack
from cfrc_formats.base import size_text
from cfrc_formats.solution import Outcome
from cfrc_formats.summary import TreeSummary
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.tree.files import write_csv, write_json
from cfrc_runtime.tree.policy import InfosetReport

_FIRST_PAGE = 8  # infosets of each player
_INFOSETS_BETWEEN_REPORTS = 4096
_MANY_INFOSETS, _BYTES_AN_ACTION = 10**6, 160  # the second is rough
_WORKING = "Working out values"
_NOTES = {
    "locked": "the strategy there was fixed, not solved.",
    "avoided": "the player's own earlier choices never lead there.",
    "unreached": (
        "chance or an opponent never lets it happen, so its actions have no value "
        "and any strategy is as good as another."
    ),
}


def show_infosets(output: Output, pack: Pack, key: str | None, player: int | None) -> None:
    policy = Policy(pack)
    output.progress(_WORKING, 0, None)
    players = list(range(policy.players)) if player is None else [player]
    if key is None:
        _show_first_page(output, policy, players)
    else:
        report = _find_infoset(policy, key, players)
        output.result(vars(report), *_infosets_view([report]))


def export_infosets(output: Output, pack: Pack, form: str, out: TextIO) -> None:
    policy = Policy(pack)
    if (infosets := sum((game := _summary(policy)).infosets)) >= _MANY_INFOSETS:
        size = size_text(_BYTES_AN_ACTION * game.slots)
        output.notice(
            f"Writing {infosets:,} infosets takes minutes, and about {size}. `cfrc show` looks "
            "one up, and Policy.arrays gives them all in seconds."
        )
    output.progress(_WORKING, 0, None)
    if form == "json":
        write_json(_solve_record(policy), _reports(output, policy), out)
    else:
        write_csv(_reports(output, policy), out)


def _summary(policy: Policy) -> TreeSummary:
    return cast(TreeSummary, policy.pack.summary)


def _reports(output: Output, policy: Policy) -> Iterator[InfosetReport]:
    for done, report in enumerate(
        each for p in range(policy.players) for each in policy.reports(p)
    ):
        if done % _INFOSETS_BETWEEN_REPORTS == 0:
            output.progress("Writing", done, sum(_summary(policy).infosets))
        yield report


def _show_first_page(output: Output, policy: Policy, players: list[int]) -> None:
    reports = [report for at in players for report in islice(policy.reports(at), _FIRST_PAGE)]
    more = sum(_summary(policy).infosets[each] for each in players) - len(reports)
    values = Outcome.from_section(policy.pack.sections["strategy"]).values or [policy.value]
    about = {
        "game": _summary(policy).title,
        "iterations": f"{policy.iterations:,}",
        "value": listed(f"{number(value)} for player {at}" for at, value in enumerate(values)),
        "exploitability": number(policy.exploitability, ".3g"),
    }
    rest = f"{more:,} more infosets: name one by its key, or list all with `cfrc export`."
    output.result(
        _solve_record(policy) | {"infosets": list(map(vars, reports)), "more": more},
        facts(about),
        "",
        *_infosets_view(reports),
        *[rest] * (more > 0),
    )


def _solve_record(policy: Policy) -> dict[str, object]:
    solved = Outcome.from_section(policy.pack.sections["strategy"]).record()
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
        who = "both" if policy.players == 2 else "several"
        choices = " or ".join(f"--player {report.player}" for report in reports)
        raise NotFoundError(f"{who} players have an infoset {key!r}: add {choices}")
    return reports[0]


def _as_stored(policy: Policy, player: int, key: str) -> str:
    """Take a key as it is shown too, with its line breaks spelled out."""
    if "\\" not in key or (player, key) in policy:
        return key
    meant = key
    with suppress(UnicodeError), warnings.catch_warnings(action="ignore"):
        meant = key.encode("latin-1", "backslashreplace").decode("unicode_escape")
    if _summary(policy).factors or (player, meant) in policy:  # the first has too many keys to try
        return meant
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
