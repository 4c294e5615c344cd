"""A CUDA driver in Python, over the host's memory. It refuses what the real one would."""

import ctypes
import threading
from ctypes import c_int, c_size_t, c_void_p

import numpy as np

from cfrc_runtime.devices.cuda.driver import CU, SIGNATURES, LaunchConfig

ERRORS = {2: b"CUDA_ERROR_OUT_OF_MEMORY", 200: b"CUDA_ERROR_INVALID_IMAGE"}


def _give(address, value, kind=c_void_p):
    kind.from_address(address).value = value


class EmulatedDriver:
    """Work runs at once, unless its stream is being recorded. A module is a library's path."""

    def __init__(self, multiprocessors, shared_bytes, architecture=90, memory=2**32, gpus=1):
        self.attributes = {
            CU.DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: multiprocessors,
            CU.DEVICE_ATTRIBUTE_COMPUTE_MODE: 0,
            CU.DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: architecture // 10,
            CU.DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: architecture % 10,
            CU.DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: shared_bytes,
            CU.DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: shared_bytes + 1024,
        }
        self.memory, self.gpus = memory, gpus
        self.allocations, self.pinned = {}, {}  # arrays, by address
        self._objects, self._recordings, self._thread = [None], {}, threading.local()

    def functions(self):
        """Arguments are converted as they are for the real library."""
        return {name: self._through_c(name) for name in SIGNATURES}

    def _through_c(self, name):
        needs_context = not name.startswith(("cuInit", "cuGetError", "cuDevice", "cuCtx"))

        def call(*arguments):
            assert not needs_context or getattr(self._thread, "depth", 0), "no current context"
            converted = []
            receive = ctypes.CFUNCTYPE(None, *SIGNATURES[name])(lambda *got: converted.extend(got))
            receive(*arguments)
            return getattr(self, name.removesuffix("_v2"))(*converted) or 0

        return call

    def _handle(self, thing):
        self._objects.append(thing)
        return len(self._objects) - 1

    def _run(self, stream, work):
        self._recordings[stream].append(work) if stream in self._recordings else work()

    def _not_recording(self):
        assert not getattr(self._thread, "records", False), "this call would spoil a recording"

    def _allocate(self, table, address, size):
        self._not_recording()
        assert size > 0
        raw = np.empty(size + 256, np.uint8)
        raw[:4096] = raw[-4096:] = 0xFF  # new memory is not clean
        start = -(-raw.ctypes.data // 256) * 256
        table[start] = raw[start - raw.ctypes.data :][:size]
        _give(address, start)

    @property
    def used(self):
        return sum(map(len, list(self.allocations.values())))

    def cuInit(self, flags):
        pass

    def cuGetErrorName(self, status, text):
        _give(text, ERRORS[status], ctypes.c_char_p)

    def cuDriverGetVersion(self, version):
        _give(version, 13020, c_int)

    def cuDeviceGetCount(self, count):
        _give(count, self.gpus, c_int)

    def cuDeviceGet(self, device, index):
        _give(device, index, c_int)

    def cuDeviceGetName(self, text, size, device):
        ctypes.memmove(text, b"emulator\0", 9)

    def cuDeviceGetAttribute(self, value, which, device):
        _give(value, self.attributes[which], c_int)

    def cuDevicePrimaryCtxRetain(self, context, device):
        _give(context, device + 1)

    def cuCtxPushCurrent(self, context):
        self._thread.depth = getattr(self._thread, "depth", 0) + 1

    def cuCtxPopCurrent(self, context):
        self._thread.depth -= 1

    def cuMemGetInfo(self, free, total):
        _give(free, self.memory - self.used, c_size_t)

    def cuMemAlloc(self, address, size):
        return (
            2 if self.used + size > self.memory else self._allocate(self.allocations, address, size)
        )

    def cuMemFree(self, address):
        self._not_recording()
        del self.allocations[address]

    def cuMemHostAlloc(self, address, size, flags):
        self._allocate(self.pinned, address, size)

    def cuMemFreeHost(self, address):
        del self.pinned[address]

    def cuMemcpyAsync(self, target, source, size, stream):
        self._run(stream, lambda: ctypes.memmove(target, source, size))

    def cuMemsetD8Async(self, target, byte, count, stream):
        self._run(stream, lambda: ctypes.memset(target, byte, count))

    def cuMemsetD32Async(self, target, word, count, stream):
        assert target % 4 == 0
        self._run(
            stream, lambda: ctypes.memmove(target, bytes(ctypes.c_uint(word)) * count, 4 * count)
        )

    def cuModuleLoadData(self, module, code):
        self._not_recording()
        try:
            return _give(module, self._handle(ctypes.CDLL(ctypes.string_at(code).decode())))
        except OSError:
            return 200

    def cuModuleGetFunction(self, function, module, name):
        library = self._objects[module]
        _give(function, self._handle((library, library[name.decode()])))

    def cuFuncSetAttribute(self, function, which, value):
        assert value <= self.attributes[CU.DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN]

    def cuLaunchKernelEx(self, config, function, parameters, extra):
        config, (library, kernel) = LaunchConfig.from_address(config), self._objects[function]
        blocks, threads, has = config.grid[0], config.block[0], self.attributes
        attributes = [each.id for each in config.attributes[: config.attribute_count]]
        together = CU.LAUNCH_ATTRIBUTE_COOPERATIVE in attributes
        assert blocks and threads % 32 == 0 and 0 < threads <= 1024
        assert config.shared_bytes <= has[CU.DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN]
        assert not together or blocks <= has[CU.DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT]
        arguments = ctypes.string_at(
            c_void_p.from_address(parameters).value, library.argument_bytes()
        )
        sizes = blocks, threads, config.shared_bytes, int(together)

        def launch():
            assert library.launch(kernel, arguments, *sizes), f"{kernel.__name__} deadlocked"

        self._run(config.stream, launch)

    def cuStreamCreate(self, stream, flags):
        _give(stream, self._handle(None))

    def cuStreamDestroy(self, stream):
        pass

    def cuStreamSynchronize(self, stream):
        self._not_recording()

    def cuStreamBeginCapture(self, stream, mode):
        assert stream, "the default stream cannot be recorded"
        self._recordings[stream], self._thread.records = [], True

    def cuStreamEndCapture(self, stream, graph):
        self._thread.records = False
        _give(graph, self._handle(self._recordings.pop(stream)))

    def cuGraphInstantiateWithFlags(self, runnable, graph, flags):
        _give(runnable, self._handle(self._objects[graph]))

    def cuGraphLaunch(self, runnable, stream):
        self._not_recording()
        for work in self._objects[runnable]:
            work()

    def cuGraphDestroy(self, graph):
        self._objects[graph] = None

    cuGraphExecDestroy = cuGraphDestroy
