"""A CPU or a GPU whose buffers are torch's own, and so follow its streams."""

import numpy as np
import torch
from torch import Tensor

from cfrc_formats.base import Array
from cfrc_runtime.devices.device import Device


class TorchDevice:
    def __init__(self, device: Device) -> None:
        self.name, self.owner, self.free_bytes = device.name, device.owner, device.free_bytes

    def zeros(self, shape: tuple[int, ...], dtype: str) -> Tensor:
        return torch.zeros(shape, dtype=getattr(torch, dtype), device=self.name)

    def upload(self, array: Array, dtype: str) -> Tensor:
        return torch.tensor(np.asarray(array, dtype), device=self.name)

    def put(self, buffer: Tensor, array: Array) -> None:
        buffer.copy_(torch.from_numpy(np.require(array, requirements=["C", "W"])))

    def get(self, buffer: Tensor) -> Array:
        return buffer.cpu().numpy()

    def shared(self, buffer: Tensor) -> Tensor:
        return buffer
