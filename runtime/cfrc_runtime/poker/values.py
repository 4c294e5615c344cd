"""What hands are worth at one public node of a solved spot, as played."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Bool, Float64
from cfrc_formats.poker.lines import Place
from cfrc_formats.public.program import DEAL
from cfrc_runtime.devices.device import Host, MemoryPlan
from cfrc_runtime.poker.changes import node_locks
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.tables import StoredTables, Tables
from cfrc_runtime.public.engine import PublicInputs
from cfrc_runtime.public.lanes import window_below, window_sizes
from cfrc_runtime.public.memory import plan_public
from cfrc_runtime.rules.builtin import RULES
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.method import Method

_ENDINGS_AT_ONCE = 256


class _Ending(NamedTuple):
    """A node at which the street ends."""

    action: int  # the first one on the way there
    node: int
    own: Float64  # [hands] reach, from after that action
    opponent: Float64  # [the opponent's hands] weight times reach


def action_values(
    policy: HoldemPolicy,
    place: Place,
    player: int,
    opponent: Float64,
    meets: Bool,
    lead: Float64,
    exits: Tables,
) -> Float64:
    """[actions, hands] counterfactual values, less the offset; one row if the player does not act.

    Each is a sum over the opponent's compatible hands of `opponent`, which is their weight, as a
    share of the largest, times their reach, times the player's expected payoff from the root.
    """
    street = policy.program.public.streets[place.street]
    starts = list(map(place.after, place.actions)) if place.actor == player else [place]
    # In the order of `Street.terms`. Only a river has showdowns, and there `lead` is 1, 0 or -1.
    outcomes = lead * meets, meets, meets & (lead == 0)
    terms, values = street.terms(player), np.zeros((len(starts), len(meets)))
    endings = _endings(policy, starts, player, opponent)
    while batch := list(islice(endings, _ENDINGS_AT_ONCE)):
        actions, nodes, own, reach = map(np.array, zip(*batch, strict=True))
        worth = np.zeros(own.shape)
        for amounts, outcome in zip(terms[nodes].T, outcomes, strict=True):
            paying = np.flatnonzero(amounts)
            worth[paying] += amounts[paying, None] * (reach[paying] @ outcome.T)
        if paid := street.by_matrix:
            payout = paid.payout[nodes]
            scale, used = paid.scale[payout, player], paid.matrix[payout, player]
            for number in np.unique(used[payout >= 0]):
                matrix, paying = paid.matrices[number], (payout >= 0) & (used == number)
                facing = (matrix if player else matrix.T) * meets.T
                worth[paying] = scale[paying, None] * (reach[paying] @ facing)
        for at in np.flatnonzero(street.tree.kind[nodes] == DEAL):
            worth[at] = exits.exit_values(place.cards, nodes[at], player, place.street)
        np.add.at(values, actions, own * worth)
    return values * policy.program.public.unit


def _endings(
    policy: HoldemPolicy, starts: list[Place], player: int, opponent: Float64
) -> Iterator[_Ending]:
    whole = np.ones(len(policy.program.hands[player]))
    pending = [(number, start, whole, opponent) for number, start in enumerate(starts)]
    while pending:
        action, at, own, theirs = pending.pop()
        if not (words := at.actions):
            yield _Ending(action, at.node, own, theirs)
            continue
        for word, chosen in zip(words, policy.probability(at).T, strict=True):
            if at.actor == player:
                pending.append((action, at.after(word), own * chosen, theirs))
            else:
                pending.append((action, at.after(word), own, theirs * chosen))


def worked_out(policy: HoldemPolicy, place: Place, player: int, best: bool = False) -> Tables:
    """The player's values at the exits of the place's board, in float64, from all later streets."""
    from cfrc_runtime.public.cpu.engine import CpuPublicEngine  # which imports Numba

    program, situation = policy.program, policy.situation
    setup, public = Setup(Method(RULES["cfr"], "alternating", "float64")), program.public
    window = window_below(public, place.street, range(place.board, place.board + 1))
    plan = plan_public(window_sizes(public, window), [*map(len, public.hands)], setup)
    # The engine's regrets are never touched, so they take no memory.
    MemoryPlan({}, plan.total - plan.itemised().get("state", 0)).enforce(Host())
    engine = CpuPublicEngine(public, setup, Host(), window)
    engine.load([PublicInputs.of(public, situation.weights, node_locks(program, situation.locks))])
    engine.import_state(policy.stored.parts)
    values = engine.best_values if best else engine.exit_values
    return StoredTables(program, values(0, player, place.street + 1))
