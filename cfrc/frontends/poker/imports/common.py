"""What the importers share."""

import math
import re
from decimal import Decimal
from fractions import Fraction

from cfrc_formats.base import GameError
from cfrc_formats.poker.cards import board_name, parse_cards

NUMBER = re.compile(r"\d{1,12}\.?\d*|\.\d+", re.ASCII)


def read_decimal(text: str, most: float = math.inf) -> Fraction:
    if not NUMBER.fullmatch(text):
        raise GameError(f"{text!r} is not a number such as 12.5")
    if (number := Fraction(Decimal(text))) > most:
        raise GameError(f"{text} is over {most}")
    return number


def read_amount(text: str) -> Fraction:
    if not (amount := read_decimal(text)) or (amount * 100).denominator != 1:
        raise GameError(f"{text} is not an amount above 0, with two decimals at most")
    return amount


def read_board(text: str) -> str:
    if not 3 <= len(cards := parse_cards(text)) <= 5:
        raise GameError(f"{text!r} is not 3, 4 or 5 cards")
    return board_name(cards)


def chip_for(*amounts: Fraction) -> Fraction:
    """As a spot file's default."""
    return Fraction(1, 100) if any(amount % 1 for amount in amounts) else Fraction(1)
