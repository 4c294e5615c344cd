"""Compiled kernels on disk. Whatever cannot be read back or written is compiled again."""

import hashlib
import logging
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from cfrc_formats.base import deferred, replacing

platformdirs = deferred("platformdirs")
_CHECKSUM_BYTES = 32


def cache_folder(for_cpu: bool = False) -> Path:
    named = (for_cpu and os.environ.get("NUMBA_CACHE_DIR")) or os.environ.get("CFRC_CACHE_DIR")
    return Path(named or platformdirs.user_cache_dir("cfrc"))


def cache_path(identity: str, for_cpu: bool = False) -> Path:
    """`identity` is everything that the machine code depends on."""
    return cache_folder(for_cpu) / f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.kernel"


def read_cached(path: Path) -> bytes | None:
    with suppress(OSError):
        stored = path.read_bytes()
        checksum, code = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() == checksum:
            return code
    _explain_the_wait()
    return None


def write_cached(path: Path, code: bytes) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.write_bytes(hashlib.sha256(code).digest() + code)


@cache
def _explain_the_wait() -> None:
    logging.getLogger("cfrc").info("Compiling kernels for this step; later runs reuse them.")
