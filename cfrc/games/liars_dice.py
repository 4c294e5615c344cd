"""Liar's Dice, as a public program: no roll of both players is ever listed."""

from cfrc_formats.base import MOST_NODES, GameError, Limits, size_text
from cfrc_formats.dice.game import DiceGame
from cfrc_formats.summary import DiceSummary

_BYTES_A_LANE = 8  # a regret and an average, in float32
_MOST_BIDS_COUNTED = 60  # beyond that, the count is too long to help


def liars_dice(dice: int = 2, sides: int = 5, *, limits: Limits) -> DiceGame:
    """OpenSpiel's `liars_dice(numdice=dice,dice_sides=sides)`."""
    if min(dice, sides) < 1:
        raise GameError(f"liars_dice needs a die and a side at least, not {dice} and {sides}")
    game = DiceSummary(title=f"liars_dice(dice={dice},sides={sides})", dice=dice, sides=sides)
    if game.bids > _MOST_BIDS_COUNTED:
        raise GameError(
            f"{game.title} has 2^{game.bids + 1} nodes, and needs over 2^{game.bids + 8} bytes; "
            f"cfrc takes at most {MOST_NODES:,} nodes",
            "too-large",
        )
    (size,) = game.sizes
    needed = _BYTES_A_LANE * sum(size.rows) * max(size.widths)
    limits.check_nodes(size.nodes, f"needs {size_text(needed)} ({needed:,} bytes) to solve, with")
    return DiceGame(game)
