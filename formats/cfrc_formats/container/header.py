"""The fixed first bytes of a pack, which every version of the format keeps."""

import hashlib
import struct
from typing import NamedTuple

from cfrc_formats.base import PackError

MAGIC = b"CFRPACK\0"
MAJOR, MINOR = 1, 1
MOST_MANIFEST_BYTES = 64 * 2**20

_FIELDS = struct.Struct("<8sIIQQ32s")  # magic, then the fields of Header
HEADER_BYTES = _FIELDS.size + 32  # the SHA-256 of the fields follows them


class Header(NamedTuple):
    major: int
    minor: int
    manifest_bytes: int
    data_offset: int  # zeros fill the space between the manifest and here
    manifest_checksum: bytes

    def encode(self) -> bytes:
        fields = _FIELDS.pack(MAGIC, *self)
        return fields + checksum(fields)

    @classmethod
    def decode(cls, data: bytes) -> "Header":
        if not MAGIC.startswith(data[: len(MAGIC)]):
            raise PackError("header: this is not a .cfrpack file (`cfrc compile` makes one)")
        if len(data) < HEADER_BYTES:
            raise PackError(f"header: the file is cut short at {len(data)} bytes")
        if checksum(data[: _FIELDS.size]) != data[_FIELDS.size : HEADER_BYTES]:
            raise PackError("header: the checksum does not match, so the file is damaged")
        header = cls(*_FIELDS.unpack_from(data)[1:])
        if header.major != MAJOR:
            raise PackError(
                f"header: the pack has format {header.major}.{header.minor}, and this cfrc reads "
                f"format {MAJOR}; install a newer cfrc"
            )
        if header.manifest_bytes > MOST_MANIFEST_BYTES:
            raise PackError(f"header: the manifest is over {MOST_MANIFEST_BYTES:,} bytes long")
        if header.data_offset < HEADER_BYTES + header.manifest_bytes:
            raise PackError("header: the data would start inside the manifest")
        return header


def checksum(data: bytes | memoryview) -> bytes:
    return hashlib.sha256(data).digest()
