"""A hold'em spot, and the TOML file that states it."""

import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from cfrc.frontends.poker.libratus import parse_libratus
from cfrc.frontends.poker.sizes import Size, Sizes, parse_size
from cfrc_formats.base import Float64, GameError, PathLike, Record, naming, read_text, warn
from cfrc_formats.poker.cards import any_compatible, blocked_by, board_name, parse_cards
from cfrc_runtime.poker.ranges import check_range, parse_range

STREETS = ("flop", "turn", "river")
MOST_CHIPS = 10**12  # keeps every payoff, half chips included, exact in float64

Value = TypeVar("Value")


@dataclass(frozen=True)
class SpotLock:
    line: str
    hands: str | None  # range text; None for all hands
    strategy: Mapping[str, float]


class Spot(Record, kw_only=True):
    """Only `board` depends on the board, so replacing it gives the same spot on other cards."""

    board: tuple[int, ...]  # 3, 4 or 5 cards
    pot: int
    stack: int
    ranges: tuple[Float64, Float64]  # [combos] of OOP and IP, those that the board blocks included
    sizes: tuple[tuple[Sizes, Sizes], ...]  # [flop, turn, river][player]
    big_blind: float | None = None
    add_allin: Fraction = Fraction(0)
    force_allin: Fraction = Fraction(0)
    raise_cap: int | None = None
    locks: tuple[SpotLock, ...] = ()

    def __post_init__(self) -> None:
        board = board_name(self.board)
        if not 3 <= len(set(self.board)) == len(self.board) <= 5:
            raise GameError(f"board: {board!r} is not 3, 4 or 5 different cards")
        possible = ~blocked_by(self.board)
        oop, ip = (np.flatnonzero(possible & (weights > 0)) for weights in self.ranges)
        if not any_compatible(oop, ip):
            raise GameError(
                f"ranges: no compatible pair of hands on the board {board!r}, "
                f"which leaves {len(oop)} to oop and {len(ip)} to ip"
            )


def read_spot(path: PathLike) -> Spot:
    """Read a spot file. Its locks are checked against the tree when the spot is lowered."""
    file = Path(path)
    document = _read_toml(file)
    keys = "board", "pot", "stack", "big_blind", "ranges", "tree", *STREETS, "lock"
    top = _Table("", document, *keys)
    tree = top.table("tree", "add_allin", "force_allin", "raise_cap")
    board = top.require("board", _read_board)
    return Spot(
        board=board,
        pot=top.require("pot", _read_integer),
        stack=top.require("stack", _read_integer),
        big_blind=top.get("big_blind", _read_big_blind),
        ranges=_read_ranges(top.table("ranges", "oop", "ip", "libratus"), file.parent, board),
        add_allin=tree.get("add_allin", partial(_read_pots, plausible=10)) or Fraction(0),
        force_allin=tree.get("force_allin", partial(_read_pots, plausible=1)) or Fraction(0),
        raise_cap=tree.get("raise_cap", partial(_read_integer, least=0)),
        sizes=tuple(
            _read_street(top, street, street == STREETS[len(board) - 3]) for street in STREETS
        ),
        locks=_read_locks(document.get("lock", [])),
    )


def _read_toml(file: Path) -> dict[str, object]:
    text = ""
    try:
        text = read_text(file)
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        comma = re.search(r"^[^#\n]*?(\w+ *= *\d+,\d+)", text, re.MULTILINE)
        advice = f"; in {comma[1]!r}, write a decimal point and no commas" if comma else ""
        raise GameError(f"{file.name} is not TOML in UTF-8 or UTF-16: {error}{advice}") from None


class _Table:
    """A TOML table that may hold only the given keys, and whose refusals name them in full."""

    def __init__(self, name: str, entries: object, *keys: str) -> None:
        if not isinstance(entries, dict):
            raise GameError(f"{name}: {entries!r} is not a table of {', '.join(keys)}")
        self.entries: dict[str, object] = entries
        self.prefix = f"{name}." if name else ""
        for key in entries:
            if key not in keys:
                raise GameError(
                    f"unknown key {self.prefix + key!r}: the keys here are {', '.join(keys)}"
                )

    def table(self, key: str, *keys: str) -> "_Table":
        return _Table(self.prefix + key, self.entries.get(key, {}), *keys)

    def get(self, key: str, read: Callable[[object], Value]) -> Value | None:
        return self.require(key, read) if key in self.entries else None

    def require(self, key: str, read: Callable[[object], Value]) -> Value:
        if key not in self.entries:
            raise GameError(f"the key {self.prefix + key!r} is missing")
        with naming(self.prefix + key):
            return read(self.entries[key])


