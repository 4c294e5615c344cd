"""The numbers of one instance of an explicit game, as every engine for trees takes them."""

from dataclasses import dataclass

import numpy as np

from cfrc_formats.arrays import Array, Float64
from cfrc_formats.programs.leaves import Leaves

LOCKED = -1.0


@dataclass(frozen=True, eq=False)
class TreeInputs:
    """Payoffs are in units of `scale`, a power of two, so that float32 holds any game."""

    scale: float
    payoff: Float64  # [entries]
    # [infosets] play is uniform unless the positive regrets sum to more than this; or LOCKED
    threshold: Float64
    start: Float64  # [slots] the first strategy: uniform, or the lock
    leaves: Leaves | None  # unscaled; None while payoffs and ranges are the compiled ones

    def signed_payoffs(self, dtype: str) -> Array:
        """What `Forest.term_payoff` indexes, then a 1 and a 0 for sums and padding."""
        return np.concatenate([self.payoff, -self.payoff, [1, 0]], dtype=dtype)
