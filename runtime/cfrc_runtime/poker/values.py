"""What hands are worth at one public node of a solved spot: as played, and if checked down."""

import math
from itertools import combinations

import numpy as np

from cfrc_formats.base import Float64
from cfrc_formats.poker.cards import DECK
from cfrc_formats.poker.lines import Place
from cfrc_formats.poker.program import SpotProgram
from cfrc_runtime.devices.device import Host, MemoryPlan
from cfrc_runtime.poker.changes import node_locks
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.public.engine import PublicInputs
from cfrc_runtime.public.lanes import window_below, window_sizes
from cfrc_runtime.public.memory import plan_public
from cfrc_runtime.rules import RULES
from cfrc_runtime.solve.engine import Setup
from cfrc_runtime.solve.options import Method

_UNBEATABLE = np.iinfo(np.int16).max


def action_values(policy: HoldemPolicy, place: Place) -> Float64:
    """[actions, the actor's hands] counterfactual values in zero-sum chips, in real suits.

    Each is a sum over the opponent's compatible hands of their weight, as a share of the largest,
    times their reach along the line, times the actor's expected payoff from the spot's root.
    """
    from cfrc_runtime.public.cpu.engine import CpuPublicEngine  # which imports Numba

    program, situation = policy.program, policy.situation
    # Sums of nearly equal totals decide a blocked hand's value, so float32 would show its noise.
    setup, public = Setup(Method("cfr", RULES["cfr"], "alternating", "float64")), program.public
    window = window_below(public, place.street, range(place.board, place.board + 1))
    plan = plan_public(window_sizes(public, window), [*map(len, public.hands)], setup)
    # The engine's regrets are never touched, so they take no memory.
    MemoryPlan({}, plan.total - plan.itemised().get("state", 0)).enforce(Host())
    engine = CpuPublicEngine(public, setup, Host(), window)
    engine.load([PublicInputs.of(public, situation.weights, node_locks(program, situation.locks))])
    engine.import_state(policy.average)
    stored = engine.action_values(place.street, place.node)
    return stored[:, program.swap_hands(place.actor, place.suits)] * program.pot


def showdown_shares(program: SpotProgram, board: tuple[int, ...], player: int) -> Float64:
    """[hands, the opponent's hands] the player's share of the pot, where the pair can be dealt."""
    unseen, to_come = [card for card in range(DECK) if card not in board], 5 - len(board)
    sides = player, 1 - player
    half_pots = np.zeros([len(program.hands[side]) for side in sides], np.int16)
    for runout in combinations(unseen, to_come):
        river, suits = program.stored_board(board + runout)
        own, other = (program.strength[p][river, program.swap_hands(p, suits)] for p in sides)
        # A blocked hand has strength -1, and a pair with one must score nothing.
        other[other < 0] = _UNBEATABLE
        half_pots += own[:, None] > other
        half_pots += own[:, None] >= other
    return half_pots / (2 * math.comb(len(unseen) - 4, to_come))
