"""Read a spot file, or a mapping that is laid out like one."""

import re
import tomllib
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial
from numbers import Real
from pathlib import Path
from typing import cast

import numpy as np

from cfrc.frontends.poker.libratus import parse_libratus
from cfrc.frontends.poker.money import read_stakes
from cfrc.frontends.poker.preflop import keys_after, read_ending
from cfrc.frontends.poker.spot import STREETS, Spot, SpotLock
from cfrc.frontends.poker.tables import (
    Table,
    Value,
    as_written,
    list_of,
    read_count,
    read_number,
    read_positive,
    read_string,
)
from cfrc_formats.base import Float64, GameError, PathLike, naming, read_text, warn
from cfrc_formats.poker.cards import COMBOS, DECKS, parse_cards
from cfrc_formats.poker.situation import check_numbers
from cfrc_formats.poker.sizes import OPENINGS, RAISES, Size, Sizes, in_steps, parse_size
from cfrc_runtime.poker.changes import check_hands
from cfrc_runtime.poker.ranges import parse_range

_KEYS = ("board", "pot", "stack", "chip", "big_blind", "deck", "ranges", "tree", *STREETS)
_OF_WHOLE_GAMES = ("blinds", "preflop", "last_street", "showdown")
_OF_RANGES = ("oop", "ip", "libratus", "solved", "line")
_OF_TREE = ("add_allin", "force_allin", "allin_behind", "merge", "raise_cap", "add", "remove")
_OF_OOP, _OF_IP = (*OPENINGS, *RAISES), ("bet", *RAISES)


def read_spot(path: PathLike) -> Spot:
    """Its edits and locks are checked against the tree when the spot is lowered."""
    return spot_from(_read_toml(Path(path)), Path(path).parent)


def spot_from(document: Mapping[str, object], folder: Path = Path()) -> Spot:
    """The files that it names are relative to `folder`."""
    top = Table("", document, *(keys := (*_KEYS, *_OF_WHOLE_GAMES, "rake", "icm", "lock")))
    if {"solved", "line"} & set((ranges := top.table("ranges", *_OF_RANGES)).entries):
        earlier = keys_after(ranges, folder)
        top = Table("", {**earlier, **document, "ranges": earlier["ranges"]}, *keys)
    tree, lines = top.table("tree", *_OF_TREE), list_of(read_string, 'lines, such as ["x b45"]')
    board = top.require("board", _read_board)
    _check_start(top, board)
    stakes, (last_street, dealing) = read_stakes(top), read_ending(top, board)
    preflop = top.table("preflop", *RAISES, "limp", "oop", "ip")

    def read_steps(value: object) -> int:
        return in_steps(as_written(read_number(value)), stakes.cents, repr(value))

    return Spot(
        board=board,
        stakes=stakes,
        big_blind=top.get("big_blind", read_positive) or stakes.amount(stakes.blinds[0]) or None,
        stripped=top.get("deck", _read_deck) or 0,
        ranges=_read_ranges(top.table("ranges", *_OF_RANGES), folder, board),
        add_allin=tree.get("add_allin", partial(_read_pots, plausible=10)) or Fraction(0),
        force_allin=tree.get("force_allin", partial(_read_pots, plausible=1)) or Fraction(0),
        allin_behind=tree.get("allin_behind", read_steps) or 0,
        merge=tree.get("merge", partial(_read_pots, plausible=1)) or Fraction(0),
        raise_cap=tree.get("raise_cap", read_count),
        add=tree.get("add", lines) or (),
        remove=tree.get("remove", lines) or (),
        sizes=tuple(
            _read_street(top, street, cards == len(board), stakes.cents)
            for cards, street in enumerate(STREETS, 3)
        ),
        preflop=_read_preflop(preflop, stakes.cents),
        limp=preflop.get("limp", _read_truth) is not False,
        last_street=last_street,
        dealing=dealing,
        locks=_read_locks(document.get("lock", []), folder),
    )


