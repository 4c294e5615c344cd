"""Refuse a game that is too large without walking it.

A probe goes down the tree a level at a time and keeps a uniform sample of each level, which gives
an unbiased estimate of the number of nodes. With a sample of one this is Knuth's estimator; wider
samples (Rubinstein's stochastic enumeration) also follow long thin lines of play.

On a lopsided tree an estimate can be off by any factor, so estimates are never compared with the
limit directly. They settle bets on "the game is over the limit" instead. If it is not, the bets
are at best fair, and by Ville's inequality the chance that they ever multiply the first stake by
`_PROOF` is at most 1 / `_PROOF`, whatever the shape of the tree and however many probes are made.
"""

import math
import random
import tracemalloc
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Generic

import numpy as np

from cfrc.frontends.walking.moves import GAME_FAILURES, ActionT, Rules, StateT, moves_at, refusal
from cfrc_formats.base import MOST_NODES, GameError, Limits, size_text

_PROOF = 1e9
# Shares of wealth put on each probe. The bold one wins fast on even trees, and the timid one
# survives the many low estimates of lopsided trees.
_STAKES = np.array([0.5, 0.02])
# A probe stops at this many times the limit. Stopping only lowers an estimate, which is safe.
_FAR_OVER = 1e3 * _PROOF
# Listing this many actions costs about as much as visiting a state.
_ACTIONS_PER_VISIT = 32
_LEAST_DEPTH = 10_000
_MOST_STATE_BYTES = 32 * 1024
_MOVES_PER_WEIGHING = 101  # a prime, so as not to fall in step with the game's rounds

# The actions that reach a state, as a linked list from the last: (earlier ones, action).
Trail = tuple["Trail[ActionT]", ActionT] | None


class Prober(Generic[StateT, ActionT]):
    """Seeded probes of one game, each a state wider than the last."""

    def __init__(self, rules: Rules[StateT, ActionT], root: StateT, limits: Limits) -> None:
        self._rules = rules
        self._root = root
        self._limits = limits
        self._growth = GrowthWatch(rules, limits)
        self._most_nodes = max(1, min(limits.max_nodes, MOST_NODES))
        self._random = random.Random(0)
        self._estimates: list[float] = []
        self._wealth = np.ones(len(_STAKES))  # [stakes]
        self._visits = 0
        self._saw_everything = False

    def estimate(self) -> float:
        """Of the number of nodes, to the two digits that it is good for."""
        mean = sum(self._estimates) / len(self._estimates)
        unit = 10.0 ** (math.floor(math.log10(mean)) - 1)
        return math.ceil(mean / unit) * unit

    def spend(self, visits: int) -> None:
        """Probe until this many states have been visited in all, or the game is refused."""
        while self._visits < visits and not self._saw_everything:
            estimate = self._probe(width=len(self._estimates) + 1)
            self._estimates.append(estimate)
            odds = estimate / self._most_nodes
            self._wealth *= 1 - _STAKES + _STAKES * odds
            if self._wealth.mean() >= _PROOF:
                how = "at least" if odds > _FAR_OVER else "about"
                self._limits.check_nodes(self.estimate(), f"has, going by random probes, {how}")

    def _probe(self, width: int) -> float:
        """Estimate the number of nodes. What the probe really meets is held to the limits too."""
        level: list[tuple[StateT, Trail[ActionT]]] = [(self._root, None)]
        weight = estimate = 1.0  # each state in `level` stands for `weight` nodes
        nodes_met, depth = 1, 0
        label_hashes: set[int] = set()  # not the labels: an endless game's can be huge
        label_bytes = 0
        while level and estimate <= _FAR_OVER * self._most_nodes:
            self._limits.check_depth(depth)
            menus = []  # [level] each state's actions
            for state, trail in level:
                actions, label = self._inspect(state, trail)
                menus.append(actions)
                if hash(label) not in label_hashes:
                    label_hashes.add(hash(label))
                    label_bytes += len(label)
            starts = list(accumulate(map(len, menus), initial=0))
            children = starts[-1]
            self._visits += len(level) + children // _ACTIONS_PER_VISIT
            nodes_met += children
            self._limits.check_nodes(nodes_met)
            self._limits.check_label_bytes(label_bytes)
            estimate += weight * children
            picks: Sequence[int] = range(children)
            if children > width:
                picks = self._random.sample(picks, width)
                weight *= children / width
            depth += 1
            above, level = level, []
            for pick in picks:
                at = bisect_right(starts, pick) - 1
                level.append(self._descend(*above[at], menus[at][pick - starts[at]], depth))
        self._saw_everything = weight == 1 and not level
        return estimate

    def _inspect(self, state: StateT, trail: Trail[ActionT]) -> tuple[Sequence[ActionT], str]:
        """A state's actions and infoset label, each empty where it has none."""
        rules = self._rules
        try:
            actor = rules.actor(state)
            return moves_at(rules, state, actor), rules.infoset(state) if actor >= 0 else ""
        except GAME_FAILURES as error:
            raise refusal(rules, error, state, _path(trail)) from error

    def _descend(
        self, state: StateT, trail: Trail[ActionT], action: ActionT, depth: int
    ) -> tuple[StateT, Trail[ActionT]]:
        try:
            if depth > self._growth.depth:
                self._growth.check(state, action)
            return self._rules.child(state, action), (trail, action)
        except GAME_FAILURES as error:
            raise refusal(self._rules, error, state, _path(trail)) from error


class GrowthWatch(Generic[StateT, ActionT]):
    """Holds a game whose states grow with every move to a lower depth, by weighing a few.

    A state that copies its history makes a line of play cost the square of its length. An endless
    one would take minutes and tens of gigabytes to reach `max_depth`.
    """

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


def _path(trail: Trail[ActionT]) -> list[ActionT]:
    path = []
    while trail is not None:
        trail, action = trail
        path.append(action)
    return path[::-1]
