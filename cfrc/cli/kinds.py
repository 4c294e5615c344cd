"""The kinds of file that commands write, each known by how it starts and not by its name."""

import re
from pathlib import Path
from typing import NamedTuple

from cfrc_formats.container.header import MAGIC
from cfrc_formats.errors import ArgumentError

_BYTES_SEEN = 2**16


class Kind(NamedTuple):
    name: str
    start: bytes  # a regular expression

    def starts(self, path: Path) -> bool:
        with path.open("rb") as stream:
            head = stream.read(_BYTES_SEEN).removeprefix(b"\xef\xbb\xbf")  # as spreadsheets add
        return bool(re.match(self.start, head, re.DOTALL))


# Where the header is damaged, the manifest's first key still tells a pack.
PACK = Kind("a pack", MAGIC + rb"|.{97}\xa8checksum\xa6sha256")
# Only Matplotlib's, so that a photograph or a paper is safe.
PLOT = Kind("a plot", rb"(\x89PNG|<\?xml).*Matplotlib|%PDF-1\.\d\n%\xac\xdc")
CONVERGENCE = Kind("the convergence of a solve", rb"iterations,seconds,exploitability\s")
SUMMARY = Kind("a summary of solves", rb"source,board,status,")
EXPORTS = {
    "efg": Kind("an .efg game", rb"\s*EFG\s+2\s"),
    "game": Kind("a .game game", rb"(\s*+#[^\n]*+)*+\s*node \S+ (chance|player|leaf) "),
    "json": Kind("a strategy in JSON", rb'\s*\{.*"(infosets":\s*\[\s*[]{]|to_call":)'),
    "csv": Kind("a strategy in CSV", rb"player,key,action,probability|hand,weight,share,"),
}


def check_replaceable(path: Path | None, kind: Kind) -> None:
    """An output replaces only an empty file or its like, so that a slip costs the user nothing."""
    if path and path.is_file() and path.stat().st_size and not kind.starts(path):
        raise ArgumentError(f"{path} exists and is not {kind.name}, so cfrc will not replace it")
