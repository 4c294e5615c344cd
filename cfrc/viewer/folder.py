"""The one folder that the viewer may read and write."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from cfrc_formats import ArgumentError

PACK, SPOT = ".cfrpack", ".toml"
_KINDS = {PACK: "pack", SPOT: "spot"}


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve(strict=True)

    def __truediv__(self, name: str | os.PathLike[str]) -> Path:
        """Where the name really leads, links and all, which must be inside."""
        if "\0" not in str(name):
            path = Path(os.path.realpath(self.root / name))
            if path.is_relative_to(self.root):
                return path
        raise ArgumentError(f"{os.fspath(name)!r} is outside the folder that cfrc view was given")

    def file(self, name: str, suffix: str) -> Path:
        path = self / name
        if path.suffix.lower() != suffix:
            raise ArgumentError(f"{name!r} is not the name of a {suffix} file")
        if path.exists() and not path.is_file():
            raise ArgumentError(f"{name!r} is not a file")
        return path

    def new_file(self, name: str, suffix: str, overwrite: bool) -> Path:
        if (path := self.file(name, suffix)).exists() and not overwrite:
            raise FileExistsError(f"{name} already exists")
        return path

    def boards(self, name: str) -> Path:
        """A folder within, from which a report may read any file."""
        for path in (self / name).iterdir():
            if path.is_file():
                _ = self / path
        return self / name

    def entries(self, name: str) -> Iterator[dict[str, object]]:
        """The packs, spot files and folders in a folder within."""
        for path in sorted((self / name).iterdir()):
            is_inside = Path(os.path.realpath(path)).is_relative_to(self.root)
            if is_inside and path.exists() and not path.name.startswith("."):
                kind = "folder" if path.is_dir() else _KINDS.get(path.suffix.lower())
                where, size = path.relative_to(self.root).as_posix(), path.stat().st_size
                if kind:
                    yield {"name": path.name, "path": where, "kind": kind, "bytes": size}

    @property
    def scratch(self) -> Path:
        """A hidden folder within, which is made when first needed."""
        return Path(self._scratch.name)

    def close(self) -> None:
        if "_scratch" in vars(self):
            self._scratch.cleanup()

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix=".cfrc-view-", dir=self.root, ignore_cleanup_errors=True)
