"""The games behind `builtin:NAME`. None needs an extra."""

from collections.abc import Callable

from cfrc.frontends.native.states import State
from cfrc.games.kuhn import Kuhn
from cfrc.games.leduc import Leduc
from cfrc.games.subgames import river, turn
from cfrc_formats import GameSpec

_Maker = Callable[[], State | GameSpec]
BUILTIN: dict[str, _Maker] = {"kuhn": Kuhn, "leduc": Leduc, "river": river, "turn": turn}
