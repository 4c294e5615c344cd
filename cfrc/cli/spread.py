"""Map a function over a long list on every core.

No pool of the standard library would do: after Ctrl-C or a killed process, each can wait on.
"""

import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

from cfrc.cli.common import Output
from cfrc.cli.workers import Notice, start_worker
from cfrc_formats.base import DeviceError, free_host_bytes, usable_cores
from cfrc_runtime.poker.boards_report import Item, Result, in_threads

_FEWEST_ITEMS = 24  # fewer would not repay the start of processes
_ITEMS_EACH = 4  # at least
_PROCESS_BYTES = 2**28  # beside what a call takes
# Each process has one core, and threads that spin for work would take the others'.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def in_processes(
    output: Output, read: Callable[[Item], Result], items: Sequence[Item], most: int
) -> list[Result]:
    """Results, notices and the first error come in order. One call may take `most` bytes."""
    room = free_host_bytes() // (most + _PROCESS_BYTES)
    count = min(usable_cores(), len(items) // _ITEMS_EACH, room)
    if count < 2 or len(items) < _FEWEST_ITEMS:
        return in_threads(read, items, most)
    with ExitStack() as cleanup:
        pipes: list[Connection] = []
        with _environment(_ONE_THREAD):  # which workers inherit
            for _ in range(count):
                pipe, worker = start_worker(_work)
                pipes.append(cleanup.enter_context(pipe))
                cleanup.callback(worker.join)
                cleanup.callback(worker.kill)  # it only reads, so nothing is lost
        for number, pipe in enumerate(pipes):
            with _contact():
                pipe.send((read, items[number::count]))
        notice = cache(output.notice)  # once, however many workers give it
        return [_receive(pipes[number % count], notice) for number in range(len(items))]


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    added = {name: value for name, value in changes.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


@contextmanager
def _contact() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise DeviceError("a process that read packs ended early; run this again") from None


def _receive(pipe: Connection, notice: Callable[..., None]) -> Any:
    while True:
        with _contact():
            message = pipe.recv()
        if isinstance(message, Exception):
            raise message
        if not isinstance(message, Notice):
            return message
        notice(*message)


def _work(pipe: Connection, _: Output) -> None:
    try:
        read, items = pipe.recv()
    except EOFError:  # the parent is gone
        return
    for item in items:
        try:
            result = read(item)
        except Exception as error:
            error.add_note(traceback.format_exc())  # a pickle has no traceback
            result = error
        pipe.send(result)
