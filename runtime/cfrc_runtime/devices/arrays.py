"""The few operations that NumPy and torch spell differently. Indices are of the first axis."""

from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from cfrc_formats.base import Array
from cfrc_formats.base.runs import sums

if TYPE_CHECKING:
    from cfrc_runtime.devices.device import Device

Buffer = Any  # a NumPy array, a GpuArray or a torch tensor


class Library:
    """NumPy. Only `zeros` and `totals` take arrays of several axes."""

    module: ModuleType = np

    def __init__(self, dtype: str | None = None) -> None:
        self._dtype = dtype

    def convert(self, array: Array) -> Buffer:
        """Floats take this library's type, if it has one."""
        wanted = self._dtype is not None and array.dtype.kind == "f"
        return array.astype(self._dtype, copy=False) if wanted else array

    def view(self, device: "Device", buffer: Buffer) -> Buffer:
        """A device's buffer, to read."""
        return device.get(buffer)

    def store(self, device: "Device", buffer: Buffer, values: Buffer) -> None:
        device.put(buffer, values)

    def literal(self, number: float) -> Buffer:
        return np.array(number)

    def zeros(self, length: int, like: Buffer) -> Buffer:
        return np.zeros((length, *like.shape[1:]), self._dtype)

    def totals(self, values: Buffer, owner: Buffer, owners: int) -> Buffer:
        return sums(owner, values, owners)

    def largest(self, values: Buffer, owner: Buffer, owners: int) -> Buffer:
        np.maximum.at(most := np.full(owners, -np.inf), owner, values)
        return most

    def add_at(self, target: Buffer, index: Buffer, values: Buffer) -> None:
        np.add.at(target, index, values)


class Torch(Library):
    def __init__(self, device: str, dtype: str = "float64") -> None:
        import torch

        self.module = torch
        self._device, self._real = device, getattr(torch, dtype)
        self._literals = cache(lambda n: torch.tensor(n, dtype=self._real, device=device))

    def convert(self, array: Array) -> Buffer:
        """Integers become indices, and floats this library's type."""
        kind = {"i": self.module.int64, "f": self._real}.get(array.dtype.kind)
        return self.module.tensor(array, dtype=kind, device=self._device)

    def view(self, device: "Device", buffer: Buffer) -> Buffer:
        return self.module.as_tensor(device.shared(buffer))

    def store(self, device: "Device", buffer: Buffer, values: Buffer) -> None:
        self.view(device, buffer).copy_(values)

    def literal(self, number: float) -> Buffer:
        return self._literals(number)

    def zeros(self, length: int, like: Buffer) -> Buffer:
        return like.new_zeros(length, *like.shape[1:])

    def totals(self, values: Buffer, owner: Buffer, owners: int) -> Buffer:
        return self.zeros(owners, values).index_add_(0, owner, values)

    def largest(self, values: Buffer, owner: Buffer, owners: int) -> Buffer:
        index = owner.reshape(-1, *[1] * (values.ndim - 1)).expand_as(values)
        return (self.zeros(owners, values) - np.inf).scatter_reduce_(0, index, values, "amax")

    def add_at(self, target: Buffer, index: Buffer, values: Buffer) -> None:
        target.index_add_(0, index, values)


def on_host(values: Buffer) -> Buffer:
    """A torch tensor as a NumPy array, wherever it is; anything else as it is."""
    return values.detach().cpu().double().numpy() if hasattr(values, "detach") else values
