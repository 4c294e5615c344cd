"""The hardware and software behind a row. Nothing here names a host or a path."""

import os
import platform
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

_PACKAGES = ("cfrc", "numpy", "numba", "torch", "cuda-bindings", "open_spiel", "LiteEFG")


def environment(device: str) -> dict[str, Any]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    record = {
        "cpu": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "gpu": None,
        "cuda": None,
        "python": platform.python_version(),
    }
    if device == "cuda":
        import torch

        record |= {"gpu": torch.cuda.get_device_name(), "cuda": torch.version.cuda}
    for name in _PACKAGES:
        record[name] = next((found.version for found in distributions(name=name)), None)
    return record
