"""Change a program's ranges and locks, refusing whatever its lanes or symmetries cannot hold."""

from collections.abc import Mapping
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from cfrc_formats.arrays import Array, Bool, Float64
from cfrc_formats.errors import ArgumentError, GameError, NotFoundError
from cfrc_formats.poker.cards import COMBOS, blocked_by, card_name, combo_name
from cfrc_formats.poker.lines import Place, find_place
from cfrc_formats.poker.program import PLAYERS, Lock, RangeProgram, Situation
from cfrc_formats.poker.ranges import any_compatible, named_combos, parse_range

_SUM_TOLERANCE = 1e-5
_NO_ISOMORPHISM = "but the pack merges those suits: recompile with --no-isomorphism"


def with_ranges(
    program: RangeProgram, situation: Situation, oop: str | ArrayLike, ip: str | ArrayLike
) -> Situation:
    """Replace both ranges, each by range text or by [combos] weights. The locks stay."""
    weights = _hand_weights(program, 0, oop), _hand_weights(program, 1, ip)
    _check_ranges(program, weights)
    return Situation(weights, situation.locks)


def with_lock(
    program: RangeProgram,
    situation: Situation,
    line: str,
    hands: str | None,
    strategy: Mapping[str, float],
) -> Situation:
    """Fix the strategy of a range of hands (None for all) at a line, over any earlier lock."""
    place = find_place(program, line)
    probabilities = _action_probabilities(program, place, strategy)
    chosen = _chosen_hands(program, place, hands)
    locks = {lock.line: lock for lock in situation.locks}
    earlier = locks[place.line].strategy if place.line in locks else 0.0
    locks[place.line] = Lock(place.line, np.where(chosen[:, None], probabilities, earlier))
    locked = Situation(situation.weights, tuple(locks.values()))
    check_situation(program, locked)
    return locked


def check_situation(program: RangeProgram, situation: Situation) -> None:
    """Refuse a situation that the program would solve wrongly. Only the program is trusted."""
    for player, hands in enumerate(program.hands):
        _check_numbers(f"{PLAYERS[player]}'s weights", situation.weights[player], hands.shape)
    _check_ranges(program, situation.weights)
    lines: set[str] = set()
    for lock in situation.locks:
        if lock.line in lines:
            raise ArgumentError(f"the line {lock.line!r} has two locks")
        lines.add(lock.line)
        _check_lock(program, lock)


def symmetries_keeping(program: RangeProgram, situation: Situation) -> Bool:
    """[symmetries] whether each leaves both ranges and every lock as they are."""
    kept = np.ones(len(program.symmetries), np.bool_)
    for player, weights in enumerate(situation.weights):
        kept &= ~_changed(program, player, weights).any(axis=1)
    for lock in situation.locks:
        place = find_place(program, lock.line)
        kept &= ~_moved_cards(program, place).any(axis=1)
        kept &= ~_changed(program, place.actor(program), lock.strategy).any(axis=(1, 2))
    return kept


def _hand_weights(program: RangeProgram, player: int, given: str | ArrayLike) -> Float64:
    name = PLAYERS[player]
    try:
        weights = parse_range(given) if isinstance(given, str) else np.asarray(given, np.float64)
    except GameError as error:
        raise ArgumentError(f"{name}'s range: {error}") from None
    except (TypeError, ValueError):
        raise ArgumentError(f"{name}'s range must be range text or {COMBOS:,} weights") from None
    _check_numbers(f"{name}'s weights", weights, (COMBOS,))
    left_out = program.left_out[player]
    if weights[left_out].any():
        combo = combo_name(left_out[weights[left_out].argmax()])
        raise ArgumentError(
            f"{name}'s range holds {combo}, which the pack was not compiled for: "
            f"recompile with --allow-{name.lower()} RANGE"
        )
    return weights.take(program.hands[player])


def _action_probabilities(
    program: RangeProgram, place: Place, strategy: Mapping[str, float]
) -> Float64:
    """[actions]"""
    actions = place.actions(program)
    if not isinstance(strategy, Mapping):
        raise ArgumentError(f"a strategy maps actions ({', '.join(actions)}) to probabilities")
    probabilities = np.zeros(len(actions))
    for action, probability in strategy.items():
        name = str(action).lower()
        if name not in actions:
            raise NotFoundError(
                f"{action!r} is not an action {_where(place)}: "
                f"the legal actions are {', '.join(actions)}"
            )
        if not (isinstance(probability, Real) and 0 <= probability <= 1):
            raise ArgumentError(
                f"the probability of {action!r} is {probability!r}, not a number from 0 to 1"
            )
        probabilities[actions.index(name)] += probability
    total = float(probabilities.sum())
    if abs(total - 1) > _SUM_TOLERANCE:
        raise ArgumentError(f"the probabilities {_where(place)} sum to {total:.6g}, not 1")
    return probabilities / total


