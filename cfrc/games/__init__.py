"""The games behind `builtin:NAME(KEY=VALUE,...)`. None needs an extra."""

import inspect
import re
from collections.abc import Callable
from typing import Any

from cfrc.frontends.native.states import State
from cfrc.games.kuhn import kuhn
from cfrc.games.leduc import leduc
from cfrc.games.liars_dice import liars_dice
from cfrc.games.search import search
from cfrc.games.subgames import river, turn
from cfrc_formats.base import GameError, GameSpec, Limits
from cfrc_formats.dice.game import DiceGame

BUILTIN: dict[str, Callable[..., Any]] = {
    game.__name__: game for game in (kuhn, leduc, search, river, turn, liars_dice)
}
_CALL = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_SETTING = re.compile(r"\s*(\w+)\s*=\s*(\d{1,9})\s*", re.ASCII)


def make_builtin(text: str, limits: Limits) -> State | GameSpec | DiceGame:
    """Every parameter is a whole number."""
    if not (call := _CALL.fullmatch(text)) or call[1] not in BUILTIN:
        raise GameError(f"there is no builtin:{text}; the built-in games are {', '.join(BUILTIN)}")
    taken, given = inspect.signature(BUILTIN[call[1]]).parameters, dict[str, int]()
    known = [name for name in taken if name != "limits"]
    for part in filter(str.strip, (call[2] or "").split(",")):
        if not (setting := _SETTING.fullmatch(part)) or setting[1] not in set(known) - set(given):
            raise GameError(
                f"{call[1]} takes {', '.join(known)}, each once and as a whole number, such as "
                f"{known[0]}=3; not {part.strip()!r}"
            )
        given[setting[1]] = int(setting[2])
    game: State | GameSpec | DiceGame = BUILTIN[call[1]](
        **given, **{"limits": limits} if "limits" in taken else {}
    )
    return game
