"""Run a command in a process of its own, as a user would, and read its JSON."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from cfrc_formats import CfrcError, DeviceError

_LOOPBACK = "127.0.0.1"
_SECONDS_BETWEEN_SAMPLES = 0.005


class Run(NamedTuple):
    status: int
    printed: str
    notices: str
    seconds: float
    peak_resident_bytes: int  # sampled, as no portable call gives the peak itself


class Answer(NamedTuple):
    record: dict[str, Any]
    run: Run


def ask_cfrc(command: str, *words: object, **variables: str) -> Answer:
    return ask_python("-m", "cfrc", command, "--json", *words, **variables)


def ask_two_ranks(module: str, *words: object) -> Answer:
    with socket.create_server((_LOOPBACK, 0)) as free:
        place = f"--master-addr={_LOOPBACK}", f"--master-port={free.getsockname()[1]}"
    interfaces = psutil.net_if_addrs().items()
    loopback = next(name for name, own in interfaces if _LOOPBACK in (a.address for a in own))
    torchrun = "-m", "torch.distributed.run", "--nproc-per-node=2", *place
    return ask_python(*torchrun, "-m", module, "--json", *words, GLOO_SOCKET_IFNAME=loopback)


def ask_python(*words: object, **variables: str) -> Answer:
    """A child's refusal is raised here."""
    run = run_python(*words, **variables)
    # Gloo prints its own lines on stdout.
    records = [json.loads(line) for line in run.printed.splitlines() if line.startswith('{"')]
    if not records:
        raise DeviceError(f"a child process ended with {run.status}: {run.notices[-2000:]}")
    if refusal := records[-1].get("error"):
        error = CfrcError(refusal["message"])
        error.kind = refusal["kind"]
        raise error
    return Answer(records[-1], run)


def run_python(*words: object, **variables: str) -> Run:
    start = time.perf_counter()
    with psutil.Popen(
        [sys.executable, *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="backslashreplace",
        env=os.environ | variables,
    ) as child:
        peak, streams = 0, None
        try:
            while streams is None:
                with suppress(psutil.Error):
                    peak = max(peak, child.memory_info().rss)
                with suppress(subprocess.TimeoutExpired):
                    streams = child.communicate(timeout=_SECONDS_BETWEEN_SAMPLES)
            seconds = time.perf_counter() - start
        finally:
            with suppress(psutil.NoSuchProcess):
                child.terminate()  # not a kill, which would leave torchrun's ranks running
    printed, notices = streams
    return Run(child.returncode, printed, notices, seconds, peak)
