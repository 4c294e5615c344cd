"""The command line. A run imports its own command, and of the rest only what that calls."""

import atexit
import gc
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from cfrc_formats import __version__

_MODULES = {
    "bench": "bench",
    "compile": "compile",
    "convert": "convert",
    "evaluate": "strategies",
    "export": "strategies",
    "inspect": "inspect",
    "report": "report",
    "resolve": "resolve",
    "show": "strategies",
    "solve": "solve",
    "solve-many": "solve_many",
    "verify": "inspect",
    "view": "view",
    "warm": "warm",
}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # more than the imports make, none of which is garbage


class _Commands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return getattr(import_module(f"{__name__}.{self.data[name]}"), name.replace("-", "_"))


class _Program(click.Group):
    def __call__(self, *arguments: Any, **named: Any) -> Any:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # which spares the collections of a process that is ending
        return super().__call__(*arguments, **named)


@click.group(
    cls=_Program,
    commands=_Commands(_MODULES),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="cfrc")
def main() -> None:
    """Compile imperfect-information games, and solve them with CFR on a CPU or a GPU."""
