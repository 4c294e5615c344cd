"""The hardware and software behind a row. Nothing here names a host or a path."""

import platform
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from cfrc_formats.base import usable_cores

_PACKAGES = ("cfrc", "numpy", "numba", "torch", "cuda-bindings", "open_spiel", "LiteEFG")


def environment(device: str) -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    record = {
        "cpu": model[1] if model else platform.processor() or platform.machine(),
        "cores": usable_cores(),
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
