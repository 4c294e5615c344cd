"""A reader and a writer of packs, made from docs/pack-format.md and sharing no code with cfrc.

The writer checks nothing, so it gives damaged content honest checksums.
"""

import hashlib
import json
import math
import struct
from dataclasses import dataclass

import msgpack
import numpy as np
import zstandard

from support.paths import ROOT

COMMITTED = ROOT / "tests" / "packs"
FIELDS = struct.Struct("<8sIIQQ32s")


def sha256(data):
    return hashlib.sha256(data).digest()


def read_manifest(data):
    magic, major, _, length, _, digest = FIELDS.unpack_from(data)
    assert (magic, major) == (b"CFRPACK\0", 1)
    assert sha256(data[:64]) == data[64:96]
    assert sha256(data[96 : 96 + length]) == digest
    return msgpack.unpackb(data[96 : 96 + length])


def read_array(data, record):
    dtype, pieces = np.dtype(record["dtype"]), []
    for chunk in record["chunks"]:
        blob = data[chunk["offset"] :][: chunk["stored"]]
        assert sha256(blob) == chunk["sum"]
        if record["codec"] == "delta-zstd":
            blob = zstandard.decompress(blob)
        assert len(blob) == chunk["decoded"]
        items = np.frombuffer(blob[8 + int.from_bytes(blob[:8], "little") :], dtype)
        is_delta = record["codec"] == "delta-zstd" and dtype.kind == "i"
        pieces.append(np.cumsum(items, dtype=dtype) if is_delta else items)
    return np.concatenate([np.empty(0, dtype), *pieces]).reshape(record["shape"])


def tensor(items):
    kind = f"{items.dtype.kind.upper()}{8 * items.itemsize}"
    entry = {"dtype": kind, "shape": [len(items)], "data_offsets": [0, items.nbytes]}
    text = json.dumps({"data": entry}).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + items.tobytes()


@dataclass
class PlainPack:
    summary: dict
    sections: dict  # name -> {"required": bool, "meta": dict, "arrays": {name: array}}

    @classmethod
    def read(cls, data):
        manifest, sections = read_manifest(data), {}
        for section in manifest["sections"]:
            arrays = {record["name"]: read_array(data, record) for record in section["arrays"]}
            sections[section.pop("name")] = section | {"arrays": arrays}
        return cls(manifest["summary"], sections)

    def __getitem__(self, section):
        return self.sections[section]["arrays"]

    def encode(self, *, version=(1, 0), chunk_items=2**20, edit=None, stored=None):
        """`edit` alters the manifest; `stored` maps (section, array) to a first chunk's bytes."""
        data_offset, body, records = 2**16, bytearray(), []
        for name, section in self.sections.items():
            records.append(section | {"name": name, "arrays": []})
            for key, array in section["arrays"].items():
                chunks = []
                for first in range(0, math.prod(array.shape), chunk_items):
                    items = array.reshape(-1)[first : first + chunk_items]
                    if items.dtype.kind == "i":
                        items = np.diff(items, prepend=items.dtype.type(0))
                    blob = zstandard.compress(decoded := tensor(items))
                    blob = blob if first else (stored or {}).get((name, key), blob)
                    place = {"offset": data_offset + len(body), "stored": len(blob)}
                    chunks.append(place | {"decoded": len(decoded), "sum": sha256(blob)})
                    body += blob
                record = {"name": key, "dtype": array.dtype.name, "shape": list(array.shape)}
                coding = {"codec": "delta-zstd", "chunk_items": chunk_items, "chunks": chunks}
                records[-1]["arrays"].append(record | coding)
        manifest = {"checksum": "sha256", "summary": self.summary, "sections": records}
        if edit:
            edit(manifest)
        return with_header(msgpack.packb(manifest), data_offset, version) + body


def with_header(manifest, data_offset, version=(1, 0)):
    """Everything before the first chunk."""
    fields = FIELDS.pack(b"CFRPACK\0", *version, len(manifest), data_offset, sha256(manifest))
    return (fields + sha256(fields) + manifest).ljust(data_offset, b"\0")


def array_record(manifest, section, name):
    (arrays,) = (each["arrays"] for each in manifest["sections"] if each["name"] == section)
    return next(record for record in arrays if record["name"] == name)
