"""A CUDA device as the fused engines use it: torch's buffers and stream, and our own kernels."""

import ctypes
import gc
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfrc_formats.base import Array, DeviceError, Record
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.nvrtc import cached_machine_code, checked, import_bindings
from cfrc_runtime.devices.cuda.source import KernelFiles


class Shape(Record):
    blocks: int
    threads: int
    shared_bytes: int = 0
    cooperative: bool = False  # the blocks wait for one another, so all must run at once
    chained: bool = False  # the kernel calls `wait_for_previous_kernel`


class Launch(Record):
    """A kernel with its arguments, whose scalar fields may be changed between calls."""

    arguments: ctypes.Structure
    start: Callable[[], None]
    buffers: Mapping[str, Buffer]  # held, so that the arguments' pointers stay valid


class Gpu:
    def __init__(self, name: str) -> None:
        self.name = self.owner = name
        properties: Any = torch.cuda.get_device_properties(name)
        self.multiprocessors: int = properties.multi_processor_count
        self.shared_bytes: int = properties.shared_memory_per_block_optin
        self._architecture: int = 10 * properties.major + properties.minor
        built_for = (int(arch.split("_")[1].rstrip("af")) for arch in torch.cuda.get_arch_list())
        if self._architecture < (oldest := min(built_for, default=0)):
            raise DeviceError(
                f"the {properties.name} is an sm_{self._architecture}, and torch "
                f"{torch.__version__} starts at sm_{oldest}: a build for an older CUDA may have it"
            )

    def free_bytes(self) -> int:
        cached = torch.cuda.memory_reserved(self.name) - torch.cuda.memory_allocated(self.name)
        return torch.cuda.mem_get_info(self.name)[0] + cached

    def zeros(self, shape: tuple[int, ...], dtype: str) -> Tensor:
        return torch.zeros(shape, dtype=getattr(torch, dtype), device=self.name)

    def host_zeros(self, shape: tuple[int, ...], dtype: str) -> Tensor:
        """Host memory that kernels can write. For a few numbers, that beats a copy."""
        return torch.zeros(shape, dtype=getattr(torch, dtype), pin_memory=self.name != "cpu")

    def upload(self, array: Array, dtype: str) -> Tensor:
        return torch.from_numpy(np.array(array, dtype, order="C")).to(self.name)

    def put(self, buffer: Tensor, array: Array) -> None:
        dtype = str(buffer.dtype).removeprefix("torch.")
        buffer.copy_(torch.from_numpy(np.require(array, dtype, ["C", "W"])))

    def get(self, buffer: Tensor) -> Array:
        return buffer.cpu().numpy()

    def shared(self, buffer: Tensor) -> Tensor:
        return buffer

    def kernels(self, files: KernelFiles, source: str) -> "Kernels":
        index = torch.device(self.name).index
        return _load(files, source, index, self._architecture, self.shared_bytes)

    def record(self, work: Callable[[], None]) -> Callable[[], None]:
        """A call that does `work`'s launches again, as one graph."""
        return capture(work, torch.device(self.name)).replay

    def wait(self) -> None:
        torch.cuda.current_stream(self.name).synchronize()


class Kernels(Record):
    """An engine's kernels, loaded together, as none can be while a graph is being recorded."""

    files: KernelFiles
    functions: Mapping[str, Any]
    index: int  # of the device
    architecture: int

    def prepare(self, kernel: str, shape: Shape, values: Mapping[str, Buffer]) -> Launch:
        arguments = self.files.pack(values)
        start = self._starter(kernel, shape, arguments) if shape.blocks else lambda: None
        return Launch(arguments, start, values)

    def _starter(
        self, kernel: str, shape: Shape, arguments: ctypes.Structure
    ) -> Callable[[], None]:
        driver, function, index = import_bindings().driver, self.functions[kernel], self.index
        config = driver.CUlaunchConfig()
        config.gridDimX, config.blockDimX = shape.blocks, shape.threads
        config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1
        config.sharedMemBytes = shape.shared_bytes
        attribute, names = driver.CUlaunchAttribute(), driver.CUlaunchAttributeID
        if shape.cooperative:
            attribute.id = names.CU_LAUNCH_ATTRIBUTE_COOPERATIVE
            attribute.value.cooperative = 1
        else:
            attribute.id = names.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
            attribute.value.programmaticStreamSerializationAllowed = 1
        if shape.cooperative or (shape.chained and self.architecture >= 90):
            config.attrs, config.numAttrs = [attribute], 1
        parameters = ctypes.c_void_p(ctypes.addressof(arguments))

        def start() -> None:
            with torch.cuda.device(index):
                config.hStream = driver.CUstream(torch.cuda.current_stream(index).cuda_stream)
                checked(driver.cuLaunchKernelEx(config, function, ctypes.addressof(parameters), 0))

        return start


@cache
def _load(
    files: KernelFiles, source: str, index: int, architecture: int, shared_bytes: int
) -> Kernels:
    driver, code = import_bindings().driver, cached_machine_code(source, architecture)
    limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    functions = {}
    with torch.cuda.device(index):
        torch.cuda.synchronize()  # makes torch's context current on this thread
        module = checked(driver.cuModuleLoadData(code))
        for kernel in files.kernels:
            functions[kernel] = checked(driver.cuModuleGetFunction(module, kernel.encode()))
            checked(driver.cuFuncSetAttribute(functions[kernel], limit, shared_bytes))
    return Kernels(files, functions, index, architecture)


def capture(work: Callable[[], None], device: torch.device) -> torch.cuda.CUDAGraph:
    """Record what `work` launches, without running it."""
    graph, collecting = torch.cuda.CUDAGraph(), gc.isenabled()
    torch.cuda.synchronize(device)
    gc.disable()  # freeing an old graph in the middle of a capture would spoil it
    try:
        # Unlike `torch.cuda.graph`, this puts the old stream back even if the capture fails.
        with torch.cuda.stream(torch.cuda.Stream(device)):  # type: ignore[no-untyped-call]
            graph.capture_begin(capture_error_mode="thread_local")
            try:
                work()
            finally:
                graph.capture_end()
    finally:
        if collecting:
            gc.enable()
    return graph
