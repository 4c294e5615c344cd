"""A CUDA device as the fused engines use it: buffers, kernels and graphs, with no torch."""

import ctypes
import gc
from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from cfrc_formats.base import Array, DeviceError, GameError, Record
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.choose import torch_on_gpu
from cfrc_runtime.devices.cuda.buffers import GpuArray, PinnedArray
from cfrc_runtime.devices.cuda.driver import CU, Context, LaunchAttribute, LaunchConfig, context_of
from cfrc_runtime.devices.cuda.nvrtc import cached_machine_code
from cfrc_runtime.devices.cuda.source import KernelFiles
from cfrc_runtime.devices.cuda.stream import Resource, Stream
from cfrc_runtime.devices.device import Blank

_ALIGNMENT = 512
_SLAB_BYTES = 2**21  # small buffers share an allocation of this size, as each one takes time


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
        self._context = context = context_of(int(name.partition(":")[2]))
        self._stream = Stream(context)
        self._slab: Resource | None = None
        self._slab_used = 0
        self.model = context.model
        self.multiprocessors = context.attribute(CU.DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        self.shared_bytes = context.attribute(CU.DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
        self.shared_bytes_per_multiprocessor = context.attribute(
            CU.DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
        )
        major = context.attribute(CU.DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        minor = context.attribute(CU.DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        self.architecture = 10 * major + minor

    def free_bytes(self) -> int:
        """With what torch holds and does not use."""
        free, total = ctypes.c_size_t(), ctypes.c_size_t()
        self._context.call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
        if cuda := torch_on_gpu():
            free.value += cuda.memory_reserved(self.name) - cuda.memory_allocated(self.name)
        return free.value

    def zeros(self, shape: tuple[int, ...], dtype: str) -> GpuArray:
        buffer = self._empty(shape, dtype)
        buffer[...] = 0
        return buffer

    def host_zeros(self, shape: tuple[int, ...], dtype: str) -> PinnedArray:
        """Host memory that kernels can write. For a few numbers, that beats a copy."""
        address = self._context.make("cuMemHostAlloc", max(Blank(shape, dtype).size, 1), 0)
        memory = Resource(self._context, address, "cuMemFreeHost")
        buffer = PinnedArray(self._stream, memory, 0, shape, np.dtype(dtype))
        buffer.numpy()[...] = 0
        return buffer

    def upload(self, array: Array, dtype: str) -> GpuArray:
        self.put(buffer := self._empty(array.shape, dtype), array)
        return buffer

    def put(self, buffer: GpuArray, array: Array) -> None:
        array = array if np.shape(array) == buffer.shape else np.broadcast_to(array, buffer.shape)
        items = np.ascontiguousarray(array, buffer.dtype)
        self._copy(buffer.data_ptr(), items.ctypes.data, buffer.nbytes)

    def get(self, buffer: GpuArray) -> Array:
        array = np.empty(buffer.shape, buffer.dtype)
        self._copy(array.ctypes.data, buffer.data_ptr(), buffer.nbytes)
        return array

    def shared(self, buffer: GpuArray) -> Buffer:
        return buffer.tensor()

    def kernels(self, files: KernelFiles, source: str) -> "Kernels":
        functions = _load(self._context, files, source, self.architecture, self.shared_bytes)
        return Kernels(files, functions, self._stream, self.architecture)

    def record(self, work: Callable[[], None]) -> Callable[[], None]:
        """A call that does `work`'s launches, fills and copies, as one graph. None runs now."""
        return self._stream.record(work)

    def between_graphs(self, call: Callable[[], None]) -> None:
        """Make the call now; or in a recording, end a graph here, and make it at each replay."""
        self._stream.between_graphs(call)

    def wait(self) -> None:
        self._stream.wait()

    def _copy(self, target: int, source: int, size: int) -> None:
        if size:
            self._stream.add("cuMemcpyAsync", target, source, size)
        self.wait()

    def _empty(self, shape: tuple[int, ...], dtype: str) -> GpuArray:
        shape = tuple(map(int, shape))
        size = -(-Blank(shape, dtype).size // _ALIGNMENT) * _ALIGNMENT
        if size > _SLAB_BYTES // 2:
            return GpuArray(self._stream, self._allocate(size), 0, shape, np.dtype(dtype))
        if self._slab is None or self._slab_used + size > _SLAB_BYTES:
            self._slab, self._slab_used = self._allocate(_SLAB_BYTES), 0
        self._slab_used += size
        return GpuArray(self._stream, self._slab, self._slab_used - size, shape, np.dtype(dtype))

    def _allocate(self, size: int) -> Resource:
        try:
            address = self._context.make("cuMemAlloc_v2", size)
        except GameError:  # forgotten solvers, or torch's cache, may hold what is lacking
            gc.collect()
            if cuda := torch_on_gpu():
                cuda.empty_cache()
            address = self._context.make("cuMemAlloc_v2", size)
        return Resource(self._context, address, "cuMemFree_v2")


class Kernels(Record):
    """An engine's kernels, loaded together, as none can be while a graph is being recorded."""

    files: KernelFiles
    functions: Mapping[str, int]
    stream: Stream
    architecture: int

    def prepare(self, kernel: str, shape: Shape, values: Mapping[str, Buffer]) -> Launch:
        arguments, function, stream = self.files.pack(values), self.functions[kernel], self.stream
        config = LaunchConfig((shape.blocks, 1, 1), (shape.threads, 1, 1), shape.shared_bytes)
        if shape.cooperative or (shape.chained and self.architecture >= 90):
            chained = CU.LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION
            which = CU.LAUNCH_ATTRIBUTE_COOPERATIVE if shape.cooperative else chained
            config.attributes = ctypes.pointer(LaunchAttribute(which, (1,)))
            config.attribute_count = 1
        parameters = ctypes.pointer(ctypes.pointer(arguments))

        def start() -> None:
            if shape.blocks:
                config.stream = stream.handle
                stream.context.call(
                    "cuLaunchKernelEx", ctypes.byref(config), function, parameters, 0
                )

        return Launch(arguments, start, values)


@cache
def _load(
    context: Context, files: KernelFiles, source: str, architecture: int, shared_bytes: int
) -> dict[str, int]:
    code = cached_machine_code(source, architecture)
    try:
        module = context.make("cuModuleLoadData", code)
    except DeviceError:  # the cache may date from an NVRTC that is too new for this driver
        code = cached_machine_code(source, architecture, afresh=True)
        try:
            module = context.make("cuModuleLoadData", code)
        except DeviceError as error:
            raise DeviceError(f"{error}: the driver may be for an older CUDA than NVRTC") from None
    functions = {k: context.make("cuModuleGetFunction", module, k.encode()) for k in files.kernels}
    for function in functions.values():
        limit = CU.FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        context.call("cuFuncSetAttribute", function, limit, shared_bytes)
    return functions
