"""Bet sizes, and the totals that they come to in whole chips."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from cfrc_formats.base import GameError, warn

_SIZE = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+))([%xc]?)", re.ASCII)


@dataclass(frozen=True)
class Size:
    unit: Literal["pot", "times", "chips", "allin"]
    amount: Fraction = Fraction(0)
    text: str = field(default="", compare=False)  # as written

    def total(self, facing: int, pot: int, stack: int) -> int:
        """The street total against an opponent's total of `facing`; `pot` includes the call."""
        match self.unit:
            case "pot":
                return facing + scale(self.amount, pot)
            case "times":
                return scale(self.amount, facing)
            case "chips":
                return facing + int(self.amount)
            case "allin":
                return stack


# One player's on one street, by "bet", "raise" and "donk". With no "donk", "bet" stays in force.
Sizes = dict[str, tuple[Size, ...]]


def scale(factor: Fraction, chips: int) -> int:
    """The exact product, rounded half up."""
    return (2 * factor.numerator * chips + factor.denominator) // (2 * factor.denominator)


def parse_size(text: str, *, is_raise: bool) -> Size:
    compact = "".join(text.split()).lower()
    if compact in ("allin", "all-in"):
        return Size("allin")
    if _SIZE.fullmatch(pointed := compact.replace(",", ".")) and pointed != compact:
        raise GameError(f"{text!r} has a comma: for a decimal, write {pointed!r}")
    match = _SIZE.fullmatch(compact)
    if not match or not match[2]:
        fault = "has no unit" if match else "is not a size"
        raise GameError(f'{text!r} {fault}: write "50%", "2.5x", "40c" or "allin"')
    if re.search(r"\d\s+\d", text):
        warn(f"{text!r} is the one size {compact!r}: put each size in its own quotes")
    amount, unit = Fraction(Decimal(match[1])), match[2]
    if amount <= 0:
        raise GameError(f"{text!r} is not above 0")
    if unit == "%":
        return Size("pot", amount / 100, text)
    if unit == "c":
        if amount.denominator != 1:
            raise GameError(f"{text!r} is not a whole number of chips")
        return Size("chips", amount, text)
    if not is_raise:
        raise GameError(f"{text!r} multiplies the opponent's bet, so it can only be a raise")
    if amount <= 1:
        raise GameError(f"{text!r} is no raise: the multiple must be above 1")
    return Size("times", amount, text)
