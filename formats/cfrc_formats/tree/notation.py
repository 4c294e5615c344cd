"""Keys and tensors that are worked out from an infoset's path, as millions are too many to store.

Every infoset has a *step*: what its player did and saw since the infoset before.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cfrc_formats.base import Array, Int32, Record, Strings
from cfrc_formats.tree.slots import Slots

MOST_FIELDS = 64
UNWRITTEN = -1


class SpelledKeys(Record):
    """A key is a row of fields, joined. Each step on the way to the infoset writes some of them."""

    slots: Slots  # with each level's infosets in the order of their parents
    step: Int32  # [infosets] -> step
    texts: Strings
    blank: Int32  # [fields] -> the text that it has until a step writes it
    writes: Int32  # [steps, fields] -> text, or UNWRITTEN
    ignored: Int32  # -> the fields that may be written again, and that look-ups do not compare

    def __getitem__(self, infoset: int) -> str:
        fields: dict[int, str] = {}
        while infoset >= 0:
            fields = self._steps[self.step[infoset]] | fields
            infoset = self._above(infoset)
        return "".join((self._blank | fields).values())

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self.step)))

    def find(self, player: int, key: str) -> int | None:
        levels = self.slots.level_start.tolist()
        own = self.slots.infosets_of(player)
        roots = range(own.start, levels[levels.index(own.start) + 1]) if own else own
        found = (at for fields in self._readings(key, 0) for at in self._matches(roots, fields))
        return next(found, None)

    def fault(self) -> str | None:
        """Why two infosets could share a key, or a look-up miss one."""
        compared = self.writes.copy()
        compared[:, self.ignored] = UNWRITTEN
        if (compared == self.blank).any():
            return "a step writes a field's blank text"
        is_written, fields = compared != UNWRITTEN, np.arange(len(self.blank), dtype=np.uint64)
        codes = np.random.default_rng(0).integers(2**63, size=len(self.texts), dtype=np.uint64)
        hashes = (codes[compared] * is_written) @ (codes[0] ** fields | np.uint64(1)) ** np.uint64(
            3
        )
        masks = is_written @ (np.uint64(1) << fields)
        # [sequences] the fields written so far, and a hash of their texts
        written, hashed = np.zeros((2, self.slots.sequences), np.uint64)
        hashed[self.slots.count :] = range(self.slots.players)
        for first, end in pairwise(self.slots.level_start.tolist()):
            parent, step = self.slots.parent[first:end], self.step[first:end]
            if (np.diff(parent) < 0).any():
                return "a level's infosets are not in the order of their parents"
            if (written[parent] & masks[step]).any():
                return "two steps on one path write the same field"
            below, actions = slice(*self.slots.first[[first, end]]), self.slots.actions[first:end]
            written[below] = np.repeat(written[parent] | masks[step], actions)
            hashed[below] = np.repeat(hashed[parent] + hashes[step], actions)
        repeats = not np.diff(np.sort(hashed[self.slots.first[:-1]])).all()
        return "two infosets of one player have the same key" if repeats else None

    @cached_property
    def _steps(self) -> list[dict[int, str]]:
        texts, rows = list(self.texts), self.writes.tolist()
        return [{field: texts[at] for field, at in enumerate(row) if at >= 0} for row in rows]

    @cached_property
    def _blank(self) -> dict[int, str]:
        return {field: self.texts[at] for field, at in enumerate(self.blank.tolist())}

    @cached_property
    def _written(self) -> list[list[str] | None]:
        """[fields] the texts that steps write there; None if it is ignored."""
        return [
            None
            if field in self.ignored
            else [self.texts[at] for at in np.unique(column[column >= 0])]
            for field, column in enumerate(self.writes.T)
        ]

    def _above(self, infoset: int) -> int:
        parent = self.slots.parent[infoset]
        if parent >= self.slots.count:
            return -1
        return int(self.slots.first.searchsorted(parent, "right")) - 1

    def _readings(self, rest: str, field: int) -> Iterator[dict[int, str]]:
        """Each way to cut the text into the fields from this one on, as those that are written."""
        if field == len(self.blank):
            yield from [] if rest else [{}]
        elif (written := self._written[field]) is None:
            for length in range(min(len(rest), MOST_FIELDS) + 1):
                yield from self._readings(rest[length:], field + 1)
        else:
            for text in filter(rest.startswith, [*written, self._blank[field]]):
                own = {} if text == self._blank[field] else {field: text}
                yield from (own | more for more in self._readings(rest[len(text) :], field + 1))

    def _matches(self, infosets: range, wanted: dict[int, str]) -> Iterator[int]:
        """Those of these siblings, or below them, whose steps from here write just that."""
        for infoset in infosets:
            step = self._steps[self.step[infoset]]
            if all(wanted.get(f) == text for f, text in step.items() if self._written[f]):
                rest = {field: text for field, text in wanted.items() if field not in step}
                yield from self._matches(self._children(infoset), rest) if rest else [infoset]

    def _children(self, infoset: int) -> range:
        starts = self.slots.level_start
        level = starts[starts.searchsorted(infoset, "right") :][:2]
        if level[0] in self.slots.player_start:
            return range(0)
        own = self.slots.first[infoset : infoset + 2]
        return range(*(level[0] + self.slots.parent[level[0] : level[1]].searchsorted(own)))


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
