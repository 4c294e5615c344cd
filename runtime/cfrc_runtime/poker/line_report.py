"""All that a poker player asks of one range at one line: the grid, classes, and each combo."""

from dataclasses import dataclass, field

import numpy as np

from cfrc_formats.base import Array, Bool, Float64
from cfrc_formats.poker.cards import (
    CELL_OF,
    DECK,
    RANKS,
    SIDE,
    board_name,
    cell_name,
    combo_name,
)
from cfrc_formats.poker.lines import Place, follow_line, walk
from cfrc_runtime.poker.classes import DRAWS, MADE, classify, has_classes
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.ranges import range_text
from cfrc_runtime.poker.standing import Standing, Units, known

_RANGE_DIGITS = 6
# [holdings] -> cell. Hands of one card have a single row, from the aces down.
_CELL_OF = np.append(CELL_OF, SIDE - 1 - np.arange(DECK) // 4)


@dataclass(frozen=True)
class HandReport:
    """Equity is None if the opponent can hold nothing against it, and EVs if next to nothing."""

    hand: str
    weight: float  # range weight * own reach
    share: float  # the chance that the player holds it: weight * unblocked opponents, normalised
    equity: float | None
    ev: float | None  # with the chips already in counted as gone
    locked: bool
    strategy: dict[str, float]
    action_evs: dict[str, float | None]
    action_losses: dict[str, float | None] = field(default_factory=dict)  # against the best one
    realisation: float | None = None  # its EV over its equity's part of the pot
    made: str = ""
    draw: str = ""
    untrained: bool = False


@dataclass(frozen=True)
class Cell:
    hand: str  # as in AKs
    weight: float  # the mean over the combos that the board leaves
    share: float
    strategy: dict[str, float]
    equity: float | None = None
    ev: float | None = None
    realisation: float | None = None
    untrained: bool = False  # whether all its combos are


@dataclass(frozen=True)
class ClassReport:
    name: str
    combos: float  # the sum of their weights
    share: float
    strategy: dict[str, float]
    equity: float | None
    ev: float | None
    realisation: float | None


@dataclass(frozen=True)
class LineReport:
    """The range's numbers are None, and its grid is blank, when no pair of hands gets here."""

    line: str
    board: str
    pot: float  # bets on this street included
    to_call: float
    stack: float  # behind, of the shorter stack
    player: int  # whose range it is
    actions: list[str]  # none, unless that player acts
    reach: float  # the chance that the line's actions are played, given its cards
    equity: float | None
    ev: float | None
    frequencies: dict[str, float | None]
    grid: list[list[Cell | None]]  # [13][13] from the aces; suited above the diagonal
    hands: list[HandReport]  # in the order of the grid
    resolved: bool = False  # whether the line was solved again, as the pack lacks its street
    realisation: float | None = None
    untrained: bool = False
    unit: str = "chips"  # of EVs: chips, bb or prizes
    made: list[ClassReport] = field(default_factory=list)  # those that the range holds
    draws: list[ClassReport] = field(default_factory=list)
    range: str = ""  # the weights, as text
    big_blind: float | None = None  # in chips, if amounts are counted in it
    limit: bool = False  # if so, `stack` is the most that could still be bet


def report_line(policy: HoldemPolicy, line: str, player: int | None, in_bb: bool) -> LineReport:
    """By default, of the player who acts."""
    program = policy.program
    places = follow_line(program, line) if player is None else walk(program, line)
    place, units = places[-1], Units.of(program, in_bb)
    own = Standing(policy, places, place.actor if player is None else player, units)
    combos, paid = program.hands[own.player], place.paid
    made, draw = _class_names(place, own.player)
    held = np.flatnonzero(place.live(own.player) & (policy.situation.weights[own.player] > 0))
    whole, possible = own.mean(), program.possible(place.cards)
    weights = np.bincount(program.named(own.player), own.weight, len(possible)).astype(float)
    return LineReport(
        line=place.line,
        board=board_name(place.cards),
        pot=units.shown(place.pot),
        to_call=units.shown(program.stakes.amount(max(paid) - paid[own.player])),
        stack=units.shown(program.stakes.amount(program.stakes.stack - paid[own.player])),
        player=own.player,
        actions=own.actions,
        reach=own.reach,
        equity=whole.equity,
        ev=whole.ev,
        frequencies=dict.fromkeys(own.actions) | whole.strategy,
        grid=_grid(place, own),
        hands=[
            _hand(own, hand, combo_name(combos[hand]), str(made[hand]), str(draw[hand]))
            for hand in held[np.argsort(_CELL_OF[combos[held]], kind="stable")]
        ],
        resolved=policy.is_resolved(place),
        realisation=whole.realisation,
        untrained=own.is_untrained,
        unit=units.name,
        made=_classes(own, {name: made == name for name in MADE}),
        draws=_classes(own, {name: draw == name for name in DRAWS}),
        range=range_text(weights, possible, _RANGE_DIGITS),
        big_blind=program.big_blind if in_bb else None,
        limit=program.stakes.limit,
    )


def _class_names(place: Place, player: int) -> tuple[Array, Array]:
    """[hands] what each has made, and what it draws to; blank before there are five cards."""
    program, combos = place.program, place.program.hands[player]
    if not has_classes(place.cards, program.dealing.hole):
        return np.full(len(combos), ""), np.full(len(combos), "")
    made, draw = classify(place.cards, program.stripped)
    return np.take(MADE, made[combos]), np.take(DRAWS, draw[combos])


def _hand(own: Standing, hand: int, name: str, made: str, draw: str) -> HandReport:
    evs: Float64 = own.action_evs[hand]
    equity, ev = known(own.equity[hand]), known(own.ev[hand])
    return HandReport(
        hand=name,
        weight=float(own.weight[hand]),
        share=float(own.share[hand]),
        equity=equity,
        ev=ev,
        locked=bool(own.locked[hand]),
        strategy=dict(zip(own.actions, own.strategy[hand].tolist(), strict=True)),
        action_evs=dict(zip(own.actions, map(known, evs), strict=True)),
        action_losses=dict(
            zip(own.actions, map(known, evs.max(initial=-np.inf) - evs), strict=True)
        ),
        realisation=own.realisation(equity, ev),
        made=made,
        draw=draw,
        untrained=bool(own.untrained[hand]),
    )


def _classes(own: Standing, members: dict[str, Bool]) -> list[ClassReport]:
    return [
        ClassReport(name, float(own.weight[inside].sum()), *own.mean(inside))
        for name, inside in members.items()
        if own.share[inside].any()
    ]


def _grid(place: Place, own: Standing) -> list[list[Cell | None]]:
    program, is_square = place.program, place.program.dealing.hole == 2
    cell_of = _CELL_OF[program.hands[own.player]]
    possible = np.bincount(_CELL_OF[program.dealing.holdings], program.possible(place.cards))

    def cell(number: int) -> Cell | None:
        if not (inside := (cell_of == number) & (own.weight > 0)).any():
            return None
        weight, mean = float(own.weight[inside].sum() / possible[number]), own.mean(inside)
        is_untrained = bool(own.untrained[inside].all())
        name = cell_name(number) if is_square else RANKS[-1 - number]
        return Cell(name, weight, *mean, is_untrained) if mean.share else None

    rows = range(SIDE if is_square else 1)
    return [[cell(row * SIDE + column) for column in range(SIDE)] for row in rows]
