"""Write a pack a few chunks at a time, atomically, and to the same bytes for the same content."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import msgpack
import numpy as np

from cfrc_formats.base import Array, PathLike, Progress, replacing, usable_cores
from cfrc_formats.container import codec
from cfrc_formats.container.chunks import StoredArray
from cfrc_formats.container.header import HEADER_BYTES, MAJOR, MINOR, Header, checksum
from cfrc_formats.container.section import CHUNK_ITEMS, LazyArray, Section

Encoded = tuple[bytes | memoryview, int, bytes]  # a chunk's stored bytes, decoded size and checksum
Job = Callable[[], Encoded]  # holds a chunk's items, and may run on any thread
_LONGEST_CHUNK_RECORD = {"offset": 2**62, "stored": 2**62, "decoded": 2**62, "sum": bytes(32)}
_CHUNKS_PER_SYNC = 16
_MOST_THREADS = 32  # one thread reads and writes, and cannot keep more of them busy


def write_container(
    path: PathLike,
    summary: Mapping[str, Any],
    sections: Sequence[Section],
    coding: str,
    progress: Progress,
) -> None:
    """Arrays are read in order, and on the calling thread alone."""
    records, pending, items = [], [], 0
    for section in sections:
        named = section.in_order()
        arrays = [_plan_array(name, array, coding) for name, array in named]
        pending += arrays
        items += sum(array.size for _, array in named)
        described = {"name": section.name, "required": section.required, "meta": section.meta}
        records.append(described | {"arrays": [record for record, _ in arrays]})
    manifest = {"checksum": "sha256", "summary": summary, "sections": records}
    # The manifest comes first but is known last, so it gets the room of its longest form.
    data_offset = HEADER_BYTES + len(canonical(manifest))
    places = [(record, at) for record, _ in pending for at in range(len(record["chunks"]))]
    jobs = chain.from_iterable(jobs for _, jobs in pending)
    with replacing(path) as scratch, scratch.open("wb") as out:
        out.write(bytes(data_offset))
        # A raw chunk has no work to share, and is too large to hold many of.
        shared = coding != codec.RAW and items > CHUNK_ITEMS
        with closing(_on_all_cores(jobs, out) if shared else (job() for job in jobs)) as chunks:
            for done, (chunk, (record, at)) in enumerate(zip(chunks, places, strict=True), 1):
                record["chunks"][at] = _write_chunk(out, chunk, record["codec"])
                progress("Writing the pack", done, len(places))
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


def _plan_array(name: str, array: LazyArray, coding: str) -> tuple[dict[str, Any], Iterable[Job]]:
    jobs: Iterable[Job]
    if isinstance(array, StoredArray) and not _needs_recoding(array, coding):
        coding, items = array.codec, array.chunk_items
        jobs = (partial(array.stored, chunk) for chunk in array.chunks)
    else:
        raw_items = codec.RAW_CHUNK_BYTES // np.dtype(array.dtype).itemsize
        items = raw_items if coding == codec.RAW else CHUNK_ITEMS
        jobs = (partial(_encode, piece, coding) for piece in array.pieces(items))
    record = {
        "name": name,
        "dtype": array.dtype,
        "shape": list(array.shape),
        "codec": coding,
        "chunk_items": items,
        "chunks": [_LONGEST_CHUNK_RECORD] * -(-array.size // items),
    }
    return record, jobs


def _needs_recoding(array: StoredArray, coding: str) -> bool:
    """An array from a newer writer, which this one cannot decode, is copied as it is."""
    known = array.codec in codec.CODECS and array.dtype in codec.TENSOR_TYPES
    return known and array.codec != coding


def _encode(items: Array, coding: str) -> Encoded:
    stored, decoded_bytes = codec.encode(items, coding)
    return stored, decoded_bytes, checksum(stored)


def _on_all_cores(jobs: Iterable[Job], out: BinaryIO) -> Generator[Encoded, None, None]:
    """The results in order. Meanwhile `out` goes to the disk, so that its last sync is short."""
    from concurrent.futures import Future, ThreadPoolExecutor

    threads = min(usable_cores(), _MOST_THREADS)
    running: deque[Future[Encoded]] = deque()
    with ThreadPoolExecutor(threads) as pool, ThreadPoolExecutor(1) as disk:
        syncing = disk.submit(lambda: None)
        for count, job in enumerate(jobs, 1):
            running.append(pool.submit(job))
            if len(running) > 2 * threads:
                yield running.popleft().result()
            if count % _CHUNKS_PER_SYNC == 0 and syncing.done():
                syncing.result()  # the system reports a failed write only once
                syncing = disk.submit(os.fsync, out.fileno())
        while running:
            yield running.popleft().result()
        syncing.result()


def _write_chunk(out: BinaryIO, chunk: Encoded, coding: str) -> dict[str, Any]:
    stored, decoded_bytes, digest = chunk
    if coding == codec.RAW:
        data_at = out.tell() + 8 + int.from_bytes(stored[:8], "little")
        out.write(bytes(-data_at % codec.ALIGNMENT))
    place = {"offset": out.tell(), "stored": len(stored), "decoded": decoded_bytes, "sum": digest}
    out.write(stored)
    return place
