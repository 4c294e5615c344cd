"""Keep a GPU busy over a list: while one job iterates, the next ones start and the last saves."""

import gc
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext

from cfrc.cli.signals import stop_requests
from cfrc_runtime.devices.choose import gpu_named, open_device
from cfrc_runtime.devices.cuda.stream import use_own_stream

Stop = Callable[[], bool]

_AT_ONCE = 4  # a flop's work on the host takes about twice as long as its iterations
_SWITCH_SECONDS = 1e-4  # how long the thread that feeds the GPU may wait for the interpreter
_POLL_SECONDS = 0.2  # on Windows, a wait hears no signal


class Turns:
    """What a job waits for. This one runs alone, on the main thread, and waits for nothing."""

    def room(self, needed: Callable[[], int]) -> AbstractContextManager[object]:
        """Held while the job has a solver of so many bytes."""
        return nullcontext()

    def iterating(self) -> AbstractContextManager[object]:
        return nullcontext()

    def stops(self) -> AbstractContextManager[Stop]:
        return stop_requests()


class _SharedTurns(Turns):
    """One job iterates at a time, so that its seconds and its time limit are its own.

    Solvers together take at most half of the free memory, and a larger one runs alone. So no job
    gets a narrower storage or another device for the others' sake.
    """

    def __init__(self, device: str, stop: Stop) -> None:
        self._stop, self._device = stop, threading.Lock()
        self._freed, self._taken = threading.Condition(), 0
        self._most = open_device(gpu_named(device, distributed=False)).free_bytes() // 2

    @contextmanager
    def room(self, needed: Callable[[], int]) -> Iterator[None]:
        size = needed()
        with self._freed:
            self._freed.wait_for(lambda: not self._taken or self._taken + size <= self._most)
            self._check_stop()
            self._taken += size
        try:
            yield
        finally:
            with self._freed:
                self._taken -= size
                self._freed.notify_all()

    @contextmanager
    def iterating(self) -> Iterator[None]:
        with self._device:
            self._check_stop()
            yield

    def stops(self) -> AbstractContextManager[Stop]:
        return nullcontext(self._stop)

    def _check_stop(self) -> None:
        if self._stop():
            raise KeyboardInterrupt


def overlapped(jobs: Iterable[Callable[[Turns], None]], device: str) -> Generator[None, None, None]:
    """Yields as each job is done, in order. However it ends, no job is still running then."""
    ended = threading.Event()
    with (
        stop_requests() as asked,
        _responsive(),
        ThreadPoolExecutor(_AT_ONCE, initializer=use_own_stream) as pool,
    ):
        turns = _SharedTurns(device, lambda: asked() or ended.is_set())
        try:
            for future in [pool.submit(job, turns) for job in jobs]:
                while not wait([future], _POLL_SECONDS).done:
                    pass
                yield future.result()
                if asked():
                    raise KeyboardInterrupt
        finally:
            ended.set()
            pool.shutdown(cancel_futures=True)


@contextmanager
def _responsive() -> Iterator[None]:
    """No thread holds the interpreter for long, nor does a collection, with less to look at."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.collect()
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(before)
