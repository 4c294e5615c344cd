"""Phantom tic-tac-toe and Dark Hex, with OpenSpiel's actions, keys and tensors."""

from collections.abc import Callable
from itertools import product

import numpy as np

from cfrc import FactoredGame, Notation
from cfrc.games.phantom.endings import list_terms
from cfrc.games.phantom.forests import grow_forest, require_room, step_shape
from cfrc_formats import GameError
from cfrc_formats.base import Array, Bool, Int64

_LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
_MARKS = "xo"


def phantom_ttt(abrupt: bool = False) -> FactoredGame:
    title = "phantom_ttt" + "(abrupt=true)" * abrupt
    require_room(title, 9, abrupt)
    stones = np.arange(2**9)
    wins = np.any([stones & line == line for line in _LINES], axis=0)
    names = [[f"{mark}({cell // 3},{cell % 3})" for cell in range(9)] for mark in _MARKS]
    notation = _notation(3, 3, lambda cell, mark: ".ox".index(mark) * 9 + cell, 3, None)
    return _game(title, [wins, wins], names, notation, abrupt)


def dark_hex(rows: int = 3, cols: int = 3, abrupt: bool = False) -> FactoredGame:
    """Player 0 joins the first row to the last, and player 1 the first column to the last."""
    title = f"dark_hex(rows={rows},cols={cols}{',abrupt=true' * abrupt})"
    if min(rows, cols) < 2:
        raise GameError(f"{title}: a board has two rows and two columns at least")
    require_room(title, rows * cols, abrupt)
    row, col = np.divmod(np.arange(rows * cols), cols)
    down, right = row - row[:, None], col - col[:, None]
    touches = (np.abs(down) <= 1) & (np.abs(right) <= 1) & (down != right)
    wins = [_joins(touches, place == 0, place == place[-1]) for place in (row, col)]
    names = [f"{chr(ord('a') + c)}{r + 1}" for r, c in zip(row, col, strict=True)]
    notation = _notation(rows, cols, lambda cell, mark: 9 * cell + 3 + "o.x".index(mark), 9, abrupt)
    return _game(title, wins, [names, names], notation, abrupt)


def _game(
    title: str, wins: list[Bool], names: list[list[str]], notation: Notation, abrupt: bool
) -> FactoredGame:
    """`wins` is [players][a set of cells, as bits]."""
    first, second = (grow_forest(wins, player, names[player], abrupt) for player in (0, 1))
    terms = list_terms(wins, (first, second), abrupt)
    forests = first.forest, second.forest
    return FactoredGame(title=title, forests=forests, terms=terms, notation=notation)


def _joins(touches: Bool, edge: Bool, far_edge: Bool) -> Bool:
    """[sets of cells]"""
    stones = np.arange(2 ** len(edge))[:, None] >> np.arange(len(edge)) & 1 > 0
    joined = stones & edge
    for _ in edge:
        joined |= stones & (joined @ touches)
    return np.asarray((joined & far_edge).any(axis=1))


def _notation(
    rows: int, cols: int, place: Callable[[int, str], int], planes: int, counts_tries: bool | None
) -> Notation:
    """The player's view of the board, perhaps a count of both players' moves, and their own tries.

    A tensor has a 1 at the `place` of each cell's mark, and after those planes a row for each try.
    Where a failed try costs no turn, OpenSpiel's count would give away the opponent's, which its
    tensor hides. There the count leaves those out, and look-ups take any.
    """
    cells = rows * cols
    blank = [text for _ in range(rows) for text in (*"." * cols, "\n")] + [""] * cells
    counter, shape = cells + rows, step_shape(cells)

    def counted(moves: int) -> dict[int, str]:
        return {} if counts_tries is None else {counter: f"{moves}\n"}

    steps = [counted(player) for player in (0, 1)]
    tensors: Array = np.zeros((2 + np.prod(shape), (planes + cells) * cells), np.float32)
    tensors[:2, [place(cell, ".") for cell in range(cells)]] = 1
    for player, earlier, stones, cell, failed in product(*map(range, shape)):
        mark, turns = _MARKS[player ^ failed], earlier + 1 if counts_tries else stones
        changes: Int64 = np.array(
            [place(cell, "."), place(cell, mark), (planes + earlier) * cells + cell]
        )
        tensors[len(steps), changes] = -1, 1, 1
        written = {cell + cell // cols: mark, counter + 1 + earlier: f"{player},{cell} "}
        steps.append(written | counted(earlier + 1 + turns + player))
    return Notation(blank=blank, steps=steps, ignored=list(counted(0)), tensors=tensors)
