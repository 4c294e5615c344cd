"""What all commands share: `--json`, the error contract, notices and progress bars."""

import functools
import io
import json
import logging
import math
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click
import numpy as np
from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table

from cfrc.cli.signals import INTERRUPTED, sigterm_interrupts
from cfrc_formats.atomic import PathLike
from cfrc_formats.errors import ArgumentError, CfrcError

# Unchecked by click, so that a missing file is an `io` error and not wrong usage.
PATH = click.Path(path_type=Path, readable=False)


class Output:
    """A command's two streams. Strings are never read as markup; see also `printable`."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.stdout, self.stderr = _console(sys.stdout), _console(sys.stderr)
        self.rank = 0  # under torchrun, the other ranks print nothing but their errors
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[count]}"),
            TimeElapsedColumn(),
            console=self.stderr,
            transient=True,
            refresh_per_second=5,
        )
        self._task: tuple[str, TaskID] | None = None

    def result(self, record: Mapping[str, Any], *for_people: RenderableType) -> None:
        """Print the command's one result: `record` with `--json`, else the rest."""
        self.say(*for_people)
        if self.as_json and not self.rank:
            click.echo(json.dumps(_jsonable(record), allow_nan=False), self.stdout.file)

    def say(self, *for_people: RenderableType) -> None:
        """Print on stdout, unless that is kept for JSON."""
        self.end_progress()
        for part in () if self.as_json or self.rank else for_people:
            self.stdout.print(part, soft_wrap=isinstance(part, str))

    def notice(self, text: str, style: str | None = None) -> None:
        """Tell the user something, on stderr."""
        if not self.rank:
            self.stderr.print(_printable_lines(text), style=style, soft_wrap=True)

    def progress(self, task: str, done: int, total: int | None) -> None:
        """A `Progress` callback, which draws a bar if stderr is a terminal."""
        if self.rank or not self.stderr.is_interactive:
            return
        count = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
        if self._task is None or self._task[0] != task:
            if self._task:
                self._bar.remove_task(self._task[1])
            self._task = task, self._bar.add_task(printable(task), total=total, count=count)
            self._bar.start()
        self._bar.update(self._task[1], completed=done, total=total, count=count)

    def end_progress(self) -> None:
        if self._task:
            self._bar.stop()
            self._bar.remove_task(self._task[1])
            self._task = None

    def error(self, refusal: Mapping[str, str]) -> None:
        who = f"error on rank {self.rank}" if self.rank else "error"
        self.result({"error": refusal})
        message = f"{who}: {_printable_lines(refusal['message'])}"
        self.stderr.print(message, style="red", soft_wrap=True)


def command(function: Callable[..., None]) -> click.Command:
    """Use in place of `click.command()`. The function gets an `Output`, then its parameters."""

    @functools.wraps(function)
    def run(as_json: bool, **parameters: Any) -> None:
        output = Output(as_json)
        try:
            # Whatever a user's game prints must not mix with the result.
            with _notices(output), redirect_stdout(sys.stderr), sigterm_interrupts():
                try:
                    function(output, **parameters)
                finally:
                    output.end_progress()
        except KeyboardInterrupt:
            output.notice("Interrupted.")
            sys.exit(INTERRUPTED)
        except Exception as error:
            if (reason := refusal(error)) is None:
                raise
            output.error(reason)
            sys.exit(1)

    made = click.command(function.__name__.replace("_", "-"))(run)
    made.params.append(
        click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object on stdout.")
    )
    return made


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


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """Before any work, refuse outputs that cannot be written, or would replace another file."""
    taken = {_identity(Path(path)): path for path in inputs}
    for path in filter(None, outputs):
        if (identity := _identity(Path(path))) in taken:
            raise ArgumentError(f"writing {path} would overwrite {taken[identity]}")
        taken[identity] = path
        _check_writable(Path(path))


def printable(text: object) -> str:
    """Users' text on one line, with control characters spelled out so that none can act."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def facts(rows: Mapping[str, object]) -> Table:
    """Names beside their values."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for name, value in rows.items():
        table.add_row(printable(name), printable(value))
    return table


def _check_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is not a regular file")
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _identity(path: Path) -> object:
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _console(stream: Any) -> Console:
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def _jsonable(value: Any) -> Any:
    """JSON has no such numbers, so NaN becomes null, and infinities "inf" and "-inf"."""
    if isinstance(value, np.ndarray | np.generic):
        return _jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {key: _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return str(value) if isinstance(value, Path) else value


class _NoticeHandler(logging.Handler):
    def __init__(self, output: Output) -> None:
        super().__init__()
        self._output = output

    def emit(self, record: logging.LogRecord) -> None:
        self._output.notice(record.getMessage())


@contextmanager
def _notices(output: Output) -> Iterator[None]:
    def warn(message: Warning | str, *_: Any, **__: Any) -> None:
        output.notice(f"warning: {' '.join(str(message).split())}", "yellow")

    logger, handler = logging.getLogger("cfrc"), _NoticeHandler(output)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = warn
            yield
    finally:
        logger.removeHandler(handler)
