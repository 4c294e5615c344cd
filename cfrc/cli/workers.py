"""Processes that work for a command, which alone takes signals and speaks to the user."""

import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from cfrc.cli.common import Output, notices
from cfrc.cli.signals import handling_stops

_START_METHOD = "spawn"  # neither CUDA nor threads survive a fork


class Notice(NamedTuple):
    """What a worker sends, among its results, for `Output.notice`."""

    text: str
    style: str | None


class _Relay(Output):
    def __init__(self, pipe: Connection) -> None:
        super().__init__(as_json=True)
        self._pipe = pipe

    def tell(self, text: str, style: str | None = None) -> None:
        self._pipe.send(Notice(text, style))

    def progress(self, task: str, done: int, total: int | None) -> None:
        pass


def context() -> Any:
    """What makes the locks and values that workers share."""
    return multiprocessing.get_context(_START_METHOD)


def start_worker(work: Callable[..., None], *arguments: object) -> tuple[Connection, Any]:
    """Our end of its pipe, and its process. `work` gets the other end, an Output, and the rest."""
    ours, theirs = context().Pipe()
    worker = context().Process(target=_run, args=(work, theirs, arguments))
    with theirs, handling_stops(signal.SIG_IGN):  # which the worker inherits
        worker.start()
    return ours, worker


def _run(work: Callable[..., None], pipe: Connection, arguments: tuple[object, ...]) -> None:
    with suppress(ConnectionError), notices(output := _Relay(pipe)):  # the parent is gone
        work(pipe, output, *arguments)
