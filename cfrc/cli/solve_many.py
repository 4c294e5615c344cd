"""`cfrc solve-many`."""

import csv
import gc
import hashlib
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from cfrc.cli.common import PATH, Output, check_outputs, command, printable, refusal
from cfrc.cli.flags import CompileFlags, SolveFlags, compile_flags, solve_flags
from cfrc.cli.jobs import Job, claimed, list_jobs, read_boards
from cfrc.cli.kinds import PACK, SUMMARY, check_replaceable
from cfrc.cli.packs import (
    SOLUTION,
    compile_source,
    files_of,
    fingerprint,
    open_pack,
    with_solution_of,
)
from cfrc.cli.results import run_solver
from cfrc.cli.signals import INTERRUPTED, stop_requests
from cfrc.cli.torchrun import Launch
from cfrc_formats.atomic import replacing_text
from cfrc_formats.container.writer import canonical
from cfrc_formats.errors import ArgumentError
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import parse_cards
from cfrc_formats.progress import Progress
from cfrc_runtime.solve.choose import open_problem
from cfrc_runtime.solve.options import choose_method
from cfrc_runtime.solve.solver import Solver
from cfrc_runtime.solve.stopping import parse_target
from cfrc_runtime.tree.csv_files import as_text

Row = dict[str, Any]

_STATUSES = ("solved", "skipped", "failed", "pending")
_COLUMNS = (
    *("source", "board", "status", "output", "value", "exploitability", "exploitability_percent"),
    *("exploitability_mbb", "iterations", "seconds", "target", "reached", "stopped_by", "engine"),
    *("device", "error_kind", "error"),
)


@command
@click.argument("sources", metavar="PACK|SOURCE...", nargs=-1, required=True)
@click.option("-o", "--output", "folder", type=PATH, required=True, help="The folder to write to.")
@click.option("--boards", type=PATH, help="Solve each spot on the boards in this file, one a line.")
@solve_flags
@compile_flags
def solve_many(
    output: Output,
    sources: tuple[str, ...],
    folder: Path,
    boards: Path | None,
    solving: SolveFlags,
    compiling: CompileFlags,
) -> None:
    """Solve many games, or a spot on many boards.

    It writes a solved pack for each, and summary.csv. Run again, it skips what is done.
    """
    launch, summary = Launch.from_environment(), folder / "summary.csv"
    output.rank = launch.rank

    def prepare() -> list[Job]:
        listed = read_boards(boards) if boards else [None]
        if launch.rank:
            return list_jobs(sources, listed, folder)
        held.enter_context(claimed(folder))
        jobs = list_jobs(sources, listed, folder)
        inputs = [file for source in sources for file in files_of(source)]
        check_outputs([summary, *(job.solved for job in jobs)], filter(None, [*inputs, boards]))
        check_replaceable(summary, SUMMARY)
        return jobs

    with ExitStack() as held, launch.joined(solving.device, sharded=False):
        jobs = launch.agreed(prepare, lambda jobs: tuple(job.solved.name for job in jobs))
        worker, finished = Worker(output, solving, compiling), {}
        with suppress(KeyboardInterrupt):
            for number in range(launch.rank, len(jobs), launch.count):
                finished[number] = worker.attempt(jobs[number], f"{number + 1} of {len(jobs)}")
        with stop_requests():
            for share in launch.gather(finished):
                finished |= share
            # torchrun ends all ranks when one fails, so only the one that reports may fail.
            if launch.rank == 0:
                rows = [_row(job, finished.get(n)) for n, job in enumerate(jobs)]
                _report(output, rows, summary)


@dataclass(frozen=True)
class Worker:
    output: Output
    solving: SolveFlags
    compiling: CompileFlags

    def attempt(self, job: Job, position: str) -> Row:
        """Only an interruption or a bug raises."""
        try:
            row = self._solve(job, position)
            outcome = f"{row['status']}, exploitability {row['exploitability_percent']:.3g}%"
        except Exception as error:
            if (reason := refusal(error)) is None:
                raise
            row = {"status": "failed", "error_kind": reason["kind"], "error": reason["message"]}
            outcome = "failed"
        self.output.stderr.print(printable(f"{position}: {job}: {outcome}"), soft_wrap=True)
        return row

    def _solve(self, job: Job, position: str) -> Row:
        def progress(task: str, done: int, total: int | None) -> None:
            self.output.progress(f"{position}: {task}", done, total)

        flags, pack = self.solving, self._open(job, progress)
        request = self._request(pack)
        if result := job.result_of(request):
            return result | {"status": "skipped", "output": str(job.solved)}
        check_replaceable(job.solved, PACK)
        job.begin(request)
        if resume := job.partial.exists():
            pack = with_solution_of(Pack.load(job.partial), pack)
        gc.collect()  # the last solver's buffers must be free before this one's are planned
        solver = Solver(pack, resume=resume, **flags.options())
        with stop_requests() as stop:
            result = run_solver(solver, pack, flags, job.partial, progress, stop)
            progress("Saving", 0, None)
            if result["stopped_by"] == "interrupted":
                solver.save(job.partial)
            else:
                solver.save(job.solved, state=not flags.no_state)
                job.finish(request, result)
            if stop():
                raise KeyboardInterrupt
        return result | {"status": "solved", "output": str(job.solved)}

    def _open(self, job: Job, progress: Progress) -> Pack:
        if job.board is None:
            return open_pack(job.source, self.compiling, progress)
        if Path(job.source).suffix.lower() != ".toml":
            raise ArgumentError(f"--boards applies to spot files, and {job.source} is not one")
        from cfrc.frontends.poker.spot import read_spot

        spot = replace(read_spot(job.source), board=tuple(parse_cards(job.board)))
        return compile_source(spot, self.compiling, progress)

    def _request(self, pack: Pack) -> str:
        """A hash of all that shapes the result. The device and threads change only its rounding."""
        flags = self.solving
        asked = [
            fingerprint(pack, set(pack.sections) - set(SOLUTION)),
            choose_method(flags.options(), open_problem(pack).defaults).record(),
            flags.target and parse_target(flags.target),
            str(flags.iterations),
            flags.seconds,
            flags.engine == "dataflow",
            flags.no_state,
        ]
        return hashlib.sha256(canonical(asked)).hexdigest()


def _row(job: Job, outcome: Row | None) -> Row:
    known = {"source": job.source, "board": job.board, "status": "pending"} | (outcome or {})
    return {column: known.get(column) for column in _COLUMNS}


def _report(output: Output, rows: list[Row], summary: Path) -> None:
    with replacing_text(summary) as stream:
        cells = ([_cell(value) for value in row.values()] for row in rows)
        csv.writer(stream).writerows([_COLUMNS, *cells])
    counted = Counter(row["status"] for row in rows)
    counts = {status: counted[status] for status in _STATUSES}
    for row in rows:
        if row["status"] == "failed":
            where = " on ".join(filter(None, (row["source"], row["board"])))
            output.notice(f"error: {where}: {row['error']}", "red")
    totals = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    output.result(
        counts | {"summary": summary, "results": rows}, printable(f"{totals}; see {summary}")
    )
    if counts["pending"]:
        output.notice("Interrupted. The same command goes on from here.")
        sys.exit(INTERRUPTED)
    if counts["failed"]:
        sys.exit(1)


def _cell(value: Any) -> Any:
    return as_text(printable(value)) if isinstance(value, str) else value
