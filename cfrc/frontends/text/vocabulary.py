"""The distinct words of a file, each held once and known by its index."""

from collections.abc import Iterable

import numpy as np

from cfrc_formats.base import Array, Bytes, GameError, Int32, Int64, Strings, with_room
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.devices.cpu.vectors import prefetch

MOST_DIGITS = 18
NOT_DIGITS = -1
TOO_MANY_DIGITS = -2

_MOST_WORDS = 2**30 * 3 // 2
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LOOK_AHEAD = 64  # words; a large table is slow to reach
_BATCH_ROWS = 2**12


class Vocabulary:
    """A hash table of byte strings. Words are numbered from 0 in the order of first sight."""

    def __init__(self, keywords: Iterable[str], room: int = 0) -> None:
        self._count = 0
        self._text = np.empty(1 + room, np.uint8)  # [room for bytes] free until touched
        self._start = np.zeros(1, np.int64)  # [room for words + 1] -> byte
        self._slots = np.empty((0, 2), np.int64)  # [a power of two, at most half used] word, digest
        self._integers = np.empty(0, np.int64)  # [words read so far]
        self.add_strings(Strings.of(keywords))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, word: int) -> str:
        return Strings(self._text, self._start)[word]

    @property
    def total_bytes(self) -> int:
        return int(self._start[self._count])

    def add(self, text: Bytes, first: Int64, end: Int64) -> Int32:
        """The word for each text[first[i] : end[i]]. These must not overlap."""
        words, digests = np.empty(len(first), np.int32), np.empty(len(first), np.int64)
        _digest(text, first, end, digests)
        self._make_room(self._count + len(first), self.total_bytes + len(text))
        table = self._text, self._start, self._slots
        self._count = _intern((text, first, end, digests), words, table, self._count)
        if self._count > _MOST_WORDS:
            raise GameError(f"the file has over {_MOST_WORDS:,} distinct words", "too-large")
        return words

    def add_strings(self, strings: Strings) -> Int32:
        # A read-only array would cost a second compilation of the loop.
        text = np.require(strings.text, requirements="W")
        return self.add(text, strings.start[:-1], strings.start[1:])

    def lengths(self, words: Array) -> Int64:
        lengths: Int64 = self._start[1:].take(words) - self._start.take(words)
        return lengths

    def initials(self) -> Bytes:
        """[words] the first byte; meaningless for the empty word."""
        return self._text.take(self._start[: self._count], mode="clip")

    def ends_with(self, words: Array, character: str) -> Array:
        matches: Array = self._text[self._start[1:][words] - 1] == ord(character)
        return matches & (self.lengths(words) > 0)

    def integers(self) -> Int64:
        """[words] the value of a run of digits, else NOT_DIGITS or TOO_MANY_DIGITS."""
        if len(self._integers) < self._count:
            values = np.empty(self._count - len(self._integers), np.int64)
            _read_integers(self._text, self._start[len(self._integers) :], values)
            self._integers = np.concatenate([self._integers, values])
        return self._integers

    def spell(self, words: Array, skip: int = 0) -> Strings:
        """A copy of the words' text, less the first `skip` bytes of each."""
        return Strings(*_spell(self._text, self._start, words.astype(np.int32), skip))

    def join(self, pieces: Int32) -> Int32:
        """A word for each row of [rows, pieces] -> word."""
        words = []
        for rows in np.array_split(pieces, 1 + len(pieces) // _BATCH_ROWS):
            spelled = self.spell(rows.ravel())
            start = spelled.start[:: pieces.shape[1]].copy()
            words.append(self.add(spelled.text, start[:-1], start[1:]))
        return np.concatenate(words)

    def split(self, words: Array, separator: str) -> tuple[Int32, Int32]:
        """The words before and after the last separator; without one, before is -1."""
        distinct, which = self.distinct(words)
        spelled = self.spell(distinct)
        first, end = spelled.start[:-1], spelled.start[1:]
        marks = np.append(-1, np.flatnonzero(spelled.text == ord(separator)))
        last = marks[np.searchsorted(marks, end) - 1]
        before = self.add(spelled.text, first, np.maximum(last, first))
        after = self.add(spelled.text, np.maximum(last + 1, first), end)
        return np.where(last < first, -1, before)[which], after[which]

    def distinct(self, words: Array) -> tuple[Int64, Int32]:
        """As `np.unique` with its inverse, but with no sort."""
        used = np.zeros(self._count, np.bool_)
        used[words] = True
        distinct, rank = np.flatnonzero(used), np.empty(self._count, np.int32)
        rank[distinct] = np.arange(len(distinct))
        return distinct, rank.take(words)

    def _make_room(self, words: int, size: int) -> None:
        self._text = with_room(self._text, size)
        self._start = with_room(self._start, words + 1)
        if 2 * words > len(self._slots):
            slots = np.full((2 << words.bit_length(), 2), -1, np.int64)
            _rehash(self._slots, slots)
            self._slots = slots


@jit
def _eight_bytes(text: Bytes, at: np.uint64) -> np.uint64:
    """This compiles to one load. Here and below, unsigned indices spare a test for negatives."""
    chunk = np.uint64(0)
    for offset in range(8):
        chunk |= np.uint64(text[at + np.uint64(offset)]) << np.uint64(8 * offset)
    return chunk


@jit
def _digest(source: Bytes, first: Int64, end: Int64, digests: Int64) -> None:
    """No other word shares the digest of one under eight bytes, which alone is even."""
    for index in range(len(first)):
        at, stop = first[index], end[index]
        state = np.uint64(stop - at)
        if stop - at < 8:
            for byte in range(np.uint64(at), np.uint64(stop)):
                state = state << np.uint64(8) | source[byte]
            digests[index] = np.int64((state << np.uint64(1)) * _MIXER)
        else:
            for byte in range(at, stop, 8):
                state = (state ^ _eight_bytes(source, np.uint64(min(byte, stop - 8)))) * _MIXER
                state ^= state >> np.uint64(32)
            digests[index] = np.int64(state * _MIXER | np.uint64(1))


@jit
def _home(digest: int, slots: int) -> np.uint64:
    """The first slot to try, from the digest's high bits, which are the well-mixed ones."""
    return np.uint64((digest >> 32) & (slots - 1))


@jit
def _next(slot: np.uint64, slots: int) -> np.uint64:
    return np.uint64((np.int64(slot) + 1) & (slots - 1))


@jit
def _intern(batch: tuple[Array, ...], words: Int32, table: tuple[Array, ...], count: int) -> int:
    """Fill `words`, given room for all to be new. Returns the new `count`."""
    (source, first, end, digests), (text, start, slots) = batch, table
    size = len(slots)
    for index in range(len(first)):
        ahead = digests[np.uint64(min(index + _LOOK_AHEAD, len(first) - 1))]
        prefetch(slots, 2 * np.int64(_home(ahead, size)))
        digest, begin, length = digests[index], first[index], end[index] - first[index]
        slot = _home(digest, size)
        while slots[slot, 0] >= 0:
            if slots[slot, 1] == digest:
                if length < 8:
                    break
                held = start[slots[slot, 0]]
                same, offset = start[slots[slot, 0] + 1] - held == length, 0
                while same and offset < length:
                    at = min(offset, length - 8)
                    ours = _eight_bytes(text, np.uint64(held + at))
                    same = ours == _eight_bytes(source, np.uint64(begin + at))
                    offset += 8
                if same:
                    break
            slot = _next(slot, size)
        if slots[slot, 0] < 0:
            held = start[count]
            for offset in range(length):
                text[np.uint64(held + offset)] = source[np.uint64(begin + offset)]
            start[count + 1] = held + length
            slots[slot, 0], slots[slot, 1] = count, digest
            count += 1
        words[index] = slots[slot, 0]
    return count


@jit
def _rehash(old: Int64, new: Int64) -> None:
    for index in range(len(old)):
        if old[index, 0] >= 0:
            slot = _home(old[index, 1], len(new))
            while new[slot, 0] >= 0:
                slot = _next(slot, len(new))
            new[slot, 0], new[slot, 1] = old[index, 0], old[index, 1]


@jit
def _read_integers(text: Bytes, start: Int64, values: Int64) -> None:
    for word in range(len(values)):
        value = 0 if start[word] < start[word + 1] else NOT_DIGITS
        for at in range(start[word], start[word + 1]):
            digit = np.int64(text[at]) - ord("0")
            if not 0 <= digit <= 9:
                value = NOT_DIGITS
                break
            fits = 0 <= value < 10 ** (MOST_DIGITS - 1)
            value = 10 * value + digit if fits else TOO_MANY_DIGITS  # type: ignore[assignment]
        values[word] = value


@jit
def _spell(source: Bytes, source_start: Int64, words: Int32, skip: int) -> tuple[Bytes, Int64]:
    start = np.zeros(len(words) + 1, np.int64)
    for index, word in enumerate(words):
        length = source_start[word + 1] - source_start[word] - skip
        start[index + 1] = start[index] + (length if length > 0 else 0)
    text = np.empty(start[-1], np.uint8)
    for index, word in enumerate(words):
        begin, to = np.uint64(source_start[word] + skip), np.uint64(start[index])
        for offset in range(np.uint64(start[index + 1] - start[index])):
            text[to + offset] = source[begin + offset]
    return text, start
