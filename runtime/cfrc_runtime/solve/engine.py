"""The few operations that every engine has. Stopping, saving and reporting are written above."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from cfrc_formats.arrays import Float64
from cfrc_formats.container.section import LazyArray

State = Mapping[str, LazyArray]  # named as in `cfrc_formats.solution`

# Smaller regrets and totals count as 0, which keeps the arithmetic clear of slow denormals.
# Payoffs are scaled to about 1 first, so this does not depend on a game's units.
TINY = {"float32": 1e-30, "float64": 1e-290}
# Actions that are exactly as good can differ by rounding, and regret matching would turn that
# speck into a pure strategy. Regrets under this share of the payoffs at stake count as none.
TIE = {"float32": 0.0, "float64": 1e-15}

_HALVES = np.array([0.5, 0.5])


class Engine(Protocol):
    """Iterates one or more instances of a game in step."""

    name: str  # "fused" or "dataflow"
    device: str  # as torch names it
    allocated: int  # bytes
    # Whether payoffs of 0 take part in the sums. That moves their rounding, so a state records it.
    schedules_zeros: bool

    @property
    def path(self) -> str:
        """How it runs on its device, for people."""

    def load(self, inputs: Sequence[Any]) -> None:
        """Take each instance's payoffs, ranges and locks, in place."""

    def reset(self) -> None:
        """Forget all iterations."""

    def run(self, done: int, count: int) -> None:
        """Run the `count` iterations after `done`, within one rule window, and wait for them."""

    def values(self) -> Float64:
        """[instances] player 0's payoff under the average strategies."""

    def exploitabilities(self) -> Float64:
        """[instances] half the sum of what best responses gain against the average strategies."""

    def export_state(self, instance: int) -> State:
        """Valid until the next iteration."""

    def import_state(self, state: State) -> None:
        """Overwrite those parts of the only instance's state that are given."""


def exploitability(best_responses: Float64) -> Float64:
    """[instances] from [instances, 2] zero-sum payoffs. Only rounding can make it negative."""
    half_sum: Float64 = np.maximum(best_responses @ _HALVES, 0)
    return half_sum
