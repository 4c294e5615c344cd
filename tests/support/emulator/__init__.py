"""Run the GPU engines, kernels included, on a CPU: see cuda.hpp."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from cfrc_runtime.devices.cuda import buffers, driver, gpu
from support.emulator.libcuda import EmulatedDriver

HEADER = Path(__file__).with_name("cuda.hpp")
ENTRY_POINT = """
extern "C" int launch(void (*kernel)(Arguments), const Arguments* arguments, int blocks,
                      int threads, int shared_bytes, int together) {
  return emulator::launch(kernel, arguments, blocks, threads, shared_bytes, together);
}
extern "C" int argument_bytes() { return sizeof(Arguments); }
"""


@cache
def _library(source):
    """Its path, which the emulated driver takes for machine code."""
    text = HEADER.read_text() + source + ENTRY_POINT
    folder = Path(__file__).with_name("__pycache__")
    library = folder / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.so"
    if not library.exists():
        folder.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            built = Path(scratch, "kernels.so")
            flags = ["-std=c++17", "-O1", "-fno-strict-aliasing", "-shared", "-fPIC", "-w"]
            command = ["g++", *flags, "-x", "c++", "-", "-o", built]
            subprocess.run(command, input=text.encode(), check=True)
            os.replace(built, library)  # noqa: PTH105 (test processes may race)
    return bytes(library)


def emulate_gpu(monkeypatch, multiprocessors=4, shared_bytes=227 * 1024, **properties):
    """From now on, `device="cuda"` gives the fused engine an emulated GPU. Returns its driver."""
    if not shutil.which("g++"):
        pytest.skip("emulating a GPU needs g++")
    emulated = EmulatedDriver(multiprocessors, shared_bytes, **properties)
    monkeypatch.setattr(driver, "load_driver", lambda: driver.Driver(emulated.functions()))
    monkeypatch.setattr(driver, "contexts", {})
    monkeypatch.setattr(gpu, "cached_machine_code", lambda source, *_, **__: _library(source))
    monkeypatch.setattr(gpu, "Gpu", _EmulatedGpu)
    monkeypatch.setattr(buffers.GpuArray, "tensor", _host_tensor)
    return emulated


class _EmulatedGpu(gpu.Gpu):
    def __init__(self, name):
        super().__init__(name)
        self.name = "cpu"  # where torch finds its memory


def _host_tensor(buffer):
    import torch

    described = SimpleNamespace(__array_interface__=buffer.__cuda_array_interface__, keeps=buffer)
    if not buffer.nbytes:
        described = np.zeros(buffer.shape, buffer.dtype)
    return torch.from_numpy(np.asarray(described))


def force_gpu_shape(monkeypatch, blocks, warps, terms_per_lane):
    """Make trees run in this many resident blocks, or stream if that is 0. Batches get one."""
    from cfrc_runtime.tree.gpu import shape as gpu_shape

    def candidates(forest, turns, instances, multiprocessors):
        most = blocks if instances == 1 and not forest.has_products else 1
        yield gpu_shape.GpuShape(min(blocks, most), warps, terms_per_lane)
        yield gpu_shape.STREAMING

    monkeypatch.setattr(gpu_shape, "candidate_shapes", candidates)
