"""A range as a grid of weights, to look at and to paint on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cfrc_formats.base import ArgumentError
from cfrc_formats.poker.cards import CELL_OF, COMBOS, DECK, SIDE, card_name, cell_name, combo_name
from cfrc_runtime.poker.ranges import parse_range, range_text

CELLS = [cell_name(cell) for cell in range(SIDE * SIDE)]  # row by row


@dataclass(frozen=True)
class RangeGrid:
    text: str
    weights: list[float]  # [cells] the mean of each one's combos
    combos: float  # the sum of their weights
    share: float  # of all hands


def cells_of_combos() -> dict[str, str]:
    """A hand of one card lies in the cell of its rank."""
    lone = {name: name[0] for name in map(card_name, range(DECK))}
    return {combo_name(combo): CELLS[CELL_OF[combo]] for combo in range(COMBOS)} | lone


def painted(text: str, strokes: Mapping[str, float]) -> RangeGrid:
    """The range with new weights for some cells. Its other combos keep theirs."""
    weights = parse_range(text) if text.strip() else np.zeros(COMBOS)
    for name, weight in strokes.items():
        if name not in CELLS or not 0 <= weight <= 1:
            raise ArgumentError(f"{name}:{weight} is not a cell with a weight from 0 to 1")
        weights[np.equal(CELL_OF, CELLS.index(name))] = weight
    means, total = np.bincount(CELL_OF, weights) / np.bincount(CELL_OF), float(weights.sum())
    return RangeGrid(range_text(weights), means.tolist(), total, total / COMBOS)
