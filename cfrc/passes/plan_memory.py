"""Pass 7: count the game. Each engine's `MemoryPlan` follows from these counts and the options."""

import numpy as np

from cfrc.passes.validate import ValidGame
from cfrc_formats.base import Float64, Strings
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.factored import Program
from cfrc_formats.tree.slots import Slots


def plan_memory(game: ValidGame, slots: Slots, payoff: Float64, program: Program) -> TreeSummary:
    """`payoff` is [payers, leaves]."""
    payoffs = np.atleast_2d(payoff)
    low, high, *others = (
        np.column_stack([payoffs.min(axis=1), payoffs.max(axis=1)]).ravel().tolist()
    )
    return TreeSummary(
        title=Strings.of([game.spec.title])[0],
        nodes=len(game.spec.parent),
        leaves=payoffs.shape[1],
        depth=int(game.shape.depth.max()),
        infosets=tuple(np.diff(slots.player_start).tolist()),
        sequences=tuple((np.diff(slots.first[list(slots.player_start)]) + 1).tolist()),
        entries=len(program.coefficients.chance),
        nonzeros=int(np.count_nonzero(program.coefficients.pays())),
        constant_sum=game.constant_sum,
        payoff_range=(low, high),
        other_ranges=tuple(others),
    )
