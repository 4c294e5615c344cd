"""Reports over boards. They take seconds, and so run in a process that cannot slow a click."""

import warnings
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Thread

from cfrc.viewer.library import opened, version
from cfrc.viewer.processes import SPAWN, stand_aside
from cfrc_formats import CfrcError
from cfrc_runtime import Policy
from cfrc_runtime.poker.boards_report import BoardsReport

_REPORTS_REMEMBERED = 64
Asked = tuple[Path, str, str | None, bool]  # as for `Reports.over`
Noted = tuple[BoardsReport, list[str]]  # with its warnings


class Reports:
    def __init__(self) -> None:
        self._pool, self._has_rehearsed = _new_pool(), False
        self._report = lru_cache(_REPORTS_REMEMBERED)(self._work_out)

    def over(self, path: Path, line: str, group: str | None, bb: bool) -> BoardsReport:
        """The boards of a folder, or the cards that may come in a pack."""
        files = filter(Path.is_file, sorted(path.iterdir())) if path.is_dir() else [path]
        report, noted = self._report((path, line, group, bb), tuple(map(version, files)))
        for message in noted:
            warnings.warn(message, stacklevel=1)
        return report

    def rehearse(self, path: Path) -> None:
        """Get ready to solve rivers on demand. The other process compiles, and this one loads."""

        def in_both() -> None:
            with suppress(CfrcError, OSError, RuntimeError):  # a real look-up will say why
                self._pool.submit(_solve_a_river, path).result()
                _solve_a_river(path)

        if not self._has_rehearsed:
            self._has_rehearsed = True
            Thread(target=in_both, daemon=True).start()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        for process in SPAWN.active_children():
            process.kill()

    def _work_out(self, asked: Asked, versions: tuple[str, ...]) -> Noted:
        """`versions` only tells remembered reports apart."""
        try:
            return self._pool.submit(_report, *asked).result()
        except BrokenExecutor:
            self._pool = _new_pool()
            raise MemoryError("The report's process was ended.") from None


def _new_pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, SPAWN, stand_aside)


def _report(path: Path, line: str, group: str | None, bb: bool) -> Noted:
    with warnings.catch_warnings(record=True) as noted:
        warnings.simplefilter("always", UserWarning)
        if path.is_dir():
            report = Policy.board_report(path, line, group=group, bb=bb)
        else:
            report = opened(path).policy.card_report(line, group=group, bb=bb)
    return report, [str(each.message) for each in noted]


def _solve_a_river(path: Path) -> None:
    """If the pack leaves out only those."""
    policy, words = opened(path).policy, list[str]()
    while (step := policy.line_steps(" ".join(words))[-1]).moves or step.cards:
        if step.resolved and (step.street != "river" or step.moves):
            break
        going_on = (move.action for move in step.moves if move.verb != "fold")
        words.append(next(going_on, "".join(step.cards[: step.coming])))
    if step.resolved and step.street == "river" and step.moves:
        with opened(path).solving:
            policy.line_arrays(step.line)
