"""The commands that examine a pack: `cfrc inspect` and `cfrc verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cfrc.cli.common import PATH, Output, command, facts, printable, tabulate
from cfrc.cli.files import is_pack
from cfrc.cli.views import view_of
from cfrc.cli.views.view import View, listed
from cfrc.frontends.sources import is_spot, read_named_spot
from cfrc_formats.base import ArgumentError, Limits, size_text
from cfrc_formats.container.chunks import StoredArray
from cfrc_formats.container.section import Section
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.lines import listing
from cfrc_formats.poker.program import SpotProgram
from cfrc_formats.poker.sections import summarise
from cfrc_formats.poker.solution import is_depth_limited
from cfrc_formats.poker.stakes_section import stakes_section
from cfrc_formats.solution import Outcome
from cfrc_runtime.devices.device import MemoryPlan
from cfrc_runtime.solve.choose import open_problem
from cfrc_runtime.solve.engine import Inputs, Setup
from cfrc_runtime.solve.method import read_record
from cfrc_runtime.solve.options import Options, choose_method
from cfrc_runtime.solve.problem import Problem

if TYPE_CHECKING:
    from cfrc.frontends.poker.spot import Spot

_UNSHOWN = ("restart", "drift", "horizon")  # of the family of CFR
_USUAL = {"storage": 32, "iterate": "average", "perturbation": 0, "cce": False}


@command
@click.argument("source", metavar="PACK|SPOT")
@click.option("--lines", is_flag=True, help="Hold'em: also list each decision and its actions.")
def inspect(output: Output, source: str, lines: bool) -> None:
    """Describe a pack without reading its arrays, or a spot without compiling it."""
    is_compiled = is_pack(source) or not is_spot(source)
    spot = None if is_compiled else read_named_spot(source, "inspect")
    pack, program = outline(spot) if spot else (Pack.load(source), None)
    size = Path(source).stat().st_size if is_compiled else None
    view, problem = view_of(pack, output), open_problem(pack)
    sections = {name: section_sizes(section) for name, section in pack.sections.items() if size}
    plans, solved = memory_plans(problem, Options()), solution(view)
    memory = {key: {"bytes": plan.total, "buffers": plan.itemised()} for key, plan in plans.items()}
    columns = {f"Memory in {problem.defaults.dtype}": plans}
    if problem.narrows:
        columns["With --storage 16"] = narrow = memory_plans(problem, Options(storage=16))
        memory = {key: memory[key] | {"bytes_16": narrow[key].total} for key in plans}
    record = {"format": pack.version, "bytes": size, "sections": sections, "memory": memory}
    rows = view.facts() | ({"File": f"{size_text(size)}, format {pack.version}"} if size else {})
    decisions = _decisions(pack, program) if lines else []
    stored = ((printable(name), *map(size_text, each.values())) for name, each in sections.items())
    needed = (
        (key.replace("_", ", "), *(size_text(each[key].total) for each in columns.values()))
        for key in plans
    )
    output.result(
        view.record() | record | {"solved": solved} | ({"lines": decisions} if lines else {}),
        facts(rows | solution_facts(solved)),
        *(("", tabulate(["Section"], ["Stored", "Decoded"], stored)) if size else ()),
        "",
        tabulate(["Engine"], list(columns), needed),
        *(["", "\n".join(decisions)] if lines else []),
    )


@command
@click.argument("path", metavar="PACK", type=PATH)
def verify(output: Output, path: Path) -> None:
    """Check every byte of a pack, and what it means."""
    output.progress("Verifying", 0, None)
    pack = Pack.load(path)
    pack.verify()
    if "state" in pack.sections:
        read_record(pack.sections["state"])
    digest = pack.digest()
    output.result(
        {"ok": True, "digest": digest, "sections": list(pack.sections)},
        printable(f"{path}: OK ({', '.join(pack.sections)})"),
        f"Digest of the game: {digest}",
    )


def outline(spot: "Spot") -> tuple[Pack, SpotProgram]:
    """The pack has the spot's counts, and no arrays."""
    from cfrc.frontends.poker.lower import outline_spot

    program, _ = outline_spot(spot, (None, None), True, Limits())
    stakes = stakes_section(program.stakes, program.stripped, program.dealing)
    return Pack(summarise(program, spot.title), [stakes]), program


def _decisions(pack: Pack, program: SpotProgram | None) -> list[str]:
    if not isinstance(pack.contents, HoldemContents):
        raise ArgumentError("--lines applies to hold'em spots")
    return list(listing(program or pack.contents.program))


def section_sizes(section: Section) -> dict[str, int]:
    stored = (array for array in section.arrays.values() if isinstance(array, StoredArray))
    chunks = [chunk for array in stored for chunk in array.chunks]
    return {
        "stored_bytes": sum(chunk.stored_bytes for chunk in chunks),
        "decoded_bytes": sum(chunk.decoded_bytes for chunk in chunks),
    }


def memory_plans(problem: Problem[Inputs], options: Options) -> dict[str, MemoryPlan]:
    method = choose_method(options, problem.defaults)
    setups = {"fused_cpu": Setup(method), "fused_cuda": Setup(method, "cuda")}
    if "dataflow" in problem.pack.sections:
        setups["dataflow"] = Setup(method, engine="dataflow")
    return {name: problem.plan_memory(setup) for name, setup in setups.items()}


def solution(view: View) -> dict[str, Any] | None:
    if "strategy" not in (pack := view.pack).sections:
        return None
    options = None
    if "state" in pack.sections:
        saved = read_record(pack.sections["state"])
        options = {name: value for name, value in saved.items() if value != _USUAL.get(name)}
        if "digest" not in options and set(_UNSHOWN) <= set(options["params"]):
            options |= {k: v for k, v in options.pop("params").items() if k not in _UNSHOWN}
    outcome = Outcome.from_section(pack.sections["strategy"])
    record = outcome.record() | {"options": options, "keep": (keep := view.last_kept())}
    is_limited = keep and is_depth_limited(pack.sections["kept"])
    return record | ({"depth_limited": True} if is_limited else {})


def solution_facts(solved: dict[str, Any] | None) -> dict[str, str]:
    if solved is None:
        return {"Solved": "no"}
    options = ", ".join(f"{name} {value}" for name, value in (solved["options"] or {}).items())
    trust = ", if its depth limit's value function is right" * ("depth_limited" in solved)
    return {
        "Solved": f"{solved['iterations']:,} iterations",
        "Value": listed(f"{value:.8g}" for value in solved.get("values", [solved["value"]])),
        "Exploitability": f"{solved['exploitability']:.4g}{trust}",
        "Saved state": options or "none, so it cannot be resumed",
    } | (
        {"Kept": f"to the {solved['keep']}; later lines are solved again"} if solved["keep"] else {}
    )
