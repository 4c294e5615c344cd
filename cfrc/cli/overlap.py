"""Keep a GPU busy over a list: while one job iterates, the next ones start and the last saves.

The jobs run in processes, since threads would spend the GPU's time waiting for the interpreter.
"""

import multiprocessing
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, cast

from cfrc.cli.common import Output
from cfrc.cli.signals import handling_stops, stop_requests
from cfrc.cli.workers import Notice, context, start_worker
from cfrc_formats.base import DeviceError
from cfrc_runtime.devices.choose import start_gpu

Stop = Callable[[], bool]
Row = dict[str, Any]
Attempt = Callable[[Row, Output, "Turns"], None]  # which fills the row

_AT_ONCE = 4  # a flop's work on the host takes about twice as long as its iterations
_POLL_SECONDS = 0.05


class Turns:
    """What a job waits for. This one runs alone, and waits for nothing."""

    def room(self, needed: Callable[[], int]) -> AbstractContextManager[object]:
        """Held while the job has a solver of so many bytes."""
        return nullcontext()

    def iterating(self) -> AbstractContextManager[object]:
        return nullcontext()

    def stops(self) -> AbstractContextManager[Stop]:
        return stop_requests()


class _SharedTurns(Turns):
    """One job iterates at a time, so that its seconds and its time limit are its own.

    Solvers together take at most `most` bytes, and a larger one runs alone. Every wait looks up
    now and then, as the process that it waits for may have been killed.
    """

    def __init__(self, context: Any, most: int) -> None:
        self._device, self._counts, self._most = context.Lock(), context.Lock(), most
        self._taken, self._claimed, self._ended = (context.RawValue("q") for _ in range(3))

    def end(self, *_: object) -> None:
        self._ended.value = 1

    def has_ended(self) -> bool:
        parent = multiprocessing.parent_process()
        return bool(self._ended.value or (parent and not parent.is_alive()))

    def claim(self) -> int:
        """The number of the next job."""
        with self._holding(self._counts):
            self._claimed.value += 1
            return int(self._claimed.value) - 1

    @contextmanager
    def room(self, needed: Callable[[], int]) -> Iterator[None]:
        size = needed()
        while not self._take(size):
            time.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            with suppress(KeyboardInterrupt):
                self._take(-size)

    def iterating(self) -> AbstractContextManager[object]:
        return self._holding(self._device)

    def stops(self) -> AbstractContextManager[Stop]:
        return nullcontext(self.has_ended)

    def _take(self, size: int) -> bool:
        with self._holding(self._counts):
            fits = size < 0 or not self._taken.value or self._taken.value + size <= self._most
            self._taken.value += size * fits
            return bool(fits)

    @contextmanager
    def _holding(self, lock: Any) -> Iterator[None]:
        while not lock.acquire(timeout=_POLL_SECONDS):
            self._check_stop()
        try:
            self._check_stop()
            yield
        finally:
            lock.release()

    def _check_stop(self) -> None:
        if self.has_ended():
            raise KeyboardInterrupt


def overlap(
    attempts: Sequence[Attempt], device: str, most: int, output: Output
) -> Generator[tuple[int, Row], None, None]:
    """Each job's number and row, as it is finished. However this ends, no job runs on."""
    turns, workers = _SharedTurns(context(), most), dict[Connection, Any]()
    with handling_stops(turns.end), ExitStack() as cleanup:
        for _ in attempts[:_AT_ONCE]:
            pipe, worker = start_worker(_work, attempts, turns, device)
            workers[pipe] = worker
            for step in (worker.join, pipe.close, turns.end):
                cleanup.callback(step)
        yield from _listen(workers, turns, output)
        if turns.has_ended():
            raise KeyboardInterrupt


def _listen(
    workers: dict[Connection, Any], turns: _SharedTurns, output: Output
) -> Iterator[tuple[int, Row]]:
    status = 0
    while workers:
        for receiver in cast(list[Connection], wait(list(workers), _POLL_SECONDS)):
            try:
                message = receiver.recv()
            except (EOFError, OSError):
                (worker := workers.pop(receiver)).join()
                if status := status or worker.exitcode:
                    turns.end()
                continue
            if isinstance(message, Notice):
                output.notice(*message)
            else:
                yield message
    if status:
        raise DeviceError(f"a process that solved ended with status {status}; run this again")


def _work(
    out: Connection, output: Output, attempts: Sequence[Attempt], turns: _SharedTurns, device: str
) -> None:
    with handling_stops(turns.end), suppress(KeyboardInterrupt):
        start_gpu(device)
        while (number := turns.claim()) < len(attempts):
            row: Row = {}
            try:
                attempts[number](row, output, turns)
            finally:
                if row:
                    out.send((number, row))
