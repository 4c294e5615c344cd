"""Pass 5: multiply chance into the leaves, so that no iteration touches it again."""

import numpy as np

from cfrc.passes.validate import ValidGame
from cfrc_formats.base import CHANCE, LEAF, Float64, Int32
from cfrc_formats.tree.leaves import Leaves
from cfrc_runtime.devices.cpu.jit import jit


def fold_chance(game: ValidGame) -> Leaves:
    """The root's own probabilities stay apart, so that new ranges can replace them."""
    spec = game.spec
    chance_root = bool(spec.actor[0] == CHANCE)
    starts_branch = game.shape.depth == int(chance_root)
    is_leaf = spec.actor == LEAF
    payoff = spec.payoffs.T if game.constant_sum is None else spec.payoffs[:, 0]
    return Leaves(
        payoff=np.add(payoff, 0.0, order="C"),  # a copy without negative zeros
        chance=_products(spec.parent, spec.probability, chance_root)[is_leaf],
        branch=np.cumsum(starts_branch, dtype=np.int32)[is_leaf] - 1,
        root=spec.probability[starts_branch],
        chance_root=chance_root,
    )


@jit
def _products(parent: Int32, probability: Float64, skip_root: bool) -> Float64:
    product = np.ones(len(parent))
    for node in range(1, len(parent)):
        if parent[node] > 0 or not skip_root:
            product[node] = product[parent[node]] * probability[node]
    return product
