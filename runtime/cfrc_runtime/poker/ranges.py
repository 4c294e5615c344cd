"""Range text such as `TT+,A5s-A2s,AhQd:0.5`, in the dialects of the usual tools, in and out."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Bool, Float64, GameError, warn
from cfrc_formats.poker.cards import (
    CELL_OF,
    COMBO_OF,
    COMBOS,
    DECK,
    card_name,
    cell_name,
    combo_name,
)
from cfrc_runtime.poker.hands import read_hands

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
_WEIGHT = re.compile(rf"({_NUMBER})\s*(%?)", re.ASCII)
_MONKER_ROW = re.compile(rf"({_NUMBER})(;[^;]*)?", re.ASCII)
_PAIR_OF_DIGITS = re.compile("([2-9]|10){2}")
_HEADING = re.compile(r"^\s*Hand\s+Range\s*#\d+\s*(?:\[(.*)\])?\s*:", re.MULTILINE)
_TAG = re.compile(r"\[(/?)([^\[\]]*)\]")
# A line break ends an item too, unless the item is plainly unfinished.
_SEPARATOR = re.compile(r"[,;]|(?<![-:@])\n(?![-:@+])")
_BLANKS = re.compile(r"(?<![-:@\s])\s+(?![-:@+%\s])")
_PIO_CARDS = np.arange(52) ^ 3  # its suits run c, d, h, s
_PIO_ORDER = COMBO_OF[_PIO_CARDS][:, _PIO_CARDS][np.tril_indices(52, -1)]  # [its places] -> combo


class _Item(NamedTuple):
    text: str
    combos: Bool  # [combos]
    weight: float = 1
    mark: str = ""  # of its weight: ":", ":%", "@", "[" for a block, or "row"


def parse_range(text: str) -> Float64:
    """[combos] weights. Where items overlap the first wins."""
    if (vector := _read_vector(text)) is not None:
        return vector
    items, doubts = _read_items(text)
    weights, named = np.zeros(COMBOS), np.zeros(COMBOS, np.bool_)
    first_wins = all(item.mark in ("", ":", ":%") for item in items)
    for item in items:
        differs = item.combos & named & (weights != item.weight)
        if differs.any() and not first_wins:
            raise GameError(
                f"{item.text!r} gives {combo_name(int(differs.argmax()))} a second weight, and "
                "this dialect does not say which counts: name each hand once"
            )
        if differs.any() and named[item.combos].all():
            doubts.append(
                f"{item.text!r} does nothing, since earlier items name all its hands and the "
                "first wins: put it before them"
            )
        weights[item.combos & ~named] = item.weight
        named |= item.combos
    for doubt in dict.fromkeys(doubts):
        warn(doubt)
    return weights


def parse_weights(text: str, hole: int) -> Float64:
    """[the game's own hands]. Those of one card are written as in `K, Qs:0.5` or `random`."""
    if hole == 2:
        return parse_range(text)
    names, weights = list(map(str.lower, map(card_name, range(DECK)))), np.zeros(DECK)
    for item in reversed([item.strip() for item in _SEPARATOR.split(text) if item.strip()]):
        hand, colon, weight = (part.strip() for part in item.lower().partition(":"))
        cards = [hand in ("random", name, name[0]) for name in names]
        if not any(cards) or (colon and not (re.fullmatch(_NUMBER, weight) and float(weight) <= 1)):
            raise GameError(
                f"bad range item {item!r}: a hand is one card here, as in K, Qs:0.5 or random"
            )
        weights[cards] = float(weight or 1)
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


def range_text(weights: Float64, possible: Bool | None = None, digits: int | None = None) -> str:
    """[combos] weights as PioSOLVER reads them. Those of impossible combos do not count."""
    distinct, which = np.unique(weights / max(weights.max(), 1), return_inverse=True)
    shown = [np.format_float_positional(each, digits, trim="-") for each in distinct]
    texts, items = [shown[at] for at in which.tolist()], list[str]()
    if len(weights) == DECK:  # hands of one card
        items += (f"{card_name(c)}:{texts[c]}" for c in reversed(range(DECK)) if texts[c] != "0")
    cells: dict[int, list[int]] = {}
    if len(weights) == COMBOS:
        counted = np.arange(COMBOS) if possible is None else np.flatnonzero(possible)
        for combo, cell in zip(counted.tolist(), CELL_OF[counted].tolist(), strict=True):
            cells.setdefault(cell, []).append(combo)
    for cell, combos in sorted(cells.items()):
        is_even = len({texts[combo] for combo in combos}) == 1
        named = [(cell_name(cell), combos[0])] if is_even else [(combo_name(c), c) for c in combos]
        items += (f"{name}:{texts[combo]}" for name, combo in named if texts[combo] != "0")
    return ",".join(item.removesuffix(":1") for item in items)


def _read_vector(text: str) -> Float64 | None:
    words = re.sub("[,;]", " ", text).split()
    if not all(re.fullmatch(_NUMBER, word, re.ASCII) for word in words):
        return None
    if all(map(_PAIR_OF_DIGITS.fullmatch, words)):
        return None
    # A few numbers are likelier to be mistyped hands.
    if len(words) != COMBOS and len(words) > 2:
        raise GameError(f"a vector has {COMBOS:,} weights, and this one has {len(words):,} numbers")
    if len(words) != COMBOS:
        return None
    for word in (word for word in words if float(word) > 1):
        raise GameError(f"a vector's weights go from 0 to 1, and this one holds {word}")
    weights = np.empty(COMBOS)
    weights[_PIO_ORDER] = list(map(float, words))
    return weights


def _read_items(text: str) -> tuple[list[_Item], list[str]]:
    """The items, with weights from 0 to 1, and what to warn of."""
    if len(names := _HEADING.findall(text)) > 1:
        raise GameError(f"there are several ranges here: keep one of {', '.join(map(repr, names))}")
    text = _HEADING.sub("", text).replace("\u2013", "-").strip()
    text = text[1:-1] if text[:1] + text[-1:] == "{}" else text
    lines, doubts = [line.strip() for line in text.splitlines() if line.strip()], list[str]()
    row = _MONKER_ROW.fullmatch(lines[1]) if len(lines) > 1 else None
    if row and float(row[1]) <= 1 and not re.search("[,:@]", lines[0]):
        return list(_read_rows(lines, doubts)), doubts
    items = list(_read_blocks("\n".join(lines), doubts))
    if not items:
        raise GameError("the range is empty: write hands such as 'TT+,AKs', or 'random'")
    marked = {item.mark[0]: item.text for item in items if item.mark}
    if len(marked) > 1:
        raise GameError(f"{' and '.join(map(repr, marked.values()))} give weights in two ways")
    return _as_fractions(items, doubts), doubts


def _read_rows(lines: list[str], doubts: list[str]) -> Iterator[_Item]:
    """MonkerSolver's `.rng`: a line of hands, then one of their weight and EV."""
    for hands, numbers in zip(lines[::2], [*lines[1::2], ""], strict=False):
        row = _MONKER_ROW.fullmatch(numbers)
        if not row or float(row[1]) > 1:
            raise GameError(f"after {hands!r} comes a weight from 0 to 1, and not {numbers!r}")
        yield _read_item(hands, doubts)._replace(weight=float(row[1]), mark="row")


def _read_blocks(text: str, doubts: list[str]) -> Iterator[_Item]:
    """Within `[50]` and `[/50]`, items have that weight in percent."""
    outside, *rest = _TAG.split(text)
    yield from _read_list(outside, doubts)
    block = None
    for closes, number, following in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        tag, weight = f"[{closes}{number}]", _read_weight(number.strip())[0]
        if block and not closes:
            raise GameError(f"the block [{block[0]}] is not closed before {tag}")
        if closes and (not block or block[1] != weight):
            raise GameError(f"{tag} does not close {f'[{block[0]}]' if block else 'any block'}")
        block = None if closes else (number, weight)
        for item in _read_list(following, doubts):
            if block and item.mark:
                raise GameError(f"{tag} and {item.text!r} give weights in two ways")
            yield item._replace(weight=weight, mark="[") if block else item
    if block:
        raise GameError(f"the block [{block[0]}] is not closed")


def _read_list(text: str, doubts: list[str]) -> Iterator[_Item]:
    pieces = [piece.strip() for piece in _SEPARATOR.split(text) if piece.strip()]
    for piece, following in pairwise(pieces):
        whole = re.sub("^[^:@]*[:@]?", "", piece).strip()
        if whole.isdigit() and following.isdigit():
            advice = f"for a decimal weight, write '{piece}.{following}'"
            if not _PAIR_OF_DIGITS.fullmatch(following):
                raise GameError(f"bad range item '{piece},{following}': {advice}")
            if not whole.strip("0"):
                doubts.append(f"'{piece},{following}' is two items: {advice}")
    for piece in pieces:
        with suppress(GameError):
            yield _read_item(piece, doubts)
            continue
        yield from (_read_item(word, doubts) for word in _BLANKS.split(piece))


def _read_item(item: str, doubts: list[str]) -> _Item:
    hands, mark, weight = [*re.split("([:@])", item, maxsplit=1), "", ""][:3]
    try:
        if hands.strip().endswith("%"):
            raise GameError(
                "tools rank hands differently, so list those of a top share, or put "
                "a weight after its hand"
            )
        if _WEIGHT.fullmatch(hands.strip()) and mark and not _WEIGHT.fullmatch(weight.strip()):
            raise GameError("a weight comes after its hand, as in AA:0.5")
        combos = read_hands(hands, doubts)
        if not mark:
            return _Item(item, combos)
        number, percent = _read_weight(weight.strip())
        return _Item(item, combos, number, mark + percent * (mark == ":"))
    except GameError as error:
        raise GameError(f"bad range item {item!r}: {error}") from None


def _read_weight(text: str) -> tuple[float, str]:
    """The number, and its `%` if it has one."""
    if not (match := _WEIGHT.fullmatch(text)) or float(match[1]) > 100:
        raise GameError(f"the weight {text!r} is not a number from 0 to 1, or a percentage")
    return float(match[1]), match[2]


def _as_fractions(items: list[_Item], doubts: list[str]) -> list[_Item]:
    """A bare weight after a colon is in percent if any other is."""
    bare = [item for item in items if item.mark == ":"]
    signs = [item for item in items if item.mark == ":%" or (item.mark == ":" and item.weight > 1)]
    for item in (item for item in bare if signs and 0 < item.weight < 2):
        other = next((repr(each.text) for each in signs if each is not item), "a weight over 1")
        raise GameError(
            f"{item.text!r} may be a fraction, and {other} is a percentage: write every weight "
            "from 0 to 1, or each with its %"
        )
    for item in [item for item in bare if item.weight > 1][:1]:
        doubts.append(f"{item.text!r} is over 1, so every weight is read as a percentage")
    tagged = [item for item in items if item.mark in ("@", "[") and item.weight]
    if tagged and all(item.weight < 1 and "%" not in item.text for item in tagged):
        doubts.append(
            f"{tagged[0].text!r} gets a weight of {tagged[0].weight:g}%, as this dialect counts "
            "from 0 to 100: write 50 for a half"
        )
    in_percent = (":%", "@", "[", *[":"] * bool(signs))
    return [
        item._replace(weight=float(Decimal(str(item.weight)) / 100))
        if item.mark in in_percent
        else item
        for item in items
    ]
