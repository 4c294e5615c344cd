"""Range text such as `TT+,A5s-A2s,AhQd:0.5`."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Bool, Float64, GameError, warn
from cfrc_formats.poker.cards import COMBO_OF, COMBO_RANKS, COMBOS, RANKS, SUITED, parse_cards

_LOW, _HIGH = COMBO_RANKS
_ACE = len(RANKS) - 1

_CLASS = "([2-9tjqka][2-9tjqka][so]?)"
_CLASSES = re.compile(rf"{_CLASS}(?:(\+)|-{_CLASS})?")
_COMBO = re.compile("([2-9tjqka][shdc]){2}")
_WEIGHT = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)
# A line break ends an item too, unless the item is plainly unfinished.
_SEPARATOR = re.compile(r",|(?<![-:])\n(?![-:+])")


class _Item(NamedTuple):
    text: str
    combos: Bool  # [combos]
    weight: float


def parse_range(text: str) -> Float64:
    """[combos] weights. Where items overlap the first wins."""
    items, doubts = _read_items(text)
    weights, named = np.zeros(COMBOS), np.zeros(COMBOS, np.bool_)
    for item in items:
        if named[item.combos].all() and (weights[item.combos] != item.weight).any():
            doubts.append(
                f"{item.text!r} does nothing, since earlier items name all its hands and the "
                "first wins: put it before them"
            )
        weights[item.combos & ~named] = item.weight
        named |= item.combos
    for doubt in dict.fromkeys(doubts):
        warn(doubt)
    return weights


def named_combos(text: str) -> Bool:
    """[combos] the hands of a lock: all that the range names, whatever weight it gives."""
    items, doubts = _read_items(text)
    doubts += [
        f"{item.text!r} is locked all the same, since the weights of a lock's hands are ignored: "
        "name only the hands to lock"
        for item in items
        if item.weight == 0
    ]
    for doubt in dict.fromkeys(doubts):
        warn(doubt)
    return np.asarray(np.any([item.combos for item in items], axis=0))


def check_range(text: str) -> str:
    """Refuse bad text, and leave any warning to whatever uses the range."""
    _read_items(text)
    return text


def _read_items(text: str) -> tuple[list[_Item], list[str]]:
    """The items, and what to warn of."""
    lines = "\n".join(line.strip() for line in text.splitlines())
    items = [item.strip() for item in _SEPARATOR.split(lines) if item.strip()]
    if not items:
        raise GameError("the range is empty: write hands such as 'TT+,AKs', or 'random'")
    doubts: list[str] = []
    for item, following in pairwise(items):
        whole = item.partition(":")[2].strip()
        if whole.isdigit() and following.isdigit():
            advice = f"for a decimal weight, write '{item}.{following}'"
            if not _CLASSES.fullmatch(following):
                raise GameError(f"bad range item '{item},{following}': {advice}")
            if not whole.strip("0"):
                doubts.append(f"'{item},{following}' is two items: {advice}")
    return [_read_item(item, doubts) for item in items], doubts


def _read_item(item: str, doubts: list[str]) -> _Item:
    hands, colon, weight = item.partition(":")
    try:
        combos = _read_hands("".join(hands.split()), doubts)
        return _Item(item, combos, _read_weight(weight.strip()) if colon else 1.0)
    except GameError as error:
        raise GameError(f"bad range item {item!r}: {error}") from None


def _read_weight(text: str) -> float:
    if not _WEIGHT.fullmatch(text) or float(text) > 1:
        raise GameError(f"the weight {text!r} is not a number from 0 to 1, such as 0.5")
    return float(text)


def _read_hands(text: str, doubts: list[str]) -> Bool:
    lowered = text.lower()
    if lowered == "random":
        return np.ones(COMBOS, np.bool_)
    if _COMBO.fullmatch(lowered):
        combo: Bool = np.arange(COMBOS) == COMBO_OF[tuple(parse_cards(text))]
        return combo
    match = _CLASSES.fullmatch(lowered)
    if not match:
        raise GameError(
            "write hands like QQ, AKs, AKo, AK, AhQd, TT+, A9s-A6s or random, with commas between"
        )
    first, plus, last = match.groups()
    high, low, suits = _read_class(first)
    end = _read_class(last or first)
    if plus:
        end = (_ACE, _ACE, suits) if high == low else (high, high - 1, suits)
        if low + 1 == high < _ACE:
            name = RANKS[high] + RANKS[low] + suits
            doubts.append(
                f"'{name}+' is just {name}, since + climbs only the lower card; "
                f"postflop-solver climbs connectors there, which is 'AK{suits}-{name}'"
            )
    return _span((high, low, suits), end)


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