def _read_ranges(table: _Table, folder: Path, board: tuple[int, ...]) -> tuple[Float64, Float64]:
    if "libratus" not in table.entries:
        return table.require("oop", _read_range), table.require("ip", _read_range)
    if len(table.entries) > 1:
        raise GameError("ranges: libratus takes the place of oop and ip; give one or the other")
    return table.require("libratus", lambda name: _read_libratus(folder, _read_text(name), board))


def _read_libratus(folder: Path, name: str, board: tuple[int, ...]) -> tuple[Float64, Float64]:
    with naming(repr(name)):
        try:
            text = read_text(folder / name)
        except (OSError, ValueError) as error:
            raise GameError(f"cannot read it as UTF-8 or UTF-16 text: {error}") from None
        return parse_libratus(text, board)


def _read_street(top: _Table, name: str, is_first: bool) -> tuple[Sizes, Sizes]:
    street = top.table(name, "bet", "raise", "donk", "oop", "ip")
    shared = _read_size_lists(street)
    own = street.table("oop", "bet", "raise", "donk")
    oop = shared | _read_size_lists(own)
    if is_first and "donk" in oop:
        table = own if "donk" in own.entries else street
        warn(
            f"{table.prefix}donk: {table.entries['donk']} does nothing on the first street, which "
            f"follows no call: give OOP's opening sizes as {name}.oop.bet"
        )
    shared.pop("donk", None)  # only OOP can open a street
    return oop, shared | _read_size_lists(street.table("ip", "bet", "raise"))


def _read_size_lists(table: _Table) -> Sizes:
    return {
        key: table.require(key, partial(_read_sizes, is_raise=key == "raise"))
        for key in ("bet", "raise", "donk")
        if key in table.entries
    }


def _read_sizes(value: object, *, is_raise: bool) -> tuple[Size, ...]:
    if not isinstance(value, list):
        raise GameError(f'{value!r} is not a list of sizes, such as ["50%", "allin"]')
    return tuple(parse_size(str(size), is_raise=is_raise) for size in value)


def _read_locks(value: object) -> tuple[SpotLock, ...]:
    if not isinstance(value, list):
        raise GameError("lock: start each lock with [[lock]], in double brackets")
    tables = [
        _Table(f"lock[{number}]", entries, "line", "hands", "strategy")
        for number, entries in enumerate(value, 1)
    ]
    return tuple(
        SpotLock(
            line=table.require("line", _read_text),
            hands=table.get("hands", lambda hands: check_range(_read_text(hands))),
            strategy=table.require("strategy", _read_strategy),
        )
        for table in tables
    )


def _read_strategy(value: object) -> dict[str, float]:
    if not isinstance(value, dict):
        raise GameError(f"{value!r} is not a table such as {{ f = 0.75, c = 0.25 }}")
    return {action: _read_number(probability) for action, probability in value.items()}


def _read_board(value: object) -> tuple[int, ...]:
    text = _read_text(value)
    with naming(repr(text)):
        cards = parse_cards(text)
    if not 3 <= len(cards) <= 5:
        raise GameError(f"{text!r} is not 3, 4 or 5 cards")
    return tuple(cards)


def _read_range(value: object) -> Float64:
    return parse_range(_read_text(value))


def _read_text(value: object) -> str:
    if not isinstance(value, str):
        raise GameError(f"{value!r} is not text in quotes")
    return value


def _read_integer(value: object, *, least: int = 1) -> int:
    if type(value) is not int or not least <= value <= MOST_CHIPS:
        raise GameError(f"{value!r} is not an integer from {least} to {MOST_CHIPS:,}")
    return value


def _read_number(value: object) -> float:
    if (type(value) is int or type(value) is float) and 0 <= value <= MOST_CHIPS:
        return float(value)
    raise GameError(f"{value!r} is not a number from 0 to {MOST_CHIPS:,}")


def _read_pots(value: object, *, plausible: int) -> Fraction:
    """The decimal as written: 0.15 is 3/20, not the binary float nearest to it."""
    pots = _read_number(value)
    if pots > plausible:
        warn(f"{value} means {value} times the pot: for {value}%, write {pots / 100:g}")
    return Fraction(str(pots))


def _read_big_blind(value: object) -> float:
    if (chips := _read_number(value)) == 0:
        raise GameError(f"{value!r} is not above 0")
    return chips
