"""An array as a pack's file stores it, with each chunk checked when it is read."""

import os
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cfrc_formats.base import Array, PackError, PathLike
from cfrc_formats.container import codec
from cfrc_formats.container.codec import ALIGNMENT
from cfrc_formats.container.header import checksum
from cfrc_formats.container.section import LazyArray, require_memory

Stamp = tuple[int, int, int]  # differs once a file has been written to
_LONGEST_READ = 2**30  # the system stops short of 2 GiB


class Excerpt(NamedTuple):
    """Some of a file's bytes, in memory. It can stand in for the file."""

    start: int
    data: bytes
    stamp: Stamp  # the file's, just after they were read

    def excerpt(self, first: int, end: int) -> "Excerpt":
        return self

    def view(self, first: int, end: int) -> memoryview:
        return memoryview(self.data)[first - self.start : end - self.start]


class File:
    """Read at any offset, from any thread or fork. A map would kill the process if truncated."""

    def __init__(self, path: PathLike) -> None:
        self._path, self._stream = Path(path).absolute(), Path(path).open("rb")  # noqa: SIM115
        close = weakref.finalize(self, self._stream.close)
        self.stamp = _stamp(self._stream.fileno())
        self.size = self.stamp[0]
        if not hasattr(os, "pread"):  # Windows, which cannot replace a file that is open
            close()

    def excerpt(self, first: int, end: int) -> Excerpt:
        """It is cut short where the file is."""
        first -= first % ALIGNMENT  # so that what is aligned in the file is aligned in memory
        if hasattr(os, "pread"):
            descriptor, starts = self._stream.fileno(), range(first, end, _LONGEST_READ)
            data = b"".join(os.pread(descriptor, min(end - at, _LONGEST_READ), at) for at in starts)
            return Excerpt(first, data, _stamp(descriptor))
        with self._path.open("rb") as stream:
            stream.seek(first)
            return Excerpt(first, stream.read(end - first), _stamp(stream.fileno()))


def _stamp(descriptor: int) -> Stamp:
    status = os.fstat(descriptor)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Chunk(NamedTuple):
    padding_offset: int  # zeros fill the space from here to `offset`
    offset: int
    end: int
    decoded_bytes: int
    checksum: bytes

    @property
    def stored_bytes(self) -> int:
        return self.end - self.offset


@dataclass(eq=False)
class StoredArray(LazyArray):
    dtype: str
    shape: tuple[int, ...]
    where: str  # for messages
    source: File | Excerpt
    opened: Stamp  # the file's, when the manifest was read
    codec: str
    chunk_items: int
    chunks: list[Chunk]
    _decoded_at: dict[int, Stamp] = field(default_factory=dict)  # raw chunks found sound, and when

    def __reduce__(self) -> tuple[Any, ...]:
        held = vars(self) | {"source": self.in_memory()}
        return StoredArray, tuple(held.values())

    def stored(self, chunk: Chunk) -> tuple[memoryview, int, bytes]:
        """Its checked bytes, decoded size and checksum."""
        return self._checked(chunk)[0], chunk.decoded_bytes, chunk.checksum

    def in_memory(self) -> Excerpt:
        """All the stored bytes. As ever, they are checked only when they are used."""
        first, end = (self.chunks[0].padding_offset, self.chunks[-1].end) if self.size else (0, 0)
        if isinstance(self.source, File):
            require_memory(f"{self.where} takes", end - first)
        return self.source.excerpt(first, end)

    def read(self, first: int, end: int) -> Array:
        if self.codec not in codec.CODECS:
            raise PackError(f"{self.where} uses the codec {self.codec!r}, which cfrc lacks")
        starts = range(first - first % self.chunk_items, end, self.chunk_items)
        if len(starts) == 1:
            return self._piece(starts[0], first, end)
        items = np.empty(end - first, self.dtype)
        for at in starts:
            piece = self._piece(at, max(first, at), end)
            items[max(at - first, 0) :][: len(piece)] = piece
        return items

    def _piece(self, at: int, first: int, end: int) -> Array:
        """As much of the items first:end as lies in the chunk that starts at item `at`."""
        number, last = at // self.chunk_items, min(at + self.chunk_items, self.size)
        chunk, end = self.chunks[number], min(end, last)
        whole = (first, end) == (at, last)
        if not whole and number in self._decoded_at:
            span = [chunk.end - (last - i) * np.dtype(self.dtype).itemsize for i in (first, end)]
            if (excerpt := self.source.excerpt(*span)).stamp == self._decoded_at[number]:
                return np.frombuffer(excerpt.view(*span), self.dtype)
        stored, stamp = self._checked(chunk)
        try:
            items = codec.decode(stored, self.codec, chunk.decoded_bytes, self.dtype, last - at)
        except ValueError as error:
            raise PackError(f"{self.where}, chunk {number}, is invalid: {error}") from None
        if self.codec == codec.RAW:
            self._decoded_at[number] = stamp
        # A view of a part would keep the whole chunk in memory.
        return items if whole else items[first - at : end - at].copy()

    def _checked(self, chunk: Chunk) -> tuple[memoryview, Stamp]:
        excerpt = self.source.excerpt(chunk.padding_offset, chunk.end)
        stored = excerpt.view(chunk.offset, chunk.end)
        padding = excerpt.view(chunk.padding_offset, chunk.offset)
        if not any(padding) and checksum(stored) == chunk.checksum:
            return stored, excerpt.stamp
        if excerpt.stamp != self.opened:
            raise PackError(f"{self.where} is gone: the file has changed since it was opened")
        raise PackError(f"{self.where} is damaged at or after byte {chunk.padding_offset:,}")
