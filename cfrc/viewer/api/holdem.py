"""Lines of a hold'em solve, and reports over boards."""

from contextlib import nullcontext

from fastapi import APIRouter

from cfrc.viewer.answers import answering
from cfrc.viewer.desk import AtDesk
from cfrc.viewer.library import opened

router = APIRouter()


@router.get("/steps")
@answering
def steps(desk: AtDesk, game: str, line: str = "") -> object:
    return desk.policy(game).line_steps(line)


@router.get("/line")
@answering
def line(
    desk: AtDesk, game: str, line: str = "", player: int | None = None, bb: bool = False
) -> object:
    """By default of whoever acts, of OOP once the hand is over, and of nobody before a card."""
    held = opened(desk.path(game))
    step = held.policy.line_steps(line)[-1]
    if player is None and step.kind == "deal":
        return None
    whose = (step.player or 0) if player is None else player
    with held.solving if step.resolved else nullcontext():
        return held.policy.line_report(line, whose, bb=bb)


@router.get("/cards")
@answering
def cards(desk: AtDesk, game: str, line: str = "", bb: bool = False) -> object:
    return desk.reports.over(desk.path(game), line, None, bb)


@router.get("/boards")
@answering
def boards(
    desk: AtDesk, folder: str = "", line: str = "", group: str | None = None, bb: bool = False
) -> object:
    return desk.reports.over(desk.folder.boards(folder), line, group, bb)
