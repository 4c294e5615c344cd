"""Reports over boards. They take seconds, and so run in a process that cannot slow a click."""

import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cfrc.viewer.library import opened, version
from cfrc.viewer.processes import SPAWN, stand_aside
from cfrc_runtime import Policy

if TYPE_CHECKING:
    from cfrc_runtime.poker.boards_report import BoardsReport

_REPORTS_REMEMBERED = 64


class Reports:
    def __init__(self) -> None:
        self._pool = self._new_pool()
        self._report = lru_cache(_REPORTS_REMEMBERED)(self._work_out)

    def over(self, path: Path, line: str, group: str | None, bb: bool) -> "BoardsReport":
        """The boards of a folder, or the cards that may come in a pack."""
        files = filter(Path.is_file, sorted(path.iterdir())) if path.is_dir() else [path]
        report, noted = self._report(tuple(map(version, files)), path, line, group, bb)
        for message in noted:
            warnings.warn(message, stacklevel=1)
        return report

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _work_out(self, _: object, *asked: object) -> tuple["BoardsReport", list[str]]:
        try:
            return self._pool.submit(_noting, _report, *asked).result()
        except BrokenExecutor:
            self._pool = self._new_pool()
            raise MemoryError("The report's process was ended.") from None

    @staticmethod
    def _new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, SPAWN, stand_aside)


def _noting(
    work: Callable[..., "BoardsReport"], *asked: object
) -> tuple["BoardsReport", list[str]]:
    with warnings.catch_warnings(record=True) as noted:
        warnings.simplefilter("always", UserWarning)
        return work(*asked), [str(each.message) for each in noted]


def _report(path: Path, line: str, group: str | None, bb: bool) -> "BoardsReport":
    if path.is_dir():
        return Policy.board_report(path, line, group=group, bb=bb)
    return opened(path).policy.card_report(line, group=group, bb=bb)
