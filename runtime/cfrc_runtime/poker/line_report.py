"""All that a poker player asks of one decision: frequencies, the grid, and each combo's numbers."""

from dataclasses import dataclass

import numpy as np

from cfrc_formats.base import Array, Float64
from cfrc_formats.poker import cards
from cfrc_formats.poker.lines import Place, follow_line
from cfrc_formats.poker.streets import FOLD, action_name
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.tables import Tables
from cfrc_runtime.poker.values import action_values, showdown_leads, worked_out

SIDE = len(cards.RANKS)
# Blocked hands are subtracted from totals, so a smaller remainder gives an EV of rounding noise.
# By type: as a share of the opponent's weight, and outright.
_LEAST_FACED = {"float64": (1e-11, 0), "float32": (1e-3, 1e-25)}

_LOW, _HIGH = SIDE - 1 - cards.COMBO_RANKS  # [combos] places counted from the ace
_CELL = np.where(cards.SUITED, _HIGH * SIDE + _LOW, _LOW * SIDE + _HIGH)  # [combos] -> cell


@dataclass(frozen=True)
class HandReport:
    """Equity is None if the opponent can hold nothing against it, and EVs if next to nothing."""

    hand: str
    weight: float  # range weight * own reach
    share: float  # the chance that the actor holds it: weight * unblocked opponents, normalised
    equity: float | None
    ev: float | None  # chips, with those already in counted as gone
    locked: bool
    strategy: dict[str, float]
    action_evs: dict[str, float | None]


@dataclass(frozen=True)
class Cell:
    hand: str  # as in AKs
    weight: float  # the mean over the combos that the board leaves
    share: float
    strategy: dict[str, float]


@dataclass(frozen=True)
class LineReport:
    """The range's numbers are None, and its grid is blank, when no pair of hands gets here."""

    line: str
    board: str
    pot: int  # bets on this street included
    to_call: int
    stack: int  # the actor's, behind
    player: int
    actions: list[str]
    reach: float  # the chance that the line's actions are played, given its cards
    equity: float | None
    ev: float | None
    frequencies: dict[str, float | None]
    grid: list[list[Cell | None]]  # [13][13] from the aces; suited above the diagonal
    hands: list[HandReport]  # in the order of the grid
    resolved: bool = False  # whether the line was solved again, as the pack lacks its street


def report_line(policy: HoldemPolicy, line: str) -> LineReport:
    program, places = policy.program, follow_line(policy.program, line)
    place = places[-1]
    player, actions = place.actor, place.actions
    combos, ranges = program.hands[player], policy.situation.weights
    reaches = policy.reaches(places)
    dealt = [weights / weights.max() * place.live(p) for p, weights in enumerate(ranges)]
    meets = cards.compatible(combos, program.hands[1 - player])  # [hands, the opponent's hands]
    meets &= place.live(player)[:, None]
    own, opponent = (dealt[p] * reaches[p] for p in (player, 1 - player))
    against = meets @ opponent  # [hands] the opponent's reach that each does not block
    pairs = own * against
    share, weight = _ratio(pairs, pairs.sum()), ranges[player] * reaches[player]

    strategy, locked = policy.probability(place), policy.locked(place)
    lead = showdown_leads(program, place.cards, player)
    equity = _ratio(((1 + lead) / 2 * meets) @ opponent, against)
    exits, least = _exits(policy, place, against[dealt[player] > 0], opponent.sum())
    values, valued = action_values(policy, place, opponent, meets, lead, exits), against > least
    sunk = program.pot / 2 + place.paid[player]  # zero-sum values count these chips as at stake
    action_evs = _ratio(values, against * valued).T + sunk
    action_evs[:, np.equal(actions, action_name(FOLD))] = 0  # exactly, not to rounding
    ev = (strategy * action_evs).sum(axis=1)
    range_value = own @ (strategy * values.T).sum(axis=1)

    def describe(hand: int) -> HandReport:
        return HandReport(
            hand=cards.combo_name(combos[hand]),
            weight=float(weight[hand]),
            share=float(share[hand]),
            equity=float(equity[hand]) if against[hand] else None,
            ev=float(ev[hand]) if valued[hand] else None,
            locked=bool(locked[hand]),
            strategy=dict(zip(actions, strategy[hand].tolist(), strict=True)),
            action_evs=_by_action(actions, action_evs[hand], valued[hand]),
        )

    held = np.flatnonzero(place.live(player) & (ranges[player] > 0))
    paid, played = place.paid, bool(share.any())
    return LineReport(
        line=place.line,
        board=cards.board_name(place.cards),
        pot=program.pot + sum(paid),
        to_call=paid[1 - player] - paid[player],
        stack=program.stack - paid[player],
        player=player,
        actions=actions,
        reach=float(_ratio(pairs.sum(), dealt[player] @ (meets @ dealt[1 - player]))),
        equity=float(share @ equity) if played else None,
        ev=float(range_value / pairs.sum() + sunk) if pairs.sum() > least * own.sum() else None,
        frequencies=_by_action(actions, share @ strategy, played),
        grid=_grid(place, weight, share, strategy),
        hands=[describe(hand) for hand in held[np.argsort(_CELL[combos[held]], kind="stable")]],
        resolved=policy.is_resolved(place),
    )


def _exits(
    policy: HoldemPolicy, place: Place, against: Float64, total: float
) -> tuple[Tables, float]:
    """Where the street's exits get their values, and how much a hand must face to trust them."""
    least = {dtype: share * total + floor for dtype, (share, floor) in _LEAST_FACED.items()}
    fine, stored = least["float64"], least[policy.dtype]
    if len(place.cards) == 5 or policy.is_resolved(place):
        return policy.tables(place), fine
    is_blurred = ((fine < against) & (against <= stored)).any()
    if policy.kept or ("exit_value.0.0" in policy.stored.parts and not is_blurred):
        return policy.stored, stored
    return worked_out(policy, place), fine


def _grid(
    place: Place, weight: Float64, share: Float64, strategy: Float64
) -> list[list[Cell | None]]:
    actions, combos = place.actions, place.program.hands[place.actor]
    possible = np.bincount(_CELL, ~cards.blocked_by(place.cards))  # [cells] combos

    def cell(row: int, column: int) -> Cell | None:
        inside = _CELL[combos] == row * SIDE + column
        if not (total := share[inside].sum()):
            return None
        mix = share[inside] / total @ strategy[inside]
        return Cell(
            hand=cell_name(row, column),
            weight=float(weight[inside].sum() / possible[row * SIDE + column]),
            share=float(total),
            strategy=dict(zip(actions, mix.tolist(), strict=True)),
        )

    return [[cell(row, column) for column in range(SIDE)] for row in range(SIDE)]


def cell_name(row: int, column: int) -> str:
    ranks = "".join(cards.RANKS[-1 - place] for place in sorted((row, column)))
    return ranks if row == column else ranks + ("s" if row < column else "o")


def _by_action(actions: list[str], numbers: Float64, known: bool) -> dict[str, float | None]:
    return dict(zip(actions, numbers.tolist(), strict=True)) if known else dict.fromkeys(actions)


def _ratio(part: Array, whole: Array) -> Float64:
    """0 where the whole is."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)
