"""The files that a spot names. The form names them from the top, and a spot file from beside it."""

import os
from copy import deepcopy
from pathlib import Path
from typing import cast

from cfrc.frontends.poker.libratus import parse_libratus
from cfrc.frontends.poker.preflop import keys_after
from cfrc.frontends.poker.tables import Table, read_string
from cfrc.viewer.folder import Folder
from cfrc.viewer.spots import Document
from cfrc_formats.base import read_text
from cfrc_formats.poker.cards import parse_cards
from cfrc_runtime.poker.ranges import range_text

_SEATS = "oop", "ip"


def moved(document: Document, old: Path, new: Path) -> Document:
    """The same spot, for a file that lies in another folder. It need not be valid."""
    document = deepcopy(document)
    ranges, locks = document.get("ranges"), document.get("lock")
    places = [(ranges, "libratus"), (ranges, "solved")]
    places += [(ranges.get(seat), "file") for seat in _SEATS if isinstance(ranges, dict)]
    places += [(lock, "strategy") for lock in (locks if isinstance(locks, list) else [])]
    for table, key in places:
        name = table.get(key) if isinstance(table, dict) else None
        if old != new and name and isinstance(name, str) and not Path(name).is_absolute():
            cast(Document, table)[key] = Path(os.path.relpath(old / name, new)).as_posix()
    return document


def written_out(ranges: Document, board: str, folder: Folder) -> Document:
    """The keys that the files of a `ranges` table stand for, with each range as text."""
    table = Table("ranges", ranges, *ranges)

    def text_of(table: Table, key: str) -> str:
        return read_text(folder / table.require(key, read_string))

    if "solved" in table:
        keys = keys_after(table, cast(Path, folder))
        return keys | {"ranges": {seat: range_text(keys["ranges"][seat]) for seat in _SEATS}}
    if "libratus" in table:
        both = parse_libratus(text_of(table, "libratus"), board=tuple(parse_cards(board)))
        return {"ranges": dict(zip(_SEATS, map(range_text, both), strict=True))}
    return {"ranges": {seat: text_of(table.table(seat, "file"), "file") for seat in ranges}}
