"""The kinds of board by which a report groups its rows."""

from collections.abc import Callable

import numpy as np

from cfrc_formats.base import ArgumentError
from cfrc_formats.poker.cards import RANKS
from cfrc_runtime.poker.classes import straights

Texture = Callable[[list[int], int], str]  # of a board, and how many low cards the deck lacks


def _suits(board: list[int], _: int) -> str:
    most = int(np.bincount(np.array(board) % 4).max())
    flop = ("rainbow", "two-tone", "monotone")
    return flop[most - 1] if len(board) == 3 else f"{most} of a suit"


def _pairing(board: list[int], _: int) -> str:
    return ("unpaired", "paired", "trips", "quads")[np.bincount(np.array(board) // 4).max() - 1]


def _high(board: list[int], _: int) -> str:
    return f"{RANKS[max(board) // 4]}-high"


def _connection(board: list[int], stripped: int) -> str:
    ranks, bits = sum({1 << card // 4 for card in board}), 1 << np.arange(stripped // 4, len(RANKS))
    return (
        "connected" if straights(stripped)[ranks | bits | bits[:, None]].any() else "disconnected"
    )


TEXTURES: dict[str, Texture] = {
    "suits": _suits,
    "pairing": _pairing,
    "high": _high,
    "connection": _connection,
    "texture": lambda board, stripped: f"{_pairing(board, stripped)}, {_suits(board, stripped)}",
}


def find_texture(name: str | None) -> Texture | None:
    if name is not None and name not in TEXTURES:
        raise ArgumentError(f"group is one of {', '.join(TEXTURES)}, not {name!r}")
    return TEXTURES.get(name or "")
