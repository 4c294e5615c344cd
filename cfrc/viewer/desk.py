"""All that one run of the server holds."""

import re
from pathlib import Path
from typing import Annotated

from fastapi import Depends, Request

from cfrc.viewer import spots
from cfrc.viewer.folder import PACK, Folder
from cfrc.viewer.library import opened
from cfrc.viewer.reports import Reports
from cfrc.viewer.solves import Solves
from cfrc_runtime import Policy


class Desk:
    def __init__(self, given: Path | None) -> None:
        """`start` is the address at which the page opens."""
        if given is None:
            root, self.start = Path(), {"page": "spot"}
        elif given.is_dir():
            has_boards = (given / "summary.csv").exists()
            root, self.start = given, {"page": "boards" if has_boards else "files"}
        else:
            given = given.resolve(strict=True)
            root, self.start = given.parent, {"page": "game", "game": given.name}
        self.folder, self.reports = Folder(root), Reports()
        self.solves, self.draft = Solves(self.folder), spots.example()
        if "game" in self.start:
            opened(self.path(self.start["game"]))  # to refuse it now, if it is no pack

    def path(self, game: str) -> Path:
        """A game is a pack in the folder, or a solve such as `@1`."""
        is_solve = re.fullmatch(r"@\d+", game)
        return self.solves[game].shown if is_solve else self.folder.file(game, PACK)

    def policy(self, game: str) -> Policy:
        return opened(self.path(game)).policy

    def close(self) -> None:
        self.solves.close()
        self.reports.close()
        self.folder.close()


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


AtDesk = Annotated[Desk, Depends(_desk)]
