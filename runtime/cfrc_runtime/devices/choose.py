"""Find a GPU, or say why none can be used."""

import importlib.util
import os
import re
import sys
import threading
from contextlib import suppress
from typing import Any

from cfrc_formats.base import ArgumentError, CfrcError, DeviceError
from cfrc_runtime.devices.cuda import driver
from cfrc_runtime.devices.device import Device, Host


def open_device(name: str, processes: int = 1) -> Device:
    """`processes` share the host's memory."""
    if name == "cpu":
        return Host(processes)
    from cfrc_runtime.devices.cuda import gpu

    return gpu.Gpu(name)


def check_device(name: object) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(name)):
        raise ArgumentError(f"device is auto, cpu, cuda or cuda:N, not {name!r}")
    return str(name)


def start_gpu(wanted: str) -> None:
    """Start `cuda` or `cuda:N` in the background. Whoever opens it waits, and hears of faults."""

    def start() -> None:
        with suppress(CfrcError, ValueError):
            if has_gpu():
                driver.context_of(int(gpu_named(wanted, False).partition(":")[2]))

    # An engine has one stream, and the driver's usual eight queues double a context's start.
    os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "1")
    threading.Thread(target=start, name="starting the GPU").start()


def shareable_bytes(name: str) -> int:
    """Those free for several processes at once: none of the host's, or of an exclusive GPU."""
    if name == "cpu":
        return 0
    context = driver.context_of(int(name.partition(":")[2]))
    is_exclusive = context.attribute(driver.CU.DEVICE_ATTRIBUTE_COMPUTE_MODE)
    return 0 if is_exclusive else open_device(name).free_bytes()


def has_gpu() -> bool:
    """Whether there is one, and either extra is installed, so that kernels can be compiled."""
    with suppress(CfrcError):
        return importlib.util.find_spec("cuda") is not None and driver.load_driver().gpus > 0
    return False


def gpu_has_started() -> bool:
    return bool(driver.contexts or torch_on_gpu())


def torch_on_gpu() -> Any:
    """`torch.cuda` if the program is using it, and else None."""
    cuda = getattr(sys.modules.get("torch"), "cuda", None)
    return cuda if cuda and cuda.is_initialized() else None


def gpu_named(wanted: str, distributed: bool) -> str:
    """`cuda:N`: by default torch's current GPU. A rank that chose none takes its local rank's."""
    gpus, cuda = driver.load_driver().gpus, torch_on_gpu()
    index = int(wanted.partition(":")[2] or (cuda.current_device() if cuda else 0))
    if wanted == "cuda" and distributed:
        index = index or int(os.environ.get("LOCAL_RANK", 0)) % gpus
    if index >= gpus:
        raise DeviceError(f"there is no {wanted}: the driver sees {gpus} GPU(s)")
    return f"cuda:{index}"


def require_torch(user: str, device: str) -> None:
    """A build of it that can compute on that device."""
    if importlib.util.find_spec("torch") is None:
        raise DeviceError(
            f'{user} needs torch, which `pip install ".[gpu]"` in the cfrc checkout installs'
        )
    if device == "cpu":
        return
    import torch

    if not torch.cuda.is_available():
        fault = f"finds no driver for CUDA {torch.version.cuda}"
        raise DeviceError(
            f"{user} on a GPU needs torch, and torch {torch.__version__} "
            f"{fault if torch.version.cuda else 'is a CPU-only build'}; uninstall it, and install "
            "a CUDA build as https://pytorch.org/get-started/locally/ says"
        )
    major, minor = torch.cuda.get_device_capability(device)
    built_for = (int(arch.split("_")[1].rstrip("af")) for arch in torch.cuda.get_arch_list())
    if 10 * major + minor < (oldest := min(built_for, default=0)):
        raise DeviceError(
            f"{device} is an sm_{major}{minor}, and torch {torch.__version__} starts at "
            f"sm_{oldest}: a build for an older CUDA may have it"
        )
