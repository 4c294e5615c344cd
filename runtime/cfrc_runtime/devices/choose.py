"""Find a GPU, or say why none can be used."""

import importlib.util
import os
import sys

from cfrc_formats import DeviceError
from cfrc_runtime.devices.device import Device, Host


def open_device(name: str, processes: int = 1) -> Device:
    """`processes` share the host's memory."""
    if name == "cpu":
        return Host(processes)
    from cfrc_runtime.devices.cuda import gpu

    return gpu.Gpu(name)


def has_gpu() -> bool:
    if importlib.util.find_spec("torch") is None:
        return False
    import torch

    return torch.cuda.is_available()


def gpu_has_started() -> bool:
    return "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()


def gpu_named(wanted: str, distributed: bool) -> str:
    """`cuda:N`. A rank that has not chosen its GPU takes that of its local rank."""
    require_torch("a GPU")
    import torch

    if not (torch.cuda.is_available() or torch.version.cuda):
        raise DeviceError(
            f"CUDA is not available: torch {torch.__version__} is a CPU-only build; uninstall it, "
            "and install a CUDA build as https://pytorch.org/get-started/locally/ says"
        )
    if not torch.cuda.is_available():
        raise DeviceError(
            f"CUDA is not available: torch {torch.__version__} finds no GPU, "
            f"or no driver for CUDA {torch.version.cuda}"
        )
    gpus, local_rank = torch.cuda.device_count(), int(os.environ.get("LOCAL_RANK", 0))
    index = int(wanted.partition(":")[2] or torch.cuda.current_device())
    if wanted == "cuda" and distributed:
        index = index or local_rank % gpus
    if index >= gpus:
        raise DeviceError(f"there is no {wanted}: torch sees {gpus} GPU(s)")
    return f"cuda:{index}"


def require_torch(user: str) -> None:
    if importlib.util.find_spec("torch") is None:
        raise DeviceError(
            f'{user} needs torch, which `pip install ".[gpu]"` in the cfrc checkout installs'
        )
