"""`cfrc solve`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from cfrc.cli.common import PATH, Output, command, facts
from cfrc.cli.files import CONVERGENCE, PACK, PLOT, check_outputs, is_pack
from cfrc.cli.flags import CompileFlags, SolveFlags, flags
from cfrc.cli.packs import compile_source, fingerprint, open_pack, with_solution_of
from cfrc.cli.signals import INTERRUPTED, stop_requests
from cfrc.cli.solving import Convergence, bytes_needed, check_keep, open_solver, solve_and_save
from cfrc.cli.torchrun import agreed, joined
from cfrc.cli.views import view_of
from cfrc.cli.views.view import View, listed
from cfrc_formats.base import ArgumentError, PackError, size_text, warn
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.solution import Outcome
from cfrc_runtime.devices.choose import start_gpu
from cfrc_runtime.rules.builtin import BUILTIN
from cfrc_runtime.solve.method import read_record
from cfrc_runtime.solve.options import Options
from cfrc_runtime.solve.ranks import Ranks

_ENDINGS = {
    "target": "the target was reached",
    "iterations": "the iteration limit was reached",
    "seconds": "the time limit was reached",
    "interrupted": "interrupted",
    "stalled": "the exploitability no longer falls",
}


@command
@click.argument("source", metavar="PACK|SOURCE")
@click.option("-o", "--output", "path", type=PATH, help="The solved pack to write.")
@click.option("--resume", is_flag=True, help="Go on from PACK or -o, whichever is further.")
@flags("solving", SolveFlags)
@click.option("--convergence", type=PATH, help="Write the exploitability over time as CSV.")
@click.option("--plot", type=PATH, help="Draw it, to a .png, .svg or .pdf file.")
@click.option("--baseline", type=PATH, help="A solved pack: say what each player gains over it.")
@flags("compiling", CompileFlags)
def solve(
    output: Output,
    source: str,
    path: Path | None,
    resume: bool,
    solving: SolveFlags,
    convergence: Path | None,
    plot: Path | None,
    baseline: Path | None,
    compiling: CompileFlags,
) -> None:
    """Solve a pack, or compile and solve a source.

    It stops at the first of --target, --iterations and --seconds; with none of them, at 0.1% of
    the pot or 0.01% of the payoff range. Ctrl-C stops it and saves.
    """
    if path is None and (solving.no_state or solving.keep or solving.save_every is not None):
        raise click.UsageError("--no-state, --keep and --save-every need -o")
    if path is None and not is_pack(source):
        unused = compiling.no_dataflow or solving.engine != "dataflow"
        needs_keys = solving.start or solving.rule not in (None, *BUILTIN)  # to name an infoset
        compiling = replace(compiling, no_labels=not needs_keys, no_tree=True, no_dataflow=unused)
    curve, base = Convergence(), Pack.load(baseline) if baseline else None

    def prepare() -> Pack:
        if ranks.rank == 0:
            inputs = [] if _is_in_place(source, path, resume) else [source]
            check_outputs(
                [*inputs, *solving.inputs(), baseline],
                (path, PACK),
                (convergence, CONVERGENCE),
                (plot, PLOT),
            )
        pack = _open(source, compiling, "cpu" if ranks.distributed else solving.device, output)
        check_keep(pack, solving)
        if base:
            _check_baseline(base, pack)
        if resume:
            pack = _furthest(pack, path, output)
            if ranks.rank == 0 and convergence and "strategy" in pack.sections:
                curve.resume(convergence, _iterations(pack))
        return pack

    with joined(output, solving.device, sharded=True) as ranks:
        pack = agreed(ranks, prepare, lambda own: (fingerprint(own), resume and _iterations(own)))
        view, resume = view_of(pack, output), resume and "strategy" in pack.sections
        if view.announced:
            _announce(view, solving, ranks, resume)
        output.progress("Loading the solver", 0, None)
        solver = open_solver(pack, solving, resume, ranks.distributed)
        run: dict[str, Any] = {"resumed": solver.iterations, "ranks": ranks.count, "output": path}
        if view.announced:
            chosen = solving.options() | Options(storage=solver.storage)
            run |= {key: view.record()[key] for key in view.announced}
            run["memory_bytes"] = bytes_needed(pack, chosen, ranks, resume)
        on_check = curve.add if convergence or plot else None
        with stop_requests() as stop:
            record = solve_and_save(solver, view, solving, stop, path, path, on_check)
            if convergence and ranks.rank == 0:
                curve.write_csv(convergence)
            if plot and ranks.rank == 0:
                curve.plot(plot, Path(source).name, solver.rule, view.unit, record["target"])
            run["over_baseline"] = base and _gains_over(base, record["values"])
            _report(view, record | run)


def _open(source: str, flags: CompileFlags, starting: str, output: Output) -> Pack:
    """A GPU that is asked for, or that a flop is likely to take, starts meanwhile."""
    if starting == "cuda":
        start_gpu("cuda")
    if starting != "auto" or is_pack(source):
        return open_pack(source, flags, output.progress)
    from cfrc.frontends.sources import is_spot, read_named_spot  # which a pack does not wait for

    if not is_spot(source):
        return compile_source(source, flags, output.progress)
    if (spot := read_named_spot(source, "solve")).has_many_boards:
        start_gpu("cuda")
    return compile_source(spot, flags, output.progress)


def _check_baseline(base: Pack, pack: Pack) -> None:
    """Locks can change the suits that are merged and the hands' lanes, so few counts must agree."""
    Outcome.from_section(base.sections["strategy"])
    for key in ("kind", "players", "board", "pot", "stack", "constant_sum"):
        if getattr(base.summary, key, None) != getattr(pack.summary, key, None):
            raise ArgumentError(f"the baseline is of another game: its {key} differs")
    if getattr(base.contents, "stakes", None) != getattr(pack.contents, "stakes", None):
        raise ArgumentError("the baseline is of another game: its chip, rake or prizes differ")
    # An explicit tree may have its locks built in, so only spots can be compared further.
    if isinstance(base.contents, HoldemContents) and isinstance(pack.contents, HoldemContents):
        _warn_of_other_spot(base.contents, pack.contents)


