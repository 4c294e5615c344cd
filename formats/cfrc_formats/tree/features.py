"""What a network is given at each infoset: OpenSpiel's tensor, and the ids of its actions."""

import numpy as np
from numpy.typing import NDArray

from cfrc_formats.base import Array, Int32, Record
from cfrc_formats.container.section import Section
from cfrc_formats.tree.notation import SummedTensors
from cfrc_formats.tree.slots import Slots

_MOST_ACTIONS = 2**24
_MOST_FLOAT = float(np.finfo(np.float32).max)


class Features(Record):
    tensor: NDArray[np.float32] | SummedTensors  # [infosets, size]
    slot_id: Int32  # [slots] -> action, rising within an infoset
    actions: int  # that the game has in all

    @staticmethod
    def rise(slot_id: Int32, slots: Slots) -> bool:
        rises = np.diff(slot_id) > 0
        rises[slots.first[1:-1] - 1] = True
        return bool(rises.all())

    def to_section(self) -> Section:
        arrays: dict[str, Array] = {"slot_id": self.slot_id}
        if isinstance(self.tensor, SummedTensors):
            arrays |= {"step": self.tensor.step, "step_tensor": self.tensor.of_step}
        else:
            arrays["tensor"] = self.tensor
        return Section("features", arrays, {"actions": self.actions})

    @classmethod
    def from_section(cls, section: Section, slots: Slots) -> "Features":
        actions = section.value("actions", int)
        section.require(actions <= _MOST_ACTIONS, f"there are over {_MOST_ACTIONS:,} actions")
        slot_id = section.indices("slot_id", actions, slots.count)
        section.require(cls.rise(slot_id, slots), "an infoset's actions are out of order")
        if "step" not in section.arrays:
            return cls(section.array("tensor", np.float32, slots.infosets, None), slot_id, actions)
        of_step = section.array(
            "step_tensor", np.float32, None, None, within=(-_MOST_FLOAT, _MOST_FLOAT)
        )
        step = section.indices("step", len(of_step), slots.infosets)
        return cls(SummedTensors(slots, step, of_step), slot_id, actions)
