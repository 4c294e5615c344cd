"""Pass 7: count the game. Each engine's `MemoryPlan` follows from these counts and the options."""

import numpy as np

from cfrc.passes.validate import ValidGame
from cfrc_formats import Strings
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.sequence import SequenceProgram
from cfrc_formats.tree.slots import Slots


def plan_memory(
    game: ValidGame, slots: Slots, leaves: Leaves, program: SequenceProgram
) -> TreeSummary:
    first_slots = int(slots.first[slots.split])
    return TreeSummary(
        title=Strings.of([game.spec.title])[0],
        nodes=len(game.spec.parent),
        leaves=len(leaves.payoff),
        depth=int(game.shape.depth.max()),
        infosets=(slots.split, slots.infosets - slots.split),
        sequences=(first_slots + 1, slots.count - first_slots + 1),
        entries=len(program.row),
        nonzeros=int(np.count_nonzero(program.coefficients.payoff)),
        constant_sum=game.constant_sum,
        payoff_range=(float(leaves.payoff.min()), float(leaves.payoff.max())),
    )
