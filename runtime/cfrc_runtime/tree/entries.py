"""Gather a strategy that is given by keys into slots, naming all that is wrong with it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from cfrc_formats.arrays import Float64
from cfrc_formats.contents import TreeContents
from cfrc_formats.errors import ArgumentError, NotFoundError
from cfrc_runtime.tree.keys import KeyIndex
from cfrc_runtime.tree.policy import locked_infosets

_MOST_NAMED = 8


class Entry(NamedTuple):
    player: int
    key: str
    strategy: Mapping[str, float]
    where: str = ""  # such as "line 7"


def gather(contents: TreeContents, entries: Iterable[Entry]) -> Float64:
    """[slots] probabilities. Zeros stay at a locked or one-action infoset that was left out."""
    slots, index = contents.slots, KeyIndex(contents)
    probability, given = np.zeros(slots.count), np.zeros(slots.infosets, np.bool_)
    faults: list[str] = []
    for player, key, strategy, where in entries:
        try:
            # Hints take long to find, so none is sought for a fault that will not be named.
            if len(faults) >= _MOST_NAMED and not any(key in known for known in index.infosets):
                raise NotFoundError(key)
            infoset = index.infoset(player, key)
            if given[infoset]:
                raise ArgumentError(f"infoset {key!r} comes twice")
            given[infoset] = True
            first, end = slots.first[infoset : infoset + 2]
            probability[first:end] = index.probabilities(infoset, strategy)
        except (ArgumentError, NotFoundError) as error:
            faults.append(f"{where or f'player {player}'}: {error}")
    missing = np.flatnonzero(~given & ~locked_infosets(contents) & (slots.actions > 1))
    absent = [
        f"player {int(infoset >= slots.split)}, infoset {contents.labels.infoset_keys[infoset]!r}"
        for infoset in missing[:_MOST_NAMED]
    ]
    if faults or absent:
        lines = _listed("invalid", faults, len(faults)) + _listed("missing", absent, len(missing))
        raise ArgumentError("\n".join(["the strategy does not fit the game", *lines]))
    return probability


def _listed(kind: str, faults: list[str], count: int) -> list[str]:
    rest = [f"... and {count - _MOST_NAMED:,} more"] if count > _MOST_NAMED else []
    return [f"  {kind}: {fault}" for fault in faults[:_MOST_NAMED] + rest]
