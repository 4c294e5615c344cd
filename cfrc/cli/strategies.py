"""The commands that read a strategy: `cfrc show`, `cfrc export` and `cfrc evaluate`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import cfrc_runtime
from cfrc.cli.common import PATH, Output, command, facts, printable
from cfrc.cli.files import EXPORTS, GRID, PACK, check_outputs
from cfrc.cli.views import view_of
from cfrc.cli.views.view import Look, View, listed
from cfrc_formats.base import MOST_PLAYERS, ArgumentError, replacing_text
from cfrc_formats.pack import Pack
from cfrc_runtime.solve.options import DEVICES

_SEATS = {"oop": 0, "ip": 1} | {str(player): player for player in range(MOST_PLAYERS)}


def _player(_: click.Context, __: click.Parameter, text: str | None) -> int | None:
    if text is not None and text.lower() not in _SEATS:
        raise click.BadParameter(f"{text!r} is not oop, ip, or a player's number from 0")
    return None if text is None else _SEATS[text.lower()]


def _look_flags(function: Callable[..., None]) -> Callable[..., None]:
    whose = "Only this player's infosets; in hold'em, this player's range."
    for flag in (
        click.option("--classes", is_flag=True, help="Hold'em: a row for each class of hands."),
        click.option("--bb", is_flag=True, help="Hold'em: count in big blinds."),
        click.option("--player", metavar="N|oop|ip", callback=_player, help=whose),
    ):
        function = flag(function)
    return function


def _look(view: View, asked: dict[str, Any]) -> Look:
    if (asked["player"] or 0) >= (players := view.pack.summary.players):
        raise click.BadParameter(f"the game has {players} players, from 0", param_hint="--player")
    return Look(**asked)


@command
@click.argument("solved", type=PATH)
@click.argument("key", metavar="[INFOSET|LINE]", required=False)
@_look_flags
@click.option("-o", "--output", "picture", type=PATH, help="Also draw the grid, as .png or .svg.")
def show(output: Output, solved: Path, picture: Path | None, **asked: Any) -> None:
    """Show a solved game's strategy, and what each action is worth.

    Name an infoset by its key, or none for a first page. In hold'em, name a line such as
    "x b45 c 2h" for its grid, or put a combo first, as in "AhKd x b45", for that hand alone. A line
    that stops before a card, or has * for one, gives a row for each card.
    """
    view = view_of(Pack.load(solved), output)
    check_outputs([solved], (picture, GRID))
    view.show(_look(view, asked), picture)


@command
@click.argument("pack", type=PATH)
@click.option("-o", "--output", "path", type=PATH, required=True, help="The file to write.")
@click.option("--line", "key", help="The hold'em line to write.  [default: the root]")
@_look_flags
def export(output: Output, pack: Path, path: Path, **asked: Any) -> None:
    """Write a pack's game, or a solved pack's strategy, as text.

    -o is X.efg or X.game for the game, and X.json or X.csv for its strategy. In hold'em, X.txt
    is the range, as text that other tools read.
    """
    form = path.suffix.lower().removeprefix(".")
    if form not in EXPORTS:
        raise ArgumentError(
            f"{path} must end in .efg or .game for the game, .json or .csv for its strategy, "
            "or .txt for a hold'em range"
        )
    view = view_of(Pack.load(pack), output)
    check_outputs([pack], (path, EXPORTS[form]))
    with replacing_text(path) as out:
        view.export(form, _look(view, asked), out)
    record = {"output": path, "format": form, "bytes": path.stat().st_size}
    output.result(record, f"Wrote {printable(path)}")


@command
@click.argument("pack", type=PATH)
@click.argument("strategy", metavar="STRATEGY|uniform")
@click.option("--device", type=click.Choice(DEVICES), default="auto", help="Where to work it out.")
@click.option(
    "--best-response",
    "responses",
    type=PATH,
    help="Write each player's best response to the others, as .json, .csv or a solved pack.",
)
def evaluate(
    output: Output, pack: Path, strategy: str, device: str, responses: Path | None
) -> None:
    """Score a strategy in PACK's game, with its saved payoffs, ranges and locks.

    STRATEGY is a solved pack, or a .json or .csv file like those of `cfrc export`.
    """
    view = view_of(Pack.load(pack), output)
    form = responses.suffix.lower().removeprefix(".") if responses else ""
    as_text = form in ("json", "csv")
    check_outputs([pack, strategy], (responses, EXPORTS[form] if as_text else PACK))
    output.progress("Evaluating", 0, None)
    score = vars(cfrc_runtime.evaluate(view.pack, strategy, device=device))
    rows = view.result_facts(score) | {"Gains": listed(f"{gain:.3g}" for gain in score["gains"])}
    if responses and as_text:
        with replacing_text(responses) as out:
            view_of(_responding(view.pack, strategy), output).export(form, Look(), out)
    elif responses:
        _responding(view.pack, strategy).save(responses)
    record = score | {
        "exploitability_mbb": view.in_mbb(score["exploitability"]),
        "output": responses,
    }
    output.result(record, facts(rows | ({"Best responses": responses} if responses else {})))


def _responding(pack: Pack, strategy: str) -> Pack:
    from cfrc_runtime.tree.problem import tree_problem

    problem, judge = tree_problem(pack, "--best-response"), cfrc_runtime.Evaluator(pack)
    responses = [judge.best_response(player, strategy) for player in range(judge.players)]
    return problem.solved_as(problem.probabilities(responses))
