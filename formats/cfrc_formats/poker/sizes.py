"""Bet sizes, and the totals that they come to in whole steps."""

import math
import re
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from cfrc_formats.base import GameError, warn
from cfrc_formats.poker.stakes import WHOLE, amount_of

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_PLAIN = re.compile(rf"({_NUMBER})(%|x|xcall|c|)", re.ASCII)
_LIMIT = re.compile(rf"({_NUMBER})c({_NUMBER})r", re.ASCII)
_GEOMETRIC = re.compile(rf"({_NUMBER})?e(?:({_NUMBER})%)?", re.ASCII)
_ALLIN = re.compile(rf"(?:a|allin|all-in)(?:<=({_NUMBER})%)?", re.ASCII)
_MOST_COUNT = 100

# The lists of one player on one street. A decision takes `bet` or `raise`, unless it has its own.
OPENINGS = ("bet", "donk", "probe")
RAISES = ("raise", "3bet", "4bet", "5bet")  # by the raises before it


class Turn(NamedTuple):
    """A player's turn to bet or raise. Amounts are steps."""

    facing: int  # the opponent's total on this street
    to_call: int
    pot: int  # once that call is made
    stack: int  # at the start of this street
    raises: int  # so far on this street, after its opening bet
    streets: int  # of betting that are left, this one included
    least_raise: int = 1  # before the flop, the big blind

    @property
    def least(self) -> int:
        return min(self.facing + max(self.to_call, self.least_raise), self.stack)


@dataclass(frozen=True)
class Size:
    unit: Literal["%", "x", "xcall", "c", "e", "allin"]
    amount: Fraction | None = None  # a geometric size or an all-in goes up to this many pots
    count: int | None = None  # of a geometric size's bets; the raises after which `c` ends
    text: str = field(default="", compare=False)  # as written

    def exact(self, turn: Turn) -> Fraction | None:
        """The street's total before it is rounded; None where the size is not on offer."""
        facing, amount = turn.facing, self.amount or Fraction(0)
        match self.unit:
            case "%":
                return facing + amount * turn.pot
            case "x":
                return amount * facing
            case "xcall":
                return facing + (amount - 1) * turn.to_call
            case "c":
                return facing + amount if turn.raises < (self.count or math.inf) else None
            case "e":
                bets = max((self.count or turn.streets) - turn.raises, 1)
                growth = (1 + 2 * (turn.stack - facing) / turn.pot) ** (1 / bets)
                share = Fraction((growth - 1) / 2)
                return facing + min(share, amount or share) * turn.pot
            case "allin":
                is_over = amount and turn.stack - facing > amount * turn.pot
                return None if is_over else Fraction(turn.stack)


Sizes = dict[str, tuple[Size, ...]]


def rounded(exact: Fraction) -> int:
    """Half up."""
    return (2 * exact.numerator + exact.denominator) // (2 * exact.denominator)


def in_steps(amount: Fraction, cents: int, text: str) -> int:
    if (steps := amount * WHOLE / cents).denominator != 1:
        if (amount * WHOLE).denominator != 1:
            raise GameError(f"{text} has more than two decimals")
        of = "a whole number of chips" if cents == WHOLE else f"a multiple of {amount_of(1, cents)}"
        raise GameError(f"{text} is not {of}: for finer amounts set `chip`, as in chip = 0.01")
    return int(steps)


def parse_size(text: str, *, is_raise: bool, cents: int = WHOLE) -> Size:
    compact = "".join(text.split()).lower()
    if _PLAIN.fullmatch(pointed := compact.replace(",", ".")) and pointed != compact:
        raise GameError(f"{text!r} has a comma: for a decimal, write {pointed!r}")
    if re.search(r"\d\s+\d", text):
        warn(f"{text!r} is the one size {compact!r}: put each size in its own quotes")
    if match := _ALLIN.fullmatch(compact):
        return Size("allin", _pots(match[1], text), text=text)
    if match := _GEOMETRIC.fullmatch(compact):
        return Size("e", _pots(match[2], text), _count(match[1], text), text)
    if match := _LIMIT.fullmatch(compact):
        if not is_raise:
            raise GameError(f"{text!r} counts raises, so it can only be a raise")
        return Size("c", _chips(match[1], cents, text), _count(match[2], text), text)
    match = _PLAIN.fullmatch(compact)
    if not match or not match[2]:
        fault = "has no unit" if match else "is not a size"
        raise GameError(f'{text!r} {fault}: write "50%", "2.5x", "40c", "2e" or "allin"')
    if match[2] == "%":
        return Size("%", _pots(match[1], text), text=text)
    if match[2] == "c":
        return Size("c", _chips(match[1], cents, text), text=text)
    multiple = _positive(match[1], text)
    if not is_raise:
        raise GameError(f"{text!r} multiplies the opponent's bet, so it can only be a raise")
    if multiple <= 1:
        raise GameError(f"{text!r} is no raise: the multiple must be above 1")
    return Size("x" if match[2] == "x" else "xcall", multiple, text=text)


def _positive(number: str, text: str) -> Fraction:
    if (amount := Fraction(Decimal(number))) <= 0:
        raise GameError(f"{text!r} is not above 0")
    return amount


def _pots(percent: str | None, text: str) -> Fraction | None:
    return None if percent is None else _positive(percent, text) / 100


def _chips(number: str, cents: int, text: str) -> Fraction:
    return Fraction(in_steps(_positive(number, text), cents, repr(text)))


def _count(number: str | None, text: str) -> int | None:
    if number is None:
        return None
    if not (number.isdigit() and len(number) < 9 and 1 <= int(number) <= _MOST_COUNT):
        raise GameError(f"{text!r} counts {number}, not a whole number from 1 to {_MOST_COUNT}")
    return int(number)
