"""One chunk of an array as bytes: a safetensors blob, by default delta-coded and compressed."""

import json

import numpy as np
import zstandard

from cfrc_formats.base import Array

ZSTD, RAW = "delta-zstd", "raw"
CODECS = (ZSTD, RAW)
ALIGNMENT = 64  # of a raw chunk's data in the file
RAW_CHUNK_BYTES = 2**28  # an array up to this size is one chunk, and so is read without a copy
MOST_TENSOR_HEADER_BYTES = 256
# In a solved spot, what repeats is single numbers. This finds as many in half the time.
_FOR_FLOAT32 = {"strategy": zstandard.STRATEGY_FAST, "min_match": 4, "hash_log": 16}

TENSOR_TYPES = {
    "uint8": "U8",
    "int16": "I16",
    "int32": "I32",
    "int64": "I64",
    "float32": "F32",
    "float64": "F64",
}


def encode(items: Array, codec: str) -> tuple[bytes, int]:
    """The stored bytes, and their size once decompressed. Threads can do this side by side."""
    if codec == ZSTD and items.dtype.kind == "i":
        items = np.diff(items, prepend=items.dtype.type(0))
    # The library's writer copies the items twice, and holds the interpreter's lock meanwhile.
    text = json.dumps(_tensor_header(items.dtype.name, len(items)), separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    header, data = len(text).to_bytes(8, "little") + text, np.ascontiguousarray(items).data
    size = len(header) + items.nbytes
    if codec == RAW:
        return header + data, size
    tuning = _FOR_FLOAT32 if items.dtype == np.float32 else {}
    level = zstandard.ZstdCompressionParameters.from_level(3, source_size=size, **tuning)
    stream = zstandard.ZstdCompressor(compression_params=level).compressobj(size)
    return b"".join([stream.compress(header), stream.compress(data), stream.flush()]), size


def decode(stored: memoryview, codec: str, decoded_bytes: int, dtype: str, count: int) -> Array:
    """The chunk's items, as a view of `stored` if that is raw. Raises ValueError on bad content."""
    data_bytes = count * np.dtype(dtype).itemsize
    if not 8 < decoded_bytes - data_bytes <= MOST_TENSOR_HEADER_BYTES:
        raise ValueError(f"it decodes to {decoded_bytes:,} bytes for {data_bytes:,} of data")
    blob = _decompress(stored, decoded_bytes) if codec == ZSTD else stored
    if len(blob) != decoded_bytes:
        raise ValueError(f"it holds {len(blob):,} bytes, not {decoded_bytes:,}")
    # The library's loader copies, so the header is compared here and the data viewed in place.
    data_at = decoded_bytes - data_bytes
    length = int.from_bytes(blob[:8], "little")
    if length != data_at - 8 or json.loads(bytes(blob[8:data_at])) != _tensor_header(dtype, count):
        raise ValueError(f"it is not one tensor of {count:,} {dtype} items")
    items = np.frombuffer(blob, dtype, count, data_at)
    if not items.flags.aligned:  # compiled kernels assume it
        raise ValueError("its items are not aligned")
    return np.cumsum(items, dtype=dtype) if codec == ZSTD and items.dtype.kind == "i" else items


def _tensor_header(dtype: str, count: int) -> dict[str, object]:
    span = [0, count * np.dtype(dtype).itemsize]
    return {"data": {"dtype": TENSOR_TYPES[dtype], "shape": [count], "data_offsets": span}}


def _decompress(stored: memoryview, decoded_bytes: int) -> bytes:
    try:
        # The library allocates whatever a frame declares, so the claim is checked first.
        if (declared := zstandard.frame_content_size(stored)) != decoded_bytes:
            raise ValueError(f"its frame declares {declared:,} bytes, not {decoded_bytes:,}")
        return zstandard.ZstdDecompressor().decompress(stored, allow_extra_data=False)
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from None
