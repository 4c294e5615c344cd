"""Run one of this package's commands, and read its row."""

import json
import os
import socket
import subprocess
import sys

from cfrc.bench.study import Row
from cfrc_formats.errors import CfrcError, DeviceError

_LOOPBACK = "127.0.0.1"


def ask_child(name: str, words: list[str], ranks: int | None = None) -> Row:
    """With `ranks`, under torchrun. A child's refusal is raised here."""
    launcher = _torchrun(ranks) if ranks else []
    with subprocess.Popen(
        [sys.executable, *launcher, "-m", f"cfrc.bench.children.{name}", "--json", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="backslashreplace",
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
    ) as child:
        try:
            printed, complaints = child.communicate()
        finally:
            child.terminate()  # not a kill, which would leave torchrun's ranks running
    # Gloo prints its own lines on stdout.
    rows: list[Row] = [json.loads(line) for line in printed.splitlines() if line.startswith('{"')]
    if not rows:
        raise DeviceError(f"a child process ended with {child.returncode}: {complaints[-2000:]}")
    if refusal := rows[-1].get("error"):
        error = CfrcError(refusal["message"])
        error.kind = refusal["kind"]
        raise error
    return rows[-1]


def _torchrun(ranks: int) -> list[str]:
    with socket.create_server((_LOOPBACK, 0)) as free:
        place = f"--master-addr={_LOOPBACK}", f"--master-port={free.getsockname()[1]}"
    return ["-m", "torch.distributed.run", f"--nproc-per-node={ranks}", *place]