def _warn_of_other_spot(base: HoldemContents, spot: HoldemContents) -> None:
    ranges = (each.program.by_combo(each.situation.weights) for each in (base, spot))
    theirs, ours = (weights / weights.sum(axis=1, keepdims=True) for weights in ranges)
    differs = {
        "other ranges": not np.allclose(theirs, ours, atol=0),
        "another betting tree": base.program.betting_key != spot.program.betting_key,
        "another deck": base.stripped != spot.stripped,
    }
    if others := [name for name, does in differs.items() if does]:
        warn(f"the baseline has {listed(others)}, so the gain over it may not be an exploit's")


def _gains_over(base: Pack, values: tuple[float, ...]) -> list[float]:
    """[players]"""
    before = Outcome.from_section(base.sections["strategy"])
    earlier = before.values or (before.value, sum(values) - before.value)
    return [now - then for now, then in zip(values, earlier, strict=True)]


def _is_in_place(source: str, solved: Path | None, resume: bool) -> bool:
    """A pack may be solved in place, as that loses nothing; no other input may be replaced."""
    if not (solved and solved.exists() and is_pack(source) and solved.samefile(source)):
        return False
    if not resume and "strategy" in Pack.load(solved).sections:
        raise ArgumentError(f"{source} is solved already: add --resume, or give another -o")
    return True


def _furthest(pack: Pack, path: Path | None, output: Output) -> Pack:
    """The pack with the state to go on from; unsolved on the first of several runs."""
    if "strategy" in pack.sections or path is None:
        pack.sections["state"]  # raises, with the remedy, if there is none
    saved = pack
    try:
        if path and path.exists() and path.stat().st_size:
            if "strategy" in (found := Pack.load(path)).sections:
                read_record(found.sections["state"])
            saved = found
    except PackError as error:
        if "strategy" not in pack.sections:  # else there is a state to go on from, and none to lose
            raise PackError(f"cannot resume from {path}: {error}") from None
    if saved is not pack and fingerprint(saved) != fingerprint(pack):
        raise ArgumentError(f"cannot resume from {path}: it holds another game, ranges or locks")
    if _iterations(saved) > _iterations(pack):
        states = [each.sections["state"] for each in (pack, saved) if "strategy" in each.sections]
        if read_record(states[0]) != read_record(states[-1]):
            raise ArgumentError(f"{path} holds a longer solve with other options: give another -o")
        return with_solution_of(saved, pack)
    if "strategy" not in pack.sections:
        output.notice(f"There is no state in {path} yet, so the solve starts afresh.")
    return pack


def _iterations(pack: Pack) -> int:
    """An unsolved pack is behind any solved one."""
    strategy = pack.sections.get("strategy")
    return Outcome.from_section(strategy).iterations if strategy else -1


def _announce(view: View, flags: SolveFlags, ranks: Ranks, resume: bool) -> None:
    """Say how large a game is before anything is allocated."""
    memory = size_text(bytes_needed(view.pack, flags.options(), ranks, resume))
    memory += " on each rank" if ranks.count > 1 else ""
    view.output.say(facts(view.facts() | {"Memory needed": memory}), "")


def _report(view: View, record: dict[str, Any]) -> None:
    rows, path = view.result_facts(record), record["output"]
    if gains := record["over_baseline"]:
        rows["Over the baseline"] = listed(f"{gain:+z.4f}" for gain in gains)
    if gap := record["gap_name"]:
        rows[gap[0].upper() + gap[1:]] = f"{record['gap']:.3g} in {view.unit}"
    if record["target"] is not None:
        ending = "reached" if record["reached"] else "not reached"
        of = f" for the {gap}" * (record["target_of"] == gap)
        rows["Target"] = f"{record['target']:.4g} in {view.unit}{of}, {ending}"
    resumed = f" ({record['resumed']:,} of them resumed)" if record["resumed"] else ""
    rows["Iterations"] = f"{record['iterations']:,}{resumed} in {record['seconds']:.3g} s"
    if not record["reached"]:
        rows["Stopped"] = _ENDINGS[record["stopped_by"]]
    ranks = f", {record['ranks']} ranks" if record["ranks"] > 1 else ""
    narrow = ", 16-bit storage" if record["storage"] == 16 else ""
    rows["Rule"] = record["rule"] + ", last iterate" * (record["iterate"] == "last")
    if record["caveat"]:
        rows["Caveat"] = record["caveat"]
    rows["Engine"] = f"{record['engine']} on {record['device']}{ranks}{narrow}"
    view.output.result(record, facts(rows | ({"Saved": path} if path else {})))
    if record["stopped_by"] == "interrupted":
        saved = f"Saved to {path}; --resume goes on from there."
        view.output.notice(f"Interrupted. {saved if path else 'Without -o, nothing is saved.'}")
        sys.exit(INTERRUPTED)
