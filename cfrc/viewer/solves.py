"""The solves of this run of the server. They belong to it, and not to a browser's tab."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any

from cfrc.viewer import worker
from cfrc.viewer.folder import PACK, Folder
from cfrc.viewer.processes import SPAWN
from cfrc_formats import ArgumentError
from cfrc_formats.base import replacing
from cfrc_runtime.solve.stopping import parse_target

if TYPE_CHECKING:
    from cfrc.frontends.poker.spot import Spot

_ENDED = {"kind": "device", "message": "The solver's process ended, perhaps for lack of memory."}


@dataclass
class Status:
    """What the page is told."""

    title: str
    target: str
    before: str | None = None  # the game whose locks it changes
    bet: str | None = None  # the line that it answers, which ends in a bet off the tree
    origin: dict[str, str] | None = None  # the address at which that bet was tried
    place: dict[str, str] = field(default_factory=dict)  # where to look first, as an address has it
    streets: list[str] = field(default_factory=list)  # at which a saved pack may stop
    game: str = ""  # its name in addresses
    stage: str | None = None  # None while it is idle
    device: str | None = None
    checks: list[tuple[int, float, float]] = field(default_factory=list)  # iterations, s, percent
    stopped_by: str | None = None
    error: dict[str, str] | None = None
    notices: list[str] = field(default_factory=list)
    results: int = 0  # how many it has had, of which the last is shown
    can_go_on: bool = True
    saved_as: str | None = None  # of the last result


class Solve:
    def __init__(
        self, status: Status, source: "Spot | Path", edits: Sequence[worker.Edit], folder: Folder
    ) -> None:
        self.status, self._scratch = status, folder.scratch
        self._shown: Path | None = None
        self._stop, self._turn = SPAWN.Event(), Lock()
        self._pipe, theirs = SPAWN.Pipe()
        self._process = SPAWN.Process(target=worker.work, args=(source, edits, theirs, self._stop))
        self._process.start()
        theirs.close()

    @property
    def shown(self) -> Path:
        if not self._shown:
            raise ArgumentError("this solve has no result yet")
        return self._shown

    def go_on(self, target: str) -> None:
        parse_target(target)
        if not self.status.can_go_on:
            raise ArgumentError("only the latest solve can go on: solve this spot again")
        self._begin("Preparing")
        self._stop.clear()
        status = self.status
        status.target, status.stopped_by, status.can_go_on = target, None, not status.bet
        shown = self._scratch / f"{status.game.removeprefix('@')}.{status.results}{PACK}"
        order = (
            worker.Answer(status.bet, target, shown) if status.bet else worker.Solve(target, shown)
        )
        Thread(target=self._obey, args=[order]).start()

    def stop(self) -> None:
        """The answer to a bet has nothing to show until it ends."""
        self._stop.set()
        if self.status.bet:
            self.retire()

    def save(self, path: Path, keep: str | None) -> None:
        """Without its solver, what is saved is what is shown."""
        shown = self.shown
        if self.status.can_go_on:
            self._begin("Saving")
            if not self._obey(worker.Save(path, keep)):
                error, self.status.error = self.status.error or _ENDED, None
                raise ArgumentError(error["message"])
        else:
            with replacing(path) as scratch:
                shutil.copyfile(shown, scratch)

    def retire(self) -> None:
        """Give its solver's memory back."""
        self.status.can_go_on = False
        self._process.kill()
        self._process.join()

    def _begin(self, stage: str) -> None:
        if not self._turn.acquire(blocking=False):
            raise ArgumentError("this solve is busy: stop it, or wait")
        self.status.stage, self.status.error = stage, None

    def _obey(self, order: worker.Solve | worker.Answer | worker.Save) -> bool:
        earlier = self.status.checks[-1][1] if self.status.checks else 0
        try:
            self._pipe.send(order)
            while not self._note(self._pipe.recv(), earlier):
                pass
        except (EOFError, OSError):
            is_asked = self.status.bet and self._stop.is_set()
            self.status.error, self.status.can_go_on = None if is_asked else _ENDED, False
        self._turn.release()
        self.status.stage = None
        return not self.status.error

    def _note(self, news: dict[str, Any], earlier_seconds: float) -> bool:
        status = self.status
        for name in news.keys() & {"stage", "device", "streets", "stopped_by", "error"}:
            setattr(status, name, news[name])
        if news.get("notice") and news["notice"] not in status.notices:
            status.notices.append(news["notice"])
        if "check" in news:
            iterations, seconds, percent = news["check"]
            status.checks.append((iterations, earlier_seconds + seconds, percent))
        if "shown" in news:
            old, self._shown = self._shown, news["shown"]
            status.results, status.saved_as = status.results + 1, None
            if old:
                with suppress(OSError):  # Windows keeps a file that is open
                    old.unlink()
        return "done" in news


class Solves:
    """One runs at a time, and only the latest keeps its solver."""

    def __init__(self, folder: Folder) -> None:
        self._folder, self._starting = folder, Lock()
        self.all: dict[str, Solve] = {}

    def __getitem__(self, game: str) -> Solve:
        if game not in self.all:
            raise ArgumentError("that solve ended with an earlier run of cfrc view, unsaved")
        return self.all[game]

    def start(
        self, status: Status, source: "Spot | Path", edits: Sequence[worker.Edit] = ()
    ) -> Status:
        parse_target(status.target)
        with self._starting:
            for running in (each.status for each in self.all.values() if each.status.stage):
                raise ArgumentError(f"{running.title} is being solved: stop it first")
            self.close()
            status.game = f"@{len(self.all) + 1}"
            self.all[status.game] = solve = Solve(status, source, edits, self._folder)
            solve.go_on(status.target)
        return status

    def close(self) -> None:
        for solve in self.all.values():
            solve.retire()
