"""`cfrc show`."""

from pathlib import Path

import click

from cfrc.cli.common import PATH, Output, check_outputs, command
from cfrc.cli.views import view_of
from cfrc_runtime.solve.policy import Policy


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
    check_outputs([picture], [solved])
    view_of(policy.pack).show(output, policy, key, player, picture)
