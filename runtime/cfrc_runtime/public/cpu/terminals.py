"""Showdowns and folds on a CPU: one sweep over the hands serves a terminal in every lane."""

from typing import NamedTuple

from cfrc_formats.base import Array, Int16
from cfrc_runtime.devices.cpu.jit import inlined
from cfrc_runtime.devices.cpu.vectors import Vector, item, load, splat, store, transpose, zeros
from cfrc_runtime.public.cpu import schedule as codes
from cfrc_runtime.public.cpu.schedule import LANES, Schedule
from cfrc_runtime.public.lanes import NO_STRENGTH

# Columns of `Hands`: for the player they are those of the lane's twin.
STRENGTH, FIRST_BLOCKER, SECOND_BLOCKER, SAME, HAND_FIELDS = range(5)
Hands = Int16  # [boards, width + 1, HAND_FIELDS], ending in padding; SAME is the width if none


class Scratch(NamedTuple):
    """One thread's."""

    reach: Array  # [reach rows * stride] the opponent's
    value: Array  # [value rows * stride] the player's
    weight: Array  # [stride] the opponent's range on this board
    theirs: Array  # [(stride + 1) * LANES] weighted reach, a vector for each hand
    ours: Array  # [stride * LANES] values, a vector for each hand
    by_blocker: Array  # [blockers * LANES] the reach so far of the hands that hold each


@inlined
def add_terminals(
    schedule: Schedule, tile: int, own: Hands, opponent: Hands, scratch: Scratch
) -> None:
    """`own` and `opponent` are one board's. Wins less losses are weaker + not stronger - all."""
    zero, rows = zeros(scratch.reach, LANES), 2 * LANES * tile
    for first in range(0, len(opponent) - 1, LANES):
        weight = load(scratch.weight, first, zero)
        for lane in range(LANES):
            reach = load(scratch.reach, item(schedule.tile_rows, rows + lane) + first, zero)
            store(scratch.theirs, (first + lane) * LANES, reach * weight)
        transpose(scratch.theirs, first * LANES, zero)
    store(scratch.theirs, (len(opponent) - 1) * LANES, zero)
    weaker = _payoff(schedule, tile, codes.WEAKER, zero)
    not_stronger = _payoff(schedule, tile, codes.NOT_STRONGER, zero)
    total = _sweep_strengths(own, opponent, scratch, weaker, not_stronger)

    stake = _payoff(schedule, tile, codes.STAKE, zero)
    of_all = _payoff(schedule, tile, codes.ALL, zero)
    flat, tie = _payoff(schedule, tile, codes.FLAT, zero), _payoff(schedule, tile, codes.TIE, zero)
    for first in range(0, len(own) - 1, LANES):
        for hand in range(first, first + LANES):
            value = zero
            if _field(own, hand, STRENGTH) != NO_STRENGTH:
                unblocked = _unblocked(total, own, hand, scratch)
                # The same hand holds both blockers, so it was taken away twice.
                same = load(scratch.theirs, _field(own, hand, SAME) * LANES, zero)
                margin = load(scratch.ours, hand * LANES, zero) - of_all * unblocked
                value = stake * margin + flat * (unblocked + same) + tie * same
            store(scratch.ours, hand * LANES, value)
        transpose(scratch.ours, first * LANES, zero)
        for lane in range(LANES):
            at = item(schedule.tile_rows, rows + LANES + lane) + first
            value = load(scratch.ours, (first + lane) * LANES, zero)
            store(scratch.value, at, load(scratch.value, at, zero) + value)


@inlined
def _sweep_strengths(
    own: Hands, opponent: Hands, scratch: Scratch, weaker: Vector, not_stronger: Vector
) -> Vector:
    """Fill `ours` with those multiples of reach, and `by_blocker`; return the total."""
    zero, both = splat(0, weaker), weaker + not_stronger
    for at in range(0, len(scratch.by_blocker), LANES):
        store(scratch.by_blocker, at, zero)
    total, theirs, first = zero, 0, 0
    while _field(own, first, STRENGTH) != NO_STRENGTH:
        strength = _field(own, first, STRENGTH)
        total, theirs = _add_weaker(total, theirs, strength, opponent, scratch)
        end = first
        if _field(opponent, theirs, STRENGTH) > strength:  # no ties
            while _field(own, end, STRENGTH) < _field(opponent, theirs, STRENGTH):
                store(scratch.ours, end * LANES, both * _unblocked(total, own, end, scratch))
                end += 1
        else:
            while _field(own, end, STRENGTH) == strength:
                store(scratch.ours, end * LANES, weaker * _unblocked(total, own, end, scratch))
                end += 1
            total, theirs = _add_weaker(total, theirs, strength + 1, opponent, scratch)
            for hand in range(first, end):
                tied = not_stronger * _unblocked(total, own, hand, scratch)
                store(scratch.ours, hand * LANES, load(scratch.ours, hand * LANES, zero) + tied)
        first = end
    total, theirs = _add_weaker(total, theirs, NO_STRENGTH, opponent, scratch)
    return total


@inlined
def _add_weaker(
    total: Vector, hand: int, strength: int, opponent: Hands, scratch: Scratch
) -> tuple[Vector, int]:
    """Count in the opponent's hands from `hand` on that are weaker than `strength`."""
    while _field(opponent, hand, STRENGTH) < strength:
        reach = load(scratch.theirs, hand * LANES, total)
        first = _field(opponent, hand, FIRST_BLOCKER) * LANES
        second = _field(opponent, hand, SECOND_BLOCKER) * LANES
        store(scratch.by_blocker, first, load(scratch.by_blocker, first, total) + reach)
        store(scratch.by_blocker, second, load(scratch.by_blocker, second, total) + reach)
        total += reach
        hand += 1
    return total, hand


@inlined
def _unblocked(total: Vector, own: Hands, hand: int, scratch: Scratch) -> Vector:
    first = load(scratch.by_blocker, _field(own, hand, FIRST_BLOCKER) * LANES, total)
    second = load(scratch.by_blocker, _field(own, hand, SECOND_BLOCKER) * LANES, total)
    return total - first - second


@inlined
def _payoff(schedule: Schedule, tile: int, field: int, like: Vector) -> Vector:
    return load(schedule.tile_payoffs, (tile * codes.PAYOFF_FIELDS + field) * LANES, like)


@inlined
def _field(hands: Hands, hand: int, column: int) -> int:
    return item(hands, hand * HAND_FIELDS + column)  # type: ignore[no-any-return]
