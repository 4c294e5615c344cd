"""Starting, watching, stopping and saving solves."""

import re
from typing import Annotated

from fastapi import APIRouter, Body

from cfrc.viewer.answers import answering
from cfrc.viewer.api.spots import Document, Text
from cfrc.viewer.desk import AtDesk
from cfrc.viewer.folder import PACK
from cfrc.viewer.solves import Status
from cfrc.viewer.spots import as_spot
from cfrc.viewer.worker import Edit
from cfrc_formats import ArgumentError

router = APIRouter(prefix="/solves")


@router.get("")
@answering
def statuses(desk: AtDesk) -> object:
    return [solve.status for solve in list(desk.solves.all.values())]


@router.post("/spot")
@answering
def solve_spot(desk: AtDesk, spot: Document, target: Text) -> object:
    status = Status(str(spot.get("board") or "Preflop"), target)
    return desk.solves.start(status, as_spot(spot, desk.folder))


@router.post("/pack")
@answering
def solve_pack(
    desk: AtDesk, game: Text, target: Text, edits: Annotated[list[Edit], Body()]
) -> object:
    """From the start, with any further locks."""
    name = desk.solves[game].status.title if game in desk.solves.all else game
    status = Status(name, target)
    if edits:
        key, player = edits[0].key, str(edits[0].player)
        is_holdem = desk.policy(game).pack.summary.kind == "holdem"
        place = {"line": key} if is_holdem else {"view": "infosets", "player": player, "key": key}
        status = Status(f"{name.removesuffix(', locked')}, locked", target, game, place=place)
    return desk.solves.start(status, desk.path(game), edits)


@router.post("/bet")
@answering
def solve_bet(desk: AtDesk, game: Text, line: Text, total: Text, target: Text) -> object:
    """`total` is the player's chips on the street, as in a line."""
    step, bet = desk.policy(game).line_steps(line)[-1], f"b{total}"
    if not re.fullmatch(r"\d+(\.\d+)?", total):
        raise ArgumentError(f"{total!r} is not an amount: give chips, as in 75")
    if any(move.pots is not None and move.amount == float(total) for move in step.moves):
        raise ArgumentError(f"the tree already has {bet} here: click it above")
    whole, origin = f"{step.line} {bet}".strip(), {"game": game, "line": step.line}
    status = Status(f"After {whole}", target, bet=whole, origin=origin)
    return desk.solves.start(status, desk.path(game))


@router.post("/stop")
@answering
def stop(desk: AtDesk, game: Text) -> object:
    desk.solves[game].stop()
    return None


@router.post("/go-on")
@answering
def go_on(desk: AtDesk, game: Text, target: Text) -> object:
    desk.solves[game].go_on(target)
    return desk.solves[game].status


@router.post("/save")
@answering
def save(
    desk: AtDesk,
    game: Text,
    name: Text,
    keep: Annotated[str | None, Body()] = None,
    overwrite: Annotated[bool, Body()] = False,
) -> object:
    desk.solves[game].save(desk.folder.new_file(name, PACK, overwrite), keep)
    desk.solves[game].status.saved_as = name
    return name
