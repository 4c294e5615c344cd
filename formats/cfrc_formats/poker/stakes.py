"""What a spot is played for: chips, perhaps less a rake, or a tournament's prizes.

Trees count in *steps*, each the least that can be bet. Users see amounts: steps times `chip`.
"""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cfrc_formats.base import Float64, Int64

MOST_ENTRANTS = 10  # the prizes take a sum over every subset of them
WHOLE = 100  # cents in a chip, unless a spot says otherwise


def amount_of(steps: int, cents: int) -> float:
    """An int, if it is whole."""
    whole, rest = divmod(steps * cents, WHOLE)
    return steps * cents / WHOLE if rest else whole


@dataclass(frozen=True, kw_only=True)
class Stakes:
    pot: int  # steps, without the blinds
    stack: int  # steps; the shorter one. In a limit game, the most that a player can put in.
    blinds: tuple[int, int] = (0, 0)  # steps that each player has paid at the root
    limit: bool = False  # whether the tree has every bet that the rules allow
    cents: int = WHOLE  # a step, in hundredths of the spot's unit
    rake_rate: float = 0.0
    rake_cap: float = math.inf  # an amount
    payouts: tuple[float, ...] = ()  # from first place down
    surplus: tuple[int, int] = (0, 0)  # steps that each has beyond `stack`; only prizes need them
    others: tuple[float, ...] = ()  # the stacks of those not in the hand, as amounts

    def amount(self, steps: int) -> float:
        return amount_of(steps, self.cents)

    @property
    def is_general(self) -> bool:
        """Whether one player's payoff does not give the other's."""
        return bool(self.rake_rate or self.payouts)

    def after(self, matched: int) -> "Stakes":
        """Once each player has put in this many steps, any blind included."""
        return replace(self, pot=self.pot + 2 * matched, stack=self.stack - matched, blinds=(0, 0))

    @property
    def starting_pot(self) -> int:
        """Steps, with the blinds. A limit game that starts with none counts as having one."""
        return self.pot + sum(self.blinds) or int(self.limit)

    def evs(self, matched: Int64) -> Float64:
        """[ends, players, 3] for a win, a tie and a loss, once both have put in these steps."""
        return self._results(matched) * self._per_result

    def payoffs(self, matched: Int64) -> Float64:
        """The same less `offsets`, in units of `worth`. Without rake or prizes, they cancel."""
        even, worth = self._even_and_worth()
        return (self._results(matched) - even[:, None]) / worth

    @property
    def offsets(self) -> tuple[float, float]:
        """What an even split of the starting pot, with no rake, gives each player."""
        oop, ip = self._even_and_worth()[0] * self._per_result
        return float(oop), float(ip)

    @property
    def worth(self) -> float:
        """Of the starting pot, which a target in percent refers to."""
        return self._even_and_worth()[1] if self.payouts else self.amount(self.starting_pot)

    def sunk(self, paid: int) -> float:
        """What an EV from a later node on no longer counts against a player who has paid this."""
        return 0 if self.payouts else self.amount(paid)

    @property
    def _per_result(self) -> float:
        return 1 if self.payouts else self.cents / WHOLE

    def _even_and_worth(self) -> tuple[Float64, float]:
        if not self.payouts:
            return np.full(2, self.pot / 2), self.starting_pot
        win, tie, lose = self._results(np.array([sum(self.blinds) / 2]))[0].T
        return tie, float((win - lose).mean())

    def _results(self, matched: Int64 | Float64) -> Float64:
        """As `evs`, but chips are in steps, where halves are exact."""
        pot, steps = self.pot + 2.0 * matched, WHOLE / self.cents
        pot -= np.minimum(self.rake_rate * pot, self.rake_cap * steps)
        won = pot[:, None] * [1, 0.5, 0] - matched[:, None]  # [ends, 3]
        if not self.payouts:
            return np.stack([won, won], axis=1)
        left = self.stack + self.surplus[0] + won, self.stack + self.surplus[1] + won[:, ::-1]
        others = (np.full(won.shape, stack * steps) for stack in self.others)
        oop, ip = expected_prizes(np.stack([*left, *others]), self.payouts)[:2]
        return np.stack([oop, ip[:, ::-1]], axis=1)


def expected_prizes(stacks: Float64, payouts: tuple[float, ...]) -> Float64:
    """[entrants, ...] under Malmuth-Harville: each place goes by chips among those who are left."""
    prizes, entrants = np.zeros_like(stacks), range(len(stacks))
    # For each set of entrants, the chance that they take the first places.
    placed: dict[tuple[int, ...], Float64] = {(): np.ones(stacks.shape[1:])}
    for place, payout in enumerate(payouts):
        following = {each: np.zeros(stacks.shape[1:]) for each in combinations(entrants, place + 1)}
        for taken, chance in placed.items():
            left = [entrant for entrant in entrants if entrant not in taken]
            total = stacks[left].sum(axis=0)
            for entrant in left:
                share = np.divide(stacks[entrant], total, out=np.ones_like(total), where=total > 0)
                prizes[entrant] += chance * share * payout
                following[tuple(sorted((*taken, entrant)))] += chance * share
        placed = following
    return prizes
