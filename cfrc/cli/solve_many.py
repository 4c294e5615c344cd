"""`cfrc solve-many`."""

import csv
import gc
import hashlib
import json
import sys
import warnings
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from cfrc.cli.common import PATH, Output, command, printable, refusal
from cfrc.cli.files import PACK, SUMMARY, check_outputs, files_of
from cfrc.cli.flags import CompileFlags, SolveFlags, flags
from cfrc.cli.jobs import Job, claimed, list_jobs
from cfrc.cli.overlap import Row, Turns, overlap
from cfrc.cli.packs import compile_source, fingerprint, open_pack, with_solution_of
from cfrc.cli.signals import INTERRUPTED, stop_requests
from cfrc.cli.solving import bytes_needed, check_keep, open_solver, solve_and_save
from cfrc.cli.torchrun import agreed, gather, joined
from cfrc.cli.views import view_of
from cfrc.frontends.sources import is_spot, read_named_spot
from cfrc_formats.base import ArgumentError, CfrcError, Progress, no_progress, replacing_text, warn
from cfrc_formats.container.writer import canonical
from cfrc_formats.pack import SOLUTION, Pack
from cfrc_formats.poker.cards import parse_cards
from cfrc_runtime.devices.choose import shareable_bytes, start_gpu
from cfrc_runtime.solve.choose import check_method, choose_setup, method_for, open_problem
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.stopping import parse_target
from cfrc_runtime.tree.files import as_text

_MOST_ALONE = 3  # jobs; so few would not repay the start of more processes
_STATUSES = ("solved", "skipped", "failed", "pending")
_COLUMNS = (
    *("source", "board", "status", "output", "value", "exploitability", "exploitability_percent"),
    *("exploitability_mbb", "iterations", "seconds", "target", "reached", "stopped_by", "engine"),
    *("device", "error_kind", "error", "rule", "storage"),
    *("values", "gains", "nash_conv", "gap", "caveat", "weight"),
)


@command
@click.argument("sources", metavar="PACK|SOURCE...", nargs=-1, required=True)
@click.option("-o", "--output", "folder", type=PATH, required=True, help="The folder to write to.")
@click.option(
    "--boards",
    metavar="FILE|all|N",
    help="Solve each spot on a file's boards, on all flops, or on N that stand for them.",
)
@flags("solving", SolveFlags)
@flags("compiling", CompileFlags)
def solve_many(
    output: Output,
    sources: tuple[str, ...],
    folder: Path,
    boards: str | None,
    solving: SolveFlags,
    compiling: CompileFlags,
) -> None:
    """Solve many games, or a spot on many boards.

    It writes a solved pack for each, and summary.csv. Run again, it skips what is done.
    """
    summary = folder / "summary.csv"

    def prepare() -> list[Job]:
        listed = _list_boards(boards, sources) if boards else {}
        if ranks.rank:
            return list_jobs(sources, listed, folder)
        held.enter_context(claimed(folder))
        jobs = list_jobs(sources, listed, folder)
        # A stranger's file in a pack's place fails that job alone.
        inputs = [*sources, boards, *solving.inputs()]
        check_outputs(inputs, (summary, SUMMARY), *((job.solved, None) for job in jobs))
        return jobs

    with ExitStack() as held, joined(output, solving.device, sharded=False) as ranks:
        if solving.device == "cuda":
            start_gpu("cuda")
        jobs = agreed(ranks, prepare, lambda jobs: tuple(job.solved.name for job in jobs))
        rows: dict[int, Row] = {number: {} for number in range(ranks.rank, len(jobs), ranks.count)}
        with suppress(KeyboardInterrupt):
            _work_through(jobs, rows, solving, compiling, output)
        with stop_requests():
            for share in gather(ranks, rows):
                rows |= share
            # torchrun ends all ranks when one fails, so only the one that reports may fail.
            if ranks.rank == 0:
                _report(output, {job: rows[n] for n, job in enumerate(jobs)}, summary)


def _list_boards(name: str, sources: tuple[str, ...]) -> dict[str, float]:
    from cfrc.frontends.poker.boards import list_boards

    spots = {}
    for source in sources:
        with suppress(CfrcError, OSError), warnings.catch_warnings(action="ignore"):  # its rows say
            spots[source] = read_named_spot(source, "--boards")
    decks = set() if Path(name).exists() else {spot.stripped for spot in spots.values()}
    if len(decks) > 1:
        raise ArgumentError(f"--boards {name} needs spots of one deck")
    boards = list_boards(name, *decks)
    for source, spot in spots.items():
        _warn_of_other_streets(source, len(spot.board), boards)
    return boards


def _warn_of_other_streets(source: str, own: int, boards: Iterable[str]) -> None:
    for board in boards:
        with suppress(CfrcError):  # its row says
            if (count := len(parse_cards(board))) != own:
                warn(
                    f"{source} has a board of {own} cards, but {board} has {count}: a listed board "
                    "starts on its own street, with any sizes that the spot gives for it"
                )
                return


