"""`cfrc solve`."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from cfrc.cli.common import PATH, Output, check_outputs, command, facts
from cfrc.cli.convergence import Convergence, check_can_plot
from cfrc.cli.flags import CompileFlags, SolveFlags, compile_flags, solve_flags
from cfrc.cli.kinds import CONVERGENCE, PACK, check_replaceable
from cfrc.cli.packs import files_of, fingerprint, is_pack, open_pack, with_solution_of
from cfrc.cli.results import run_solver
from cfrc.cli.signals import INTERRUPTED, stop_requests
from cfrc.cli.torchrun import Launch
from cfrc.cli.views import view_of
from cfrc.cli.views.view import View
from cfrc_formats.errors import ArgumentError
from cfrc_formats.memory import size_text
from cfrc_formats.pack import Pack
from cfrc_formats.solution import Outcome
from cfrc_runtime.solve.choose import choose_setup, open_problem
from cfrc_runtime.solve.options import read_method
from cfrc_runtime.solve.ranks import Ranks
from cfrc_runtime.solve.solver import Solver

_ENDINGS = {
    "target": "the target was reached",
    "iterations": "the iteration limit was reached",
    "seconds": "the time limit was reached",
    "interrupted": "interrupted",
    "stalled": "the exploitability no longer falls",
}


@dataclass(frozen=True)
class Files:
    solved: Path | None
    convergence: Path | None
    plot: Path | None


@dataclass(frozen=True)
class Start:
    pack: Pack
    resumed: int | None  # the iterations of the state to go on from
    convergence: Convergence


@command
@click.argument("source", metavar="PACK|SOURCE")
@click.option("-o", "--output", "path", type=PATH, help="The solved pack to write.")
@click.option("--resume", is_flag=True, help="Go on from PACK or -o, whichever is further.")
@solve_flags
@click.option("--convergence", type=PATH, help="Write the exploitability over time as CSV.")
@click.option("--plot", type=PATH, help="Draw it, to a .png, .svg or .pdf file.")
@compile_flags
def solve(
    output: Output,
    source: str,
    path: Path | None,
    resume: bool,
    solving: SolveFlags,
    convergence: Path | None,
    plot: Path | None,
    compiling: CompileFlags,
) -> None:
    """Solve a pack, or compile and solve a source.

    It stops at the first of --target, --iterations and --seconds; with none of them, at 0.1% of
    the pot or 0.01% of the payoff range. Ctrl-C stops it and saves.
    """
    if path is None and (solving.no_state or solving.save_every is not None):
        raise click.UsageError("--no-state and --save-every need -o")
    if path is None and not is_pack(Path(source)):
        unused = compiling.no_dataflow or solving.engine != "dataflow"
        compiling = replace(compiling, no_labels=True, no_tree=True, no_dataflow=unused)
    files, launch = Files(path, convergence, plot), Launch.from_environment()
    output.rank = launch.rank

    def prepare() -> Start:
        if launch.rank == 0:
            _check_files(source, files, resume)
        pack = open_pack(source, compiling, output.progress)
        if resume:
            pack = _furthest(pack, path, output)
        resumed = _iterations(pack) if resume and "strategy" in pack.sections else None
        return Start(pack, resumed, Convergence(None if launch.rank else convergence, resumed))

    with launch.joined(solving.device, sharded=True):
        start = launch.agreed(prepare, lambda start: (fingerprint(start.pack), start.resumed))
        _solve(output, source, start, solving, files, launch)


def _check_files(source: str, files: Files, resume: bool) -> None:
    """A pack may be solved in place, as that loses nothing; no other input may be replaced."""
    solved, inputs = files.solved, files_of(source)
    if solved and solved.exists() and inputs and is_pack(inputs[0]) and solved.samefile(inputs[0]):
        if not resume and "strategy" in Pack.load(solved).sections:
            raise ArgumentError(f"{source} is solved already: add --resume, or give another -o")
        inputs = []
    check_outputs([solved, files.convergence, files.plot], inputs)
    check_replaceable(solved, PACK)
    check_replaceable(files.convergence, CONVERGENCE)
    if files.plot:
        check_can_plot(files.plot)


def _furthest(pack: Pack, path: Path | None, output: Output) -> Pack:
    """The pack with the state to go on from; unsolved on the first of several runs."""
    if "strategy" in pack.sections or path is None:
        pack.sections["state"]  # raises, with the remedy, if there is none
    saved = Pack.load(path) if path and path.exists() and path.stat().st_size else pack
    if saved is not pack and fingerprint(saved) != fingerprint(pack):
        raise ArgumentError(f"cannot resume from {path}: it holds another game, ranges or locks")
    if _iterations(saved) > _iterations(pack):
        states = [each.sections["state"] for each in (pack, saved) if "strategy" in each.sections]
        if read_method(states[0]) != read_method(states[-1]):
            raise ArgumentError(f"{path} holds a longer solve with other options: give another -o")
        return with_solution_of(saved, pack)
    if "strategy" not in pack.sections:
        output.notice(f"There is no state in {path} yet, so the solve starts afresh.")
    return pack


def _iterations(pack: Pack) -> int:
    """An unsolved pack is behind any solved one."""
    strategy = pack.sections.get("strategy")
    return Outcome.from_section(strategy).iterations if strategy else -1


def _solve(
    output: Output, source: str, start: Start, flags: SolveFlags, files: Files, launch: Launch
) -> None:
    pack, view, resume = start.pack, view_of(start.pack), start.resumed is not None
    size = _announce(output, view, flags, launch, resume) if view.announced else {}
    output.progress("Loading the solver", 0, None)
    solver = Solver(pack, resume=resume, distributed=launch.distributed, **flags.options())
    on_check = start.convergence.add if files.convergence or files.plot else None
    with stop_requests() as stop:
        record = run_solver(solver, pack, flags, files.solved, output.progress, stop, on_check)
        interrupted = record["stopped_by"] == "interrupted"
        if files.solved:
            output.progress("Saving", 0, None)
            solver.save(files.solved, state=interrupted or not flags.no_state)
        if files.convergence and launch.rank == 0:
            start.convergence.write_csv(files.convergence)
        if files.plot and launch.rank == 0:
            start.convergence.plot(files.plot, Path(source).name, view.unit, record["target"])
        record |= {"resumed": start.resumed or 0, "ranks": launch.count, "output": files.solved}
        scores = (record[key] for key in ("value", "exploitability", "exploitability_percent"))
        shown = view.result_facts(*scores) | _run_facts(record, view.unit)
        output.result(record | size, facts(shown))
        if interrupted:
            saved = f"Saved to {files.solved}; --resume goes on from there."
            output.notice(
                f"Interrupted. {saved if files.solved else 'Without -o, nothing is saved.'}"
            )
            sys.exit(INTERRUPTED)


def _announce(
    output: Output, view: View, flags: SolveFlags, launch: Launch, resume: bool
) -> dict[str, Any]:
    """Say how large a game is before anything is allocated. Returns the same as JSON keys."""
    problem = open_problem(view.pack)
    setup = choose_setup(problem, flags.options(), 1, Ranks(launch.distributed), resume)
    needed = problem.plan_memory(setup).total
    memory = size_text(needed) + (" on each rank" if launch.count > 1 else "")
    output.say(facts(view.facts() | {"Memory needed": memory}), "")
    return {key: view.record()[key] for key in view.announced} | {"memory_bytes": needed}


def _run_facts(record: dict[str, Any], unit: str) -> dict[str, str]:
    rows = {}
    if record["target"] is not None:
        ending = "reached" if record["reached"] else "not reached"
        rows["Target"] = f"{record['target']:.4g} in {unit}, {ending}"
    resumed = f" ({record['resumed']:,} of them resumed)" if record["resumed"] else ""
    rows["Iterations"] = f"{record['iterations']:,}{resumed} in {record['seconds']:.3g} s"
    if not record["reached"]:
        rows["Stopped"] = _ENDINGS[record["stopped_by"]]
    ranks = f", {record['ranks']} ranks" if record["ranks"] > 1 else ""
    rows["Engine"] = f"{record['engine']} on {record['device']}{ranks}"
    return rows | ({"Saved": str(record["output"])} if record["output"] else {})
