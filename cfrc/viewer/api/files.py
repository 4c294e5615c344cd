"""Where the page starts, and what the folder holds."""

from fastapi import APIRouter

from cfrc.viewer.about import about
from cfrc.viewer.answers import answering
from cfrc.viewer.desk import AtDesk
from cfrc.viewer.library import opened, version
from cfrc_formats.poker.cards import DECK, card_name
from cfrc_runtime.poker.painting import CELLS, cells_of_combos
from cfrc_runtime.poker.textures import TEXTURES

router = APIRouter()


@router.get("/home")
@answering
def home(desk: AtDesk) -> object:
    return {
        "start": desk.start,
        "folder": desk.folder.root.name,
        "deck": list(map(card_name, range(DECK))),
        "cells": CELLS,
        "cell_of": cells_of_combos(),
        "textures": list(TEXTURES),
    }


@router.get("/files")
@answering
def files(desk: AtDesk, folder: str = "") -> object:
    return list(desk.folder.entries(folder))


@router.get("/game")
@answering
def game(desk: AtDesk, game: str) -> object:
    pack = opened(path := desk.path(game)).pack
    if "kept" in pack.sections:
        desk.reports.rehearse(path)
    return about(pack) | {"version": version(path)}