def _work_through(
    jobs: list[Job],
    rows: dict[int, Row],
    solving: SolveFlags,
    compiling: CompileFlags,
    output: Output,
) -> None:
    numbers, own = list(rows), [jobs[number] for number in rows]
    if shared := _gpu_to_share(own, solving, compiling):
        solving = replace(solving, device=shared[0])  # which other processes might not choose
    attempts = [partial(_attempt, job, solving, compiling) for job in own]

    def announce(done: int) -> None:
        output.stage = f"{numbers[min(done, len(numbers) - 1)] + 1} of {len(jobs)}: "
        output.progress("Solving", 0, None)

    def one_by_one() -> Generator[tuple[int, Row], None, None]:
        for at, attempt in enumerate(attempts):
            attempt(rows[numbers[at]], output, Turns())
            yield at, {}

    if not numbers:
        return
    announce(0)
    with closing(overlap(attempts, *shared, output) if shared else one_by_one()) as ends:
        for done, (at, filled) in enumerate(ends, 1):
            (row := rows[numbers[at]]).update(filled)
            percent = row.get("exploitability_percent")
            reached = "" if percent is None else f", exploitability {percent:.3g}%"
            output.tell(printable(f"{output.stage}{own[at]}: {row['status']}{reached}"))
            announce(done)


def _gpu_to_share(
    jobs: list[Job], solving: SolveFlags, compiling: CompileFlags
) -> tuple[str, int] | None:
    """The one that the first sound job takes, and half its free bytes, if two such fit in those.

    Only spots overlap: other sources compile too slowly to interrupt.
    """
    alone = len(jobs) <= _MOST_ALONE or solving.device == "cpu" or compiling.expand
    if alone or not all(is_spot(job.source) for job in jobs):
        return None
    for job in jobs:
        with suppress(CfrcError, OSError), warnings.catch_warnings(action="ignore"):  # its row says
            problem = open_problem(_open(job, compiling, no_progress))
            setup = choose_setup(problem, solving.options(), 1, Ranks(), resume=False)
            half = shareable_bytes(setup.device) // 2
            return (setup.device, half) if 2 * problem.plan_memory(setup).total <= half else None
    return None


def _attempt(
    job: Job, solving: SolveFlags, compiling: CompileFlags, row: Row, output: Output, turns: Turns
) -> None:
    """Only an interruption or a bug raises, and then the row is filled if the job was finished."""
    try:
        pack = _open(job, compiling, output.progress)
        check_keep(pack, solving)
        request = _request(pack, solving)
        if result := job.result_of(request):
            row |= result | {"status": "skipped", "output": str(job.solved)}
            return
        with turns.room(lambda: bytes_needed(pack, solving.options(), Ranks(), resume=False)):
            _solve(job, row, pack, request, solving, output, turns)
    except Exception as error:
        if (reason := refusal(error)) is None:
            raise
        row |= {"status": "failed", "error_kind": reason["kind"], "error": reason["message"]}


def _open(job: Job, flags: CompileFlags, progress: Progress) -> Pack:
    if job.board is None:
        return open_pack(job.source, flags, progress)
    spot = replace(read_named_spot(job.source, "--boards"), board=tuple(parse_cards(job.board)))
    return compile_source(spot, flags, progress)


def _solve(
    job: Job, row: Row, pack: Pack, request: str, flags: SolveFlags, output: Output, turns: Turns
) -> None:
    PACK.check_output(job.solved)
    job.begin(request)
    if resume := job.partial.exists():
        pack = with_solution_of(Pack.load(job.partial), pack)
    gc.collect()  # the last solver's buffers must be free before this one's are planned
    solver = open_solver(pack, flags, resume)
    with turns.stops() as stop:
        view, paths = view_of(pack, output), (job.solved, job.partial)
        result = solve_and_save(solver, view, flags, stop, *paths, turn=turns.iterating)
        if result["stopped_by"] != "interrupted":
            job.finish(request, result)
            row |= result | {"status": "solved", "output": str(job.solved)}
        if stop():
            raise KeyboardInterrupt


def _request(pack: Pack, flags: SolveFlags) -> str:
    """A hash of all that shapes the result. The device and threads change only its rounding."""
    method = method_for(problem := open_problem(pack), flags.options())
    check_method(problem, method, 1)
    start = [hashlib.sha256(path.read_bytes()).digest() for path in files_of(flags.start or "")]
    # Only if given, so that receipts from before these flags still count.
    later = [flags.keep, *start, flags.check_every, flags.target_gap and ["gap", flags.target_gap]]
    asked = [
        fingerprint(pack, set(pack.sections) - set(SOLUTION)),
        method.record(),
        flags.target and parse_target(flags.target),
        str(flags.iterations),
        flags.seconds,
        flags.engine == "dataflow",
        flags.no_state,
        *filter(None, later),
    ]
    return hashlib.sha256(canonical(asked)).hexdigest()


def _row(job: Job, outcome: Row) -> Row:
    known = {
        "source": job.source,
        "board": job.board,
        "weight": job.weight,
        "status": "pending",
    } | outcome
    return {column: known.get(column) for column in _COLUMNS}


def _report(output: Output, outcomes: dict[Job, Row], summary: Path) -> None:
    rows = [_row(job, outcome) for job, outcome in outcomes.items()]
    with replacing_text(summary) as stream:
        cells = ([_cell(value) for value in row.values()] for row in rows)
        csv.writer(stream).writerows([_COLUMNS, *cells])
    counts = {status: sum(row["status"] == status for row in rows) for status in _STATUSES}
    for job, outcome in outcomes.items():
        if "error" in outcome:
            output.notice(f"error: {job}: {outcome['error']}", "red")
    totals = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
    record = counts | {"summary": summary, "results": rows}
    output.result(record, printable(f"{totals}; see {summary}"))
    if counts["pending"]:
        output.notice("Interrupted. The same command goes on from here.")
        sys.exit(INTERRUPTED)
    if counts["failed"]:
        sys.exit(1)


def _cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return json.dumps(value)
    return as_text(printable(value)) if isinstance(value, str) else value
