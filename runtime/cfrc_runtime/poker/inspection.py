"""The values at one public node of a solved spot, from just the boards below it."""

import math

from cfrc_formats.arrays import Float64
from cfrc_formats.memory import free_host_bytes
from cfrc_formats.poker.lines import Place
from cfrc_formats.poker.program import RangeProgram, Situation
from cfrc_runtime.public.cpu.engine import CpuHoldemEngine
from cfrc_runtime.public.lanes import window_below
from cfrc_runtime.rules import RULES
from cfrc_runtime.solve.engine import State
from cfrc_runtime.solve.memory_plan import MemoryPlan
from cfrc_runtime.solve.options import Method
from cfrc_runtime.solve.ranks import Ranks


def action_values(
    program: RangeProgram, situation: Situation, average: State, place: Place
) -> Float64:
    """[actions, the actor's hands] counterfactual values in zero-sum chips, in real suits.

    Each is a sum over the opponent's compatible hands of their weight, as a share of the largest,
    times their reach along the line, times the actor's expected payoff from the spot's root.
    """
    # Sums of nearly equal totals decide a blocked hand's value, so float32 would show its noise.
    method = Method("cfr", RULES["cfr"], "alternating", "float64")
    window = window_below(program, place.street, range(place.board, place.board + 1))
    cells = sum(
        len(boards) * math.prod(program.state_shape(street, player)[1:])
        for street, boards in enumerate(window)
        for player in (0, 1)
    )
    # The engine's regrets are never touched, so they take no memory.
    MemoryPlan({"average": 8 * cells}).enforce(free_host_bytes(), "the host")
    engine = CpuHoldemEngine(program, method, 1, Ranks(False), None, window)
    engine.load([situation])
    engine.import_state(average)
    stored = engine.action_values(place.street, place.node)
    values: Float64 = stored[:, place.stored_hands(program, place.actor(program))] * program.pot
    return values
