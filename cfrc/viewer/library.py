"""The packs that are open."""

from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

from cfrc_runtime import Pack, Policy

_PACKS_REMEMBERED = 3  # two to compare, and one to go back to
_OPENING = Lock()


class Opened:
    def __init__(self, path: Path) -> None:
        self.pack = Pack.load(path)
        self.solving = Lock()  # so that a street is not solved twice at once

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.pack)


def opened(path: Path) -> Opened:
    """A file that has changed is read anew."""
    with _OPENING:
        return _open(path, version(path))


def version(path: Path) -> str:
    status = path.stat()
    return f"{status.st_mtime_ns}.{status.st_size}"


@lru_cache(_PACKS_REMEMBERED)
def _open(path: Path, _: str) -> Opened:
    return Opened(path)
