"""Making a spot."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body

from cfrc.viewer import spots
from cfrc.viewer.answers import answering
from cfrc.viewer.desk import AtDesk
from cfrc.viewer.folder import SPOT
from cfrc.viewer.named_files import moved, written_out
from cfrc_formats.base import read_text, replacing_text
from cfrc_runtime.poker.painting import painted

router = APIRouter(prefix="/spot")
Text = Annotated[str, Body(embed=True)]
Document = Annotated[spots.Document, Body(embed=True)]


@router.get("/draft")
@answering
def draft(desk: AtDesk) -> object:
    return desk.draft


@router.post("/draft")
@answering
def keep_draft(desk: AtDesk, spot: Document) -> object:
    """The server keeps it, even if it is no spot yet, so that closing the tab loses nothing."""
    desk.draft = spot
    return None


@router.post("/preview")
@answering
def preview(desk: AtDesk, spot: Document) -> object:
    return spots.preview(spots.as_spot(spot, desk.folder))


@router.post("/range")
@answering
def paint(text: Text, strokes: Annotated[dict[str, float], Body()]) -> object:
    return painted(text, strokes)


@router.post("/written-out")
@answering
def write_out(desk: AtDesk, ranges: Document, board: Text) -> object:
    return written_out(ranges, board, desk.folder)


@router.post("/read")
@answering
def read(text: Text, dialect: Annotated[Literal["toml", "pio", "texassolver"], Body()]) -> object:
    return spots.read_document(text, dialect)


@router.post("/open")
@answering
def open_file(desk: AtDesk, name: Text) -> object:
    path = desk.folder.file(name, SPOT)
    desk.draft = moved(spots.read_document(read_text(path), "toml"), path.parent, desk.folder.root)
    return desk.draft


@router.post("/text")
@answering
def text(spot: Document) -> object:
    return spots.document_text(spot)


@router.post("/save")
@answering
def save(
    desk: AtDesk, spot: Document, name: Text, overwrite: Annotated[bool, Body()] = False
) -> object:
    with replacing_text(path := desk.folder.new_file(name, SPOT, overwrite)) as out:
        out.write(spots.document_text(moved(spot, desk.folder.root, path.parent)))
    return name
