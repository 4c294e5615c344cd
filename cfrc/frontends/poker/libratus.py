"""The range files of the Libratus endgames: `-round`, `-board`, `-pot` and `-reach` lines."""

import math
import re

import numpy as np

from cfrc_formats.base import Float64, GameError
from cfrc_formats.poker.cards import COMBOS, board_name, parse_cards

_KEY = re.compile(r"^[ \t]*(-[a-z]+)", re.MULTILINE)


def parse_libratus(text: str, board: tuple[int, ...]) -> tuple[Float64, Float64]:
    """[combos] weights of OOP and IP. The file must be for `board`; its pot is not used."""
    parts = _KEY.split(text)
    keys, values = parts[1::2], parts[2::2]
    for key in ("-board", "-reach"):
        if keys.count(key) != 1:
            raise GameError(f"the file needs one {key} line, and has {keys.count(key)}")
    fields = dict(zip(keys, values, strict=True))

    own_board = parse_cards(fields["-board"])
    if set(own_board) != set(board):
        theirs, ours = board_name(own_board), board_name(board)
        raise GameError(f"the file is for the board {theirs!r}, not {ours!r}")

    reach = np.array([_read_reach(word) for word in fields["-reach"].split()])
    if len(reach) != 2 * COMBOS:
        raise GameError(f"-reach has {len(reach):,} numbers, and needs {2 * COMBOS:,}")
    return reach[:COMBOS], reach[COMBOS:]


def _read_reach(word: str) -> float:
    try:
        reach = float(word)
    except ValueError:
        reach = math.nan
    if not 0 <= reach < math.inf:
        raise GameError(f"-reach holds {word[:40]!r}, which is not a number of 0 or more")
    return reach
