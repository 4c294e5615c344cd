"""Replace a file in one step, so that a kill or a full disk leaves the old one whole."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PathLike = str | os.PathLike[str]

_OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def replacing(target: PathLike) -> Iterator[Path]:
    """Yield the path of an empty file, which becomes `target` if the block succeeds.

    Where it can, that file has no name until it is whole, so a kill leaves no part of it behind.
    """
    final = Path(target).resolve()
    if final.exists() and not final.is_file():
        raise OSError(f"{target} is not a regular file")
    scratch = hidden = final.with_name(f".cfrc-{secrets.token_hex(6)}.tmp")
    try:
        with ExitStack() as opened:
            folder = _open(final.parent, os.O_RDONLY, opened)
            scratch = _nameless_file(final.parent, opened) or hidden
            descriptor = _open(scratch, os.O_WRONLY | os.O_CREAT, opened)
            yield scratch
            os.fsync(descriptor)
            if final.exists():
                shutil.copymode(final, scratch)
            if scratch != hidden:
                # A link cannot replace a file. Only with a `dir_fd` does Python follow `scratch`.
                os.link(scratch, hidden.name, dst_dir_fd=folder)
            hidden.replace(final)
            os.fsync(folder)
    except OSError as error:
        if error.errno and error.filename in (None, *map(str, (scratch, hidden, final.parent))):
            raise OSError(error.errno, error.strerror, os.fspath(target)) from error
        raise
    finally:
        with suppress(OSError):  # it is gone or was never made, and must not hide the real error
            hidden.unlink()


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
