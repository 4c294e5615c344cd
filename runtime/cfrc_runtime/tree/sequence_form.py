"""What each action of an explicit game is worth under given strategies, in NumPy."""

from itertools import pairwise

import numpy as np

from cfrc_formats.arrays import Float64
from cfrc_formats.tree.sequence import SequenceProgram
from cfrc_formats.tree.slots import Slots


def average_strategy(slots: Slots, average: Float64, locks: Float64 | None) -> Float64:
    """[slots] probabilities."""
    if locks is not None:
        average = np.where(slots.totals(locks)[slots.infoset] > 0, locks, average)
    return slots.normalised(average)


def realization_plan(slots: Slots, strategy: Float64) -> Float64:
    """[sequences] the product of the player's own probabilities along each."""
    plan = np.append(strategy, [1.0, 1.0])
    for first, end in pairwise(slots.first[slots.level_start].tolist()):
        plan[first:end] *= plan[slots.parent[slots.infoset[first:end]]]
    return plan


def sweep_up(
    slots: Slots,
    program: SequenceProgram,
    strategy: Float64,
    payoffs: tuple[Float64, Float64],
    best: bool = False,
    locks: Float64 | None = None,
) -> tuple[Float64, Float64]:
    """Counterfactual values of [sequences] and [infosets], given [entries] for each player."""
    plan = realization_plan(slots, strategy)
    value = np.bincount(program.row, payoffs[0] * plan[program.column], len(plan))
    value += np.bincount(program.column, payoffs[1] * plan[program.row], len(plan))
    free = np.full(slots.infosets, best) if locks is None else best & (slots.totals(locks) == 0)
    infosets = np.empty(slots.infosets)
    for first, end in reversed(list(pairwise(slots.level_start.tolist()))):
        own = slice(slots.first[first], slots.first[end])
        starts = slots.first[first:end] - own.start
        mean = np.add.reduceat(strategy[own] * value[own], starts)
        infosets[first:end] = np.where(
            free[first:end], np.maximum.reduceat(value[own], starts), mean
        )
        np.add.at(value, slots.parent[first:end], infosets[first:end])
    return value.astype(np.float64, copy=False), infosets
