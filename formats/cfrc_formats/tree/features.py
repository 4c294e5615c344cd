"""What a network is given at each infoset: OpenSpiel's tensor, and the ids of its actions."""

import numpy as np
from numpy.typing import NDArray

from cfrc_formats.base import Int32, Record
from cfrc_formats.container.section import Section
from cfrc_formats.tree.slots import Slots

_MOST_ACTIONS = 2**24


class Features(Record):
    tensor: NDArray[np.float32]  # [infosets, size]
    slot_id: Int32  # [slots] -> action, rising within an infoset
    actions: int  # that the game has in all

    def to_section(self) -> Section:
        arrays = {"tensor": self.tensor, "slot_id": self.slot_id}
        return Section("features", arrays, {"actions": self.actions})

    @classmethod
    def from_section(cls, section: Section, slots: Slots) -> "Features":
        actions = section.value("actions", int)
        section.require(actions <= _MOST_ACTIONS, f"there are over {_MOST_ACTIONS:,} actions")
        slot_id = section.indices("slot_id", actions, slots.count)
        rises = (np.diff(slot_id) > 0) | (np.diff(slots.infoset) > 0)
        section.require(rises.all(), "an infoset's actions are out of order")
        return cls(section.array("tensor", np.float32, slots.infosets, None), slot_id, actions)
