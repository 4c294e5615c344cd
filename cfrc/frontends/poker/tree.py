"""Grow a spot's betting tree, one street at a time."""

from array import array
from typing import NamedTuple

import numpy as np

from cfrc.frontends.poker.sizes import Size, scale
from cfrc.frontends.poker.spot import STREETS, Spot
from cfrc_formats.base import GameError, Limits, warn
from cfrc_formats.poker.streets import CALL, CHECK, ENTER, FOLD, Betting
from cfrc_formats.public.program import DEAL, FOLDED, SHOWDOWN

OOP, IP = 0, 1

# A betting node stands for a lane per hand on every board, so this many take gigabytes even on
# a river. Growing as far as the default node limit, only to refuse, would take many minutes.
MOST_BETTING_NODES = 500_000


class _Entry(NamedTuple):
    """How play comes to a street."""

    paid: int  # by each player, since the root
    oop_called: bool  # whether that is what ended the street before
    depth: int


class _Node(NamedTuple):
    parent: int
    kind: int
    action: int
    totals: tuple[int, int]  # [player] on this street
    raises: int  # on this street, after its opening bet
    depth: int


def grow_betting(spot: Spot, limits: Limits) -> tuple[Betting, ...]:
    """[streets] from the board's street to the river."""
    streets: list[Betting] = []
    collapses: list[str] = []
    entries = [_Entry(paid=0, oop_called=False, depth=0)]
    for cards in range(len(spot.board), 6):
        earlier_nodes = sum(len(betting.kind) for betting in streets)
        street = _Street(spot, cards - 3, SHOWDOWN if cards == 5 else DEAL, collapses)
        betting, entries = street.grow(entries, earlier_nodes, limits)
        streets.append(betting)
    if collapses:
        warn(collapses[0])
    return tuple(streets)


class _Street(NamedTuple):
    spot: Spot
    number: int  # in STREETS
    end: int  # the kind of node that a call, or IP's check, leads to
    collapses: list[str]  # the first case, on any street, of sizes that round to one

    def grow(
        self, entries: list[_Entry], earlier_nodes: int, limits: Limits
    ) -> tuple[Betting, list[_Entry]]:
        """The street's forest, and the entries of the next street."""
        rows = array("q")  # [nodes, 5] parent, kind, action, and what each player has paid
        exits: list[_Entry] = []
        count = 0
        most_nodes = min(limits.max_nodes, MOST_BETTING_NODES) - earlier_nodes
        for entry in entries:
            first = OOP if entry.paid < self.spot.stack else self.end
            pending = [_Node(-1, first, ENTER, (0, 0), 0, entry.depth)]
            while pending:
                node = pending.pop()
                parent, kind, action, (oop_total, ip_total), _, depth = node
                rows.extend((parent, kind, action, entry.paid + oop_total, entry.paid + ip_total))
                if kind in (OOP, IP):
                    limits.check_depth(depth + 1)
                    pending += reversed(self._children(entry, node, count))
                elif kind == DEAL:
                    oop_called = action == CALL and rows[5 * parent + 1] == OOP
                    exits.append(_Entry(entry.paid + oop_total, oop_called, depth + 1))
                count += 1
                if count + len(pending) > most_nodes:
                    _refuse(earlier_nodes + count + len(pending), limits)
        table = np.frombuffer(rows, np.int64).reshape(count, 5)
        betting = Betting(
            parent=table[:, 0].astype(np.int32),
            kind=table[:, 1].astype(np.int16),
            action=table[:, 2].copy(),
            paid=table[:, 3:].copy(),
        )
        return betting, exits

    def _children(self, entry: _Entry, node: _Node, number: int) -> list[_Node]:
        """In order: fold, check or call, then rising totals."""
        _, actor, _, totals, raises, depth = node
        facing = totals[1 - actor]
        if facing:
            children = [
                _Node(number, FOLDED, FOLD, totals, raises, depth + 1),
                _Node(number, self.end, CALL, (facing, facing), raises, depth + 1),
            ]
            raises += 1
        else:
            after = IP if actor == OOP else self.end
            children = [_Node(number, after, CHECK, totals, raises, depth + 1)]
        for total in self._bet_totals(entry, node):
            totals = (total, facing) if actor == OOP else (facing, total)
            children.append(_Node(number, 1 - actor, total, totals, raises, depth + 1))
        return children

    def _bet_totals(self, entry: _Entry, node: _Node) -> list[int]:
        spot, sizes = self.spot, self.spot.sizes[self.number][node.kind]
        facing = node.totals[1 - node.kind]
        to_call = facing - node.totals[node.kind]
        stack = spot.stack - entry.paid
        pot = spot.pot + 2 * (entry.paid + facing)
        if facing == stack or (to_call and node.raises == spot.raise_cap):
            return []

        donks = node.action == ENTER and entry.oop_called and "donk" in sizes
        key = "raise" if to_call else "donk" if donks else "bet"
        listed = sizes.get(key, ())
        totals = set()
        for size in listed:
            total = min(max(size.total(facing, pot, stack), facing + max(to_call, 1)), stack)
            forced = stack - total <= scale(spot.force_allin, pot + 2 * (total - facing))
            totals.add(stack if forced else total)
        if len(totals) < len(listed) and not self.collapses:
            self._note_collapse(key, listed, totals - {stack}, facing, pot)
        if stack - facing <= scale(spot.add_allin, pot):
            totals.add(stack)
        return sorted(totals)

    def _note_collapse(
        self, key: str, listed: tuple[Size, ...], totals: set[int], facing: int, pot: int
    ) -> None:
        """Only rounding counts: sizes also meet at the least raise, and by chance across units."""
        firsts: dict[tuple[str, int], Size] = {}
        for size in listed:
            total = max(size.total(facing, pot, self.spot.stack), 1)
            first = firsts.setdefault((size.unit, total), size)
            if first != size and total in totals:
                self.collapses.append(
                    f"{STREETS[self.number]}.{key}: {first.text!r} and {size.text!r} both round "
                    f"to b{total} in a pot of {pot}, and become one action: count in smaller "
                    "chips, such as by multiplying pot, stack and big_blind by 100"
                )
                return


def _refuse(nodes: int, limits: Limits) -> None:
    limits.check_nodes(nodes)
    raise GameError(
        f"the betting tree has over {MOST_BETTING_NODES:,} nodes before any card is dealt: "
        "set tree.raise_cap, or list fewer or larger sizes",
        "too-large",
    )
