"""What follows a position, as a spot of its own with the table's suits and amounts."""

from dataclasses import replace

import numpy as np

from cfrc_formats.base import Float64, Int16
from cfrc_formats.poker.lines import Place, find_place
from cfrc_formats.poker.program import Lock, SpotProgram
from cfrc_formats.poker.situation import moved_cards
from cfrc_formats.poker.streets import ENTER, Betting
from cfrc_runtime.search.poker.betting import Added, grow
from cfrc_runtime.search.poker.position import Position


class Subgame:
    def __init__(self, position: Position, added: Added) -> None:
        self.position, stray = position, position.stray
        self.entry = place = stray.place if stray else position.place  # where values are promised
        whole, real = place.program, position.real
        self.live = [np.flatnonzero(place.live(player)) for player in (0, 1)]  # -> whole's hand
        self.has_same_tree = not (position.drift or added.any)
        if self.has_same_tree:
            betting = tuple(_cut(place, at, nodes) for at, nodes in nodes_below(place).items())
        else:
            betting = grow(
                whole, place.street, place.node, real, stray.share if stray else None, added
            )
        matched = min(real.totals)
        program = replace(
            whole,
            board=place.cards,
            stakes=replace(whole.stakes.after(0), pot=real.pot, stack=real.stack).after(matched),
            hands=(whole.hands[0][self.live[0]], whole.hands[1][self.live[1]]),
            symmetries=whole.symmetries[~moved_cards(place, whole.symmetries).any(axis=1)],
            betting=betting,
        )
        oop, ip = (self._strength(program.boards[-1].cards, player) for player in (0, 1))
        self.program: SpotProgram = replace(program, strength=(oop, ip))
        self.locks = () if position.drift else self._locks()
        # Of the cards so far, and of those that the plan merges with them.
        self.chance = position.plan.chance * len(whole.symmetries) / len(program.symmetries)
        for street in whole.public.streets[: place.street]:
            self.chance *= street.chance

    def own(self, numbers: tuple[Float64, Float64]) -> tuple[Float64, Float64]:
        """[player][hands] from those of the plan. Twins get the same, to the last bit."""
        twins = (hands.swapped.min(axis=0) for hands in self.program.public.hands)
        oop, ip = (numbers[p][self.live[p][twin]] for p, twin in enumerate(twins))
        return oop, ip

    def _strength(self, rivers: Int16, player: int) -> Int16:
        return self.entry.program.strength_on(rivers, player).take(self.live[player], axis=1)

    def _locks(self) -> tuple[Lock, ...]:
        """A hand that is fixed takes no added size."""
        locks, depth = [], len(self.entry.words)
        for lock in self.position.plan.play.situation.locks:
            if tuple((words := lock.line.split())[:depth]) == self.entry.words:
                old = find_place(self.entry.program, lock.line)
                new = find_place(self.program, " ".join(words[depth:]))
                rows = np.zeros((len(self.live[old.actor]), len(new.actions)))
                rows[:, list(map(new.action_number, old.actions))] = lock.strategy[
                    self.live[old.actor]
                ]
                locks.append(Lock(new.line, rows))
        return tuple(locks)


def nodes_below(place: Place) -> dict[int, slice]:
    """By street, the place's node and all that follow it. They lie side by side."""
    betting, first = place.program.betting[place.street], place.node
    end = first
    while below := betting.children[end]:
        end = below[-1]
    nodes = {place.street: slice(first, end := end + 1)}
    for street, following in list(enumerate(place.program.betting))[place.street + 1 :]:
        trees = betting.exits.searchsorted([first, end])
        first, end = np.append(following.roots, len(following.kind))[trees].tolist()
        nodes[street], betting = slice(first, end), following
    return nodes


def _cut(place: Place, street: int, nodes: slice) -> Betting:
    betting = place.program.betting[street]
    parent = np.maximum(betting.parent[nodes] - nodes.start, -1)
    action = np.where(parent < 0, ENTER, betting.action[nodes])
    paid = betting.paid[nodes] - min(place.paid)
    return Betting(parent, betting.kind[nodes], action, paid, betting.cents)
