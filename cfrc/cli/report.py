"""`cfrc report`."""

from functools import partial
from pathlib import Path

import click

from cfrc.cli.common import PATH, Output, command, printable
from cfrc.cli.files import REPORT, check_outputs
from cfrc.cli.spread import in_processes
from cfrc.cli.views.poker.boards import show_boards, write_boards
from cfrc_formats.base import replacing_text
from cfrc_runtime.poker.boards_report import report_boards
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.textures import TEXTURES
from cfrc_runtime.solve.policy import Policy


@command
@click.argument("solved", metavar="FOLDER|SOLVED", type=PATH)
@click.option("--line", default="", help="The line to report on.  [default: the root]")
@click.option("--group", type=click.Choice(list(TEXTURES)), help="Also average boards of a kind.")
@click.option("--bb", is_flag=True, help="Count in big blinds.")
@click.option("-o", "--output", "path", type=PATH, help="Also write it, as .csv or .json.")
def report(
    output: Output, solved: Path, line: str, group: str | None, bb: bool, path: Path | None
) -> None:
    """Report one line over many boards, with a row for each and their weighted mean.

    The boards are those that `cfrc solve-many` solved into FOLDER, or the cards that may follow
    the line in one SOLVED spot.
    """
    check_outputs([solved, solved / "summary.csv"], (path, REPORT))
    output.progress("Valuing the line", 0, None)
    if solved.is_dir():
        found = report_boards(solved, _load, line, group, bb, partial(in_processes, output))
    else:
        found = Policy.load(solved).card_report(line, group=group, bb=bb)
    if path:
        with replacing_text(path) as out:
            write_boards(found, path.suffix.lower().removeprefix("."), out)
        output.notice(f"Wrote {printable(path)}")
    show_boards(output, found)


def _load(path: Path) -> HoldemPolicy:
    return Policy.load(path)._holdem
