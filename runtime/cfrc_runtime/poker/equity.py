"""How each pair of hands fares if the board is dealt out with no more betting."""

import hashlib
import math
import os
from collections.abc import Callable

import numpy as np

from cfrc_formats.base import Array, Float64, Int16, Int32, Int64
from cfrc_formats.poker.cards import DECK, swap_cards
from cfrc_formats.poker.dealing import card_sets
from cfrc_formats.poker.program import SpotProgram
from cfrc_runtime.devices.cache import cache_folder, read_cached, write_cached

_HANDS_AT_ONCE = 192  # whose strengths on a flop's runouts stay in a core's cache
_WORD = 8  # bytes
_RUNOUTS_AT_ONCE = 255 * _WORD  # so that no byte overflows
_PAIRS_WORTH_KEEPING = 10**9  # of hands, times runouts


def showdown_leads(program: SpotProgram, board: tuple[int, ...]) -> Float64:
    """[OOP's hands, IP's] OOP's chance of a win less a loss's, where the pair can meet."""
    if program.runouts is not None:
        return np.asarray((program.runouts[0] - program.runouts[1]) / program.runout_count)
    unseen, to_come = program.unseen(board), program.board_sizes[-1] - len(board)
    runouts, dealt = card_sets(unseen, to_come), np.array(board, np.int16)
    rivers = np.hstack([np.tile(dealt, (len(runouts), 1)), runouts])
    # A symmetry that keeps the board turns one hand's row into its twin's.
    kept = [set(swap_cards(dealt, suits)) == set(board) for suits in program.symmetries]
    ours, theirs = (hands.swapped[kept] for hands in program.public.hands)
    firsts, twin = np.unique(ours.min(axis=0), return_inverse=True)
    # A hand loses on the runouts that block it. Each blocks as many, so those cancel.
    shape = len(firsts), theirs.shape[1]

    def count() -> Int64:
        net = np.zeros(shape, np.int64)
        for first in range(0, len(rivers), _RUNOUTS_AT_ONCE):
            oop, ip = (program.strength_on(rivers[first:][:_RUNOUTS_AT_ONCE], p).T for p in (0, 1))
            net += _wins_less_losses(oop[firsts], ip)
        return net

    is_slow = not board and math.prod(shape) * len(rivers) > _PAIRS_WORTH_KEEPING
    net = counted_once(_identity(program), shape, count) if is_slow else count()
    boards = math.comb(len(unseen) - 2 * program.dealing.hole, to_come)
    leads: Float64 = net[twin[:, None], theirs[ours.argmin(axis=0)]] / boards
    return leads


def counted_once(name: str, shape: tuple[int, ...], count: Callable[[], Array]) -> Int32:
    """A table from the folder of cached kernels. One that is missing or damaged is made again."""
    path = cache_folder() / f"equities-{name}.bin"
    stored = read_cached(path) if os.path.isfile(path) else None  # noqa: PTH113 (it never raises)
    if stored is None or len(stored) != 4 * math.prod(shape):
        write_cached(path, stored := count().astype("<i4").tobytes())
    return np.frombuffer(stored, "<i4").reshape(shape)


def _identity(program: SpotProgram) -> str:
    """Of all that the equities at the root depend on."""
    digest = hashlib.sha256(repr((program.deck, program.deals)).encode())
    for array in (program.symmetries, *program.hands, *program.strength):
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()[:32]


def _wins_less_losses(ours: Int16, theirs: Int16) -> Int64:
    """[our hands, theirs] from [hands, runouts] strengths."""
    if ours.shape[1] <= DECK:  # a turn or a river, where a pass for each runout is faster
        net = np.zeros((len(ours), len(theirs)), np.int8)
        for own, other in zip(ours.T, np.ascontiguousarray(theirs.T), strict=True):
            net += np.greater.outer(own, other).view(np.int8)
            net -= np.less.outer(own, other).view(np.int8)
        return net.astype(np.int64)
    ties = (0, 0), (0, -ours.shape[1] % _WORD)
    ours, theirs = (np.ascontiguousarray(np.pad(each, ties)) for each in (ours, theirs))
    # Adding words counts eight flags at once.
    words = np.empty((2, len(ours), len(theirs)), np.uint64)
    for first in range(0, len(theirs), _HANDS_AT_ONCE):
        some = slice(first, first + _HANDS_AT_ONCE)
        for compare, counts in zip((np.greater, np.less), words, strict=True):
            for own, row in zip(ours, counts, strict=True):
                np.einsum("hw->h", compare(own, theirs[some]).view(np.uint64), out=row[some])
    wins, losses = np.einsum("...b->...", words[..., None].view(np.uint8), dtype=np.int64)
    return np.asarray(wins - losses)
