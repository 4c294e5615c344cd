"""Read text however it was encoded, and replace a file so that a kill leaves the old one whole."""

import io
import json
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TextIO

PathLike = str | os.PathLike[str]

_OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def replacing(target: PathLike) -> Iterator[Path]:
    """Yield the path of an empty file, which becomes `target` if the block succeeds.

    Where it can, that file has no name until it is whole, so a kill leaves no part of it behind.
    """
    final = real_file(target)
    scratch = hidden = final.with_name(f".cfrc-{os.urandom(6).hex()}.tmp")
    try:
        with ExitStack() as folders, ExitStack() as files:
            # Windows can neither open a folder nor rename an open file.
            folder = None if sys.platform == "win32" else _open(final.parent, os.O_RDONLY, folders)
            scratch = _nameless_file(final.parent, files) or hidden
            descriptor = _open(scratch, os.O_WRONLY | os.O_CREAT, files)
            yield scratch
            os.fsync(descriptor)
            if final.exists():
                scratch.chmod(stat.S_IMODE(final.stat().st_mode))
            if scratch != hidden:
                # A link cannot replace a file. Only with a `dir_fd` does Python follow `scratch`.
                os.link(scratch, hidden.name, dst_dir_fd=folder)
            files.close()
            hidden.replace(final)
            if folder is not None:
                os.fsync(folder)
    except OSError as error:
        if error.errno and error.filename in (None, *map(str, (scratch, hidden, final.parent))):
            raise OSError(error.errno, error.strerror, os.fspath(target)) from error
        raise
    finally:
        with suppress(OSError):  # it is gone or was never made, and must not hide the real error
            hidden.unlink()


@contextmanager
def replacing_text(target: PathLike) -> Iterator[TextIO]:
    with replacing(target) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        yield stream


def real_file(target: PathLike) -> Path:
    """Where any links lead, which must be to a regular file or to none yet."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(Path(target).stat().st_mode):
            raise OSError(f"{target} is not a regular file")
    return Path(os.path.realpath(target))  # on a loop, `Path.resolve` raises no OSError


def _nameless_file(folder: Path, opened: ExitStack) -> Path | None:
    """None on a system that has no such files, or a file system such as NFS."""
    if sys.platform == "linux" and _OPEN_FILES.is_dir():
        with suppress(OSError):
            return _OPEN_FILES / str(_open(folder, os.O_TMPFILE | os.O_WRONLY, opened))
    return None


def _open(path: Path, flags: int, opened: ExitStack) -> int:
    descriptor = os.open(path, flags, 0o666)
    opened.callback(os.close, descriptor)
    return descriptor


def read_text(path: PathLike, errors: str = "strict", newline: str | None = None) -> str:
    """UTF-8, unless a byte-order mark says UTF-16. By default lines end in a bare line feed."""
    data = Path(path).read_bytes()
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors, newline).read()
