"""Keys and tensors that are worked out from an infoset's path, as millions are too many to store.

Every infoset has a *step*: what its player did and saw since the infoset before.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cfrc_formats.base import Array, Int32, Record, Strings
from cfrc_formats.tree.slots import Slots

MOST_FIELDS = 64
UNWRITTEN = -1
_BASE = 0x9E3779B97F4A7C15  # of a hash: any large odd number

Fields = dict[int, str]  # field -> text


class SpelledKeys(Record):
    """A key is a row of fields, joined. Each step on the way to the infoset writes some of them."""

    slots: Slots  # with each level's infosets in the order of their parents
    step: Int32  # [infosets] -> step
    texts: Strings
    blank: Int32  # [fields] -> the text that it has until a step writes it
    writes: Int32  # [steps, fields] -> text, or UNWRITTEN
    ignored: Int32  # -> the fields that may be written again, and that look-ups do not compare

    def __getitem__(self, infoset: int) -> str:
        fields: Fields = {}
        while infoset >= 0:
            fields = self._steps[self.step[infoset]] | fields
            infoset = self._above(infoset)
        return "".join((self._blank | fields).values())

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self.step)))

    def find(self, player: int, key: str) -> int | None:
        """The infoset with just this key, or else the only one that differs in ignored fields."""
        levels = self.slots.level_start.tolist()
        own = self.slots.infosets_of(player)
        roots = range(own.start, levels[levels.index(own.start) + 1]) if own else own
        alike = []
        for infoset, fields in self._matches(roots, {}, _Reader(key, self._choices)):
            if "".join((self._blank | fields).values()) == key:
                return infoset
            alike.append(infoset)
        return alike[0] if len(alike) == 1 else None

    def fault(self) -> str | None:
        """Why two infosets could share a key, or a look-up miss one."""
        compared = np.delete(np.arange(len(self.blank)), self.ignored)
        if (self.writes == self.blank)[:, compared].any():
            return "a step writes a field's blank text"
        ways = [compared, np.arange(len(self.blank))][: 1 + bool(len(self.ignored))]
        hashes = np.empty((len(ways), len(self.step)), np.uint64)
        masks = (self.writes != UNWRITTEN)[:, compared] @ (1 << compared.astype(np.uint64))
        # Of the level above: its first infoset, each one's [fields] texts, and the fields written.
        above, texts, written = 0, self.blank[:, None], np.zeros(1, np.uint64)
        for first, end in pairwise(self.slots.level_start.tolist()):
            parent, step = self.slots.parent[first:end], self.step[first:end].astype(np.intp)
            if (np.diff(parent) < 0).any():
                return "a level's infosets are not in the order of their parents"
            if first in self.slots.player_start:
                texts, written, owner = self.blank[:, None], np.zeros(1, np.uint64), 0 * parent
            else:
                owner = self.slots.infoset[parent] - above
            if (written[owner] & masks[step]).any():
                return "two steps on one path write the same field"
            above, texts, written = first, texts.take(owner, axis=1), written[owner] | masks[step]
            for own, column in zip(texts, self.writes.T, strict=True):
                np.copyto(own, new := column.take(step), where=new != UNWRITTEN)
            hashes[:, first:end] = [self._hashed(texts, fields) for fields in ways]
        for first, end in pairwise(self.slots.player_start):
            if not np.diff(np.sort(hashes[:, first:end])).all():
                return "two infosets of one player have the same key"
        return None

    def _hashed(self, texts: Int32, fields: Array) -> Array:
        """[infosets] of the joined text of these fields, since two ways to cut it are one key."""
        codes, shifts = self._codes
        hashes = np.zeros(texts.shape[1], np.uint64)
        for own in (texts[field].astype(np.intp) for field in fields):
            hashes *= shifts[own]
            hashes += codes[own]
        return hashes

    @cached_property
    def _codes(self) -> Array:
        """[2, texts] each as a number in base `_BASE`, and the power that makes room for it."""
        pairs = [
            (
                reduce(lambda code, letter: (code * _BASE + ord(letter) + 1) % 2**64, text, 0),
                pow(_BASE, len(text), 2**64),
            )
            for text in self.texts
        ]
        return np.array(pairs, np.uint64).T.copy()

    @cached_property
    def _steps(self) -> list[Fields]:
        texts, rows = list(self.texts), self.writes.tolist()
        return [{field: texts[at] for field, at in enumerate(row) if at >= 0} for row in rows]

    @cached_property
    def _blank(self) -> Fields:
        return {field: self.texts[at] for field, at in enumerate(self.blank.tolist())}

    @cached_property
    def _choices(self) -> list[list[str] | None]:
        """[fields] the texts that each can have, its blank first; None if it is ignored."""
        return [
            None
            if field in self.ignored
            else [self._blank[field], *(self.texts[at] for at in np.unique(column[column >= 0]))]
            for field, column in enumerate(self.writes.T)
        ]

    def _above(self, infoset: int) -> int:
        parent = self.slots.parent[infoset]
        if parent >= self.slots.count:
            return -1
        return int(self.slots.first.searchsorted(parent, "right")) - 1

    def _matches(
        self, siblings: range, above: Fields, reader: "_Reader"
    ) -> Iterator[tuple[int, Fields]]:
        """The infosets among or below these that the key could name, with what is written there."""
        for infoset, step in enumerate(self.step[siblings.start : siblings.stop].tolist()):
            if reader.has(written := self._steps[step]) and reader.fits(fields := above | written):
                if reader.fits(self._blank | fields):
                    yield siblings[infoset], fields
                yield from self._matches(self._children(siblings[infoset]), fields, reader)

    def _children(self, infoset: int) -> range:
        starts = self.slots.level_start
        level = starts[starts.searchsorted(infoset, "right") :][:2]
        if level[0] in self.slots.player_start:
            return range(0)
        own = self.slots.first[infoset : infoset + 2]
        return range(*(level[0] + self.slots.parent[level[0] : level[1]].searchsorted(own)))


class _Reader:
    """Cuts one key into fields in all ways at once. A set of places in it is an integer's bits."""

    def __init__(self, key: str, choices: list[list[str] | None]) -> None:
        self._key = key
        self._choices = [own and [text for text in own if text in key] for own in choices]
        self._starts = {
            text: sum(1 << at for at in range(len(key) + 1) if key.startswith(text, at))
            for text in {text for own in self._choices for text in own or ()}
        }

    def has(self, fields: Fields) -> bool:
        """A quick test of what `fits` needs."""
        return all(text in self._starts or self._choices[f] is None for f, text in fields.items())

    def fits(self, fields: Fields) -> bool:
        """Whether the key can have these texts, with any of their choices in the other fields."""
        ends = 1
        for field, choices in enumerate(self._choices):
            if choices is None:
                ends |= -ends  # every place from the first on
                continue
            starts, ends = ends, 0
            for text in [fields[field]] if field in fields else choices:
                ends |= (starts & self._starts.get(text, 0)) << len(text)
            if not ends:
                return False
        return bool(ends >> len(self._key) & 1)


