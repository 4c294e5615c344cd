"""Open a pack: check the header and the manifest now, and each chunk when it is read."""

import math
import mmap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import numpy as np

from cfrc_formats.arrays import Array
from cfrc_formats.atomic import PathLike
from cfrc_formats.container import codec
from cfrc_formats.container.header import HEADER_BYTES, Header, checksum
from cfrc_formats.container.section import CHUNK_ITEMS, LazyArray, Section, typed, typed_list
from cfrc_formats.errors import PackError

MOST_META_DEPTH = 16


class Chunk(NamedTuple):
    padding_offset: int  # zeros fill the space from here to `offset`
    offset: int
    stored_bytes: int
    decoded_bytes: int
    checksum: bytes


@dataclass(frozen=True, eq=False)
class Chunks:
    """Where an array's bytes lie in a mapped file."""

    where: str  # for messages
    file: memoryview
    codec: str
    dtype: str
    size: int
    chunk_items: int
    chunks: list[Chunk]
    _sound: set[Chunk] = field(default_factory=set)  # a raw chunk is read in many pieces

    def stored(self) -> Iterator[tuple[memoryview, int]]:
        """Each chunk's checked bytes, with its decoded size."""
        return ((self._checked(chunk), chunk.decoded_bytes) for chunk in self.chunks)

    def read(self, first: int, end: int) -> Array:
        if self.codec not in codec.CODECS:
            raise PackError(f"{self.where} uses the codec {self.codec!r}, which cfrc lacks")
        numbers = range(first // self.chunk_items, -(-end // self.chunk_items))
        if len(numbers) == 1:
            at = numbers[0] * self.chunk_items
            return self._decode(numbers[0])[first - at : end - at]
        items = np.empty(end - first, self.dtype)
        for number in numbers:
            at = number * self.chunk_items
            piece = self._decode(number)[max(first - at, 0) : end - at]
            items[max(at - first, 0) :][: len(piece)] = piece
        return items

    def _checked(self, chunk: Chunk) -> memoryview:
        stored = self.file[chunk.offset : chunk.offset + chunk.stored_bytes]
        padding = self.file[chunk.padding_offset : chunk.offset]
        if chunk not in self._sound and (any(padding) or checksum(stored) != chunk.checksum):
            raise PackError(f"{self.where} is damaged at or after byte {chunk.padding_offset:,}")
        self._sound.add(chunk)
        return stored

    def _decode(self, number: int) -> Array:
        chunk = self.chunks[number]
        count = min(self.chunk_items, self.size - number * self.chunk_items)
        stored = self._checked(chunk)
        try:
            return codec.decode(stored, self.codec, chunk.decoded_bytes, self.dtype, count)
        except ValueError as error:
            raise PackError(f"{self.where}, chunk {number}, is invalid: {error}") from None


@dataclass(frozen=True, eq=False)
class StoredArray(LazyArray):
    chunks: Chunks


def read_container(path: PathLike) -> tuple[Header, dict[str, Any], list[Section]]:
    """The header, the manifest's summary of the game, and the sections."""
    with Path(path).open("rb") as stream:
        header = Header.decode(stream.read(HEADER_BYTES))
        file = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
    manifest = _read_manifest(file, header)
    sections, position = [], header.data_offset
    for record in typed(manifest, "sections", list, "manifest"):
        section, position = _read_section(record, file, position)
        sections.append(section)
    if len({section.name for section in sections}) < len(sections):
        raise PackError("manifest: two sections have the same name")
    if position < len(file):
        raise PackError(f"manifest: {len(file) - position:,} stray bytes follow the last section")
    return header, typed(manifest, "summary", dict, "manifest"), sections


def _read_manifest(file: memoryview, header: Header) -> Any:
    end = HEADER_BYTES + header.manifest_bytes
    if len(file) < header.data_offset:
        raise PackError(f"manifest: the file is cut short at {len(file):,} bytes")
    encoded, padding = file[HEADER_BYTES:end], file[end : header.data_offset]
    if checksum(encoded) != header.manifest_checksum or np.frombuffer(padding, np.uint8).any():
        raise PackError("manifest: the checksum does not match, so the file is damaged")
    try:
        manifest = msgpack.unpackb(encoded)
    except (ValueError, msgpack.UnpackException) as error:
        raise PackError(f"manifest: not valid msgpack ({error!r:.80})") from None
    if (algorithm := typed(manifest, "checksum", str, "manifest")) != "sha256":
        raise PackError(f"manifest: the checksum {algorithm!r} is one that cfrc lacks")
    return manifest


def _read_section(record: object, file: memoryview, position: int) -> tuple[Section, int]:
    """Chunks must follow one another in the manifest's order, which keeps them disjoint."""
    name = typed(record, "name", str, "manifest")
    where = f"section {name!r}"
    arrays: dict[str, StoredArray] = {}
    for entry in typed(record, "arrays", list, where):
        array_name = typed(entry, "name", str, where)
        if array_name in arrays:
            raise PackError(f"{where}: two arrays are named {array_name!r:.80}")
        arrays[array_name], position = _read_array(entry, f"{where}: {array_name}", file, position)
    meta, required = typed(record, "meta", dict, where), typed(record, "required", bool, where)
    if not _nests_within(meta, MOST_META_DEPTH):
        raise PackError(f"{where}: its metadata is nested over {MOST_META_DEPTH} deep")
    return Section(name, arrays, meta, required), position


def _nests_within(value: object, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return True
    items = value.values() if isinstance(value, dict) else value
    return depth > 0 and all(_nests_within(item, depth - 1) for item in items)


def _read_array(
    record: object, where: str, file: memoryview, position: int
) -> tuple[StoredArray, int]:
    shape = tuple(typed_list(record, "shape", int, where))
    if len(shape) > 8 or math.prod(max(length, 1) for length in shape) >= 2**56:
        raise PackError(f"{where} has an impossible shape")
    size, chunk_items = math.prod(shape), typed(record, "chunk_items", int, where)
    entries = typed(record, "chunks", list, where)
    coding, dtype = typed(record, "codec", str, where), typed(record, "dtype", str, where)
    # Reading any item decompresses its whole chunk, so this bounds what a look-up can cost.
    if coding == codec.ZSTD and chunk_items > CHUNK_ITEMS:
        raise PackError(f"{where} has chunks of {chunk_items:,} items, over {CHUNK_ITEMS:,}")
    if chunk_items == 0 or len(entries) != -(-size // chunk_items):
        raise PackError(f"{where}: {len(entries):,} chunks do not make up {size:,} items")
    chunks = []
    for entry in entries:
        offset, stored, decoded = (
            typed(entry, key, int, where) for key in ("offset", "stored", "decoded")
        )
        if not 0 <= offset - position < codec.ALIGNMENT:
            raise PackError(f"{where} starts a chunk at byte {offset:,}, not at {position:,}")
        if offset + stored > len(file):
            raise PackError(f"{where} is cut short: the file ends at byte {len(file):,}")
        chunks.append(Chunk(position, offset, stored, decoded, typed(entry, "sum", bytes, where)))
        position = offset + stored
    located = Chunks(where, file, coding, dtype, size, chunk_items, chunks)
    return StoredArray(dtype, shape, located.read, located), position
