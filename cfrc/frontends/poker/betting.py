"""The rules of betting: what can follow each node of a spot's tree."""

from fractions import Fraction
from typing import NamedTuple

from cfrc.frontends.poker.spot import Spot
from cfrc_formats.poker.sizes import RAISES, Size, Turn, rounded
from cfrc_formats.poker.solution import STREETS
from cfrc_formats.poker.streets import CALL, CHECK, ENTER, FOLD, action_name
from cfrc_formats.public.program import DEAL, FOLDED, SHOWDOWN

OOP, IP = 0, 1

Line = tuple[int, ...]  # actions, with the cards left out


class Node(NamedTuple):
    """Amounts are steps."""

    kind: int
    action: int  # that led here
    street: int  # from 0, which has no board
    paid: int  # by each player, on earlier streets
    opening: str  # the list with which OOP would open this street, or at its end the next
    depth: int
    line: Line | None  # None where no edit lies at or below it
    totals: tuple[int, int] = (0, 0)  # [players] on this street
    raises: int = 0  # on this street, after its opening bet or the blinds


class Rules:
    def __init__(self, spot: Spot) -> None:
        self.spot = spot
        # The lines that edits end in, and those on the way; with the last actions that they add.
        self.added: dict[Line, set[int]] = {}
        self.removed: set[Line] = set()
        self.doubts: dict[str, str] = {}  # what to warn of: the first case of each kind
        self._last = len(spot.dealing.deals)  # the street of the showdowns

    def root(self) -> Node:
        street = max(len(self.spot.board) - 2, 0)
        return Node(
            self._opener(street, 0), ENTER, street, 0, "bet", 0, (), self.spot.stakes.blinds
        )

    def name(self, action: int) -> str:
        return action_name(action, self.spot.stakes.cents)

    def dealt(self, end: Node) -> Node:
        """The root of the street that follows."""
        paid, street = end.paid + end.totals[OOP], end.street + 1
        kind = self._opener(street, paid)
        return Node(kind, ENTER, street, paid, end.opening, end.depth + 1, end.line)

    def turn(self, node: Node) -> Turn:
        stakes, facing = self.spot.stakes, node.totals[1 - node.kind]
        pot, to_call = stakes.pot + 2 * (node.paid + facing), facing - node.totals[node.kind]
        streets, least = (
            self.spot.last_street + 1 - node.street,
            1 if node.street else max(stakes.blinds),
        )
        return Turn(facing, to_call, pot, stakes.stack - node.paid, node.raises, streets, least)

    def children(self, node: Node) -> list[Node]:
        """Of a decision, in order: fold, check or call, then rising totals."""
        actor, turn, totals = node.kind, self.turn(node), node.totals
        facing, opens = turn.facing, node.action == ENTER
        # A check or a call ends the street once both have acted.
        following = 1 - actor if opens else self._ending(node.street)
        # Each is a kind, an action, the totals, and the opening that it leaves.
        if turn.to_call > 0:
            called = following, CALL, (facing, facing), "donk" if actor == OOP else "bet"
            moves = [(FOLDED, FOLD, totals, "bet"), *[called] * (self.spot.limp or not opens)]
        else:
            moves = [(following, CHECK, totals, "probe")]
        added = () if node.line is None else self.added.get(node.line, ())
        for total in sorted({*self._totals(node, turn), *added}):
            moves.append((1 - actor, total, (facing, total) if actor else (total, facing), "bet"))

        children = []
        for kind, action, totals, opening in moves:
            line = None if node.line is None else (*node.line, action)
            if line not in self.removed:
                place = node.street, node.paid, opening, node.depth + 1
                line = line if line in self.added else None
                raises = node.raises + (action > 0 and self._counts(turn))
                children.append(Node(kind, action, *place, line, totals, raises))
        return children

    def _opener(self, street: int, paid: int) -> int:
        """The kind of a street's root."""
        if paid == self.spot.stakes.stack or street > self.spot.last_street:
            return self._ending(street)
        return OOP if street else IP

    def _ending(self, street: int) -> int:
        return SHOWDOWN if street == self._last else DEAL

    def _counts(self, turn: Turn) -> bool:
        """Whether a bet made here counts towards the cap."""
        return turn.facing > 0

    def _totals(self, node: Node, turn: Turn) -> list[int]:
        spot, (facing, _, pot, stack, raises, *_) = self.spot, turn
        if facing == stack or (facing and spot.raise_cap is not None and raises >= spot.raise_cap):
            return []
        sizes = (spot.preflop, *spot.sizes)[node.street][node.kind]
        usual = "raise" if facing else "bet"
        key = node.opening if node.action == ENTER else usual
        key = RAISES[raises] if facing and raises < len(RAISES) else key
        key = key if key in sizes else usual

        totals, firsts = set(), dict[tuple[str, int], Size]()
        for size in sizes.get(key, ()):
            if (exact := size.exact(turn)) is None:
                continue
            total = min(max(rounded(exact), turn.least), stack)
            behind = max(
                rounded(spot.force_allin * (pot + 2 * (total - facing))), spot.allin_behind
            )
            totals.add(total := stack if stack - total <= behind else total)
            self._note_quirks(size, exact, total, turn)
            # Only rounding counts: sizes also meet at the least raise, and by chance across units.
            first = firsts.setdefault((size.unit, max(rounded(exact), 1)), size)
            if first != size and total == max(rounded(exact), 1) < stack and size.unit in "%x":
                self.doubts.setdefault(
                    "collapse",
                    f"{STREETS[node.street]}.{key}: {first.text!r} and {size.text!r} both round to "
                    f"{self.name(total)} in a pot of {spot.stakes.amount(pot)}, and become one "
                    "action: count in smaller chips, such as with chip = 0.01",
                )
        if stack - facing <= rounded(spot.add_allin * pot):
            totals.add(stack)
        return _merged(totals, spot.merge, pot - facing)

    def _note_quirks(self, size: Size, exact: Fraction, total: int, turn: Turn) -> None:
        """Where the tool that a spot came from would build another tree."""
        if not (quirks := self.spot.quirks):
            return
        stakes = self.spot.stakes
        cases = {
            "half": exact.denominator == 2 and total == rounded(exact) < turn.stack,
            "fraction": stakes.amount(total) % 1 != 0,
            "short": turn.to_call and min(rounded(exact), turn.stack) < turn.facing + turn.to_call,
        }
        for kind in filter(cases.get, quirks.keys() - self.doubts.keys()):
            where = f"{self.name(total)} in a pot of {stakes.amount(turn.pot)}"
            self.doubts[kind] = f"{size.text!r} gives {where}: {quirks[kind]}"


class LimitRules(Rules):
    """The rounds are the last streets. One before them only deals the first round's cards."""

    def _opener(self, street: int, paid: int) -> int:
        is_early = self._last - street >= len(self.spot.rounds)
        return DEAL if is_early else self.spot.rounds[street - self._last - 1].opener

    def dealt(self, end: Node) -> Node:
        root = super().dealt(end)
        return root._replace(paid=0, totals=end.totals) if end.action == ENTER else root

    def _counts(self, turn: Turn) -> bool:
        return True

    def _totals(self, node: Node, turn: Turn) -> list[int]:
        _, size, bets = self.spot.rounds[node.street - self._last - 1]
        return [max(node.totals) + size] * (node.raises < bets)


def _merged(totals: set[int], merge: Fraction, base: int) -> list[int]:
    """From the largest down, those that grow the pot enough less than the last one kept."""
    kept: list[int] = []
    for total in sorted(totals, reverse=True):
        if not (merge and kept) or base + kept[-1] > (1 + merge) * (base + total):
            kept.append(total)
    return kept
