"""Open a pack: check its header and its manifest, and find where each array lies."""

import math
from typing import Any

import msgpack
import numpy as np

from cfrc_formats.base import PackError, PathLike
from cfrc_formats.container import codec
from cfrc_formats.container.chunks import Chunk, File, StoredArray
from cfrc_formats.container.header import HEADER_BYTES, Header, checksum
from cfrc_formats.container.section import CHUNK_ITEMS, Section, typed

MOST_META_DEPTH = 16


def read_container(path: PathLike) -> tuple[Header, dict[str, Any], list[Section]]:
    """The header, the manifest's summary of the game, and the sections."""
    file = File(path)
    header = Header.decode(file.excerpt(0, HEADER_BYTES).data)
    manifest = _read_manifest(file, header)
    sections, position = [], header.data_offset
    for record in typed(manifest, "sections", list, "manifest"):
        section, position = _read_section(record, file, position)
        sections.append(section)
    if len({section.name for section in sections}) < len(sections):
        raise PackError("manifest: two sections have the same name")
    if position < file.size:
        raise PackError(f"manifest: {file.size - position:,} stray bytes follow the last section")
    return header, typed(manifest, "summary", dict, "manifest"), sections


def _read_manifest(file: File, header: Header) -> Any:
    end = HEADER_BYTES + header.manifest_bytes
    if file.size < header.data_offset:
        raise PackError(f"manifest: the file is cut short at {file.size:,} bytes")
    start = file.excerpt(0, header.data_offset)
    encoded, padding = start.view(HEADER_BYTES, end), start.view(end, header.data_offset)
    if checksum(encoded) != header.manifest_checksum or np.frombuffer(padding, np.uint8).any():
        raise PackError("manifest: the checksum does not match, so the file is damaged")
    try:
        manifest = msgpack.unpackb(encoded)
    except (ValueError, msgpack.UnpackException) as error:
        raise PackError(f"manifest: not valid msgpack ({error!r:.80})") from None
    if (algorithm := typed(manifest, "checksum", str, "manifest")) != "sha256":
        raise PackError(f"manifest: the checksum {algorithm!r} is one that cfrc lacks")
    return manifest


def _read_section(record: object, file: File, position: int) -> tuple[Section, int]:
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


def _read_array(record: object, where: str, file: File, position: int) -> tuple[StoredArray, int]:
    shape = typed(record, "shape", tuple[int, ...], where)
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
        offset = typed(entry, "offset", int, where)
        end = offset + typed(entry, "stored", int, where)
        if not 0 <= offset - position < codec.ALIGNMENT:
            raise PackError(f"{where} starts a chunk at byte {offset:,}, not at {position:,}")
        if end > file.size:
            raise PackError(f"{where} is cut short: the file ends at byte {file.size:,}")
        decoded, digest = typed(entry, "decoded", int, where), typed(entry, "sum", bytes, where)
        chunks.append(Chunk(position, offset, end, decoded, digest))
        position = end
    return StoredArray(dtype, shape, where, file, file.stamp, coding, chunk_items, chunks), position
