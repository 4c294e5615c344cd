"""Put the infosets' tensors, and their actions' ids, in the order of the slots."""

import numpy as np

from cfrc.passes.lay_out_slots import SlotLayout
from cfrc.passes.validate import ValidGame
from cfrc_formats.base import GameError
from cfrc_formats.tree.features import Features


def order_features(game: ValidGame, layout: SlotLayout) -> Features:
    spec, tensors = game.spec, np.asarray(game.spec.infoset_tensors, np.float32)
    if tensors.ndim != 2 or len(tensors) != layout.slots.infosets or spec.action_ids is None:
        raise GameError("infoset_tensors must have a row for each infoset, and needs action_ids")
    ids = spec.action_ids[spec.action[layout.slot_node()]]
    rises = (np.diff(ids) > 0) | (np.diff(layout.slots.infoset) > 0)
    if not (rises.all() and ((ids >= 0) & (ids < spec.action_count)).all()):
        raise GameError(f"an infoset's action ids must rise, and lie below {spec.action_count:,}")
    return Features(tensors[layout.source_infoset], ids.astype(np.int32), spec.action_count)
