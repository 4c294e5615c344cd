"""Where an engine keeps its buffers, and the plan that it allocates them from."""

import math
from collections import Counter
from typing import NamedTuple, Protocol

import numpy as np

from cfrc_formats.base import Array, GameError, Record, free_host_bytes, size_text
from cfrc_runtime.devices.arrays import Buffer

_CACHE_LINE = 64


class Device(Protocol):
    name: str  # as torch has it
    owner: str  # of the memory, for messages

    def free_bytes(self) -> int: ...

    def zeros(self, shape: tuple[int, ...], dtype: str) -> Buffer: ...

    def upload(self, array: Array, dtype: str) -> Buffer: ...

    def put(self, buffer: Buffer, array: Array) -> None: ...

    def get(self, buffer: Buffer) -> Array: ...

    def shared(self, buffer: Buffer) -> Buffer:
        """The same memory as something that can compute: a NumPy array, or a tensor on a GPU."""


class Host:
    name = "cpu"

    def __init__(self, processes: int = 1) -> None:
        self._processes = processes
        self.owner = "the host" if processes == 1 else "each rank's share of the host"

    def free_bytes(self) -> int:
        return free_host_bytes() // self._processes

    def zeros(self, shape: tuple[int, ...], dtype: str) -> Array:
        """They start on a cache line, so that no vector straddles two."""
        size = Blank(shape, dtype).size
        raw = np.zeros(size + _CACHE_LINE, np.uint8)
        return raw[-raw.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)

    def upload(self, array: Array, dtype: str) -> Array:
        self.put(buffer := self.zeros(array.shape, dtype), array)
        return buffer

    def put(self, buffer: Buffer, array: Array) -> None:
        self.get(buffer)[...] = array

    def get(self, buffer: Buffer) -> Array:
        return np.asarray(buffer)

    shared = get


class Blank(NamedTuple):
    """A buffer that starts as zeros."""

    shape: tuple[int, ...]
    dtype: str

    @property
    def size(self) -> int:
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize


class MemoryPlan(Record):
    blanks: dict[str, Blank]  # the parts of one buffer are named `buffer.part`
    tables: int = 0  # bytes of what a schedule adds: indices, coefficients and temporaries

    @property
    def total(self) -> int:
        return sum(self.itemised().values())

    def itemised(self) -> dict[str, int]:
        sizes = Counter(tables=self.tables)
        for name, blank in self.blanks.items():
            sizes[name.partition(".")[0]] += blank.size
        return dict(+sizes)

    def enforce(self, device: Device) -> "MemoryPlan":
        if self.total > (free := device.free_bytes()):
            raise GameError(
                f"solving this game needs {size_text(self.total)} ({self.total:,} bytes), "
                f"and {device.owner} has {size_text(free)} free ({free:,} bytes)",
                "too-large",
            )
        return self

    def allocate(self, device: Device) -> dict[str, Buffer]:
        return {name: device.zeros(*blank) for name, blank in self.blanks.items()}
