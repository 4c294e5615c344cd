"""Cut branches off an expanded spot."""

from dataclasses import replace

import numpy as np

from cfrc_formats.base.arrays import Array, Bool, Int32
from cfrc_formats.base.game import LEAF, GameSpec
from cfrc_formats.base.runs import offsets
from cfrc_formats.base.strings import Strings


def prune(game: GameSpec, nodes: Array) -> GameSpec:
    """Without these nodes, all that is below them, and the infosets that are left empty."""
    cut = np.zeros(len(game.parent), np.bool_)
    cut[nodes] = True
    while (more := cut[game.parent[1:]] & ~cut[1:]).any():  # one level at a time
        cut[1:] |= more
    kept, labels = ~cut, game.infoset_labels
    infoset = game.infoset[kept]
    used = np.bincount(infoset[infoset >= 0], minlength=len(labels)) > 0
    lengths = np.diff(labels.start)
    return replace(
        game,
        parent=_renumbered(game.parent[kept], kept),
        actor=game.actor[kept],
        infoset=_renumbered(infoset, used),
        action=game.action[kept],
        probability=game.probability[kept],
        payoffs=game.payoffs[kept[game.actor == LEAF]],
        infoset_labels=Strings(labels.text[used.repeat(lengths)], offsets(lengths[used])),
        infoset_numbers=game.infoset_numbers[used],
    )


def _renumbered(numbers: Int32, kept: Bool) -> Int32:
    """-1 stays."""
    return np.append(np.cumsum(kept) - 1, -1).astype(np.int32)[numbers]
