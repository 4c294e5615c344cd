"""Read a file at any offset, from any thread or forked child, and notice when it changes.

A memory map would do that too, but kills the process if the file is truncated, as `cp` does.
"""

import os
import weakref
from pathlib import Path
from typing import NamedTuple

from cfrc_formats.base import PathLike
from cfrc_formats.container.codec import ALIGNMENT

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
