"""Pass 7: count the game. Every buffer's size follows from these counts and the options."""

from dataclasses import dataclass

import numpy as np

from cfrc.passes.validate import ValidGame
from cfrc_formats.strings import Strings
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.leaves import Leaves
from cfrc_formats.tree.sequence import SequenceProgram
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.solve import memory_plan


@dataclass(frozen=True)
class Sizes:
    summary: TreeSummary
    fused: memory_plan.MemoryPlan  # with the default options, as is the next
    dataflow: memory_plan.MemoryPlan


def plan_memory(game: ValidGame, slots: Slots, leaves: Leaves, program: SequenceProgram) -> Sizes:
    first_slots = int(slots.first[slots.split])
    summary = TreeSummary(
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
    return Sizes(
        summary,
        memory_plan.plan_memory(summary),
        memory_plan.plan_memory(summary, engine="dataflow"),
    )
