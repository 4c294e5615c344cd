"""Write a pack one chunk at a time, atomically, and to the same bytes for the same content."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import msgpack
import numpy as np

from cfrc_formats.base import PathLike, Progress, replacing
from cfrc_formats.container import codec
from cfrc_formats.container.chunks import StoredArray
from cfrc_formats.container.header import HEADER_BYTES, MAJOR, MINOR, Header, checksum
from cfrc_formats.container.section import CHUNK_ITEMS, LazyArray, Section

Encoded = Iterable[tuple[bytes | memoryview, int]]  # each chunk's stored bytes and decoded size
_LONGEST_CHUNK_RECORD = {"offset": 2**62, "stored": 2**62, "decoded": 2**62, "sum": bytes(32)}


def write_container(
    path: PathLike,
    summary: Mapping[str, Any],
    sections: Sequence[Section],
    coding: str,
    progress: Progress,
) -> None:
    records, pending = [], []
    for section in sections:
        arrays = [_plan_array(*named, coding) for named in section.in_order()]
        pending += arrays
        described = {"name": section.name, "required": section.required, "meta": section.meta}
        records.append(described | {"arrays": [record for record, _ in arrays]})
    manifest = {"checksum": "sha256", "summary": summary, "sections": records}
    # The manifest comes first but is known last, so it gets the room of its longest form.
    data_offset = HEADER_BYTES + len(canonical(manifest))
    done, total = 0, sum(len(record["chunks"]) for record, _ in pending)
    with replacing(path) as scratch, scratch.open("wb") as out:
        out.write(bytes(data_offset))
        for record, chunks in pending:
            for number, (stored, decoded_bytes) in enumerate(chunks):
                place = _write_chunk(out, stored, record["codec"])
                record["chunks"][number] = place | {"decoded": decoded_bytes}
                progress("Writing the pack", done := done + 1, total)
        encoded = canonical(manifest)
        out.seek(0)
        out.write(Header(MAJOR, MINOR, len(encoded), data_offset, checksum(encoded)).encode())
        out.write(encoded)


def canonical(value: Any) -> bytes:
    """msgpack with sorted keys."""
    return bytes(msgpack.packb(_sorted_keys(value)))


def _sorted_keys(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _sorted_keys(value[key]) for key in sorted(value, key=str)}
    return [_sorted_keys(item) for item in value] if isinstance(value, list) else value


def _plan_array(name: str, array: LazyArray, coding: str) -> tuple[dict[str, Any], Encoded]:
    chunks: Encoded
    if isinstance(array, StoredArray) and not _needs_recoding(array, coding):
        coding, items, chunks = array.codec, array.chunk_items, array.stored()
    else:
        raw_items = codec.RAW_CHUNK_BYTES // np.dtype(array.dtype).itemsize
        items = raw_items if coding == codec.RAW else CHUNK_ITEMS
        chunks = (codec.encode(piece, coding) for piece in array.pieces(items))
    record = {
        "name": name,
        "dtype": array.dtype,
        "shape": list(array.shape),
        "codec": coding,
        "chunk_items": items,
        "chunks": [_LONGEST_CHUNK_RECORD] * -(-array.size // items),
    }
    return record, chunks


def _needs_recoding(array: StoredArray, coding: str) -> bool:
    """An array from a newer writer, which this one cannot decode, is copied as it is."""
    known = array.codec in codec.CODECS and array.dtype in codec.TENSOR_TYPES
    return known and array.codec != coding


def _write_chunk(out: BinaryIO, stored: bytes | memoryview, coding: str) -> dict[str, Any]:
    if coding == codec.RAW:
        data_at = out.tell() + 8 + int.from_bytes(stored[:8], "little")
        out.write(bytes(-data_at % codec.ALIGNMENT))
    place = {"offset": out.tell(), "stored": len(stored), "sum": checksum(stored)}
    out.write(stored)
    return place
