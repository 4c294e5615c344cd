"""Where a hand stands: at the table, and in the strategy that is being followed."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from cfrc_formats.base import Float64, NotFoundError, Record
from cfrc_formats.poker.lines import Place, next_word, walk
from cfrc_formats.poker.streets import FOLD, action_name, spelled
from cfrc_formats.public.program import DEAL, FOLDED
from cfrc_runtime.poker.policy import HoldemPolicy, SpotPlay
from cfrc_runtime.public.meetings import Meetings
from cfrc_runtime.search.poker.betting import Round
from cfrc_runtime.search.translation import read_as


class Plan(Record):
    """A blueprint, or a subgame that has been solved again and so is the blueprint of the next."""

    play: SpotPlay
    words: tuple[str, ...]  # the line from the game's root to its own
    dealt: tuple[
        Float64, Float64
    ]  # [player][hands] the starting weights, of which the largest is 1
    weights: tuple[Float64, Float64]  # those, times the reach at its root
    chance: float  # of the cards before its root, over the weight of the game's pairs of hands
    blind: int  # as in `Round`, on its first street

    @classmethod
    def of(cls, policy: HoldemPolicy) -> "Plan":
        oop, ip = (weights / weights.max() for weights in policy.situation.weights)
        pairs = float(oop @ Meetings.of(policy.program.public, 1) @ ip)
        blind = max(1, *policy.program.stakes.blinds)
        return cls(policy, (), (oop, ip), (oop, ip), 1 / pairs, blind)

    @property
    def start(self) -> "Position":
        return Position(self, self.words, walk(self.play.program, "")[0])


class Stray(Record):
    """An action that the tree lacks."""

    place: Place  # where it was taken
    before: Round  # at the table
    share: Fraction  # of the pot


class Position(Record):
    plan: Plan
    words: tuple[str, ...]  # the real line from the game's root
    place: Place  # in the plan's tree, where bets that it lacks have been translated
    drift: Round | None = None  # the real betting, once that differs from the place's
    stray: Stray | None = None  # the last action, if it was one

    @cached_property
    def in_tree(self) -> Round:
        place = self.place
        return Round.at(place.program, place.street, place.node, self.plan.blind)

    @property
    def real(self) -> Round:
        return self.drift or self.in_tree

    @property
    def legal(self) -> list[str]:
        """With only the least and the largest bet."""
        stakes = self.place.program.stakes
        if stakes.limit or self.real.kind >= FOLDED:
            return self.place.actions * (self.real.kind < FOLDED)
        return self.real.legal(stakes.cents)

    @property
    def where(self) -> str:
        return f"after {' '.join(self.words)!r}" if self.words else "at the root"

    def weights(self) -> tuple[Float64, Float64]:
        """[player][hands] the starting weights, times the reach."""
        reaches = self.plan.play.reaches(walk(self.place.program, self.place.line))
        return self.plan.weights[0] * reaches[0], self.plan.weights[1] * reaches[1]

    def after(self, word: str, draw: Callable[[], float]) -> "Position":
        """`draw` gives a number from 0 to 1, and is called once for a legal bet off the tree."""
        if self.real.kind == DEAL:
            return self._dealt(word)
        if self.real.kind >= FOLDED:
            raise NotFoundError(f"{word!r} is not an action {self.where}: the hand is over")
        stakes, word = self.place.program.stakes, spelled(word)
        if not self.drift and (word in self.place.actions or stakes.limit):
            place = self.place.after(word)
            return Position(self.plan, (*self.words, place.words[-1]), place)
        if (action := self.real.read(word, stakes.cents)) is None:
            legal = self.legal
            if len(self.real.bets) > 1:
                legal[-2:] = [f"{legal[-2]} to {legal[-1]} in steps of {stakes.amount(1)}"]
            raise NotFoundError(
                f"{word!r} is not an action {self.where}: the legal actions are {', '.join(legal)}"
            )
        following = self.taking(action, self._translated(action, draw))
        if action < 0 and self.drift:
            return following
        return replace(following, stray=Stray(self.place, self.real, self.real.share(action)))

    def after_next(self, words: list[str], draw: Callable[[], float]) -> "Position":
        """It takes an action off the list, or a deal, whose cards may be written apart."""
        place = self.closed() if self.real.kind == DEAL else self.place
        return self.after(next_word(place, words), draw)

    def taking(self, action: int, in_tree: str | None) -> "Position":
        """After a real action, and the one in the tree that stands for it, if there is any."""
        words = *self.words, action_name(action, self.place.program.stakes.cents)
        place = self.place.after(in_tree) if in_tree else self.place
        return Position(self.plan, words, place, self.real.after(action))

    def options(self) -> dict[str, int]:
        """The tree's actions, if it is the same player's turn there."""
        betting = self.place.program.betting[self.place.street]
        nodes = betting.children[self.place.node] * (self.place.actor == self.real.kind)
        return {betting.name(node): int(betting.action[node]) for node in nodes}

    def _translated(self, action: int, draw: Callable[[], float]) -> str | None:
        options = {word: each for word, each in self.options().items() if each != FOLD}
        if action == FOLD or not options:
            return None
        shares = [float(self.in_tree.share(each)) for each in options.values()]
        size = (
            np.inf if action == self.real.stack and self.drift else float(self.real.share(action))
        )
        return list(options)[read_as(size, shares, draw()) if action > 0 else 0]

    def closed(self) -> Place:
        """The real betting may end before the tree's does."""
        place = self.place
        while going_on := [each for each in place.actions if each != "f"]:
            place = place.after(going_on[0])
        return place

    def _dealt(self, word: str) -> "Position":
        place = self.closed().after(word)
        drift = self.drift and self.drift.dealt(place.program.betting[place.street])
        return Position(self.plan, (*self.words, place.words[-1]), place, drift)
