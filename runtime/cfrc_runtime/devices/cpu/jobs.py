"""Get a function's machine code: from the cache, from Numba, or by way of another process."""

import atexit
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from cfrc_formats.base import deferred, usable_cores
from cfrc_runtime.devices.cache import cache_path, read_cached, write_cached
from cfrc_runtime.devices.cpu.identity import surroundings
from cfrc_runtime.devices.cpu.signatures import Kind

_LONGEST_WAIT = 120  # seconds, for a process that may have been stopped

compiler = deferred("cfrc_runtime.devices.cpu.compiler")
_left_for_exit: dict["Job", None] = {}


class Job(NamedTuple):
    function: Any  # a `Compiled`
    kind: Kind  # of its arguments

    @property
    def path(self) -> Path:
        python = self.function.python
        identity = python.__module__, python.__qualname__, surroundings(python.__module__)
        return cache_path(repr((identity, self.kind)), for_cpu=True)

    @property
    def name(self) -> str:
        """Of its entry in the object code."""
        return f"cfrc_{self.path.stem}"

    def is_done(self) -> bool:
        return os.access(self.path, os.R_OK)

    def machine_code(self) -> bytes:
        if code := read_cached(path := self.path):
            return code
        with _alone(path.with_suffix(".lock")):  # whoever holds it is compiling just this
            if not (code := read_cached(path)):
                write_cached(path, code := compiler.object_code(*self, self.name))
        return code


def start_now(jobs: Sequence[Job]) -> None:
    """On the other cores. Should that fail, this process compiles each when it comes to it."""
    processes = min(len(jobs), usable_cores() - 1)
    for first in range(processes):
        _start(jobs[first::processes], idly=False)


def start_at_exit(job: Job) -> None:
    """For the sake of later runs."""
    if not _left_for_exit:
        atexit.register(lambda: _start(list(_left_for_exit), idly=True))
    _left_for_exit[job] = None


def _start(jobs: Sequence[Job], idly: bool) -> None:
    import subprocess
    import tempfile

    with suppress(OSError, pickle.PicklingError), tempfile.TemporaryFile() as orders:
        folder = jobs[0].path.parent.absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if getattr(sys, "frozen", False) or not os.access(folder, os.W_OK):
            return
        pickle.dump((jobs, idly), orders)
        orders.seek(0)
        imports = os.pathsep.join(str(Path(each).absolute()) for each in sys.path)
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _work; _work()"],
            stdin=orders,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder.anchor,
            env=os.environ | {"PYTHONPATH": imports, "NUMBA_CACHE_DIR": str(folder)},
            # Out of Ctrl-C's reach. A session of its own would get a full share of the processor.
            process_group=0 if idly and sys.platform != "win32" else None,
        )
        process.returncode = 0  # nobody waits for it, so Python need not warn that it still runs


def _work() -> None:
    """It stops if the cache is removed meanwhile."""
    jobs, idly = pickle.load(sys.stdin.buffer)
    folder = jobs[0].path.parent
    if idly and sys.platform != "win32":
        os.nice(19)
    with _alone(folder / "idle.lock") if idly else ExitStack():
        for job in jobs:
            if folder.is_dir():
                job.machine_code()


@contextmanager
def _alone(lock: Path) -> Iterator[None]:
    """A lock that only saves work, and so is done without where it cannot be had."""
    import filelock

    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):
            held.enter_context(filelock.FileLock(lock, _LONGEST_WAIT))
        yield
