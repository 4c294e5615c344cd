"""`cfrc evaluate`."""

from pathlib import Path

import click

import cfrc_runtime
from cfrc.cli.common import PATH, Output, command, facts
from cfrc.views.text import number
from cfrc_formats.summary import HoldemSummary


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
    is_spot = isinstance(game.summary, HoldemSummary)
    unit, whose, whole = (" chips", "OOP", "pot") if is_spot else ("", "player 0", "payoff range")
    relative = f"{score.exploitability_percent:.3g}% of the {whole}"
    shown = {
        "value": f"{number(score.value)}{unit} for {whose}",
        "exploitability": f"{number(score.exploitability, '.4g')}{unit} ({relative})",
    }
    output.result(vars(score), facts(shown))
