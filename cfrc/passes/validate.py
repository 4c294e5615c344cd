"""Pass 1: refuse a game that is not well formed, two-player, constant-sum and of perfect recall."""

from dataclasses import dataclass

import numpy as np

from cfrc.passes.well_formed import (
    Shape,
    check_well_formed,
    describe_infoset,
    describe_node,
    refuse,
)
from cfrc_formats.arrays import Int16, Int32
from cfrc_formats.game import LEAF, GameSpec
from cfrc_formats.limits import Limits
from cfrc_runtime.devices.cpu.jit import jit

SUM_TOLERANCE = 1e-9  # of the largest absolute payoff


@dataclass(frozen=True, eq=False)
class ValidGame:
    spec: GameSpec
    shape: Shape
    last_move: Int32  # [2, nodes] -> the node just after that player's last action; 0 if none
    constant_sum: float


def validate(game: GameSpec, limits: Limits) -> ValidGame:
    limits.check_nodes(len(game.parent), "has")
    limits.check_label_bytes(len(game.infoset_labels.text) + len(game.action_labels.text))
    game, shape = check_well_formed(game)
    limits.check_depth(int(shape.depth.max()))
    if len(game.players) != 2:
        refuse(f"cfrc solves games of two players, and this has {len(game.players)}", "players")
    constant_sum = _constant_sum(game)
    last_move = _last_moves(game.parent, game.actor)
    _check_recall(game, shape, last_move)
    return ValidGame(game, shape, last_move, constant_sum)


def _constant_sum(game: GameSpec) -> float:
    sums = game.payoffs[:, 0] + game.payoffs[:, 1]
    tolerance = SUM_TOLERANCE * max(game.payoffs.max(), -game.payoffs.min())
    if (differs := np.abs(sums - sums[0]) > tolerance).any():
        leaf, nodes = differs.argmax(), np.flatnonzero(game.actor == LEAF)
        refuse(
            f"the game is not constant-sum: the payoffs add up to {sums[0]:.12g} at "
            f"{describe_node(game, nodes[0])}, and to {sums[leaf]:.12g} at "
            f"{describe_node(game, nodes[leaf])}",
            "general-sum",
        )
    return 0.0 if abs(sums[0]) <= tolerance else float(sums[0])


@jit
def _last_moves(parent: Int32, actor: Int16) -> Int32:
    last = np.zeros((2, len(parent)), np.int32)
    for node in range(1, len(parent)):
        for player in range(2):
            last[player, node] = (
                node if actor[parent[node]] == player else last[player, parent[node]]
            )
    return last


def _check_recall(game: GameSpec, shape: Shape, last_move: Int32) -> None:
    """All nodes of an infoset must follow the same action of the same infoset of their player."""
    nodes = np.flatnonzero(game.actor >= 0)
    first = shape.first_node[game.infoset[nodes]]
    move, first_move = (last_move[game.actor[nodes], at] for at in (nodes, first))
    # The root's parent, -1, indexes the last node: a leaf, whose infoset of -1 matches no other.
    forgets = game.infoset[game.parent[move]] != game.infoset[game.parent[first_move]]
    forgets |= shape.position[move] != shape.position[first_move]
    if forgets.any():
        at = forgets.argmax()
        refuse(
            f"the game has imperfect recall: {describe_infoset(game, nodes[at])} holds "
            f"{describe_node(game, first[at])} and {describe_node(game, nodes[at])}, "
            "which follow different moves of that player",
            "imperfect-recall",
        )
