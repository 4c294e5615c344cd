"""TexasSolver's commands, as its console reads them and its window exports them."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from cfrc.frontends.poker.imports.common import (
    NUMBER,
    chip_for,
    read_amount,
    read_board,
    read_decimal,
)
from cfrc.frontends.poker.spot import STREETS, Spot
from cfrc.frontends.poker.spot_file import spot_from
from cfrc_formats.base import Float64, GameError, naming, warn
from cfrc_runtime.poker.ranges import parse_range

_LEAST_WEIGHT = 0.005
_PLAYERS, _LISTS = ("oop", "ip"), ("bet", "raise", "donk")
_SKIPPED = (
    *("build_tree", "start_solve", "dump_result", "set_dump_rounds", "set_accuracy"),
    *("set_max_iteration", "set_print_interval", "set_thread_num", "set_use_isomorphism"),
)
_QUIRKS = {
    "fraction": "TexasSolver rounds every bet to a whole chip, and cuts an all-in down to one",
    "short": "TexasSolver drops a raise that is under the minimum, where cfrc lifts or allows it",
}

Settings = dict[Any, Any]  # by command; a list of sizes by its player, street and name
_DEFAULTS: Settings = {"set_allin_threshold": Fraction("0.67"), "set_raise_limit": 4}


def read_spot(text: str) -> Spot:
    given = _DEFAULTS | _read_commands(text)
    for command in (command for command in _READERS if command not in given):
        raise GameError(f"{command} is missing")
    pot, stack, board = given["set_pot"], given["set_effective_stack"], given["set_board"]
    chip, under = chip_for(pot, stack), (1 - given["set_allin_threshold"]) * (stack + pot / 2)
    document: dict[str, Any] = {
        "board": board,
        "pot": float(pot),
        "stack": float(stack),
        "ranges": {player: given[f"set_range_{player}"] for player in _PLAYERS},
        "tree": {
            "allin_behind": float(max(math.ceil(under / chip) - 1, 0) * chip),
            "raise_cap": given["set_raise_limit"] - 1,
        },
    }
    for number, street in enumerate(STREETS):
        document[street] = {}
        for player in _PLAYERS:
            has_donk = player == "oop" and number > len(board.split()) - 3
            allin = ["allin"] * ((player, street, "allin") in given)
            lists = _LISTS if has_donk else _LISTS[:2]
            own = {name: given.get((player, street, name), []) + allin for name in lists}
            document[street][player] = own
    return replace(spot_from(document), quirks=_QUIRKS)


def _read_commands(text: str) -> Settings:
    given: Settings = {}
    for number, line in enumerate(text.splitlines(), 1):
        command, argument = [*line.strip().split(None, 1), "", ""][:2]
        with naming(f"line {number}: {command[:40]}"):
            if command == "build_tree" and command in given:
                raise GameError("it comes a second time: keep one spot in a file")
            if command == "set_bet_sizes":
                given |= _read_sizes(argument)
            elif command in (*_READERS, *_SKIPPED):
                given[command] = _READERS.get(command, str)(argument)
            elif command:
                raise GameError("TexasSolver has no such command")
    return given


def _read_sizes(argument: str) -> Settings:
    words = [word.strip().lower() for word in argument.split(",")]
    player, street, name = [*words, "", ""][:3]
    if player not in _PLAYERS or street not in STREETS or name not in (*_LISTS, "allin"):
        raise GameError(f"{argument!r} is not like 'oop,turn,bet,33,75' or 'ip,river,allin'")
    for size in filter(None, words[3:]):
        if not (NUMBER.fullmatch(size) and float(size)):
            odd = ", which TexasSolver does not read as a multiple" * size.endswith("x")
            raise GameError(f"{size!r} is not a percentage of the pot{odd}")
    return {(player, street, name): [f"{size}%" for size in words[3:] if size]}


def _read_range(text: str) -> Float64:
    weights = parse_range(text)
    if light := ((weights > 0) & (weights <= _LEAST_WEIGHT)).sum():
        warn(f"{light} combos of weight {_LEAST_WEIGHT} or less are dropped, as in TexasSolver")
    return weights * (weights > _LEAST_WEIGHT)


def _read_limit(text: str) -> int:
    if (limit := read_decimal(text)) < 1 or limit % 1:
        raise GameError(f"{text} is not a whole number from 1 up")
    return int(limit)


_READERS: dict[str, Callable[[str], object]] = {
    "set_pot": read_amount,
    "set_effective_stack": read_amount,
    "set_board": read_board,
    "set_range_oop": _read_range,
    "set_range_ip": _read_range,
    "set_allin_threshold": partial(read_decimal, most=1),
    "set_raise_limit": _read_limit,
}
