"""Spell probabilities so that they sum to exactly 1, as Gambit demands."""

import decimal
import math
from decimal import Decimal
from fractions import Fraction

_LARGEST_DENOMINATOR = 10**6  # OpenSpiel reads terms as 32-bit integers
_ROUNDING = 1e-15  # how far a probability may be from the fraction that it stands for
_EXACT_DIGITS = 400  # enough to add 1 and the smallest double


def spell_exactly(weights: tuple[float, ...]) -> list[str]:
    """Short decimals, else fractions, else decimals of which the largest takes up the rounding."""
    total = math.fsum(weights)
    probabilities = [weight / total for weight in weights]
    decimals = [Decimal(repr(probability)) for probability in probabilities]
    with decimal.localcontext(decimal.Context(_EXACT_DIGITS)):
        if shortfall := 1 - sum(decimals):
            if fractions := _as_fractions(probabilities):
                return list(map(str, fractions))
            decimals[decimals.index(max(decimals))] += shortfall
    return [f"{value:f}" for value in decimals]


def _as_fractions(probabilities: list[float]) -> list[Fraction] | None:
    nearest = {}
    for probability in set(probabilities):
        nearest[probability] = Fraction(probability).limit_denominator(_LARGEST_DENOMINATOR)
        if not math.isclose(nearest[probability], probability, rel_tol=_ROUNDING):
            return None
    fractions = [nearest[probability] for probability in probabilities]
    return fractions if sum(fractions) == 1 else None
