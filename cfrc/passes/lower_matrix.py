"""A matrix game's only pass. It lists no node: its A is the matrix itself."""

from dataclasses import replace
from itertools import accumulate, chain
from operator import mul

import numpy as np

from cfrc.frontends.matrix import Matrix
from cfrc.passes.choose_keys import choose_keys
from cfrc.passes.lay_out_slots import lay_out_slots
from cfrc.passes.plan_memory import plan_memory
from cfrc.passes.validate import constant_sum, validate
from cfrc_formats.base import (
    CHANCE,
    LEAF,
    GameError,
    GameSpec,
    Limits,
    Record,
    Strings,
    offsets,
    owners,
)
from cfrc_formats.base.limits import check_players
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.labels import Labels
from cfrc_formats.tree.leaves import MOST_PAYOFF
from cfrc_formats.tree.sequence import MatrixProgram
from cfrc_formats.tree.slots import Slots


class Lowered(Record):
    summary: TreeSummary
    slots: Slots
    program: MatrixProgram
    labels: Labels


def lower_matrix(matrix: Matrix, limits: Limits, general: bool) -> Lowered:
    shape, payoffs = matrix.payoffs.shape[1:], matrix.payoffs.reshape(len(matrix.payoffs), -1)
    limits.check_nodes(nodes := 1 + sum(accumulate(shape, mul)), "has")

    def describe(cell: int) -> str:
        return f"the cell {list(map(int, np.unravel_index(cell, shape)))}"

    if not -MOST_PAYOFF <= payoffs.min() <= payoffs.max() <= MOST_PAYOFF:
        cell = describe(int((np.abs(payoffs) <= MOST_PAYOFF).all(axis=0).argmin()))
        raise GameError(f"{cell} has a payoff that is not a number within {MOST_PAYOFF:g}")
    check_players(len(shape), general)
    total = 0.0 if matrix.zero_sum else constant_sum(payoffs, general, describe)
    program = MatrixProgram.of(shape, payoffs if total is None else payoffs[0])
    choices = replace(validate(_choices(matrix), limits, general=True), constant_sum=total)
    layout = lay_out_slots(choices)
    summary = plan_memory(choices, layout.slots, program.coefficients.payoff, program)
    summary = replace(summary, nodes=nodes, depth=len(shape), dense=True)
    return Lowered(summary, layout.slots, program, choose_keys(choices, layout).labels)


def _choices(matrix: Matrix) -> GameSpec:
    """A small tree with the same infosets, actions and labels: chance picks who moves."""
    players, start = len(matrix.players), offsets(np.array(matrix.payoffs.shape[1:]) + 1)
    player = np.append(-1, owners(start))  # [nodes]
    decides = np.isin(np.arange(len(player)), start[:-1] + 1)
    return GameSpec(
        parent=np.append(-1, np.where(decides, 0, start[player] + 1)[1:]),
        actor=np.append(CHANCE, np.where(decides, player, LEAF)[1:]),
        infoset=np.where(decides, player, -1),
        action=np.arange(len(player), dtype=np.int32) - 1,
        probability=np.full(len(player), 1 / players),
        payoffs=np.zeros((start[-1] - players, players)),
        infoset_labels=Strings.of(matrix.players),
        infoset_numbers=np.ones(players, np.int64),
        action_labels=Strings.of(chain.from_iterable(["", *own] for own in matrix.actions)),
        title=matrix.title,
        players=matrix.players,
    )
