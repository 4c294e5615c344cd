"""An ahead-of-time compiler for two-player zero-sum games."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cfrc.frontends.native.builder import TreeBuilder
from cfrc.frontends.native.states import State
from cfrc_formats import CHANCE, LEAF, GameSpec, Limits, __version__

if TYPE_CHECKING:
    from cfrc.pipeline import compile

__all__ = ["CHANCE", "LEAF", "GameSpec", "Limits", "State", "TreeBuilder", "__version__", "compile"]


def __getattr__(name: str) -> Any:
    """The compiler is imported on first use, so that `cfrc --help` does not wait for Numba."""
    if name != "compile":
        raise AttributeError(f"module 'cfrc' has no attribute {name!r}")
    return import_module("cfrc.pipeline").compile
