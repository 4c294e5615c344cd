"""`cfrc inspect`."""

from pathlib import Path
from typing import Any

import click
from rich.table import Column, Table

from cfrc.cli.common import PATH, Output, command, facts, printable
from cfrc.cli.describe import game_facts, game_record
from cfrc_formats.container.reader import StoredArray
from cfrc_formats.container.section import Section
from cfrc_formats.memory import size_text
from cfrc_formats.pack import Pack
from cfrc_formats.solution import Outcome
from cfrc_runtime.solve.memory_plan import MemoryPlan, default_dtype, plan_memory
from cfrc_runtime.solve.options import read_method

_SAVED_OPTIONS = ("rule", "updates", "dtype", "alpha", "beta", "gamma", "predict")


@command
@click.argument("path", metavar="PACK", type=PATH)
def inspect(output: Output, path: Path) -> None:
    """Describe a pack without reading its arrays."""
    pack, size = Pack.load(path), path.stat().st_size
    sections = {name: _sizes(section) for name, section in pack.sections.items()}
    plans, solved = _plans(pack), _solution(pack)
    record = {
        "format": pack.version,
        "bytes": size,
        "sections": sections,
        "memory": {
            name: {"bytes": plan.total, "buffers": plan.buffers} for name, plan in plans.items()
        },
        "solved": solved,
    }
    rows = game_facts(pack.summary) | {"File": f"{size_text(size)}, format {pack.version}"}
    output.result(
        game_record(pack.summary) | record,
        facts(rows | _solution_facts(solved)),
        "",
        _size_table(
            "Section", ["Stored", "Decoded"], {n: [*each.values()] for n, each in sections.items()}
        ),
        "",
        _size_table(
            "Engine",
            [f"Memory in {default_dtype(pack.summary)}"],
            {name.replace("_", ", "): [plan.total] for name, plan in plans.items()},
        ),
    )


def _sizes(section: Section) -> dict[str, int]:
    stored = (array for array in section.arrays.values() if isinstance(array, StoredArray))
    chunks = [chunk for array in stored for chunk in array.chunks.chunks]
    return {
        "stored_bytes": sum(chunk.stored_bytes for chunk in chunks),
        "decoded_bytes": sum(chunk.decoded_bytes for chunk in chunks),
    }


def _plans(pack: Pack) -> dict[str, MemoryPlan]:
    plans = {
        "fused_cpu": plan_memory(pack.summary),
        "fused_cuda": plan_memory(pack.summary, on_gpu=True),
    }
    if "dataflow" in pack.sections:
        plans["dataflow"] = plan_memory(pack.summary, engine="dataflow")
    return plans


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
