"""Locks at the nodes of a public program, and what they make of a stored strategy."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Float64
from cfrc_formats.container.section import LazyArray
from cfrc_formats.public.program import PublicProgram


class NodeLock(NamedTuple):
    street: int
    board: int
    node: int
    # [the actor's hands, actions] a probability, or -1 where the action is free. A hand with a free
    # action has 0 at the others. A rule takes an action that is not free to be worth the mean.
    imposed: Float64


def obeying(imposed: Float64, weights: Float64) -> Float64:
    """[hands, actions] weights under `NodeLock.imposed`. No hand's are all 0."""
    weights = np.where(imposed < 0, weights, imposed)
    return np.where(weights.any(axis=1, keepdims=True), weights, imposed < 0)


def with_locks(
    program: PublicProgram, locks: Iterable[NodeLock], part: LazyArray, street: int, player: int
) -> LazyArray:
    """That part of a strategy, with the locks as plain play."""
    tree = program.streets[street].tree
    here = [at for at in locks if at.street == street and tree.kind[at.node] == player]
    if not here:
        return part
    rows = part.whole().copy()
    for _, board, node, imposed in here:
        (hands,) = program.lanes(street, player, slice(board, board + 1))
        lanes, first = np.flatnonzero(hands >= 0), tree.first_row[node]
        cells = board, slice(first, first + imposed.shape[1]), lanes
        rows[cells] = obeying(imposed[hands[lanes]], rows[cells])
    return LazyArray.of(rows)
