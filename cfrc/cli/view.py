"""`cfrc view`."""

import webbrowser
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from threading import Thread

import click

from cfrc.cli.common import PATH, Output, command
from cfrc_formats import DeviceError


@command
@click.argument("given", metavar="[SOLVED|FOLDER]", type=PATH, required=False)
@click.option(
    "--port", type=click.IntRange(0, 65535), help="0 takes any.  [default: 8237, if it is free]"
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def view(output: Output, given: Path | None, port: int | None, no_browser: bool) -> None:
    """Look through a solved game or a folder in a browser, or make a spot there and solve it."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise DeviceError('cfrc view needs the view extra: pip install ".[view]" in a clone')
    from cfrc.viewer.desk import Desk
    from cfrc.viewer.server import Server

    with closing(Desk(given)) as desk:
        server = Server(desk, port)
        output.result({"address": server.address}, server.address)
        output.stdout.file.flush()
        output.notice("Open that address in a browser. Ctrl-C stops, and drops unsaved solves.")
        if not no_browser:  # in a thread, as a browser in the terminal would not return
            Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run()
