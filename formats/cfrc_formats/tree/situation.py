"""What a user has changed in an explicit game since it was compiled."""

import numpy as np

from cfrc_formats.arrays import Float64, Record
from cfrc_formats.container.section import Section
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.leaves import MOST_PAYOFF, read_root
from cfrc_formats.tree.slots import Slots


class TreeSituation(Record):
    """None stands for what was compiled."""

    payoffs: Float64 | None = None  # [leaves] player 0's
    root: Float64 | None = None  # [root branches] probability
    locks: Float64 | None = None  # [slots] probability; all 0 in an infoset that is free

    @property
    def changes_leaves(self) -> bool:
        return self.payoffs is not None or self.root is not None

    def to_section(self) -> Section:
        changed = {name: array for name, array in vars(self).items() if array is not None}
        return Section("situation", changed, required=True)

    @classmethod
    def from_section(
        cls, section: Section, game: TreeSummary, slots: Slots, branches: int | None
    ) -> "TreeSituation":
        payoffs = root = locks = None
        if "payoffs" in section.arrays:
            payoffs = section.numbers("payoffs", game.leaves, within=(-MOST_PAYOFF, MOST_PAYOFF))
        if "root" in section.arrays:
            root = read_root(section, branches)
        if "locks" in section.arrays:
            locks = section.numbers("locks", game.slots, within=(0, 1))
            totals = slots.totals(locks)
            section.require(
                ((totals == 0) | (np.abs(totals - 1) < 1e-6)).all(), "a lock does not sum to 1"
            )
        return cls(payoffs, root, locks)
