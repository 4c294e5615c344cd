"""The files that commands read and write. A type of file is known by how it starts."""

import os
import re
import tempfile
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from cfrc_formats.base import ArgumentError, DeviceError, real_file
from cfrc_formats.container.header import MAGIC

SUFFIX = ".cfrpack"
SIGNATURE = "Drawn by cfrc"  # in the metadata of its pictures
_OF_FILES = ("pio", "texassolver", "acpc")  # the schemes that name one
_NO_MATPLOTLIB = 'pictures need matplotlib: `pip install ".[plot]"` in the cfrc checkout'


class FileType(NamedTuple):
    name: str
    start: bytes  # a regular expression
    suffixes: tuple[str, ...] = ()  # if an output must have one of them
    bytes_seen: int = 2**22  # a PDF's metadata comes last

    def starts(self, path: Path) -> bool:
        with path.open("rb") as stream:
            head = stream.read(self.bytes_seen).removeprefix(b"\xef\xbb\xbf")  # as spreadsheets add
        return bool(re.match(self.start, head, re.DOTALL))

    def check_output(self, path: Path) -> None:
        """It replaces only an empty file or its like, so that a slip costs the user nothing."""
        if self.suffixes and path.suffix.lower() not in self.suffixes:
            raise ArgumentError(f"{path} must end in {' or '.join(self.suffixes)}")
        if self in (PLOT, GRID) and find_spec("matplotlib") is None:
            raise DeviceError(_NO_MATPLOTLIB)
        if path.is_file() and path.stat().st_size and not self.starts(path):
            raise ArgumentError(f"{path} exists and is not {self.name}: cfrc will not replace it")


# Where the header is damaged, the manifest's first key still tells a pack.
PACK = FileType("a pack", MAGIC + rb"|.{97}\xa8checksum\xa6sha256", bytes_seen=256)
GRID = FileType(
    "a plot by cfrc", rb"(\x89PNG|<\?xml|%PDF).*" + SIGNATURE.encode(), (".png", ".svg")
)
PLOT = GRID._replace(suffixes=(".png", ".svg", ".pdf"))
CONVERGENCE = FileType("the convergence of a solve", rb"iterations,seconds,exploitability\s")
SUMMARY = FileType("a summary of solves", rb"source,board,status,")
SPOT = FileType("a spot that cfrc wrote", rb"# Written by cfrc convert", (".toml",))
REPORT = FileType(
    "a report by cfrc", rb'board,weight,reach,|\{"line":.*?"rows":', (".csv", ".json")
)
ROWS = FileType("a benchmark's rows", rb'\{"study": [^\n]*"environment": \{', (".jsonl",))
_EXPORTED_JSON = (
    rb'\s*\{\s*"(title":.*?"exploitability":[^"]*("values":[^"]*)?"infosets'
    rb'|line":.*?"(to_call|rows))":'
)
EXPORTS = {
    "efg": FileType("an .efg game", rb"\s*EFG\s+2\s"),
    "game": FileType("a .game game", rb"(\s*+#[^\n]*+)*+\s*node \S+ (chance|player|leaf) "),
    "json": FileType("a strategy in JSON", _EXPORTED_JSON),
    "txt": FileType("a range", rb"[2-9TJQKAshdco:.,01]*\s*\Z"),
    "csv": FileType(
        "a strategy in CSV",
        rb"player,key,action,probability|hand,weight,share,|kind,name,|board,weight,",
    ),
}


def check_outputs(
    inputs: Iterable[str | Path | None], *outputs: tuple[Path | None, FileType | None]
) -> None:
    """Before any work, refuse outputs that cannot be written, or would replace another file."""
    taken = {_identity(path): path for each in inputs if each for path in files_of(str(each))}
    for path, file_type in outputs:
        if path is None:
            continue
        folder = real_file(path).parent
        if (identity := _identity(path)) in taken:
            raise ArgumentError(f"writing {path} would overwrite {taken[identity]}")
        taken[identity] = path
        if file_type:
            file_type.check_output(path)
        try:
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from None


def is_pack(source: str) -> bool:
    path = Path(source)
    return path.suffix.lower() == SUFFIX or (path in files_of(source) and PACK.starts(path))


def files_of(source: str) -> list[Path]:
    """The file that a source names, if it names one."""
    # Unlike Path.is_file, this accepts an OpenSpiel string that is too long for a file name.
    scheme, _, imported = source.partition(":")
    named = source, source.rpartition(":")[0], imported * (scheme in _OF_FILES)
    return list(map(Path, filter(os.path.isfile, named)))


def _identity(path: Path) -> object:
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else os.path.realpath(path)
