"""The games behind `builtin:NAME(KEY=VALUE,...)`. None needs an extra."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from cfrc.frontends.factored import FactoredGame
from cfrc.frontends.native.states import State
from cfrc.games.kuhn import kuhn
from cfrc.games.leduc import leduc
from cfrc.games.liars_dice import liars_dice
from cfrc.games.phantom.rules import dark_hex, phantom_ttt
from cfrc.games.search import search
from cfrc.games.subgames import river, turn
from cfrc_formats.base import GameError, GameSpec, Limits
from cfrc_formats.dice.game import DiceGame

BUILTIN: dict[str, Callable[..., Any]] = {
    game.__name__: game
    for game in (kuhn, leduc, search, river, turn, liars_dice, phantom_ttt, dark_hex)
}
_CALL = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_SETTING = re.compile(r"\s*(\w+)\s*=\s*(?:(\d{1,9})|(true|false))\s*", re.ASCII | re.IGNORECASE)

Builtin = State | GameSpec | FactoredGame | DiceGame


def make_builtin(text: str, limits: Limits) -> Builtin:
    """Every parameter is a whole number, or a switch."""
    if not (call := _CALL.fullmatch(text)) or call[1] not in BUILTIN:
        raise GameError(f"there is no builtin:{text}; the built-in games are {', '.join(BUILTIN)}")
    taken, given = inspect.signature(BUILTIN[call[1]]).parameters, dict[str, int]()
    is_switch = {name: taken[name].annotation is bool for name in taken if name != "limits"}
    for part in filter(str.strip, (call[2] or "").split(",")):
        setting = _SETTING.fullmatch(part)
        if not setting or setting[1] in given or is_switch.get(setting[1]) != bool(setting[3]):
            forms = (f"{name}={'true' if switch else 3}" for name, switch in is_switch.items())
            raise GameError(
                f"{call[1]} takes {', '.join(is_switch)}, each once and as a whole number or a "
                f"switch, as in {','.join(forms)}; not {part.strip()!r}"
            )
        given[setting[1]] = setting[3].lower() == "true" if setting[3] else int(setting[2])
    game: Builtin = BUILTIN[call[1]](**given, **{"limits": limits} if "limits" in taken else {})
    return game
