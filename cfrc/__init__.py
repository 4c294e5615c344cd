"""An ahead-of-time compiler for imperfect-information games."""

from typing import TYPE_CHECKING

from cfrc_formats import CHANCE, LEAF, GameSpec, Limits, __version__
from cfrc_formats.base import deferred_names

__all__ = [
    "CHANCE",
    "LEAF",
    "FactoredGame",
    "Forest",
    "GameSpec",
    "Limits",
    "Notation",
    "Sets",
    "State",
    "Terms",
    "TreeBuilder",
    "__version__",
    "compile",
]

if TYPE_CHECKING:
    from cfrc.frontends.factored import FactoredGame, Forest, Notation, Sets, Terms
    from cfrc.frontends.native.builder import TreeBuilder
    from cfrc.frontends.native.states import State
    from cfrc.pipeline import compile
else:
    __getattr__, __dir__ = deferred_names(
        __name__,
        {
            **dict.fromkeys(
                ("FactoredGame", "Forest", "Notation", "Sets", "Terms"), "frontends.factored"
            ),
            "State": "frontends.native.states",
            "TreeBuilder": "frontends.native.builder",
            "compile": "pipeline",
        },
    )
