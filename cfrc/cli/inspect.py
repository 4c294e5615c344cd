"""`cfrc inspect`."""

from pathlib import Path
from typing import Any

import click
from rich.table import Column, Table

from cfrc.cli.common import PATH, Output, command, facts, printable
from cfrc.cli.views import view_of
from cfrc_formats.container.chunks import StoredArray
from cfrc_formats.container.section import Section
from cfrc_formats.memory import size_text
from cfrc_formats.pack import Pack
from cfrc_formats.solution import Outcome
from cfrc_runtime.devices.device import MemoryPlan
from cfrc_runtime.solve.choose import open_problem
from cfrc_runtime.solve.engine import Inputs, Setup
from cfrc_runtime.solve.options import Options, choose_method, read_method
from cfrc_runtime.solve.problem import Problem

_SAVED_OPTIONS = ("rule", "updates", "dtype", "alpha", "beta", "gamma", "predict")


@command
@click.argument("path", metavar="PACK", type=PATH)
def inspect(output: Output, path: Path) -> None:
    """Describe a pack without reading its arrays."""
    pack, size = Pack.load(path), path.stat().st_size
    sections = {name: _sizes(section) for name, section in pack.sections.items()}
    problem = open_problem(pack)
    plans, solved = _plans(problem), _solution(pack)
    record = {
        "format": pack.version,
        "bytes": size,
        "sections": sections,
        "memory": {
            name: {"bytes": plan.total, "buffers": plan.itemised()} for name, plan in plans.items()
        },
        "solved": solved,
    }
    rows = view_of(pack).facts() | {"File": f"{size_text(size)}, format {pack.version}"}
    output.result(
        view_of(pack).record() | record,
        facts(rows | _solution_facts(solved)),
        "",
        _size_table(
            "Section", ["Stored", "Decoded"], {n: [*each.values()] for n, each in sections.items()}
        ),
        "",
        _size_table(
            "Engine",
            [f"Memory in {problem.defaults.dtype}"],
            {name.replace("_", ", "): [plan.total] for name, plan in plans.items()},
        ),
    )


def _sizes(section: Section) -> dict[str, int]:
    stored = (array for array in section.arrays.values() if isinstance(array, StoredArray))
    chunks = [chunk for array in stored for chunk in array.chunks]
    return {
        "stored_bytes": sum(chunk.stored_bytes for chunk in chunks),
        "decoded_bytes": sum(chunk.decoded_bytes for chunk in chunks),
    }


def _plans(problem: Problem[Inputs]) -> dict[str, MemoryPlan]:
    method = choose_method(Options(), problem.defaults)
    setups = {"fused_cpu": Setup(method), "fused_cuda": Setup(method, "cuda")}
    if "dataflow" in problem.pack.sections:
        setups["dataflow"] = Setup(method, engine="dataflow")
    return {name: problem.plan_memory(setup) for name, setup in setups.items()}


def _solution(pack: Pack) -> dict[str, Any] | None:
    if "strategy" not in pack.sections:
        return None
    options = None
    if "state" in pack.sections:
        saved = read_method(pack.sections["state"]).record()
        options = {name: saved[name] for name in _SAVED_OPTIONS}
    return vars(Outcome.from_section(pack.sections["strategy"])) | {"options": options}


def _solution_facts(solved: dict[str, Any] | None) -> dict[str, str]:
    if solved is None:
        return {"Solved": "no"}
    options = ", ".join(f"{name} {value}" for name, value in (solved["options"] or {}).items())
    return {
        "Solved": f"{solved['iterations']:,} iterations",
        "Value": f"{solved['value']:.8g}",
        "Exploitability": f"{solved['exploitability']:.4g}",
        "Saved state": options or "none, so it cannot be resumed",
    }


def _size_table(subject: str, headings: list[str], rows: dict[str, list[int]]) -> Table:
    columns = (Column(heading, justify="right") for heading in headings)
    table = Table(subject, *columns, box=None, pad_edge=False)
    for name, sizes in rows.items():
        table.add_row(printable(name), *map(size_text, sizes))
    return table
