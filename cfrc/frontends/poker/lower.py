"""Lower a spot to a program with a lane per hand."""

import math
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np

from cfrc.frontends.poker.equities import count_runouts
from cfrc.frontends.poker.preflop import load_solution
from cfrc.frontends.poker.spot import Spot, SpotLock
from cfrc.frontends.poker.strength import rank_hands
from cfrc.frontends.poker.tree import grow_betting
from cfrc_formats.base import GameError, Int16, Limits, Progress, naming, no_progress, size_text
from cfrc_formats.poker.cards import swap_cards
from cfrc_formats.poker.dealing import MOST_BOARDS, Dealing
from cfrc_formats.poker.lines import every_decision, find_place
from cfrc_formats.poker.program import PLAYERS, Lock, Situation, SpotProgram
from cfrc_formats.poker.sections import boards_by_street, count_infosets
from cfrc_formats.poker.situation import moved_cards
from cfrc_formats.public.program import DEAL, FOLDED, SHOWDOWN
from cfrc_runtime.poker.changes import Play, add_lock, forbidding
from cfrc_runtime.poker.ranges import parse_weights

_PERMUTATIONS: Int16 = np.array(list(permutations(range(4))), np.int16)  # [24, 4] identity first
_UNRANKED = np.empty((0, 0), np.int16)
_CELL_BYTES = 8  # a regret and an average


def lower_spot(
    spot: Spot,
    allow: tuple[str | None, str | None] = (None, None),
    isomorphism: bool = True,
    limits: Limits = Limits(),
    progress: Progress = no_progress,
) -> tuple[SpotProgram, Situation]:
    """`allow` gives each player a range of further combos, which get lanes and a weight of 0."""
    program, situation = outline_spot(spot, allow, isomorphism, limits)
    if cards := program.dealing.runout:
        oop, ip = (np.zeros((1, len(hands)), np.int16) for hands in program.hands)
        runouts = count_runouts(program.hands, cards, spot.stripped, progress)
        return replace(program, strength=(oop, ip), runouts=runouts), situation
    strength = rank_hands(program.boards[-1].cards, program.hands, is_short=spot.stripped > 0)
    return replace(program, strength=strength), situation


def outline_spot(
    spot: Spot, allow: tuple[str | None, str | None], isomorphism: bool, limits: Limits
) -> tuple[SpotProgram, Situation]:
    """All but the hands' strengths and equities, which is enough to count and to list."""
    # The locks need the tree, and the symmetries need the locks.
    program = SpotProgram(
        board=spot.board,
        stakes=spot.stakes,
        stripped=spot.stripped,
        dealing=spot.dealing,
        big_blind=spot.big_blind,
        hands=(_choose_hands(spot, 0, allow[0]), _choose_hands(spot, 1, allow[1])),
        betting=grow_betting(spot, limits),
        symmetries=_PERMUTATIONS[:1],
        strength=(_UNRANKED, _UNRANKED),
    )
    bets_later = any((later.kind < FOLDED).any() for later in program.betting[1:])
    if not (program.board or spot.rounds or bets_later):
        program = _running_out(program)
    weights = spot.ranges[0][program.named(0)], spot.ranges[1][program.named(1)]
    if spot.locks:  # whose lines are followed with no suits merged
        _require_room(program)
    situation = Situation(weights, _lower_locks(spot, program))
    if isomorphism:
        program = replace(program, symmetries=_find_symmetries(program, situation))
    _require_room(program)
    return program, situation


def _running_out(program: SpotProgram) -> SpotProgram:
    """Where nobody acts after the first street, its showdowns deal the board."""
    first, cards = program.betting[0], sum(program.deals)
    kind = np.where(first.kind == DEAL, np.int16(SHOWDOWN), first.kind)
    betting, dealing = (replace(first, kind=kind),), Dealing(deals=(), runout=cards)
    return replace(program, betting=betting, dealing=dealing, runouts=np.zeros((2, 1, 1), np.int32))


def _require_room(program: SpotProgram) -> None:
    """Refuse a whole game that has too many boards, before any is dealt."""
    if program.board or max(boards := boards_by_street(program)) <= MOST_BOARDS:
        return
    deck, hole, cells = len(program.deck), program.dealing.hole, 0.0
    for count, betting, cards in zip(boards, program.betting, program.board_sizes, strict=True):
        live = math.comb(deck - cards, hole) / math.comb(deck, hole)  # of the hands
        cells += count * live * sum(betting.rows(p) * len(program.hands[p]) for p in (0, 1))
    decisions = sum(int((betting.kind < FOLDED).sum()) for betting in program.betting)
    remedy = "deal fewer cards, or from a smaller deck"
    if not program.stakes.limit:
        remedy = 'set last_street = "preflop", or both last_street and showdown to "flop"'
    raise GameError(
        f"the game is too large: {decisions:,} decision nodes, {count_infosets(program):,} "
        f"infosets, and about {cells:,.0f} cells, which take {size_text(_CELL_BYTES * cells)}. "
        f"One street has {max(boards):,} boards, and {MOST_BOARDS:,} is the most: {remedy}",
        "too-large",
    )


def _choose_hands(spot: Spot, player: int, allow: str | None) -> Int16:
    """[hands] -> holding."""
    wanted = spot.ranges[player] > 0
    if allow is not None:
        with naming(f"--allow-{PLAYERS[player].lower()}"):
            wanted |= parse_weights(allow, spot.dealing.hole) > 0
    return spot.holdings(wanted)


def _lower_locks(spot: Spot, program: SpotProgram) -> tuple[Lock, ...]:
    locks: dict[str, Lock] = {}
    for number, lock in enumerate(spot.locks, 1):
        with naming(f"lock[{number}]"):
            add_lock(locks, every_decision(program, lock.line), lock.hands, _play_of(lock))
    return tuple(locks.values())


def _play_of(lock: SpotLock) -> Play:
    if isinstance(lock.strategy, tuple):
        return forbidding(lock.strategy)
    return _play_in(lock.strategy) if isinstance(lock.strategy, Path) else lock.strategy


def _play_in(solved: Path) -> Play:
    with naming("strategy"):
        return load_solution(solved).play_at


def _find_symmetries(program: SpotProgram, situation: Situation) -> Int16:
    """[symmetries, 4] the group that keeps the board, the hands, the weights and each lock."""
    locks = [(find_place(program, lock.line), lock.strategy) for lock in situation.locks]
    by_hand = [*enumerate(situation.weights), *((place.actor, rows) for place, rows in locks)]

    def keeps(suits: Int16) -> bool:
        swapped = [program.swap_hands(player, suits) for player in (0, 1)]
        return (
            all(suits[lacking] == lacking for lacking in range(program.dealing.suits, 4))
            and set(swap_cards(np.array(program.board, int), suits)) == set(program.board)
            and all(hands.min() >= 0 for hands in swapped)
            and all(np.array_equal(values[swapped[player]], values) for player, values in by_hand)
            and not any(moved_cards(place, suits).any() for place, _ in locks)
        )

    return np.stack([suits for suits in _PERMUTATIONS if keeps(suits)])
