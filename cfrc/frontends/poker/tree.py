"""Grow a spot's betting tree, one street at a time."""

from array import array

import numpy as np

from cfrc.frontends.poker.betting import LimitRules, Node, Rules
from cfrc.frontends.poker.edits import apply_edits
from cfrc.frontends.poker.spot import Spot
from cfrc_formats.base import GameError, Limits, warn
from cfrc_formats.poker.streets import Betting
from cfrc_formats.public.program import DEAL, FOLDED

# A betting node stands for a lane per hand on every board, so this many take gigabytes even on
# a river. Growing as far as the default node limit, only to refuse, would take many minutes.
MOST_BETTING_NODES = 500_000


def grow_betting(spot: Spot, limits: Limits) -> tuple[Betting, ...]:
    """[streets] from the board's street on."""
    rules, streets = (LimitRules if spot.rounds else Rules)(spot), list[Betting]()
    apply_edits(rules)
    rules.doubts.clear()  # an edit's way may have been removed since
    roots = [rules.root()]
    while roots:
        betting, roots = _grow_street(rules, roots, sum(len(b.kind) for b in streets), limits)
        if not (betting.kind > FOLDED).any():
            key = "tree.remove" if spot.remove else "preflop.limp"
            raise GameError(f"{key}: every line now ends in a fold, and none in a showdown")
        streets.append(betting)
    for doubt in rules.doubts.values():
        warn(doubt)
    return tuple(streets)


def _grow_street(
    rules: Rules, roots: list[Node], earlier_nodes: int, limits: Limits
) -> tuple[Betting, list[Node]]:
    """The street's forest, and the roots of the next street."""
    rows = array("q")  # [nodes, 5] parent, kind, action, and what each player has paid
    following, count = list[Node](), 0
    most_nodes = min(limits.max_nodes, MOST_BETTING_NODES) - earlier_nodes
    for root in roots:
        pending = [(-1, root)]
        while pending:
            parent, node = pending.pop()
            rows.extend((parent, node.kind, node.action, *(node.paid + t for t in node.totals)))
            if node.kind < FOLDED:
                limits.check_depth(node.depth + 1)
                pending += ((count, child) for child in reversed(rules.children(node)))
            elif node.kind == DEAL:
                following.append(rules.dealt(node))
            count += 1
            if count + len(pending) > most_nodes:
                _refuse(earlier_nodes + count + len(pending), limits, rules.spot)
    table = np.frombuffer(rows, np.int64).reshape(count, 5)
    betting = Betting(
        parent=table[:, 0].astype(np.int32),
        kind=table[:, 1].astype(np.int16),
        action=table[:, 2].copy(),
        paid=table[:, 3:].copy(),
        cents=rules.spot.stakes.cents,
    )
    return betting, following


def _refuse(nodes: int, limits: Limits, spot: Spot) -> None:
    limits.check_nodes(nodes)
    remedy = "set tree.raise_cap, or list fewer or larger sizes"
    raise GameError(
        f"the betting tree has over {MOST_BETTING_NODES:,} nodes before any card is dealt: "
        + ("lower maxRaises" if spot.rounds else remedy),
        "too-large",
    )
