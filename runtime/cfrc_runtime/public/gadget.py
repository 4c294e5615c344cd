"""One more decision above a public program's root: whether, or as which hand, to enter it.

A hand that enters gets the root's value, and otherwise the value that it is promised. The decision
learns by the engine's rule, which must be of CFR's family, and sets the player's reach at the root.
"""

import numpy as np

from cfrc_formats.base import Array, Float64, Int16, Record
from cfrc_runtime.devices.arrays import Library
from cfrc_runtime.rules.to_arrays import ArrayRun
from cfrc_runtime.rules.trace import FADE, MEAN, TINY, VALUE, Trace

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


def learn(rows: Array, values: Array, picks_hand: bool, rule: Trace, factors: Float64) -> None:
    """One iteration on the host, from the root's [width] values. gadget.cuh does the same."""
    rows[MEAN_WEIGHT] = rows[MEAN_WEIGHT, 0] * factors[FADE] + 1
    rows[MEAN_REACH] += (rows[REACH] - rows[MEAN_REACH]) / rows[MEAN_WEIGHT]

    gains = np.zeros((2, len(values)), rows.dtype)  # of entering, and of stopping
    gains[0] = (values - rows[PROMISED]) * rows[WORTH]
    mean = rows[SHARE] * gains[0]
    if picks_hand:
        mean = mean.sum() * (rows[WORTH] > 0)
    states = rows[FIRST_STATE:].reshape(-1, *gains.shape)
    given = {VALUE: lambda: gains, MEAN: lambda: mean}
    run = ArrayRun(rule, Library(), ..., 1, given, states, factors.astype(rows.dtype))
    *stored, weights = (run[step] for step in rule.outputs)
    states[...] = stored
    total = weights[0].sum() if picks_hand else weights[0] + weights[1]
    np.divide(weights[0], total, out=rows[SHARE], where=total > TINY[rows.dtype.name])
    rows[REACH] = (rows[SHARE] + TREMBLE) * rows[WORTH]
