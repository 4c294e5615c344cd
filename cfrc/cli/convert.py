"""`cfrc convert`."""

from pathlib import Path

import click

from cfrc.cli.common import PATH, Output, command, printable
from cfrc.cli.files import SPOT, check_outputs
from cfrc.frontends.poker.lower import outline_spot
from cfrc.frontends.poker.spot_writer import spot_text
from cfrc.frontends.sources import read_named_spot
from cfrc_formats.base import Limits, replacing_text


@command
@click.argument("source", metavar="pio:FILE|texassolver:FILE|SPOT")
@click.option("-o", "--output", "path", type=PATH, required=True, help="The spot file to write.")
def convert(output: Output, source: str, path: Path) -> None:
    """Write another solver's spot as a spot file that gives the same tree."""
    check_outputs([source], (path, SPOT))
    spot = read_named_spot(source, "convert")
    outline_spot(spot, (None, None), False, Limits())  # for its refusals and warnings
    with replacing_text(path) as out:
        out.write(spot_text(spot, path.parent))
    output.result({"output": path}, f"Wrote {printable(path)}")
