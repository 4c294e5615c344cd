"""One player's infosets: the cells tried so far, in order, and which tries failed.

A *view* is what those show of the board, as a number in base 3: a cell's digit is 0 if it is
untried, 1 if it is the player's, and 2 if it is known to be the opponent's.
"""

import math
from collections import Counter

import numpy as np

from cfrc import Forest
from cfrc_formats import GameError
from cfrc_formats.base import Array, Bool, Int32, Record, free_host_bytes, offsets, size_text

_BYTES_PER_SEQUENCE = {False: 50, True: 20}  # of the bound below, at the peak; by whether abrupt
_MOST_CELLS_COUNTED = 100


class Grown(Record):
    forest: Forest
    first: Int32  # [infosets] -> the sequence that tries its first untried cell
    after: Int32  # [sequences, 2] -> the infoset after that try succeeds, or fails; or -1


def step_shape(cells: int) -> tuple[int, ...]:
    """Steps 0 and 1 are the roots'. The rest go by player, tries, stones, cell and failure."""
    return 2, cells - 1, cells, cells, 2


def require_room(title: str, cells: int, abrupt: bool) -> None:
    """By the sequences that there would be if nobody ever won."""
    sequences, counted = 0.0, min(cells, _MOST_CELLS_COUNTED)
    for player in (0, 1):
        by_stones = Counter({0: 1})
        for tries in range(counted):
            sequences += by_stones.total() * (untried := counted - tries)
            later = Counter[int]()
            for stones, count in by_stones.items():
                if abrupt or 2 * (stones + 1) + player < counted:
                    later[stones + 1] += count * untried
                if tries - stones < (tries if abrupt else stones) + player:
                    later[stones] += count * untried
            by_stones = later
    if (needed := sequences * _BYTES_PER_SEQUENCE[abrupt]) > (free := free_host_bytes()):
        about = "about" if cells == counted else "far more than"
        size = size_text(needed) if math.log2(needed) < 50 else f"{needed:.1e} bytes"
        raise GameError(
            f"compiling {title} needs {about} {size}, and {size_text(free)} is free", "too-large"
        )


def grow_forest(wins: list[Bool], player: int, names: list[str], abrupt: bool) -> Grown:
    cells = len(names)
    digits = (np.arange(3**cells)[:, None] // 3 ** np.arange(cells) % 3).astype(np.int8)
    stones, failures = ((digits == digit).sum(axis=1) for digit in (1, 2))
    turns = stones + abrupt * failures + player  # [views] that the opponent has had
    moves_on, may_fail = _moves_on(wins, player, digits, turns, abrupt), failures < turns

    view, last = np.zeros(1, np.int32), 0  # of this level's infosets; the last sequence before it
    parents, steps, actions, sizes = [np.zeros(1, np.int32)], [np.array([player], np.int16)], [], []
    outcomes = [np.zeros(0, np.int64)]
    for tries in range(cells):
        infoset, cell = (each.astype(np.int32) for each in np.nonzero(digits[view] == 0))
        actions.append(cell.astype(np.int8))
        sizes.append(np.full(len(view), cells - tries, np.int8))
        if tries == cells - 1:
            break
        views = view[infoset, None] + (3**cell)[:, None] * np.array([1, 2], np.int32)
        happens = moves_on[views]
        happens[:, 1] &= may_fail[view][infoset]
        slot, failed = np.nonzero(happens)
        view = views[slot, failed]
        step = np.ravel_multi_index(
            (player, tries, stones[view], cell[slot], failed), step_shape(cells)
        )
        parents.append((last + 1 + slot).astype(np.int32))
        steps.append((2 + step).astype(np.int16))
        outcomes.append(failed.astype(np.int8))
        last += len(cell)
    parent, size = np.concatenate(parents), np.concatenate(sizes)
    first = (1 + offsets(size)).astype(np.int32)
    after = np.full((first[-1], 2), -1, np.int32)
    after[parent, np.append(0, np.concatenate(outcomes))] = np.arange(len(parent))
    forest = Forest(
        parent=parent,
        sizes=size,
        actions=np.concatenate(actions),
        action_keys=names,
        steps=np.concatenate(steps),
    )
    return Grown(forest, first[:-1], after)


def _moves_on(wins: list[Bool], player: int, digits: Array, turns: Array, abrupt: bool) -> Bool:
    """[views] whether some unfinished board fits it, after so many turns of the opponent's."""
    cells = digits.shape[1]
    own, theirs = ((digits == digit) @ (1 << np.arange(cells)) for digit in (1, 2))
    is_unfinished = ~wins[player][own] & ~wins[1 - player][theirs] & (digits == 0).any(axis=1)
    counts = is_unfinished << np.bitwise_count(theirs).astype(int)  # of their stones, as bits
    for cell in range(cells):
        by_digit = counts.reshape(-1, 3, 3**cell)
        by_digit[:, 0] |= by_digit[:, 2]  # an untried cell may be theirs
    fewest = turns - abrupt * np.bitwise_count(own)  # each of the player's stones can cost a turn
    return np.asarray(counts & (2 << turns) - (1 << fewest) > 0)
