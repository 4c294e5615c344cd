"""`cfrc compile`."""

import time
from pathlib import Path

import click

from cfrc.cli.common import PATH, Output, command, facts
from cfrc.cli.files import PACK, check_outputs
from cfrc.cli.flags import CompileFlags, flags
from cfrc.cli.packs import compile_source
from cfrc.cli.views import view_of
from cfrc.passes.runner import PassReport
from cfrc_formats.base import size_text


@command
@click.argument("source")
@click.option("-o", "--output", "path", type=PATH, required=True, help="The pack to write.")
@click.option("--uncompressed", is_flag=True, help="Write a larger pack that needs no decoding.")
@flags("compiling", CompileFlags)
@click.option("--time-passes", is_flag=True, help="List the passes, with the time of each.")
@click.option("--print-after", metavar="PASS", multiple=True, help="Print what this pass made.")
def compile(
    output: Output,
    source: str,
    path: Path,
    uncompressed: bool,
    compiling: CompileFlags,
    time_passes: bool,
    print_after: tuple[str, ...],
) -> None:
    """Compile a game to a pack.

    SOURCE is x.efg, x.game, x.nfg, x.npy, spot.toml, openspiel:STRING, file.py:NAME or
    builtin:NAME(KEY=VALUE,...).
    """
    check_outputs([source], (path, PACK))
    seconds: dict[str, float] = {}
    printed: dict[str, str] = {}

    def on_pass(report: PassReport) -> None:
        seconds[report.name] = report.seconds
        if report.name in print_after:
            printed[report.name] = report.text()
            output.say(printed[report.name])  # now, as a later pass may refuse the game

    start = time.perf_counter()
    pack = compile_source(source, compiling, output.progress, on_pass)
    if unknown := [name for name in print_after if name not in seconds]:
        raise click.BadParameter(
            f"{unknown[0]!r} is not one of this game's passes: {', '.join(seconds)}",
            param_hint="--print-after",
        )
    pack.save(path, compress=not uncompressed, progress=output.progress)
    elapsed, size = time.perf_counter() - start, path.stat().st_size

    view = view_of(pack, output)
    record = view.record() | {"output": path, "bytes": size, "seconds": elapsed}
    rows = view.facts() | {"Wrote": f"{path} ({size_text(size)}) in {elapsed:.2f} s"}
    if print_after:
        record["printed"] = printed
    if time_passes:
        record["passes"] = seconds
        output.say(facts({name: f"{1e3 * each:10,.1f} ms" for name, each in seconds.items()}), "")
    output.result(record, facts(rows))
