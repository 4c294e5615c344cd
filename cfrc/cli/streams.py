"""Standard output and error. Text that goes to a file or a pipe does not wait to import Rich."""

import io
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.progress import Progress
    from rich.table import Table

_FORCING_STYLES = {"FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"}  # variables that Rich reads


class Facts:
    """Names beside their values."""

    def __init__(self, rows: list[tuple[str, str]]) -> None:
        self._rows = rows

    def __str__(self) -> str:
        width = max((len(name) for name, _ in self._rows), default=0)
        return "\n".join(f"{name:{width}}  {value}" for name, value in self._rows)

    def __rich__(self) -> "Table":
        from rich.table import Table

        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold", no_wrap=True)
        table.add_column(overflow="fold")
        for row in self._rows:
            table.add_row(*row)
        return table


class Stream:
    def __init__(self, stream: Any, *, dispensable: bool) -> None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        self.file: Any = _Dispensable(stream) if dispensable else stream
        self.is_styled = stream.isatty() or not _FORCING_STYLES.isdisjoint(os.environ)

    @cached_property
    def console(self) -> "Console":
        from rich.console import Console

        return Console(file=self.file, markup=False, emoji=False, highlight=False)

    @property
    def width(self) -> int:
        return self.console.width

    def make_room(self, table: "Table") -> None:
        """Folded numbers are unreadable, so let these rows run past the terminal's edge."""
        roomy = self.console.options.update_width(2**16)
        self.console.width = max(self.width, self.console.measure(table, options=roomy).maximum)

    def print(self, part: "RenderableType", style: str | None = None) -> None:
        if isinstance(part, str | Facts) and not self.is_styled:
            print(part, file=self.file, flush=True)
        else:
            self.console.print(part, style=style, soft_wrap=isinstance(part, str))

    def progress_bar(self) -> "Progress":
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        return Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[count]}"),
            TimeElapsedColumn(),
            console=self.console,
            transient=True,
            refresh_per_second=5,
        )


class _Dispensable:
    """A stream that falls silent once its terminal or reader has gone, so that work gets saved."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> None:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())

    def flush(self) -> None:
        """`write` has."""
