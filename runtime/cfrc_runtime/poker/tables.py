"""A solved spot's arrays, read a node at a time, by hand and in the real suits."""

from functools import lru_cache, partial
from typing import Protocol

import numpy as np

from cfrc_formats.base import Float64, Int64, free_host_bytes
from cfrc_formats.container.section import CHUNK_ITEMS, LazyArray
from cfrc_formats.poker.program import SpotProgram
from cfrc_runtime.solve.ranks import State

Cards = tuple[int, ...]  # a whole board, in its real suits

_BOARDS_REMEMBERED = 64
_CHUNKS_REMEMBERED = 8
_SHARE_OF_MEMORY = 0.25


class Tables(Protocol):
    """Nodes are those of the street, by default the board's. A blocked hand gets zeros."""

    def weights(self, cards: Cards, node: int, street: int | None = None) -> Float64:
        """[actions, the actor's hands] which the strategy is in proportion to."""

    def exit_values(
        self, cards: Cards, node: int, player: int, street: int | None = None, best: bool = False
    ) -> Float64:
        """[hands] where a card comes next, as `PublicEngine.exit_values` or `best_values` has."""


class StoredTables(Tables):
    def __init__(self, program: SpotProgram, parts: State) -> None:
        self.parts, self._program = dict(parts), program
        self._lanes = lru_cache(_BOARDS_REMEMBERED)(partial(_find_lanes, program))
        self._chunk = lru_cache(_CHUNKS_REMEMBERED)(partial(_decode, self.parts))

    def weights(self, cards: Cards, node: int, street: int | None = None) -> Float64:
        street = street or self._program.street_of(cards)
        betting = self._program.betting[street]
        first, player = int(betting.first_row[node]), int(betting.kind[node])
        board, lanes, _ = self._lanes(cards, street, player)
        part = f"average.{street}.{player}"
        return self._rows(part, board, first, len(betting.children[node]), lanes)

    def exit_values(
        self, cards: Cards, node: int, player: int, street: int | None = None, best: bool = False
    ) -> Float64:
        street = street or self._program.street_of(cards)
        row = int(self._program.betting[street].exits.searchsorted(node))
        board, _, twins = self._lanes(cards, street, player)
        part = f"{'best_exit' if best else 'exit_value'}.{street}.{player}"
        return self._rows(part, board, row, 1, twins).ravel()

    def best_at_root(self, cards: Cards, node: int, player: int, street: int) -> Float64:
        """[hands] at a root of the first street that was not kept."""
        row = int(self._program.betting[street].roots.searchsorted(node))
        board, _, twins = self._lanes(cards, street, player)
        return self._rows(f"best_root.{street}.{player}", board, row, 1, twins).ravel()

    def decode(self) -> None:
        """Hold every part in memory, if that takes little of it, so that no look-up waits."""
        needed = sum(part.size * np.dtype(part.dtype).itemsize for part in self.parts.values())
        if needed <= _SHARE_OF_MEMORY * free_host_bytes():
            self.parts |= {name: LazyArray.of(part.whole()) for name, part in self.parts.items()}

    def all_weights(self, cards: Cards, street: int, player: int) -> Float64:
        """[rows, hands] at all of the player's nodes."""
        board, lanes, _ = self._lanes(cards, street, player)
        part = f"average.{street}.{player}"
        return self._rows(part, board, 0, self.parts[part].shape[1], lanes)

    def _rows(self, part: str, board: int, row: int, count: int, lanes: Int64) -> Float64:
        """A file is decoded a whole chunk at a time, and nearby nodes share one."""
        _, rows, width = self.parts[part].shape
        first = (board * rows + row) * width
        end = first + count * width
        starts = range(first - first % CHUNK_ITEMS, end, CHUNK_ITEMS)
        pieces = [self._chunk(part, at)[max(first - at, 0) : end - at] for at in starts]
        by_lane = np.concatenate(pieces, dtype=np.float64).reshape(count, width)
        return np.where(lanes >= 0, by_lane[:, lanes], 0)


def copied(parts: State) -> dict[str, LazyArray]:
    """They then outlast an engine's next pass, and the engine."""
    return {name: LazyArray.of(part.whole().copy()) for name, part in parts.items()}


def _find_lanes(
    program: SpotProgram, cards: Cards, street: int, player: int
) -> tuple[int, Int64, Int64]:
    """The stored board, and [hands] -> the lane of each and of its twin; -1 if blocked."""
    board, suits = program.stored_board(cards)
    (hands,) = program.public.lanes(street, player, slice(board, board + 1))
    lane = np.full(len(program.hands[player]), -1)
    lane[hands[hands >= 0]] = np.flatnonzero(hands >= 0)
    stored = program.swap_hands(player, suits)
    alike = program.public.hands[player].swapped[program.boards[street].kept_by[board]]
    return board, lane[stored], lane[alike.min(axis=0)[stored]]


def _decode(parts: State, part: str, first: int) -> Float64:
    return parts[part].read(first, min(first + CHUNK_ITEMS, parts[part].size))
