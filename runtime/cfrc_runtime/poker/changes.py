"""Turn the ranges and locks that users write into those of a program."""

import re
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import TypeVar

import numpy as np

from cfrc_formats.base import ArgumentError, Bool, Float64, GameError
from cfrc_formats.poker.cards import COMBOS, combo_name
from cfrc_formats.poker.lines import Place, find_place
from cfrc_formats.poker.program import FORBIDDEN, PLAYERS, Lock, SpotProgram
from cfrc_formats.poker.situation import SUM_TOLERANCE, check_lock, check_numbers, check_ranges
from cfrc_runtime.devices.arrays import on_host
from cfrc_runtime.poker.classes import CLASSES, has_classes, in_classes
from cfrc_runtime.poker.ranges import check_range, named_combos, parse_weights
from cfrc_runtime.public.locks import NodeLock

# One mix for all hands, or a call that gives rows as a `Lock` has them: one, or one for each hand.
Play = Mapping[str, float] | Callable[[Place], Float64]
_Read = TypeVar("_Read")


def range_weights(program: SpotProgram, oop: object, ip: object) -> tuple[Float64, Float64]:
    """[hands] of each player, from range text or from [combos] weights."""
    weights = _hand_weights(program, 0, oop), _hand_weights(program, 1, ip)
    check_ranges(program, weights)
    return weights


def add_lock(
    locks: dict[str, Lock], places: list[Place], hands: str | None, strategy: Play
) -> None:
    """Fix the play of some hands (None for all) at each place. Of earlier locks, bans add up."""
    wanted, added = _wanted_hands(hands, places[0].program.dealing.hole), {}
    for place in places:
        rows = strategy(place) if callable(strategy) else _action_probabilities(place, strategy)
        chosen = wanted(place)[place.program.named(place.actor)] & place.live(place.actor)
        if (chosen := chosen & rows.any(axis=-1)).any():
            earlier = locks[place.line].strategy if place.line in locks else 0.0
            if rows.min() == FORBIDDEN:
                # A fixed mix that already obeys the ban stays.
                mix = np.maximum(earlier, np.zeros((len(chosen), len(rows))))
                obeys = (mix.any(axis=1) & ~mix[:, rows == FORBIDDEN].any(axis=1)).reshape(-1, 1)
                rows = np.where(obeys, mix, np.minimum(rows, earlier))
            added[place.line] = Lock(place.line, np.where(chosen[:, None], rows, earlier))
            check_lock(place.program, added[place.line])
    if not added:
        name = PLAYERS[places[0].actor]
        raise ArgumentError(
            f"{name} acts {places[0].where} and can hold no hand of {hands or 'random'!r} there: "
            f"lock other hands, or recompile with --allow-{name.lower()} RANGE"
        )
    locks |= added


def forbidding(actions: Iterable[str]) -> Play:
    if isinstance(actions, str):
        actions = actions.replace(",", " ").split()
    if not (isinstance(actions, Iterable) and (names := list(actions))):
        raise ArgumentError("name the actions to forbid, as in ['b45']")

    def row(place: Place) -> Float64:
        banned = np.zeros(len(place.actions))
        banned[list(map(place.action_number, names))] = FORBIDDEN
        return banned

    return row


def check_hands(hands: str) -> str:
    """Refuse bad text, and leave any warning to the lock."""
    classes, text = _split_classes(hands)
    if text or not classes:
        _read_unclassed(check_range, text)
    return hands


def node_locks(program: SpotProgram, locks: Iterable[Lock]) -> tuple[NodeLock, ...]:
    places = ((find_place(program, lock.line), lock.imposed) for lock in locks)
    return tuple(NodeLock(at.street, at.board, at.node, imposed) for at, imposed in places)


def _hand_weights(program: SpotProgram, player: int, given: object) -> Float64:
    name, holdings, hole = PLAYERS[player], program.dealing.holdings, program.dealing.hole
    try:
        numbers = parse_weights(given, hole) if isinstance(given, str) else on_host(given)
        weights = np.asarray(numbers, np.float64)
    except GameError as error:
        raise ArgumentError(f"{name}'s range: {error}") from None
    except (TypeError, ValueError):
        either = f"range text or {len(holdings):,} weights"
        raise ArgumentError(f"{name}'s range must be {either}") from None
    check_numbers(f"{name}'s weights", weights, holdings.shape)
    left_out = program.left_out[player]
    if weights[left_out].any():
        combo = combo_name(holdings[left_out[weights[left_out].argmax()]])
        raise ArgumentError(
            f"{name}'s range holds {combo}, which the pack was not compiled for: "
            f"recompile with --allow-{name.lower()} RANGE"
        )
    return weights.take(program.named(player))


def _action_probabilities(place: Place, strategy: Mapping[str, float]) -> Float64:
    """[actions]"""
    actions = place.actions
    if not isinstance(strategy, Mapping):
        raise ArgumentError(f"a strategy maps actions ({', '.join(actions)}) to probabilities")
    probabilities = np.zeros(len(actions))
    for action, probability in strategy.items():
        number = place.action_number(action)
        if not (isinstance(probability, Real) and 0 <= probability <= 1):
            raise ArgumentError(
                f"the probability of {action!r} is {probability!r}, not a number from 0 to 1"
            )
        probabilities[number] += probability
    total = float(probabilities.sum())
    if abs(total - 1) > SUM_TOLERANCE:
        raise ArgumentError(f"the probabilities {place.where} sum to {total:.6g}, not 1")
    return probabilities / total


def _wanted_hands(hands: str | None, hole: int) -> Callable[[Place], Bool]:
    """A call that gives [the game's own hands]."""
    classes, text = _split_classes("random" if hands is None else hands)
    try:
        if hole == 1:
            combos = parse_weights(text, hole) > 0
        elif text or not classes:
            combos = _read_unclassed(named_combos, text)
        else:
            combos = np.zeros(COMBOS, np.bool_)
    except GameError as error:
        raise ArgumentError(f"the hands to lock: {error}") from None

    def wanted(place: Place) -> Bool:
        if not has_classes(place.cards, hole):
            raise ArgumentError(f"the class {classes[0]!r} needs two-card hands and a flop")
        return combos | in_classes(classes, place.cards, place.program.stripped)

    return wanted if classes else lambda place: combos


def _split_classes(hands: str) -> tuple[list[str], str]:
    """The names of classes among the items, and the rest."""
    # The separators are kept as pieces, since a line break within an item does not end it.
    pieces = [(piece, " ".join(piece.lower().split())) for piece in re.split("([,;\n])", hands)]
    rest = "".join(piece for piece, name in pieces if name not in CLASSES)
    return [name for _, name in pieces if name in CLASSES], rest.strip(",; \r\n") and rest


def _read_unclassed(read: Callable[[str], _Read], text: str) -> _Read:
    """An item that is no hand may be a mistyped class."""
    try:
        return read(text)
    except GameError as error:
        raise GameError(f"{error}; a lock also takes the classes {', '.join(CLASSES)}") from None
