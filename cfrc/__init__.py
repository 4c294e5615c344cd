"""An ahead-of-time compiler for imperfect-information games."""

from typing import TYPE_CHECKING

from cfrc_formats import CHANCE, LEAF, GameSpec, Limits, __version__
from cfrc_formats.base import deferred_names

__all__ = ["CHANCE", "LEAF", "GameSpec", "Limits", "State", "TreeBuilder", "__version__", "compile"]

if TYPE_CHECKING:
    from cfrc.frontends.native.builder import TreeBuilder
    from cfrc.frontends.native.states import State
    from cfrc.pipeline import compile
else:
    __getattr__, __dir__ = deferred_names(
        __name__,
        {
            "State": "frontends.native.states",
            "TreeBuilder": "frontends.native.builder",
            "compile": "pipeline",
        },
    )
