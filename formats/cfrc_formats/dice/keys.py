"""OpenSpiel's names for the infosets and actions of Liar's Dice, worked out as they are needed.

A key is a hand and then a line, as in `24 1-1 2-3`. A bid is its quantity and then its face.
"""

from collections.abc import Iterator
from itertools import pairwise

from cfrc_formats.base import NotFoundError
from cfrc_formats.dice.game import DiceGame

Line = tuple[int, ...]  # the bids so far, rising


class DiceKeys:
    """An action's number is OpenSpiel's: a bid's own, or for the call, the number of bids."""

    def __init__(self, game: DiceGame) -> None:
        self._bids, sides = game.summary.bids, game.summary.sides
        self.hands = ["".join(map(str, hand)) for hand in game.hands.tolist()]
        self.names = [f"{bid // sides + 1}-{bid % sides + 1}" for bid in range(self._bids)]
        self.names.append("Liar")

    def legal(self, line: Line) -> range:
        return range(line[-1] + 1, self._bids + 1) if line else range(self._bids)

    def actions(self, line: Line) -> list[str]:
        return [self.names[action] for action in self.legal(line)]

    def key(self, hand: int, line: Line) -> str:
        return " ".join([self.hands[hand], *(self.names[bid] for bid in line)])

    def infoset(self, player: int, key: str) -> tuple[int, Line]:
        if not isinstance(key, str):
            raise NotFoundError(f"an infoset's key is a string, not {key!r}")
        hand, _, bids = key.strip().partition(" ")
        if hand not in self.hands:
            raise NotFoundError(
                f"{key!r} is not a hand with its faces in rising order and then the bids, "
                f"as in {self.key(len(self.hands) // 3, (0,) * player)!r}"
            )
        return self.hands.index(hand), self.line(bids, player)

    def line(self, text: str, player: int | None = None) -> Line:
        """It must lead to a decision, and if a player is given, to one of theirs."""
        words, known = text.split(), self.names[:-1]
        for stray in (word for word in words if word not in known):
            raise NotFoundError(f"{stray!r} is no bid: they go from {known[0]} to {known[-1]}")
        line = tuple(map(known.index, words))
        for earlier, later in pairwise(line):
            if later <= earlier:
                raise NotFoundError(f"the bid {known[later]} does not raise {known[earlier]}")
        if player not in (None, len(line) % 2):
            where = f"after {' '.join(words)!r}" if line else "first"
            raise NotFoundError(f"player {len(line) % 2} acts {where}, not player {player}")
        return line

    def lines(self, start: Line = ()) -> Iterator[Line]:
        """This one and all that follow it, in preorder."""
        yield start
        for bid in self.legal(start):
            if bid < self._bids:
                yield from self.lines((*start, bid))

    def node(self, line: Line) -> int:
        """Of the public tree."""
        steps = pairwise((-1, *line))
        return sum(1 + sum(map(self._nodes_from, range(last + 1, bid))) for last, bid in steps)

    def line_to(self, node: int) -> Line:
        """A decision's."""
        line, later = [], node  # the nodes between it and the end of the line so far
        for bid in range(self._bids):
            if later > self._nodes_from(bid):
                later -= self._nodes_from(bid)
            elif later:
                line.append(bid)
                later -= 1
        return tuple(line)

    def _nodes_from(self, bid: int) -> int:
        """In the subtree after it: a decision and a call for each set of higher bids."""
        return 1 << self._bids - bid
