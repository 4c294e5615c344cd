"""Hold a game whose states grow with every move to a lower depth.

A state that copies its history makes a line of play cost the square of its length, in time and in
the walk's memory. An endless one would take minutes and tens of gigabytes to reach `max_depth`.
"""

import tracemalloc
from typing import Generic

from cfrc.frontends.walking.moves import ActionT, Rules, StateT
from cfrc_formats.errors import GameError
from cfrc_formats.limits import Limits
from cfrc_formats.memory import size_text

_LEAST_DEPTH = 10_000
_MOST_STATE_BYTES = 32 * 1024
_MOVES_PER_WEIGHING = 101  # a prime, so as not to fall in step with the game's rounds


class GrowthWatch(Generic[StateT, ActionT]):
    """Weighs a state now and then, among those deeper than `depth`."""

    def __init__(self, rules: Rules[StateT, ActionT], limits: Limits) -> None:
        self.depth = max(_LEAST_DEPTH, limits.max_depth // 10)
        self._rules = rules
        self._moves = 0

    def check(self, state: StateT, action: ActionT) -> None:
        """Call this for each move that leads beyond `depth`."""
        self._moves += 1
        if self._moves % _MOVES_PER_WEIGHING != 1:
            return
        # The lesser of two, since the first may have filled some cache of the game's.
        size = min(self._bytes_of_child(state, action) for _ in range(2))
        if size > _MOST_STATE_BYTES:
            raise GameError(
                f"the game is over {self.depth:,} moves deep, with states of {size_text(size)}; "
                "states that large may go a tenth as deep as --max-depth, which raises the limit",
                "too-large",
            )

    def _bytes_of_child(self, state: StateT, action: ActionT) -> int:
        """What the child does not share with its parent."""
        was_tracing = tracemalloc.is_tracing()
        tracemalloc.start()
        try:
            before = tracemalloc.get_traced_memory()[0]
            _child = self._rules.child(state, action)  # kept alive while it is counted
            return tracemalloc.get_traced_memory()[0] - before
        finally:
            if not was_tracing:
                tracemalloc.stop()
