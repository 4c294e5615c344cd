"""Check a factored game's forests, and number them as `Slots` does: level by level."""

from itertools import accumulate
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from cfrc.frontends.factored import FactoredGame, Forest
from cfrc_formats.base import Array, GameError, Int32, Int64, Record, offsets, owners, spans
from cfrc_formats.base.limits import MOST_NODES, Limits
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.devices.cpu.jit import jit

Kind = TypeVar("Kind")


class Ordered(Record):
    slots: Slots
    infosets: tuple[Array, ...]  # [players][infosets] -> the forest's own number for it
    sequences: tuple[Int32, ...]  # [players][the forest's own sequences] -> sequence
    depth: int  # the two forests' levels together


def whole_numbers(
    given: ArrayLike | None, name: str, shape: tuple[int | None, ...], end: int, first: int = 0
) -> Int32:
    """From `first` up to before `end`. None in the shape is any length."""
    try:
        array = np.asarray(given)
    except ValueError:
        raise GameError(f"{name} must be an array, with rows of one length") from None
    if array.size and array.dtype.kind not in "iu":
        raise GameError(f"{name} must hold whole numbers, not {array.dtype}")
    if array.ndim != len(shape) or any(
        n not in (None, m) for n, m in zip(shape, array.shape, strict=True)
    ):
        raise GameError(f"{name} has the shape {array.shape}, not {shape}".replace("None", "any"))
    if array.size and not first <= array.min() <= array.max() < end:
        at = np.argwhere((array < first) | (array >= end))[0].tolist()
        raise GameError(f"{name}{at} is {array[tuple(at)]}, outside {first}..{end - 1}")
    return array.astype(np.int32, copy=False)


def records(given: object, name: str, kind: type[Kind]) -> list[Kind]:
    if not (isinstance(given, list | tuple) and all(isinstance(each, kind) for each in given)):
        raise GameError(f"{name} must be a list of {kind.__name__}, not {given!r:.80}")
    return list(given)


def order_forests(game: FactoredGame, limits: Limits) -> Ordered:
    if not isinstance(game.title, str):
        raise GameError(f"title must be a str, not {game.title!r:.80}")
    if len(records(game.forests, "forests", Forest)) != 2:
        raise GameError(f"a factored game has two forests, not {len(game.forests)}", "players")
    checked = [_checked(each, f"forests[{at}]") for at, each in enumerate(game.forests)]
    count = sum(int(sizes.sum()) for _, sizes in checked)
    parents, sizes_in_order, levels, orders, sequences = [], [], [], [], list[Int32]()
    for player, (parent, sizes) in enumerate(checked):
        first = 1 + offsets(sizes)
        level = _levels(parent, first, np.zeros(first[-1], np.int32))
        limits.check_depth(int(level.max(initial=0)))
        by_level = np.argsort(level, kind="stable")
        number, slot = (
            np.full(first[-1], count + player, np.int32),
            sum(map(len, sequences)) - player,
        )
        for infosets in np.split(by_level, offsets(np.bincount(level))[1:-1]) if len(level) else ():
            infosets[:] = infosets[np.argsort(number[parent[infosets]], kind="stable")]
            own = spans(first[infosets], sizes[infosets])
            number[own], slot = np.arange(slot, slot + len(own)), slot + len(own)
            levels.append(len(infosets))
        parents.append(number[parent[by_level]])
        sizes_in_order.append(sizes[by_level])
        orders.append(by_level.astype(np.int32))
        sequences.append(number)
    slots = Slots(
        offsets(np.concatenate(sizes_in_order)).astype(np.int32),
        np.concatenate(parents),
        offsets(np.array(levels, int)).astype(np.int32),
        (0, *accumulate(map(len, orders))),
    )
    return Ordered(slots, tuple(orders), tuple(sequences), len(levels))


def _checked(forest: Forest, name: str) -> tuple[Int32, Int32]:
    sizes = whole_numbers(forest.sizes, f"{name}.sizes", (None,), MOST_NODES, first=1)
    if (first := 1 + offsets(sizes))[-1] > MOST_NODES // 2:
        raise GameError(
            f"{name} has {first[-1]:,} sequences; the limit is {MOST_NODES // 2:,}", "too-large"
        )
    parent = whole_numbers(forest.parent, f"{name}.parent", sizes.shape, first[-1])
    for at in np.flatnonzero(parent >= first[:-1])[:1]:
        owner = owners(first - 1)[parent[at] - 1]
        raise GameError(f"{name}: infoset {at} follows infoset {owner}, which must come before it")
    return parent, sizes


@jit
def _levels(parent: Int32, first: Int64, length: Int32) -> Int32:
    """[infosets]. `length` is [sequences] zeros, which it fills."""
    level = np.empty(len(parent), np.int32)
    for infoset in range(len(parent)):
        level[infoset] = length[parent[infoset]]
        for sequence in range(first[infoset], first[infoset + 1]):
            length[sequence] = level[infoset] + 1
    return level
