"""The hardware and software behind a row. Nothing here names a host or a path."""

import platform
import re
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from cfrc_formats.base import usable_cores
from cfrc_runtime.devices.cuda.driver import context_of, load_driver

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
        gpu = context_of(0)
        version = load_driver().number("cuDriverGetVersion")
        record |= {"gpu": gpu.model, "cuda": f"{version // 1000}.{version % 1000 // 10}"}
    for name in _PACKAGES:
        record[name] = next((found.version for found in distributions(name=name)), None)
    return record
