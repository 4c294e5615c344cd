"""The leaves of a phantom game, as rectangles.

A failed try changes only what its player knows. So once it is settled when each stone falls, as
far as the other player could tell, any way for one player to play goes with any for the other.
That does not depend on where the stones lie. The boards with so many stones are therefore copies
of one family, in which stones are numbered: player 0's, then player 1's, then the last.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import combinations

import numpy as np

from cfrc import Sets, Terms
from cfrc.games.phantom.forests import Grown
from cfrc.games.phantom.patterns import Tries, match
from cfrc_formats.base import Array, Bool, Int32

Counts = tuple[int, int]  # [players] of stones


def list_terms(wins: list[Bool], forests: tuple[Grown, Grown], abrupt: bool) -> list[Terms]:
    terms = []
    for (stones, mover, payoff), boards in sorted(_final_boards(wins).items()):
        orders = list(_orders(stones, mover, abrupt, (0, 0), (0, 0), ()))
        if not orders:
            continue
        rectangles = [_rectangles(stones, mover, order, abrupt) for order in orders]
        sets, pairs = [], []
        for player in (0, 1):
            matched = match([each[player] for each in rectangles])
            theirs = range(stones[0]) if player else range(stones[0], sum(stones))
            listed = _sequences(matched.tries, np.array(boards), theirs, forests[player])
            sets.append(Sets(listed=listed, sizes=matched.sizes, members=matched.members))
            pairs.append(matched.sets)
        terms.append(Terms(sets=(sets[0], sets[1]), pairs=np.column_stack(pairs), payoff=payoff))
    return terms


def _final_boards(wins: list[Bool]) -> dict[tuple[Counts, int, int], list[list[int]]]:
    """By the stones before the last, who places that, and the payoff: each stone's cell."""
    full, boards = len(wins[0]) - 1, defaultdict(list)
    for first in np.flatnonzero(~wins[0]).tolist():
        for second in np.flatnonzero(~wins[1] & (np.arange(full + 1) & first == 0)).tolist():
            stones, placed = (first.bit_count(), second.bit_count()), _bits(first) + _bits(second)
            for last in _bits(full ^ first ^ second):
                for mover, own in enumerate((first, second)):
                    won = int(wins[mover][own | 1 << last])
                    if won or first | second | 1 << last == full:
                        boards[stones, mover, -won if mover else won].append([*placed, last])
    return boards


def _bits(number: int) -> list[int]:
    return [bit for bit in range(number.bit_length()) if number >> bit & 1]


def _orders(
    stones: Counts, mover: int, abrupt: bool, placed: Counts, lost: Counts, places: tuple[bool, ...]
) -> Iterator[tuple[bool, ...]]:
    """Each way to go on to the last turn: for every turn before it, whether it places a stone."""
    player = len(places) % 2

    def one_more(counts: Counts) -> Counts:
        return counts[0] + 1 - player, counts[1] + player

    if (placed, player) == (stones, mover):
        yield places
    if placed[player] < stones[player]:
        yield from _orders(stones, mover, abrupt, one_more(placed), lost, (*places, True))
    if abrupt and lost[player] < placed[1 - player]:
        yield from _orders(stones, mover, abrupt, placed, one_more(lost), (*places, False))


def _rectangles(stones: Counts, mover: int, order: tuple[bool, ...], abrupt: bool) -> list[Array]:
    """[players][rectangles, turns, 2] patterns, as `match` takes them.

    A player's stones fall in batches, which end wherever the opponent may fail. A rectangle says
    which stones are in each batch, and leaves the order within it open.
    """
    batches, turns = [[0], [0]], []  # [players] sizes; [turns] its batch, and the opponent's
    for turn, places in enumerate((*order, True)):
        own, theirs = batches[turn % 2], batches[1 - turn % 2]
        if not (abrupt and places) and theirs[-1]:
            theirs.append(0)
        own[-1] += turn < len(order) and places
        turns.append((len(own) - 1, len(theirs) - 1, places))
    masks = (1 << stones[0]) - 1, (1 << stones[1]) - 1 << stones[0]
    options = [np.array(_batched(masks[p], tuple(batches[p])), np.int16) for p in (0, 1)]
    chosen = np.indices([len(each) for each in options]).reshape(2, -1)
    batch = [options[p][chosen[p]] for p in (0, 1)]  # [players][rectangles, batches] stones
    patterns = np.zeros((chosen.shape[1], len(turns), 2), np.int16)
    for turn, (own_batch, their_batches, places) in enumerate(turns):
        in_the_way = batch[1 - turn % 2][:, :their_batches].sum(axis=1)
        patterns[:, turn, 0] = 0 if abrupt else in_the_way
        patterns[:, turn, 1] = batch[turn % 2][:, own_batch] if places else in_the_way
    patterns[:, -1, 1] = 1 << sum(stones)
    return [patterns[:, player::2] for player in (0, 1)]


@cache
def _batched(stones: int, sizes: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Each way to deal these stones, as bits, into batches of these sizes."""
    if not sizes:
        return [()]
    firsts = (sum(1 << bit for bit in bits) for bits in combinations(_bits(stones), sizes[0]))
    return [(first, *rest) for first in firsts for rest in _batched(stones ^ first, sizes[1:])]


def _sequences(tries: list[Tries], boards: Array, theirs: range, grown: Grown) -> Int32:
    """[listed, boards] the sequence that each list of tries is on each board."""
    cells = np.ascontiguousarray(boards.T, np.int16)  # [stones, boards]
    infoset, tried = np.zeros((1, len(boards)), np.int32), np.zeros((1, len(boards)), np.int16)
    listed = []
    for level in tries:
        bit, tried = 1 << cells[level.stone], tried[level.before]
        sequence = grown.first[infoset][level.before] + np.bitwise_count(~tried & bit - 1)
        listed.append(sequence[level.listed])
        infoset, tried = (
            grown.after[sequence, np.isin(level.stone, theirs)[:, None] + 0],
            tried | bit,
        )
    return np.concatenate(listed)
