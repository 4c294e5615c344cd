"""Ctrl-C and SIGTERM, which mean the same to every command."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

INTERRUPTED = 130  # the exit status


def sigterm_interrupts() -> AbstractContextManager[None]:
    """Raise KeyboardInterrupt on SIGTERM too, so that scratch files get removed."""
    return _handling(signal.default_int_handler, signal.SIGTERM)


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Only note the signals, however many, so that none cuts a save short."""
    received: list[int] = []
    with _handling(lambda number, _: received.append(number), signal.SIGINT, signal.SIGTERM):
        yield lambda: bool(received)


@contextmanager
def _handling(handler: Callable[[int, FrameType | None], object], *numbers: int) -> Iterator[None]:
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
