"""The hardware and software behind a row. Nothing here names a host or a path."""

import platform
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import psutil

_PACKAGES = ("cfrc", "numpy", "numba", "torch", "cuda-bindings", "open_spiel", "LiteEFG")


def environment(device: str) -> dict[str, Any]:
    cpuinfo, process = Path("/proc/cpuinfo"), psutil.Process()
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    has_affinity = hasattr(process, "cpu_affinity")  # macOS has none
    record = {
        "cpu": model[1] if model else platform.processor() or platform.machine(),
        "cores": len(process.cpu_affinity()) if has_affinity else psutil.cpu_count(),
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
