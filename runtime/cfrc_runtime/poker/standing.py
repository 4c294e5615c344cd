"""How one player's hands stand at a public node: their weights, equities and EVs."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Bool, Float64
from cfrc_formats.poker.cards import compatible
from cfrc_formats.poker.lines import Place
from cfrc_formats.poker.program import SpotProgram
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.tables import Tables
from cfrc_runtime.poker.values import action_values, worked_out

# Blocked hands are subtracted from totals, so a smaller remainder gives an EV of rounding noise.
# By type: as a share of the opponent's weight, and outright.
_LEAST_FACED = {"float64": (1e-11, 0), "float32": (1e-3, 1e-25)}
_ROUNDING = 1e-12  # of a mean EV, in starting pots


class Units(NamedTuple):
    name: str  # of EVs
    chips: float = 1  # in each unit of an amount that is shown

    @classmethod
    def of(cls, program: SpotProgram, in_bb: bool) -> "Units":
        if in_bb and not program.big_blind:
            raise ArgumentError("amounts in big blinds need the key big_blind in the spot file")
        name = "prizes" if program.stakes.payouts else "bb" if in_bb else "chips"
        return cls(name, program.big_blind or 1) if in_bb else cls(name)

    def shown(self, amount: float) -> float:
        return amount if self.chips == 1 else amount / self.chips

    @property
    def per_ev(self) -> float:
        return 1 if self.name == "prizes" else self.chips


class Mean(NamedTuple):
    """Of some hands, by their shares."""

    share: float
    strategy: dict[str, float]
    equity: float | None
    ev: float | None
    realisation: float | None


class Standing:
    """Arrays are by the player's hands, and NaN where a number is not known."""

    def __init__(
        self, policy: HoldemPolicy, places: list[Place], player: int, units: Units
    ) -> None:
        program, ranges, place = policy.program, policy.situation.weights, places[-1]
        self.player, self._units, self._pot = player, units, units.shown(place.pot)
        reaches = policy.reaches(places)
        dealt = [weights / weights.max() * place.live(p) for p, weights in enumerate(ranges)]
        meets = compatible(program.hands[player], program.hands[1 - player])
        meets &= place.live(player)[:, None]  # [hands, the opponent's hands]
        own, opponent = (dealt[p] * reaches[p] for p in (player, 1 - player))
        against, at_root = meets @ opponent, meets @ dealt[1 - player]  # what each does not block
        self.pairs = float(dealt[player] @ at_root)  # the weight of those that the cards leave
        mass = float(own @ against)  # of those that get here
        self.reach = float(_ratio(mass, self.pairs))
        self.share, self.weight = _ratio(own * against, mass), ranges[player] * reaches[player]

        acts, hands = place.actor == player, len(own)
        self.actions = place.actions if acts else []
        self.strategy = policy.probability(place) if acts else np.zeros((hands, 0))
        self.locked = policy.locked(place) if acts else np.zeros(hands, np.bool_)
        # Below this chance, throwing the whole pot away would not show in the exploitability.
        start = program.stakes.amount(program.stakes.starting_pot)
        rare = policy.error * start / max(place.pot, start)
        self.is_untrained = bool(self.reach <= rare and place.words)
        self.untrained = (reaches[player] * _ratio(against, at_root) <= rare) & ~self.locked
        self.untrained &= bool(place.words)

        lead = policy.leads(place, player)
        self.equity = _ratio(((1 + lead) / 2 * meets) @ opponent, against, np.nan)
        self._known_equity = np.nan_to_num(self.equity)
        exits, least = _exits(policy, place, player, against[dealt[player] > 0], opponent.sum())
        values = action_values(policy, place, player, opponent, meets, lead, exits).T
        chosen = self.strategy if acts else np.ones((hands, 1))
        base = program.stakes.offsets[player] + program.stakes.sunk(place.paid[player])
        evs = _ratio(values, (against * (against > least))[:, None], np.nan) + base
        if "f" in self.actions and not program.stakes.payouts:
            evs[against > least, self.actions.index("f")] = 0  # exactly, not to rounding
        self.action_evs = evs[:, : len(self.actions)] / units.per_ev
        self.ev = (chosen * evs).sum(axis=1) / units.per_ev
        # A hand's own EV may be too blurred to give, and still add its mite to a mean.
        self._worth = _ratio(own * (chosen * values).sum(axis=1), mass) + base * self.share
        self._rounding = _ROUNDING * program.stakes.worth / units.per_ev
        self._least_share = _ratio(least * own, mass)

    def mean(self, inside: Bool | slice = slice(None)) -> Mean:
        if not (share := float(self.share[inside].sum())):
            return Mean(0, {}, None, None, None)
        weights, is_valued = self.share[inside] / share, share > self._least_share[inside].sum()
        mix = dict(zip(self.actions, (weights @ self.strategy[inside]).tolist(), strict=True))
        equity = float(weights @ self._known_equity[inside])
        ev = float(self._worth[inside].sum() / share / self._units.per_ev) if is_valued else None
        if ev is not None and abs(ev) < self._rounding:
            ev = 0.0  # of hands that have folded, or all will
        return Mean(share, mix, equity, ev, self.realisation(equity, ev))

    def realisation(self, equity: float | None, ev: float | None) -> float | None:
        """A prize is no part of the pot, so it has none."""
        if not (equity and self._pot) or ev is None or self._units.name == "prizes":
            return None
        return ev / (equity * self._pot)


def known(number: float) -> float | None:
    return None if number != number else float(number)


def _exits(
    policy: HoldemPolicy, place: Place, player: int, against: Float64, total: float
) -> tuple[Tables, float]:
    """Where the street's exits get their values, and how much a hand must face to trust them."""
    least = {dtype: share * total + floor for dtype, (share, floor) in _LEAST_FACED.items()}
    fine, stored = least["float64"], least[policy.dtype]
    if place.street == len(place.program.deals) or policy.is_resolved(place):
        return policy.tables(place), fine
    is_blurred = ((fine < against) & (against <= stored)).any()
    if policy.kept or ("exit_value.0.0" in policy.stored.parts and not is_blurred):
        return policy.stored, stored
    return worked_out(policy, place, player), fine


def _ratio(part: Array | float, whole: Array | float, otherwise: float = 0) -> Float64:
    out = np.full(np.shape(part), float(otherwise))
    np.divide(part, whole, out=out, where=np.greater(whole, 0))
    return out
