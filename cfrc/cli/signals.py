"""Ctrl-C, SIGTERM and the loss of the terminal, which mean the same to every command."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

INTERRUPTED = 130  # the exit status
_STOPS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # the last is Windows' hang-up


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Only note the signals, however many, so that none cuts a save short."""
    received: list[int] = []
    with handling_stops(lambda number, _: received.append(number)):
        yield lambda: bool(received)


@contextmanager
def handling_stops(handler: Callable[[int, FrameType | None], object] | int) -> Iterator[None]:
    numbers = [number for number in signal.Signals if number.name in _STOPS]
    # Under nohup, the work must outlive its terminal.
    numbers = [n for n in numbers if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
