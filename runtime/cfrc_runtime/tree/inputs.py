"""The numbers of one instance of an explicit game, as every engine for trees takes them."""

from dataclasses import dataclass

from cfrc_formats.arrays import Float64
from cfrc_formats.tree.leaves import Leaves

LOCKED = -1.0


@dataclass(frozen=True, eq=False)
class TreeInputs:
    """Payoffs are in units of `scale`, a power of two, so that float32 holds any game."""

    scale: float
    payoff: Float64  # [entries]
    chance: Float64  # [entries] as in Coefficients
    # [infosets] play is uniform unless the positive regrets sum to more than this; or LOCKED
    threshold: Float64
    start: Float64  # [slots] the first strategy: uniform, or the lock
    leaves: Leaves | None  # unscaled; None while payoffs and ranges are the compiled ones

    def own_payoffs(self, constant_sum: float) -> tuple[Float64, Float64]:
        """[entries] for each player, in the game's units."""
        first = self.payoff * self.scale
        return first, constant_sum * self.chance - first
