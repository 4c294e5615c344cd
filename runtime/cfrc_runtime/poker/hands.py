"""The hands of one item of a range, such as `TT+`, `A5s-A2s` or `AhQd`."""

import re

import numpy as np

from cfrc_formats.base import Bool, GameError
from cfrc_formats.poker.cards import (
    COMBO_CARDS,
    COMBO_OF,
    COMBO_RANKS,
    COMBOS,
    RANKS,
    SUITED,
    SUITS,
    parse_cards,
)

_LOW, _HIGH = COMBO_RANKS
_ACE = len(RANKS) - 1

_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", SUITS * 2, "\ufe0f")
_CLASS = "([2-9tjqka][2-9tjqka][so]?)"
_CLASSES = re.compile(rf"{_CLASS}(?:(\+)|-{_CLASS})?")
_COMBO = re.compile("([2-9tjqka][shdc]){2}")
_ANY_KICKER = re.compile("([3-9tjqka])(?:([shdc])x([shdc])|x([so])?)")
_MONKER = re.compile("[!()$*]|[2-9tjqka][w-z][2-9tjqka][w-z]")


def read_hands(text: str, doubts: list[str]) -> Bool:
    """[combos]. It adds to `doubts` what to warn of."""
    text = "".join(text.split()).translate(_SYMBOLS).replace("10", "T")
    lowered = text.lower()
    if lowered == "random":
        return np.ones(COMBOS, np.bool_)
    if _COMBO.fullmatch(lowered):
        combo: Bool = np.arange(COMBOS) == COMBO_OF[tuple(parse_cards(text))]
        return combo
    if kicked := _ANY_KICKER.fullmatch(lowered):
        return _with_any_kicker(*kicked.groups())
    match = _CLASSES.fullmatch(lowered)
    if _MONKER.search(lowered):
        raise GameError("MonkerSolver's operators and suit variables are not read: list the hands")
    if not match:
        raise GameError(
            "write hands like QQ, AKs, AKo, AK, AhQd, TT+, A9s-A6s or random, with commas between"
        )
    first, plus, last = match.groups()
    high, low, suits = _read_class(first)
    end = _read_class(last or first)
    suits = suits or end[2] * (high != low)
    if plus:
        end = (_ACE, _ACE, suits) if high == low else (high, high - 1, suits)
        if low + 1 == high < _ACE:
            name = RANKS[high] + RANKS[low] + suits
            doubts.append(
                f"'{name}+' is just {name}, since + climbs only the lower card; "
                f"postflop-solver climbs connectors there, which is 'AK{suits}-{name}'"
            )
    return _span((high, low, suits), end)


def _with_any_kicker(rank: str, suit: str | None, other: str | None, kind: str | None) -> Bool:
    """`Ax`, `Kxs`, `Qxo`, or `Ahxh`."""
    high = RANKS.index(rank.upper())
    combos: Bool = (high == _HIGH) & (high > _LOW)
    if suit and other:
        combos &= np.equal(COMBO_CARDS % 4, [SUITS.index(other), SUITS.index(suit)]).all(axis=1)
    elif kind:
        combos &= SUITED if kind == "s" else ~SUITED
    return combos


def _read_class(text: str) -> tuple[int, int, str]:
    """The higher rank, the lower rank, and `s`, `o` or nothing."""
    low, high = sorted(RANKS.index(rank) for rank in text[:2].upper())
    if high == low and text[2:]:
        raise GameError("a pair is neither suited nor offsuit")
    return high, low, text[2:]


def _span(first: tuple[int, int, str], last: tuple[int, int, str]) -> Bool:
    (high, low, suits), (top_high, top_low, top_suits) = sorted([first, last])
    if suits != top_suits:
        raise GameError("the ends of a span must be both suited, both offsuit or both plain")
    if high - low == top_high - top_low:
        on_line = high - low == _HIGH - _LOW
    elif high == top_high and top_low < top_high:
        on_line = high == _HIGH
    else:
        raise GameError(
            "the ends of a span must be pairs (QQ-88), share the higher card (A9s-A6s) "
            "or have equal gaps (T9s-65s)"
        )
    combos: Bool = on_line & (low <= _LOW) & (top_low >= _LOW)
    if suits:
        combos &= SUITED if suits == "s" else ~SUITED
    return combos
