"""Processes beside the server, which do whatever takes long."""

import multiprocessing
import os
import signal
import sys
from multiprocessing.connection import wait
from threading import Thread

SPAWN = multiprocessing.get_context("spawn")  # a fork would copy the server's threads' locks
_NICENESS = 5


def stand_aside() -> None:
    """In such a process: let clicks go first, leave Ctrl-C to the server, and end with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(_NICENESS)
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        wait([parent.sentinel])
        os._exit(1)