class SpelledIndex(Mapping[str, int]):
    """One player's keys -> infoset."""

    def __init__(self, keys: SpelledKeys, player: int) -> None:
        self._keys, self._player = keys, player

    def __getitem__(self, key: str) -> int:
        if (infoset := self._keys.find(self._player, key)) is None:
            raise KeyError(key)
        return infoset

    def __iter__(self) -> Iterator[str]:
        return map(self._keys.__getitem__, self._keys.slots.infosets_of(self._player))

    def __len__(self) -> int:
        return len(self._keys.slots.infosets_of(self._player))


class SummedTensors(Record):
    """An infoset's tensor is the sum of those of the steps on the way to it."""

    slots: Slots
    step: Int32  # [infosets] -> step
    of_step: NDArray[np.float32]  # [steps, size]

    def __getitem__(self, infosets: Array) -> NDArray[np.float32]:
        """[infosets, size]"""
        parent = self.slots.parent[infosets]
        owner = self.slots.first.searchsorted(parent, "right") - 1  # one past the last, at a root
        above, which = np.unique(owner, return_inverse=True)
        earlier = np.zeros((len(above), self.of_step.shape[1]), np.float32)
        if len(real := above[above < self.slots.infosets]):
            earlier[: len(real)] = self[real]
        tensors = earlier.take(which, axis=0)
        tensors += self.of_step.take(self.step[infosets], axis=0)
        return tensors
