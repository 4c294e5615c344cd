"""Arrays in a GPU's memory. They can be cut, filled and copied; kernels or torch do the rest."""

import ctypes
import math
from collections.abc import Iterator
from types import EllipsisType
from typing import Any, Self

import numpy as np

from cfrc_formats.base import Array, Record
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.choose import require_torch
from cfrc_runtime.devices.cuda.stream import Resource, Stream

Index = int | slice | EllipsisType  # of the first axis
_NO_BYTES = np.dtype([])


class GpuArray(Record):
    """Always contiguous, in C order."""

    stream: Stream
    memory: Resource  # which it lies in
    offset: int  # in bytes
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def data_ptr(self) -> int:
        return self.memory.handle + self.offset

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: Index) -> Self:
        if index is ...:
            return self
        rows, row = range(len(self))[index], self.shape[1:]
        if isinstance(rows, range) and rows.step != 1:
            raise IndexError("a slice of a GPU's array cannot skip rows")
        first, shape = (rows.start, (len(rows), *row)) if isinstance(rows, range) else (rows, row)
        skipped = first * math.prod(row) * self.dtype.itemsize
        return type(self)(self.stream, self.memory, self.offset + skipped, shape, self.dtype)

    def __setitem__(self, index: Index, source: "GpuArray | float") -> None:
        """A graph can record this. A number is 0, or the items have 32 bits."""
        target = self[index]
        address, size = target.data_ptr(), target.nbytes
        if isinstance(source, GpuArray):
            if (source.shape, source.dtype) != (target.shape, target.dtype):
                raise ValueError(f"cannot copy {source} to {target}")
            if size:
                self.stream.add("cuMemcpyAsync", address, source.data_ptr(), size)
        elif size and source == 0:
            self.stream.add("cuMemsetD8Async", address, 0, size)
        elif size:
            bits = np.array(source, self.dtype).view(np.uint32).item()
            self.stream.add("cuMemsetD32Async", address, bits, size // 4)

    def __repr__(self) -> str:
        return f"<GpuArray of {self.dtype}, {self.shape}>"

    def reshape(self, *shape: Any) -> Self:
        like = np.empty(self.shape, _NO_BYTES).reshape(*shape)
        return type(self)(self.stream, self.memory, self.offset, like.shape, self.dtype)

    def tensor(self) -> Buffer:
        """The same memory. From now on, the engine's work joins torch's current stream."""
        name = f"cuda:{self.stream.context.index}"
        require_torch("a tensor", name)
        import torch

        self.stream.move_to(torch.cuda.current_stream(name).cuda_stream)
        return torch.as_tensor(self, device=name)

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        data = self.data_ptr() if self.nbytes else 0, False
        return {"shape": self.shape, "typestr": self.dtype.str, "data": data, "version": 2}


class PinnedArray(GpuArray):
    """In the host's memory, where a GPU can reach it."""

    def numpy(self) -> Array:
        raw: Any = (ctypes.c_char * self.nbytes).from_address(self.data_ptr())
        raw.memory = self.memory  # so that the result keeps it
        return np.frombuffer(raw, self.dtype).reshape(self.shape)
