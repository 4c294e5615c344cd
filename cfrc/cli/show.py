"""`cfrc show`."""

from dataclasses import asdict
from itertools import islice
from pathlib import Path

import click

from cfrc.cli.common import PATH, Output, check_outputs, command, facts, printable
from cfrc.cli.convergence import check_can_plot
from cfrc.cli.views.grid import grid_view, hand_view
from cfrc.cli.views.infosets import infosets_view
from cfrc.cli.views.text import number
from cfrc_formats.errors import ArgumentError, NotFoundError
from cfrc_formats.poker.cards import combo_name
from cfrc_formats.summary import HoldemSummary, TreeSummary
from cfrc_runtime.poker.policy import require_actor, split_key
from cfrc_runtime.solve.policy import Policy
from cfrc_runtime.tree.json_files import solve_record

_FIRST_PAGE = 8  # infosets of each player


@command
@click.argument("solved", type=PATH)
@click.argument("key", metavar="[INFOSET|LINE]", required=False)
@click.option("--player", type=click.IntRange(0, 1), help="Show only this player's infosets.")
@click.option("-o", "--output", "picture", type=PATH, help="Also draw the grid, as .png or .svg.")
def show(
    output: Output, solved: Path, key: str | None, player: int | None, picture: Path | None
) -> None:
    """Show a solved game's strategy, and what each action is worth.

    Name an infoset by its key, or none for a first page. In hold'em, name a line such as
    "x b45 c 2h" for its grid, or put a combo first, as in "AhKd x b45", for that hand alone.
    """
    policy = Policy.load(solved)
    summary = policy.pack.summary
    if picture:
        if not isinstance(summary, HoldemSummary):
            raise ArgumentError("-o draws a hold'em grid; for this strategy, use `cfrc export`")
        check_outputs([picture], [solved])
        check_can_plot(picture, (".png", ".svg"))
    players = [0, 1] if player is None else [player]
    if isinstance(summary, HoldemSummary):
        _show_line(output, policy, key or "", player, picture)
    elif key is None:
        _show_first_page(output, policy, summary, players)
    else:
        _show_infoset(output, policy, key, players)


def _show_first_page(
    output: Output, policy: Policy, summary: TreeSummary, players: list[int]
) -> None:
    reports = [report for each in players for report in islice(policy.reports(each), _FIRST_PAGE)]
    more = sum(summary.infosets[each] for each in players) - len(reports)
    about = {
        "game": summary.title,
        "iterations": f"{policy.iterations:,}",
        "value": f"{number(policy.value)} for player 0",
        "exploitability": number(policy.exploitability, ".3g"),
    }
    rest = f"{more:,} more infosets: name one by its key, or list all with `cfrc export`."
    output.result(
        solve_record(policy) | {"infosets": list(map(vars, reports)), "more": more},
        facts(about),
        "",
        *infosets_view(reports),
        *[rest] * (more > 0),
    )


def _show_infoset(output: Output, policy: Policy, key: str, players: list[int]) -> None:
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
    output.result(vars(reports[0]), *infosets_view(reports))


def _as_stored(policy: Policy, player: int, key: str) -> str:
    """Take a key as it is shown too, with its line breaks spelled out."""
    if "\\" not in key or (player, key) in policy:
        return key
    return next((stored for stored in policy.keys(player) if printable(stored) == key), key)


def _show_line(
    output: Output, policy: Policy, key: str, player: int | None, picture: Path | None
) -> None:
    combo, line = split_key(key)
    actor = policy.line_arrays(line).player
    require_actor(actor, actor if player is None else player, line)
    output.progress("Valuing the line", 0, None)
    report = policy.line_report(line)
    if combo is None:
        record, view = asdict(report), grid_view(report, output.stdout.width)
    else:
        hand = next((hand for hand in report.hands if hand.hand == combo_name(combo)), None)
        if hand is None:
            raise NotFoundError(
                f"{combo_name(combo)} is not in the actor's range on {report.board}"
            )
        record = {"line": report.line, "player": actor} | asdict(hand)
        view = hand_view(report, hand)
    if picture:
        from cfrc.cli.views.picture import save_picture

        save_picture(report, picture)
        output.notice(f"Wrote {picture}")
    output.result(record, *view)
