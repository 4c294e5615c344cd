"""Compile one source, and report the time and this process's peak memory."""

import time
from pathlib import Path

import click

from cfrc.cli.common import PATH, Output, command
from cfrc.pipeline import compile
from cfrc_formats.summary import TreeSummary


@command
@click.argument("source")
@click.argument("path", type=PATH)
@click.option("--expand", is_flag=True)
def main(output: Output, source: str, path: Path, expand: bool) -> None:
    start = time.perf_counter()
    pack = compile(source, expand=expand)
    pack.save(path)
    output.result(
        {
            "nodes": pack.summary.nodes if isinstance(pack.summary, TreeSummary) else None,
            "compile_seconds": time.perf_counter() - start,
            "peak_resident_bytes": _peak_resident_bytes(),
            "pack_bytes": path.stat().st_size,
        }
    )


def _peak_resident_bytes() -> int:
    """getrusage would not do, as a child inherits its parent's peak there."""
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


if __name__ == "__main__":
    main()
