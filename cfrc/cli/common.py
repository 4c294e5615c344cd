"""What all commands share: `--json`, the error contract, notices and progress bars."""

import functools
import json
import logging
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cfrc.cli.signals import INTERRUPTED, handling_stops
from cfrc.cli.streams import Facts, Stream
from cfrc_formats import CfrcError

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Progress
    from rich.table import Table

# Unchecked by click, so that a missing file is an `io` error and not wrong usage.
PATH = click.Path(path_type=Path, readable=False)
_NOT_FINITE = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}  # JSON has no such numbers


class Output:
    """A command's two streams. Strings are never read as markup; see also `printable`."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.stdout = Stream(sys.stdout, dispensable=sys.stdout.isatty())
        self.stderr = Stream(sys.stderr, dispensable=True)
        self.rank = 0  # under torchrun, the other ranks print nothing but their errors
        self.stage = ""  # goes before each task's name
        self._bar: Progress | None = None

    def result(self, record: Mapping[str, Any], *for_people: "RenderableType") -> None:
        """Print the command's one result: `record` with `--json`, else the rest."""
        self.say(*for_people)
        if self.as_json and not self.rank:
            plain = json.loads(json.dumps(record, default=_plain), parse_constant=_NOT_FINITE.get)
            print(json.dumps(plain), file=self.stdout.file, flush=True)

    def say(self, *for_people: "RenderableType") -> None:
        """Print on stdout, unless that is kept for JSON."""
        self.end_progress()
        for part in () if self.as_json or self.rank else for_people:
            self.stdout.print(part)

    def notice(self, text: str, style: str | None = None) -> None:
        """Tell the user something, on stderr."""
        if not self.rank:
            self.tell(text, style)

    def tell(self, text: str, style: str | None = None) -> None:
        """A notice that any rank may give."""
        self.stderr.print("\n".join(map(printable, text.split("\n"))), style)

    def progress(self, task: str, done: int, total: int | None) -> None:
        """A `Progress` callback, which draws a bar if stderr is a terminal."""
        if self.rank or not (self.stderr.is_styled and self.stderr.console.is_interactive):
            return
        count = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
        task = printable(self.stage + task)
        self._bar = self._bar or self.stderr.progress_bar()
        if [shown.description for shown in self._bar.tasks] != [task]:
            self.end_progress()
            self._bar.add_task(task, total=total, count=count)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, count=count)

    def end_progress(self) -> None:
        if self._bar and self._bar.task_ids:
            self._bar.stop()
            self._bar.remove_task(self._bar.task_ids[0])


def command(function: Callable[..., None]) -> click.Command:
    """Use in place of `click.command()`. The function gets an `Output`, then its parameters."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object on stdout.")
    @click.command()
    @functools.wraps(function)
    def run(as_json: bool, **parameters: Any) -> None:
        output = Output(as_json)
        try:
            with (
                notices(output),
                redirect_stdout(sys.stderr),  # what a user's game prints is no part of the result
                handling_stops(signal.default_int_handler),  # so that scratch files get removed
            ):
                function(output, **parameters)
        except KeyboardInterrupt:
            output.notice("Interrupted.")
            sys.exit(INTERRUPTED)
        except Exception as error:
            if (reason := refusal(error)) is None:
                raise
            output.result({"error": reason})
            who = f"error on rank {output.rank}" if output.rank else "error"
            output.tell(f"{who}: {reason['message']}", "red")
            sys.exit(1)

    return run


def refusal(error: Exception) -> dict[str, str] | None:
    """The `kind` and `message` of bad input or a lack of resources; None for a bug."""
    if isinstance(error, CfrcError):
        return {"kind": error.kind, "message": str(error)}
    if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
        named = error.filename and error.strerror
        message = f"{error.filename}: {error.strerror}" if named else str(error)
        return {"kind": "io", "message": message}
    # Matched by name, so as not to import torch. Its host allocator raises a bare RuntimeError.
    in_torch = type(error).__name__ == "OutOfMemoryError" or "DefaultCPUAllocator" in str(error)
    if isinstance(error, MemoryError) or in_torch:
        return {"kind": "too-large", "message": f"out of memory. {error!s:.300}".strip()}
    return None


def printable(text: object) -> str:
    """Users' text on one line, with control characters spelled out so that none can act."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def facts(rows: Mapping[str, object]) -> Facts:
    return Facts([(printable(name), printable(value)) for name, value in rows.items()])


def tabulate(
    words: Sequence[str], numbers: Sequence[str], rows: Iterable[Iterable["RenderableType"]]
) -> "Table":
    """Columns of words and then of numbers, by their headings. Nothing is ever cut short."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in (*words, *numbers):
        table.add_column(heading, justify="left" if heading in words else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value.tolist()


@contextmanager
def notices(output: Output) -> Iterator[None]:
    """Warnings, and what cfrc logs, go to the user."""

    def warn(message: Warning | str, *_: Any, **__: Any) -> None:
        output.notice(f"warning: {' '.join(str(message).split())}", "yellow")

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            output.notice(record.getMessage())

    logger, handler = logging.getLogger("cfrc"), Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = warn
            yield
    finally:
        logger.removeHandler(handler)
        output.end_progress()
