"""Run a solver as the flags say, and save it and its convergence."""

import csv
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from cfrc.cli.flags import SolveFlags
from cfrc.cli.views.view import View
from cfrc_formats.base import ArgumentError, read_text, replacing_text
from cfrc_formats.pack import Pack
from cfrc_runtime.solve.choose import choose_setup, open_problem
from cfrc_runtime.solve.options import Options
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.solver import Solver


def check_keep(pack: Pack, flags: SolveFlags) -> None:
    """Refuse before the solve what saving would refuse after it."""
    if flags.keep:
        open_problem(pack).streets_kept(flags.keep)


def bytes_needed(pack: Pack, options: Options, ranks: Ranks, resume: bool) -> int:
    problem = open_problem(pack)
    return problem.plan_memory(choose_setup(problem, options, 1, ranks, resume)).total


def open_solver(pack: Pack, flags: SolveFlags, resume: bool, distributed: bool = False) -> Solver:
    """A saved state is further on than any start."""
    solver = Solver(pack, resume=resume, distributed=distributed, **flags.options())
    if flags.start and not resume:
        solver.start_from(flags.start)
    return solver


def solve_and_save(
    solver: Solver,
    view: View,
    flags: SolveFlags,
    stop: Callable[[], bool],
    finished: Path | None,
    unfinished: Path | None,
    on_check: Callable[[int, float, float], None] | None = None,
    turn: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> dict[str, Any]:
    """Gives the result's JSON keys. An unfinished solve is always saved whole."""
    with turn():
        result = solver.solve(
            flags.target,
            iterations=flags.iterations,
            seconds=flags.seconds,
            progress=view.output.progress,
            stop=stop,
            on_check=on_check,
            checkpoint=None if flags.save_every is None else unfinished,
            checkpoint_seconds=flags.save_every or 0,
            gap=flags.target_gap,
            check_every=flags.check_every,
        )
    interrupted = result.stopped_by == "interrupted"
    if path := unfinished if interrupted else finished:
        view.output.progress("Saving", 0, None)
        if interrupted:
            solver.save(path)
        else:
            solver.save(path, state=not flags.no_state, keep=flags.keep)
    return vars(result) | {
        "exploitability_mbb": view.in_mbb(result.exploitability),
        "rule": solver.rule,
        "iterate": solver.iterate,
        "engine": solver.engine,
        "device": solver.device,
        "storage": solver.storage,
    }


class Convergence:
    def __init__(self) -> None:
        self._rows: dict[int, tuple[int, float, float]] = {}  # by iterations
        self._earlier_seconds = 0.0

    def resume(self, path: Path, iterations: int) -> None:
        """Go on from the file's rows, if they end where the solve resumes."""
        try:
            cells = csv.reader(read_text(path).splitlines()[1:] if path.exists() else [])
            rows = [(int(done), float(seconds), float(gap)) for done, seconds, gap in cells]
        except (ValueError, csv.Error):
            raise ArgumentError(f"{path} exists, and is not the convergence of a solve") from None
        if rows and rows[-1][0] == iterations:
            self._rows = {row[0]: row for row in rows}
            _, self._earlier_seconds, _ = rows[-1]

    def add(self, iterations: int, seconds: float, gap: float) -> None:
        self._rows[iterations] = iterations, self._earlier_seconds + seconds, gap

    def write_csv(self, path: Path) -> None:
        with replacing_text(path) as stream:
            header = "iterations", "seconds", "exploitability"
            csv.writer(stream).writerows([header, *self._rows.values()])

    def plot(self, path: Path, title: str, rule: str, unit: str, target: float | None) -> None:
        from cfrc.cli.plots import plot_convergence

        curve = [(iterations, gap) for iterations, _, gap in self._rows.values()]
        plot_convergence(path, {title: {rule: curve}}, "Iterations", unit, target)
