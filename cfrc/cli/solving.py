"""Run a solver as the flags say, and save it: what `solve` and `solve-many` share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cfrc.cli.flags import SolveFlags
from cfrc.cli.views.view import View
from cfrc_runtime.solve.solver import Solver


def solve_and_save(
    solver: Solver,
    view: View,
    flags: SolveFlags,
    stop: Callable[[], bool],
    finished: Path | None,
    unfinished: Path | None,
    on_check: Callable[[int, float, float], None] | None = None,
) -> dict[str, Any]:
    """Gives the result's JSON keys. An unfinished solve is always saved with its state."""
    result = solver.solve(
        flags.target,
        iterations=flags.iterations,
        seconds=flags.seconds,
        progress=view.output.progress,
        stop=stop,
        on_check=on_check,
        checkpoint=None if flags.save_every is None else unfinished,
        checkpoint_seconds=flags.save_every or 0,
    )
    interrupted = result.stopped_by == "interrupted"
    if path := unfinished if interrupted else finished:
        view.output.progress("Saving", 0, None)
        solver.save(path, state=interrupted or not flags.no_state)
    return vars(result) | {
        "exploitability_mbb": view.in_mbb(result.exploitability),
        "engine": solver.engine,
        "device": solver.device,
    }
