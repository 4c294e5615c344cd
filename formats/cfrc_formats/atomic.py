"""Replace a file in one step, so that a kill or a full disk leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(target: PathLike) -> Iterator[Path]:
    """Yield a scratch path beside `target`, and move it there if the block succeeds."""
    final = Path(target).resolve()
    if final.exists() and not final.is_file():
        raise OSError(f"{target} is not a regular file")
    scratch = final.with_name(f".cfrc-{secrets.token_hex(6)}.tmp")
    try:
        scratch.touch(exist_ok=False)
        yield scratch
        _sync(scratch)
        if final.exists():
            shutil.copymode(final, scratch)
        scratch.replace(final)
        _sync(final.parent)
    except OSError as error:
        if error.filename in (None, str(scratch)) and error.errno:
            raise OSError(error.errno, error.strerror, os.fspath(target)) from error
        raise
    finally:
        with suppress(OSError):  # it is gone or was never made, and must not hide the real error
            scratch.unlink()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
