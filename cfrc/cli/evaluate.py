"""`cfrc evaluate`."""

from pathlib import Path

import click

import cfrc_runtime
from cfrc.cli.common import PATH, Output, command, facts
from cfrc.cli.views import view_of


@command
@click.argument("pack", type=PATH)
@click.argument("strategy", type=PATH)
def evaluate(output: Output, pack: Path, strategy: Path) -> None:
    """Score a strategy in PACK's game, with its saved payoffs, ranges and locks.

    STRATEGY is a solved pack, or a .json or .csv file like those of `cfrc export`.
    """
    game = cfrc_runtime.Pack.load(pack)
    output.progress("Evaluating", 0, None)
    score = cfrc_runtime.evaluate(game, strategy)
    record = vars(score) | {"exploitability_mbb": view_of(game).in_mbb(score.exploitability)}
    output.result(record, facts(view_of(game).result_facts(*vars(score).values())))
