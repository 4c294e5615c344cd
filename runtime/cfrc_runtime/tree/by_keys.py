"""Gather a strategy that is given by keys into slots, naming all that is wrong with it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import cast

import numpy as np

from cfrc_formats.base import ArgumentError, Array, Bool, Float64, NotFoundError, read_text
from cfrc_formats.contents import TreeContents
from cfrc_formats.pack import Pack
from cfrc_runtime.solve.problem import Scored, Strategies
from cfrc_runtime.tree.files import read_csv, read_json
from cfrc_runtime.tree.keys import KeyIndex, Play
from cfrc_runtime.tree.policy import TreePolicy

_MOST_NAMED = 8
_READERS = {".json": read_json, ".csv": read_csv}


def probabilities_of(given: Scored, pack: Pack, contents: TreeContents) -> Float64:
    """[slots] from whatever `evaluate` takes."""
    if isinstance(given, Path):
        return _read_file(contents, given)
    if isinstance(given, Mapping):
        return gather(contents, (Play(*infoset, played) for infoset, played in given.items()))
    if isinstance(given, str):
        return contents.slots.normalised(np.zeros(contents.slots.count))
    if not hasattr(given, "pack"):
        from cfrc_runtime.tree import profiles

        if not profiles.is_profile(given):
            raise ArgumentError(f"{given!r:.80} is no strategy: give an array for each player")
        return profiles.single(contents, given)
    if not isinstance(given, TreePolicy):
        if contents.summary.factors:
            raise ArgumentError(f"the strategy is for another game, {given.pack.summary.title}")
        return gather(contents, spot_plays(contents, cast(Strategies, given)))
    if "labels" in pack.sections and "labels" in given.pack.sections:
        if all(map(np.array_equal, _keyed_layout(contents), _keyed_layout(given.contents))):
            return given.probability
        _require_as_many(contents, given.contents)
        keys = (
            (player, key)
            for player in range(given.contents.slots.players)
            for key in given.keys(player)
        )
        return gather(contents, (Play(*key, given.strategy(*key)) for key in keys))
    if pack.digest() != given.pack.digest():
        raise ArgumentError(
            "the strategy is for another compiled game, and only keys could match the two: "
            "compile both without --no-labels"
        )
    return given.probability


def spot_plays(expanded: TreeContents, spot: Strategies) -> Iterator[Play]:
    """A spot's strategy wherever its explicit tree has a choice, with each line read once."""
    slots, keys = expanded.slots, expanded.labels.infoset_keys
    infosets = np.flatnonzero(slots.actions > 1).tolist()
    choices = [(slots.player_of(at), keys[at]) for at in infosets]
    for choice in sorted(choices, key=lambda choice: choice[1].partition(" ")[2]):
        with suppress(NotFoundError):  # `gather` names it as missing
            yield Play(*choice, spot.strategy(*choice))


def gather(contents: TreeContents, plays: Iterable[Play]) -> Float64:
    """[slots] probabilities. Zeros stay at a locked or one-action infoset that was left out."""
    slots, index = contents.slots, KeyIndex(contents)
    probability, given = np.zeros(slots.count), np.zeros(slots.infosets, np.bool_)
    faults: list[str] = []
    for player, key, strategy, where in plays:
        try:
            # Hints take long to find, so none is sought for a fault that will not be named.
            if len(faults) >= _MOST_NAMED and not any(key in known for known in index.infosets):
                raise NotFoundError(key)
            infoset = index.infoset(player, key)
            if given[infoset]:
                raise ArgumentError(f"infoset {key!r} comes twice")
            given[infoset] = True
            probability[index.slots(infoset)] = index.probabilities(infoset, strategy)
        except (ArgumentError, NotFoundError) as error:
            faults.append(f"{where or f'player {player}'}: {error}")
    missing = np.flatnonzero(~given & _needs_saying(contents))
    absent = [
        f"player {slots.player[infoset]}, infoset {contents.labels.infoset_keys[infoset]!r}"
        for infoset in missing[:_MOST_NAMED]
    ]
    if faults or absent:
        lines = _listed("invalid", faults, len(faults)) + _listed("missing", absent, len(missing))
        raise ArgumentError("\n".join(["the strategy does not fit the game", *lines]))
    return probability


def _read_file(contents: TreeContents, path: Path) -> Float64:
    try:
        text = read_text(path, newline="")  # a key may hold any line break
        return gather(contents, _READERS[path.suffix.lower()](text))
    except UnicodeDecodeError:
        raise ArgumentError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except ValueError as error:
        raise ArgumentError(f"{path}: {error}") from None


def _require_as_many(ours: TreeContents, theirs: TreeContents) -> None:
    """Matching a factored game key by key, only to list what is amiss, could take hours."""
    own, given = ours.summary, theirs.summary
    if (own.factors or given.factors) and not (
        _needs_saying(ours).sum() <= theirs.slots.infosets <= ours.slots.infosets
    ):
        raise ArgumentError(
            f"the strategy does not fit the game: it is for {given.title or 'a game'} with "
            f"{theirs.slots.infosets:,} infosets, and {own.title or 'this one'} has "
            f"{ours.slots.infosets:,}"
        )


def _needs_saying(contents: TreeContents) -> Bool:
    """[infosets]"""
    return ~contents.slots.locked(contents.situation.locks) & (contents.slots.actions > 1)


def _keyed_layout(contents: TreeContents) -> list[Array]:
    labels = contents.labels.to_section(None).arrays
    arrays = [cast(Array, labels[name]) for name in sorted(labels) if name != "slot_id"]
    slots = contents.slots
    return [np.array([len(arrays), *slots.player_start]), slots.first, slots.parent, *arrays]


def _listed(what: str, faults: list[str], count: int) -> list[str]:
    rest = [f"... and {count - _MOST_NAMED:,} more"] if count > _MOST_NAMED else []
    return [f"  {what}: {fault}" for fault in faults[:_MOST_NAMED] + rest]
