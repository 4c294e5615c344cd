"""Refuse ranges and locks that a program's lanes or symmetries cannot hold."""

from itertools import pairwise

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Bool, Float64, Int16
from cfrc_formats.poker.cards import any_compatible, card_name, combo_name
from cfrc_formats.poker.lines import Place, find_place
from cfrc_formats.poker.program import FORBIDDEN, PLAYERS, Lock, Situation, SpotProgram

SUM_TOLERANCE = 1e-5
_NO_ISOMORPHISM = "but the pack merges those suits: recompile with --no-isomorphism"


def check_situation(program: SpotProgram, situation: Situation) -> None:
    """Refuse a situation that the program would solve wrongly. Only the program is trusted."""
    for player, hands in enumerate(program.hands):
        check_numbers(f"{PLAYERS[player]}'s weights", situation.weights[player], hands.shape)
    check_ranges(program, situation.weights)
    lines: set[str] = set()
    for lock in situation.locks:
        if lock.line in lines:
            raise ArgumentError(f"the line {lock.line!r} has two locks")
        lines.add(lock.line)
        check_lock(program, lock)


def check_numbers(name: str, numbers: Array, shape: tuple[int, ...]) -> None:
    if numbers.shape != shape or numbers.dtype != np.float64:
        raise ArgumentError(
            f"{name} must be float64 of shape {shape}, not {numbers.dtype} of shape {numbers.shape}"
        )
    if numbers.size and not 0 <= numbers.min() <= numbers.max() < np.inf:
        at = np.flatnonzero((numbers < 0) | ~np.isfinite(numbers))[0]
        raise ArgumentError(
            f"{name} must be finite and not negative, but number {at} is {numbers.flat[at]}"
        )


def check_ranges(program: SpotProgram, weights: tuple[Float64, Float64]) -> None:
    if len(program.symmetries) > 1:
        for player, name in enumerate(PLAYERS):
            _check_symmetric(program, player, weights[player], f"{name}'s range")
    if not any_compatible(program.hands[0][weights[0] > 0], program.hands[1][weights[1] > 0]):
        raise ArgumentError(
            "the ranges have no compatible pair of hands: give each player a hand that shares "
            "no card with the board or with one of the other's"
        )


def check_lock(program: SpotProgram, lock: Lock) -> None:
    place = find_place(program, lock.line)
    if place.line != lock.line:
        raise ArgumentError(f"the locked line {lock.line!r} must be spelled {place.line!r}")
    player, name = place.actor, f"the lock {place.where}"
    shape = len(program.hands[player]), len(place.actions)
    forbidden = lock.strategy == FORBIDDEN
    check_numbers(f"the probabilities of {name}", lock.strategy * ~forbidden, shape)
    if (lock.fixed & (forbidden.any(1) | (abs(lock.strategy.sum(1) - 1) > SUM_TOLERANCE))).any():
        raise ArgumentError(f"the probabilities of {name} do not sum to 1 for every locked hand")
    for hand in program.hands[player][forbidden.all(axis=1)][:1]:
        raise ArgumentError(f"{name} leaves {combo_name(hand)} no action: forbid fewer")
    moved = moved_cards(place, program.symmetries).any(axis=0)
    if moved.any():
        card = card_name(place.cards[len(program.board) + moved.argmax()])
        raise ArgumentError(f"{name} tells {card} from another suit's, {_NO_ISOMORPHISM}")
    _check_symmetric(program, player, lock.strategy, name)


def _check_symmetric(program: SpotProgram, player: int, values: Float64, name: str) -> None:
    twins = program.public.hands[player].swapped.min(axis=0)
    differs = values.take(twins, axis=0) != values
    if differs.any():
        hand = np.argwhere(differs)[0, 0]
        first, second = map(combo_name, program.hands[player][[twins[hand], hand]])
        raise ArgumentError(f"{name} tells {first} from {second}, {_NO_ISOMORPHISM}")


def moved_cards(place: Place, symmetries: Int16) -> Bool:
    """[..., cards dealt so far] whether each of [..., 4] symmetries takes it out of its deal."""
    sizes = place.program.board_sizes[: place.street + 1]
    moved = [np.zeros((*symmetries.shape[:-1], 0), np.bool_)]
    for cards in (np.array(place.cards[first:end], np.int16) for first, end in pairwise(sizes)):
        moved.append(~np.isin(cards - cards % 4 + symmetries[..., cards % 4], cards))
    return np.concatenate(moved, axis=-1)
