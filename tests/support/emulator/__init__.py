"""Run the GPU engines, kernels included, on a CPU: see cuda.hpp."""

import ctypes
import hashlib
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

HEADER = Path(__file__).with_name("cuda.hpp")
ENTRY_POINT = """
extern "C" int launch(void (*kernel)(Arguments), const Arguments* arguments, int blocks,
                      int threads, int shared_bytes, int together) {
  return emulator::launch(kernel, arguments, blocks, threads, shared_bytes, together);
}
"""


@cache
def _library(source):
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
    return ctypes.CDLL(str(library))


def emulate_gpu(monkeypatch, multiprocessors=4, shared_bytes=227 * 1024):
    """From now on, `device="cuda"` gives the fused engine an emulated GPU."""
    pytest.importorskip("torch")
    if not shutil.which("g++"):
        pytest.skip("emulating a GPU needs g++")
    from cfrc_runtime.devices import choose
    from cfrc_runtime.devices.cuda import gpu

    class EmulatedGpu(gpu.Gpu):
        def __init__(self, name):
            self.name, self.owner, self.multiprocessors = "cpu", name, multiprocessors
            self.shared_bytes = shared_bytes

        def free_bytes(self):
            return 2**32

        def record(self, work):
            return work

        def wait(self):
            pass

        def kernels(self, files, source):
            return EmulatedKernels(files, _library(source), 0, 0)

    class EmulatedKernels(gpu.Kernels):
        def _starter(self, kernel, shape, arguments):
            assert shape.threads % 32 == 0 and shape.threads <= 1024
            assert shape.shared_bytes <= shared_bytes
            assert not shape.cooperative or shape.blocks <= multiprocessors
            library = self.functions
            sizes = shape.blocks, shape.threads, shape.shared_bytes, int(shape.cooperative)

            def start():
                finished = library.launch(library[kernel], ctypes.byref(arguments), *sizes)
                assert finished, f"{kernel} deadlocked"

            return start

    monkeypatch.setattr(gpu, "Gpu", EmulatedGpu)
    monkeypatch.setattr(choose, "gpu_named", lambda wanted, distributed: "cuda:0")


def force_gpu_shape(monkeypatch, blocks, warps, terms_per_lane):
    """Make trees run in this many resident blocks, or stream if that is 0. Batches get one."""
    from cfrc_runtime.tree.gpu import shape as gpu_shape

    def candidates(forest, turns, instances, multiprocessors):
        most = blocks if instances == 1 else 1
        yield gpu_shape.GpuShape(min(blocks, most), warps, terms_per_lane)
        yield gpu_shape.STREAMING

    monkeypatch.setattr(gpu_shape, "candidate_shapes", candidates)
