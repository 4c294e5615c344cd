"""Run a solver as the flags say, and turn its result into JSON keys."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cfrc.cli.flags import SolveFlags
from cfrc.cli.views import view_of
from cfrc_formats.pack import Pack
from cfrc_formats.progress import Progress
from cfrc_runtime.solve.solver import Solver


def run_solver(
    solver: Solver,
    pack: Pack,
    flags: SolveFlags,
    checkpoint: Path | None,
    progress: Progress,
    stop: Callable[[], bool],
    on_check: Callable[[int, float, float], None] | None = None,
) -> dict[str, Any]:
    result = solver.solve(
        flags.target,
        iterations=flags.iterations,
        seconds=flags.seconds,
        progress=progress,
        stop=stop,
        on_check=on_check,
        checkpoint=None if flags.save_every is None else checkpoint,
        checkpoint_seconds=flags.save_every or 0,
    )
    return vars(result) | {
        "exploitability_mbb": view_of(pack).in_mbb(result.exploitability),
        "engine": solver.engine,
        "device": solver.device,
    }
