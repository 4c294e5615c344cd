"""One more decision above a public program's root: whether, or as which hand, to enter it.

A hand that enters gets the root's value, and otherwise the value that it is promised. The decision
learns by the engine's rule, which must be of CFR's family, and sets the player's reach at the root.
"""

import numpy as np

from cfrc_formats.base import Float64, Int16, Record
from cfrc_runtime.rules.trace import Trace

# The rows of an engine's buffer `gadget`, each with a lane for every hand. After them come two for
# each of the rule's states: of entering, and of stopping.
ROWS = "REACH", "MEAN_REACH", "MEAN_WEIGHT", "SHARE", "PROMISED", "WORTH", "FIRST_STATE"
REACH, MEAN_REACH, MEAN_WEIGHT, SHARE, PROMISED, WORTH, FIRST_STATE = range(len(ROWS))
TREMBLE = 1e-8  # with which every hand enters, so that the other player learns even if none would


class Gadget(Record):
    player: int  # who decides
    promised: Float64  # [hands] as `PublicEngine.root_values` counts
    # [hands] what a hand's gain over the promise is multiplied by, and so its reach; 0 to stay out
    worth: Float64
    picks_hand: bool  # whether all hands are the actions of one decision, which cannot stop


def first_rows(gadget: Gadget, hand: Int16, unit: float, rule: Trace) -> Float64:
    """[rows, width] from [width] -> hand, and what an engine's value of 1 is worth."""
    rows = np.zeros((FIRST_STATE + 2 * len(rule.states), len(hand)))
    rows[PROMISED], rows[WORTH] = gadget.promised[hand] / unit, gadget.worth[hand] * (hand >= 0)
    takes_part = rows[WORTH] > 0
    rows[SHARE] = takes_part / (takes_part.sum() if gadget.picks_hand else 2)
    rows[REACH] = rows[MEAN_REACH] = rows[SHARE] * rows[WORTH]
    return rows
