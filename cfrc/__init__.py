"""An ahead-of-time compiler for two-player zero-sum games."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cfrc_formats import __version__ as __version__

if TYPE_CHECKING:
    from cfrc.frontends.native.builder import TreeBuilder
    from cfrc.frontends.native.states import State
    from cfrc.pipeline import compile
    from cfrc_formats import CHANCE, LEAF, GameSpec, Limits

__all__ = ["CHANCE", "LEAF", "GameSpec", "Limits", "State", "TreeBuilder", "compile"]

# Imported on first use, so that `cfrc --help` and `cfrc inspect` do not wait for Numba.
_HOMES = {
    "State": "cfrc.frontends.native.states",
    "TreeBuilder": "cfrc.frontends.native.builder",
    "compile": "cfrc.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'cfrc' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "cfrc_formats")), name)
