"""The calls of the CUDA driver that cfrc makes.

They go through ctypes, so that a GPU starts in the background while Python goes on: importing
cuda-bindings would hold the interpreter for longer than many solves take.
"""

import ctypes
import sys
from collections.abc import Callable, Mapping
from ctypes import c_int, c_size_t, c_ubyte, c_uint, c_uint64, c_void_p
from enum import IntEnum
from functools import cache
from typing import Any

from cfrc_formats.base import DeviceError, GameError

# As in cuda.h. Handles and addresses, of the host or of a device, are all pointers.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "cuInit": (c_uint,),
    "cuDriverGetVersion": (c_void_p,),
    "cuGetErrorName": (c_int, c_void_p),
    "cuDeviceGetCount": (c_void_p,),
    "cuDeviceGet": (c_void_p, c_int),
    "cuDeviceGetName": (c_void_p, c_int, c_int),
    "cuDeviceGetAttribute": (c_void_p, c_int, c_int),
    "cuDevicePrimaryCtxRetain": (c_void_p, c_int),
    "cuCtxPushCurrent_v2": (c_void_p,),
    "cuCtxPopCurrent_v2": (c_void_p,),
    "cuMemGetInfo_v2": (c_void_p, c_void_p),
    "cuMemAlloc_v2": (c_void_p, c_size_t),
    "cuMemFree_v2": (c_void_p,),
    "cuMemHostAlloc": (c_void_p, c_size_t, c_uint),
    "cuMemFreeHost": (c_void_p,),
    "cuMemcpyAsync": (c_void_p, c_void_p, c_size_t, c_void_p),
    "cuMemsetD8Async": (c_void_p, c_ubyte, c_size_t, c_void_p),
    "cuMemsetD32Async": (c_void_p, c_uint, c_size_t, c_void_p),
    "cuModuleLoadData": (c_void_p, c_void_p),
    "cuModuleGetFunction": (c_void_p, c_void_p, ctypes.c_char_p),
    "cuFuncSetAttribute": (c_void_p, c_int, c_int),
    "cuLaunchKernelEx": (c_void_p, c_void_p, c_void_p, c_void_p),
    "cuStreamCreate": (c_void_p, c_uint),
    "cuStreamDestroy_v2": (c_void_p,),
    "cuStreamSynchronize": (c_void_p,),
    "cuStreamBeginCapture_v2": (c_void_p, c_int),
    "cuStreamEndCapture": (c_void_p, c_void_p),
    "cuGraphInstantiateWithFlags": (c_void_p, c_void_p, c_uint64),
    "cuGraphDestroy": (c_void_p,),
    "cuGraphLaunch": (c_void_p, c_void_p),
    "cuGraphExecDestroy": (c_void_p,),
}


class CU(IntEnum):
    """As in cuda.h, where each name starts with CU_."""

    DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16
    DEVICE_ATTRIBUTE_COMPUTE_MODE = 20
    DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75
    DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76
    DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81
    DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97
    FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
    LAUNCH_ATTRIBUTE_COOPERATIVE = 2
    LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6
    STREAM_NON_BLOCKING = 1
    STREAM_CAPTURE_MODE_THREAD_LOCAL = 1


class LaunchAttribute(ctypes.Structure):
    _fields_ = (("id", c_int), ("value", c_uint64 * 8))


class LaunchConfig(ctypes.Structure):
    _fields_ = (
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("shared_bytes", c_uint),
        ("stream", c_void_p),
        ("attributes", ctypes.POINTER(LaunchAttribute)),
        ("attribute_count", c_uint),
    )


class Driver:
    def __init__(self, functions: Mapping[str, Callable[..., int]]) -> None:
        self._functions = functions
        if status := functions["cuInit"](0):
            raise DeviceError(f"CUDA is not available: the driver reports {self._name(status)}")
        self.gpus = self.number("cuDeviceGetCount")

    def call(self, name: str, *arguments: object) -> None:
        if status := self._functions[name](*arguments):
            failure = f"{name} failed with {self._name(status)}"
            if failure.endswith("OUT_OF_MEMORY"):
                raise GameError(f"the GPU is out of memory: {failure}", "too-large")
            raise DeviceError(failure)

    def number(self, name: str, *arguments: object) -> int:
        self.call(name, ctypes.byref(answer := c_int()), *arguments)
        return answer.value

    def _name(self, status: int) -> str:
        self._functions["cuGetErrorName"](status, ctypes.byref(text := ctypes.c_char_p()))
        return text.value.decode() if text.value else f"CUDA's error {status}"


@cache
def load_driver() -> Driver:
    try:
        library = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        functions = {
            name: ctypes.CFUNCTYPE(c_int, *parameters)((name, library))
            for name, parameters in SIGNATURES.items()
        }
    except OSError:
        raise DeviceError("CUDA is not available: no NVIDIA driver is installed") from None
    except AttributeError:
        raise DeviceError("CUDA is not available: the NVIDIA driver predates CUDA 12") from None
    return Driver(functions)


class Context:
    """A GPU's primary context, which is also torch's. It stays until the process ends."""

    def __init__(self, driver: Driver, index: int) -> None:
        self._driver, self.index, self._handle = driver, index, c_void_p()
        self._device = driver.number("cuDeviceGet", index)
        driver.call("cuDevicePrimaryCtxRetain", ctypes.byref(self._handle), self._device)

    @property
    def model(self) -> str:
        text = ctypes.create_string_buffer(256)
        self._driver.call("cuDeviceGetName", text, len(text), self._device)
        return text.value.decode()

    def attribute(self, which: CU) -> int:
        return self._driver.number("cuDeviceGetAttribute", which, self._device)

    def call(self, name: str, *arguments: object) -> None:
        """From any thread, whose current GPU stays what it was."""
        self._driver.call("cuCtxPushCurrent_v2", self._handle)
        try:
            self._driver.call(name, *arguments)
        finally:
            self._driver.call("cuCtxPopCurrent_v2", ctypes.byref(c_void_p()))

    def make(self, name: str, *arguments: object) -> int:
        """The handle or address that a call writes to its first parameter."""
        self.call(name, ctypes.byref(made := c_void_p()), *arguments)
        return made.value or 0


contexts: dict[int, Context] = {}  # those that have started, by the GPU's index


def context_of(index: int) -> Context:
    """Of two threads that ask at once, the driver makes the second wait."""
    if index not in contexts:
        contexts.setdefault(index, Context(load_driver(), index))
    return contexts[index]