def _chosen_hands(program: RangeProgram, place: Place, hands: str | None) -> Bool:
    """[the actor's hands]"""
    player = place.actor(program)
    try:
        combos = named_combos("random" if hands is None else hands)
    except GameError as error:
        raise ArgumentError(f"the hands to lock: {error}") from None
    chosen: Bool = (combos & ~blocked_by(place.cards))[program.hands[player]]
    if not chosen.any():
        name = PLAYERS[player]
        raise ArgumentError(
            f"{name} acts {_where(place)} and can hold no hand of {hands or 'random'!r} there: "
            f"lock other hands, or recompile with --allow-{name.lower()} RANGE"
        )
    return chosen


def _check_numbers(name: str, numbers: Array, shape: tuple[int, ...]) -> None:
    if numbers.shape != shape or numbers.dtype != np.float64:
        raise ArgumentError(
            f"{name} must be float64 of shape {shape}, not {numbers.dtype} of shape {numbers.shape}"
        )
    if numbers.size and not 0 <= numbers.min() <= numbers.max() < np.inf:
        at = np.flatnonzero((numbers < 0) | ~np.isfinite(numbers))[0]
        raise ArgumentError(
            f"{name} must be finite and not negative, but number {at} is {numbers.flat[at]}"
        )


def _check_ranges(program: RangeProgram, weights: tuple[Float64, Float64]) -> None:
    if len(program.symmetries) > 1:
        for player, name in enumerate(PLAYERS):
            _check_symmetric(program, player, weights[player], f"{name}'s range")
    if not any_compatible(program.hands[0][weights[0] > 0], program.hands[1][weights[1] > 0]):
        raise ArgumentError(
            "the ranges have no compatible pair of hands: give each player a hand that shares "
            "no card with the board or with one of the other's"
        )


def _check_lock(program: RangeProgram, lock: Lock) -> None:
    place = find_place(program, lock.line)
    if place.line != lock.line:
        raise ArgumentError(f"the locked line {lock.line!r} must be spelled {place.line!r}")
    player, name = place.actor(program), f"the lock {_where(place)}"
    shape = len(program.hands[player]), len(place.actions(program))
    _check_numbers(f"the probabilities of {name}", lock.strategy, shape)
    totals = lock.strategy.sum(axis=1)
    if ((totals != 0) & (abs(totals - 1) > _SUM_TOLERANCE)).any():
        raise ArgumentError(f"the probabilities of {name} do not sum to 1 for every locked hand")
    moved = _moved_cards(program, place).any(axis=0)
    if moved.any():
        card = card_name(place.cards[len(program.board) + moved.argmax()])
        raise ArgumentError(f"{name} tells {card} from another suit's, {_NO_ISOMORPHISM}")
    _check_symmetric(program, player, lock.strategy, name)


def _check_symmetric(program: RangeProgram, player: int, values: Float64, name: str) -> None:
    twins = program.lowest_twins[player]
    differs = values.take(twins, axis=0) != values
    if differs.any():
        hand = np.argwhere(differs)[0, 0]
        first, second = map(combo_name, program.hands[player][[twins[hand], hand]])
        raise ArgumentError(f"{name} tells {first} from {second}, {_NO_ISOMORPHISM}")


def _changed(program: RangeProgram, player: int, values: Float64) -> Bool:
    """[symmetries, hands, ...] whether the symmetry alters an entry of [hands, ...] values."""
    changed: Bool = values[program.swapped_hands(player)] != values
    return changed


def _moved_cards(program: RangeProgram, place: Place) -> Bool:
    """[symmetries, cards dealt along the line] whether the symmetry changes the card."""
    suits = np.array(place.cards[len(program.board) :], np.int64) % 4
    moved: Bool = program.symmetries[:, suits] != suits
    return moved


def _where(place: Place) -> str:
    return f"after {place.line!r}" if place.words else "at the root"
