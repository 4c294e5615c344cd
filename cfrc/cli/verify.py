"""`cfrc verify`."""

from pathlib import Path

import click

from cfrc.cli.common import PATH, Output, command, printable
from cfrc_formats.pack import Pack
from cfrc_runtime.solve.options import read_method


@command
@click.argument("path", metavar="PACK", type=PATH)
def verify(output: Output, path: Path) -> None:
    """Check every byte of a pack, and what it means."""
    output.progress("Verifying", 0, None)
    pack = Pack.load(path)
    pack.verify()
    if "state" in pack.sections:
        read_method(pack.sections["state"])
    digest = pack.digest()
    output.result(
        {"ok": True, "digest": digest, "sections": list(pack.sections)},
        printable(f"{path}: OK ({', '.join(pack.sections)})"),
        f"Digest of the game: {digest}",
    )