def _check_start(top: Table, board: tuple[int, ...]) -> None:
    if not board and "blinds" not in top:
        raise GameError("board: '' is not 3, 4 or 5 cards; to start before the flop, give blinds")
    for key in (key for key in ("blinds", "preflop") if board and key in top):
        raise GameError(
            f'{key}: {top.entries[key]!r} needs board = "", and the board is '
            f"{top.entries['board']!r}"
        )
    preflop = top.entries.get("preflop")
    for key in OPENINGS if isinstance(preflop, Mapping) else ():
        if key in (given := cast(Mapping[str, object], preflop)):
            raise GameError(
                f"preflop.{key}: {given[key]!r} cannot be, as the big blind is the opening bet: "
                "list every size under raise"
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


def _read_ranges(table: Table, folder: Path, board: tuple[int, ...]) -> tuple[Float64, Float64]:
    if "libratus" not in table:
        oop, ip = (table.require(key, partial(_read_range, folder)) for key in ("oop", "ip"))
        return oop, ip
    if len(table.entries) > 1:
        raise GameError("ranges: libratus takes the place of oop and ip; give one or the other")
    parse = partial(parse_libratus, board=board)
    return table.require("libratus", partial(_read_file, folder, parse))


def _read_range(folder: Path, value: object) -> Float64:
    if isinstance(value, Mapping):
        return Table("", value, "file").require("file", partial(_read_file, folder, parse_range))
    if isinstance(value, list | tuple) and all(isinstance(each, Real) for each in value):
        value = np.array(value, np.float64)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        check_numbers("the weights", weights := value.astype(np.float64), (COMBOS,))
        return weights
    return parse_range(read_string(value))


def _read_file(folder: Path, parse: Callable[[str], Value], name: object) -> Value:
    path = folder / (name if isinstance(name, Path) else read_string(name))
    with naming(repr(str(name))):
        try:
            text = read_text(path)
        except (OSError, ValueError) as error:
            raise GameError(f"cannot read it as UTF-8 or UTF-16 text: {error}") from None
        return parse(text)


def _read_street(top: Table, name: str, is_first: bool, cents: int) -> tuple[Sizes, Sizes]:
    street = top.table(name, *_OF_OOP, "oop", "ip")
    shared, own = _read_size_lists(street, cents), street.table("oop", *_OF_OOP)
    oop = shared | _read_size_lists(own, cents)
    for key, before in (("donk", "call"), ("probe", "check")):
        if is_first and key in oop:
            table = own if key in own else street
            warn(
                f"{table.prefix}{key}: {table.entries[key]} does nothing on the first street, "
                f"which follows no {before}: give OOP's opening sizes as {name}.oop.bet"
            )
    ip = {key: sizes for key, sizes in shared.items() if key in _OF_IP}
    return oop, ip | _read_size_lists(street.table("ip", *_OF_IP), cents)


def _read_preflop(table: Table, cents: int) -> tuple[Sizes, Sizes]:
    shared = _read_size_lists(table, cents)
    oop, ip = (shared | _read_size_lists(table.table(key, *RAISES), cents) for key in ("oop", "ip"))
    return oop, ip


def _read_truth(value: object) -> bool:
    if not isinstance(value, bool):
        raise GameError(f"{value!r} is not true or false")
    return value


def _read_size_lists(table: Table, cents: int) -> Sizes:
    def read(key: str, size: object) -> Size:
        return parse_size(str(size), is_raise=key in RAISES, cents=cents)

    return {
        key: table.require(key, list_of(partial(read, key), 'sizes, such as ["50%", "allin"]'))
        for key in _OF_OOP
        if key in table
    }


def _read_locks(value: object, folder: Path) -> tuple[SpotLock, ...]:
    if not isinstance(value, list | tuple):
        raise GameError("lock: start each lock with [[lock]], in double brackets")
    tables = [
        Table(f"lock[{number}]", entries, "line", "hands", "strategy", "forbid")
        for number, entries in enumerate(value, 1)
    ]
    return tuple(
        SpotLock(
            line=table.require("line", read_string),
            hands=table.get("hands", lambda hands: check_hands(read_string(hands))),
            strategy=_read_play(table, folder),
        )
        for table in tables
    )


def _read_play(lock: Table, folder: Path) -> dict[str, float] | Path | tuple[str, ...]:
    if "forbid" not in lock:
        return lock.require("strategy", partial(_read_strategy, folder))
    if "strategy" in lock:
        raise GameError(f"{lock.prefix}forbid cannot go with strategy: write two locks")
    return lock.require("forbid", list_of(read_string, 'actions, such as ["b45"]'))


def _read_strategy(folder: Path, value: object) -> dict[str, float] | Path:
    if isinstance(value, str | Path) and str(value).lower().endswith(".cfrpack"):
        return folder / value
    if not isinstance(value, Mapping):
        raise GameError(f"{value!r} is not a table such as {{ f = 0.75, c = 0.25 }}, or a .cfrpack")
    for whole, inner in (pair for pair in value.items() if isinstance(pair[1], Mapping)):
        action = ".".join(map(str, [whole, *inner][:2]))
        raise GameError(f'put a bet with a decimal point in quotes, as in "{action}" = 1')
    return {action: read_number(probability) for action, probability in value.items()}


def _read_board(value: object) -> tuple[int, ...]:
    text = read_string(value)
    with naming(repr(text)):
        cards = parse_cards(text)
    if cards and not 3 <= len(cards) <= 5:
        raise GameError(f"{text!r} is not 3, 4 or 5 cards")
    return tuple(cards)


def _read_deck(value: object) -> int:
    if (name := read_string(value).lower()) not in DECKS:
        raise GameError(f"{value!r} is not one of {', '.join(DECKS)}")
    return DECKS[name]


def _read_pots(value: object, *, plausible: int) -> Fraction:
    pots = read_number(value)
    if pots > plausible:
        warn(f"{value} means {value} times the pot: for {value}%, write {pots / 100:g}")
    return as_written(pots)
