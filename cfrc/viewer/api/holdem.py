"""Lines of a hold'em solve, and reports over boards."""

from fastapi import APIRouter

from cfrc.viewer.answers import answering
from cfrc.viewer.desk import AtDesk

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
    return desk.policy(game).line_report(line, player, bb=bb)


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
