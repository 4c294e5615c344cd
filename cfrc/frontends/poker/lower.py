"""Lower a spot to a program with a lane per hand."""

from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np

from cfrc.frontends.poker.spot import Spot, SpotLock
from cfrc.frontends.poker.strength import rank_hands
from cfrc.frontends.poker.tree import grow_betting
from cfrc_formats.base import GameError, Int16, Limits, PackError, naming
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import blocked_by, swap_cards
from cfrc_formats.poker.lines import every_decision, find_place
from cfrc_formats.poker.program import PLAYERS, Lock, Situation, SpotProgram
from cfrc_formats.poker.situation import moved_cards
from cfrc_runtime.poker.changes import Play, add_lock, forbidding
from cfrc_runtime.poker.ranges import parse_range

_PERMUTATIONS: Int16 = np.array(list(permutations(range(4))), np.int16)  # [24, 4] identity first
_UNRANKED = np.empty((0, 0), np.int16)


def lower_spot(
    spot: Spot,
    allow: tuple[str | None, str | None] = (None, None),
    isomorphism: bool = True,
    limits: Limits = Limits(),
) -> tuple[SpotProgram, Situation]:
    """`allow` gives each player a range of further combos, which get lanes and a weight of 0."""
    program, situation = outline_spot(spot, allow, isomorphism, limits)
    strength = rank_hands(program.boards[-1].cards, program.hands, is_short=spot.stripped > 0)
    return replace(program, strength=strength), situation


def outline_spot(
    spot: Spot, allow: tuple[str | None, str | None], isomorphism: bool, limits: Limits
) -> tuple[SpotProgram, Situation]:
    """All but the hands' strengths, which is enough to count and to list."""
    # The locks need the tree, and the symmetries need the locks.
    program = SpotProgram(
        board=spot.board,
        stakes=spot.stakes,
        stripped=spot.stripped,
        big_blind=spot.big_blind,
        hands=(_choose_hands(spot, 0, allow[0]), _choose_hands(spot, 1, allow[1])),
        betting=grow_betting(spot, limits),
        symmetries=_PERMUTATIONS[:1],
        strength=(_UNRANKED, _UNRANKED),
    )
    situation = _situate(spot, program)
    if isomorphism:
        program = replace(program, symmetries=_find_symmetries(program, situation))
    return program, situation


def _choose_hands(spot: Spot, player: int, allow: str | None) -> Int16:
    """[hands] -> combo."""
    wanted = spot.ranges[player] > 0
    if allow is not None:
        with naming(f"--allow-{PLAYERS[player].lower()}"):
            wanted |= parse_range(allow) > 0
    return np.flatnonzero(wanted & ~blocked_by((*spot.board, *range(spot.stripped)))).astype(
        np.int16
    )


def _situate(spot: Spot, program: SpotProgram) -> Situation:
    locks: dict[str, Lock] = {}
    for number, lock in enumerate(spot.locks, 1):
        with naming(f"lock[{number}]"):
            add_lock(locks, every_decision(program, lock.line), lock.hands, _play_of(lock))
    weights = spot.ranges[0][program.hands[0]], spot.ranges[1][program.hands[1]]
    return Situation(weights, tuple(locks.values()))


def _play_of(lock: SpotLock) -> Play:
    if isinstance(lock.strategy, tuple):
        return forbidding(lock.strategy)
    return _play_in(lock.strategy) if isinstance(lock.strategy, Path) else lock.strategy


def _play_in(solved: Path) -> Play:
    from cfrc_runtime.poker.policy import HoldemPolicy

    try:
        pack = Pack.load(solved)
    except (OSError, PackError) as error:
        raise GameError(f"strategy: cannot read {solved}: {error}") from None
    if not isinstance(contents := pack.contents, HoldemContents):
        raise GameError(f"{solved} is not the solution of a spot")
    return HoldemPolicy(pack, contents).play_at


def _find_symmetries(program: SpotProgram, situation: Situation) -> Int16:
    """[symmetries, 4] the group that keeps the board, the hands, the weights and each lock."""
    locks = [(find_place(program, lock.line), lock.strategy) for lock in situation.locks]
    by_hand = [*enumerate(situation.weights), *((place.actor, rows) for place, rows in locks)]

    def keeps(suits: Int16) -> bool:
        swapped = [program.swap_hands(player, suits) for player in (0, 1)]
        return (
            set(swap_cards(np.array(program.board), suits)) == set(program.board)
            and all(hands.min() >= 0 for hands in swapped)
            and all(np.array_equal(values[swapped[player]], values) for player, values in by_hand)
            and not any(moved_cards(place, suits).any() for place, _ in locks)
        )

    return np.stack([suits for suits in _PERMUTATIONS if keeps(suits)])
