"""What an opponent's hands can get against a plan: the values that a gadget promises them."""

import numpy as np

from cfrc_formats.base import Array, Float64
from cfrc_formats.poker.lines import Place
from cfrc_formats.public.program import DEAL, FOLDED
from cfrc_runtime.public.meetings import Meetings
from cfrc_runtime.search.poker.position import Plan


def best_values(plan: Plan, place: Place, player: int, opponent: Float64) -> Float64:
    """[hands] a best response's counterfactual values in chips, less the offset.

    `opponent` has the other's weights there. The walk ends with the street, as the plan has the
    values at its exits.
    """
    play, public = plan.play, place.program.public
    unit = plan.weights[1 - player].max() * public.unit  # of stored values
    if (stored := play.best_at_root(place, player)) is not None:
        return np.asarray(stored * unit)
    tree = public.streets[place.street].tree
    reach, places, pending = {place.node: opponent}, {}, [place]
    while pending:
        at = pending.pop()
        places[at.node], below = at, tree.children[at.node]
        shares = play.probability(at).T if at.actor == 1 - player else [1] * len(below)
        for node, word, share in zip(below, at.actions, shares, strict=True):
            reach[node] = reach[at.node] * share
            pending += [at.after(word)] * bool(tree.kind[node] < FOLDED)

    values = {
        node: play.best_at_exit(place, node, player) * unit
        for node in reach
        if tree.kind[node] == DEAL
    }
    if ends := [node for node in reach if FOLDED <= tree.kind[node] != DEAL]:
        paid = _paid(place, player, np.array(ends), np.array([reach[node] for node in ends]))
        values |= zip(ends, paid * public.unit, strict=True)
    for node in sorted(places.keys() - values.keys(), reverse=True):
        worth = np.array([values[child] for child in tree.children[node]]).T  # [hands, actions]
        if tree.kind[node] != player:
            values[node] = worth.sum(axis=1)
        elif (lock := play.locks.get(places[node].line)) is None:
            values[node] = worth.max(axis=1)
        else:
            free = np.where(lock.imposed < 0, worth, -np.inf).max(axis=1)
            values[node] = np.where(lock.fixed, (lock.strategy * worth).sum(axis=1), free)
    return np.asarray(values[place.node] * place.live(player))


def _paid(place: Place, player: int, ends: Array, reach: Float64) -> Float64:
    """[ends, hands] at folds and showdowns, from [ends, the opponent's hands]."""
    program = place.program
    street, meetings = program.public.streets[place.street], Meetings.of(program.public, player)
    win, tie, lose = street.payoffs[ends, player].T[..., None]
    values = lose * (reach @ meetings)
    if len(ranked := np.flatnonzero((win != lose) | (tie != lose))):
        cards = np.array([place.cards], np.int16)
        own, theirs = (program.strength_on(cards, p)[0] for p in (player, 1 - player))
        weaker, not_stronger = meetings.below(reach[ranked], own, theirs)
        values[ranked] += (win - tie)[ranked] * weaker + (tie - lose)[ranked] * not_stronger
    if terminals := street.by_matrix:
        payout = terminals.payout[ends]
        for number in np.unique(terminals.matrix[payout[payout >= 0], player]):
            matrix = terminals.matrices[number] * program.public.compatible
            at = np.flatnonzero((payout >= 0) & (terminals.matrix[payout, player] == number))
            scale = terminals.scale[payout[at], player, None]
            values[at] += scale * (reach[at] @ (matrix if player else matrix.T))
    return np.asarray(values)
