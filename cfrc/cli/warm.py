"""`cfrc warm`."""

import tempfile
import time

import click

from cfrc.cli.common import Output, command, facts
from cfrc_formats.base import size_text
from cfrc_runtime.devices.cache import cache_folder


@command
@click.option(
    "--cuda-arch",
    "architectures",
    type=click.IntRange(50),
    metavar="N",
    multiple=True,
    help="Also compile for GPUs of this compute capability, such as 90. No GPU is needed.",
)
def warm(output: Output, architectures: tuple[int, ...]) -> None:
    """Compile the usual kernels now, so that no later run waits for them."""
    from cfrc.rehearsals import fill_cache

    start = time.perf_counter()
    folders = sorted({cache_folder(for_cpu=True), cache_folder(for_cpu=not architectures)})
    for folder in folders:  # a solve does without a cache that it cannot write, but this must not
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    fill_cache(architectures, output.progress)
    sizes = [path.stat().st_size for folder in folders for path in folder.glob("*.kernel")]
    seconds = time.perf_counter() - start
    output.result(
        {"folders": folders, "kernels": len(sizes), "bytes": sum(sizes), "seconds": seconds},
        facts(
            {
                "Cache": ", ".join(map(str, folders)),
                "Holds": f"{len(sizes):,} kernels ({size_text(sum(sizes))})",
                "Took": f"{seconds:.1f} s",
            }
        ),
    )
