"""The processes that share one solve, on `torch.distributed`."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import partial

import numpy as np

from cfrc_formats.base import ArgumentError, Array, DeviceError
from cfrc_formats.container.section import LazyArray
from cfrc_runtime.devices.arrays import Buffer

State = Mapping[str, LazyArray]  # named as in `cfrc_formats.solution`

_DONE, _FAILED = -1, -2  # what rank 0 asks for in place of a piece
_LISTENING = -3, -3, -3  # below any request


class Ranks:
    """Wraps the default process group. `Ranks()` is one process alone, and needs no torch."""

    def __init__(self, distributed: bool = False) -> None:
        self.distributed, self.rank, self.count = distributed, 0, 1
        self.on_this_host, self.device = 1, "cpu"  # the device is the one that the group suits
        if distributed:
            import torch.distributed as group

            if not group.is_initialized():
                raise DeviceError("call torch.distributed.init_process_group before the solver")
            self.rank, self.count = group.get_rank(), group.get_world_size()
            self.on_this_host = int(os.environ.get("LOCAL_WORLD_SIZE", self.count))
            # The back end for each type of device, as in "cpu:gloo,cuda:nccl".
            self._backends = dict(pair.split(":") for pair in group.get_backend_config().split(","))
            if self._backends.get("cuda") not in (None, self._backends.get("cpu")):
                self.device = str(getattr(group.group.WORLD, "bound_device_id", None) or "cuda")

    def on(self, device: str) -> "Ranks":
        """These ranks, for a solver on that device."""
        ranks = copy(self)
        ranks.device = self.device if device == "cpu" else device
        return ranks

    def require_deals(self, streets: int) -> None:
        if self.count > 1 and streets < 2:
            raise ArgumentError(
                "only a turn or flop spot, or a whole game with betting after a deal, can be "
                "sharded: ranks share dealt cards"
            )

    def share(self, items: int) -> range:
        """This rank's part of `range(items)`."""
        return range(items * self.rank // self.count, items * (self.rank + 1) // self.count)

    def add_up(self, buffer: Buffer) -> None:
        """Replace a buffer with its sum over the ranks, in place."""
        self._reduce(buffer, "SUM")

    def largest(self, *numbers: float) -> list[float]:
        """So that all ranks take the same decision, whatever their clocks and signals say."""
        if not self.distributed:
            return list(numbers)
        buffer = np.array(numbers, np.float64)
        self._reduce(buffer, "MAX")
        return list(buffer.tolist())

    def collect(self, state: State, consume: Callable[[State], None]) -> None:
        """Let rank 0 read the whole state a piece at a time. Each rank's is 0 outside its share."""
        names = sorted(state)

        def fetch(part: int, first: int, end: int) -> Array:
            self.largest(part, first, end)
            return self._summed(state[names[part]], first, end)

        if not self.distributed:
            consume(state)
        elif self.rank == 0:
            whole = {
                name: LazyArray(state[name].dtype, state[name].shape, partial(fetch, part))
                for part, name in enumerate(names)
            }
            try:
                consume(whole)
            except (OSError, ArgumentError):
                self.largest(_FAILED, 0, 0)  # or the others would wait for the next request
                raise
            self.largest(_DONE, 0, 0)
        else:
            while (request := list(map(int, self.largest(*_LISTENING))))[0] >= 0:
                self._summed(state[names[request[0]]], *request[1:])
            if request[0] == _FAILED:
                raise OSError("rank 0 could not write the solved pack")

    def _summed(self, part: LazyArray, first: int, end: int) -> Array:
        piece = np.array(part.read(first, end))
        self.add_up(piece)
        return piece

    def _reduce(self, buffer: Buffer, operation: str) -> None:
        if not self.distributed:
            return
        import torch
        import torch.distributed as group

        tensor = torch.from_numpy(buffer) if isinstance(buffer, np.ndarray) else buffer.tensor()
        carrier = "cpu" if "cpu" in self._backends else self.device
        carried = tensor if tensor.device.type in self._backends else tensor.to(carrier)
        with contact(self.rank):
            group.all_reduce(carried, getattr(group.ReduceOp, operation))
        if carried is not tensor:
            tensor.copy_(carried)


@contextmanager
def contact(rank: int) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DeviceError(f"rank {rank} lost contact with another rank: {error}") from None
