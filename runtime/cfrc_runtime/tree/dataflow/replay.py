"""Repeat an iteration as the paper does: warm up, capture a CUDA graph, and replay it."""

import warnings
from collections.abc import Callable

import torch

from cfrc_runtime.devices.cuda.stream import nothing_collected

WARM_UP_ITERATIONS = 3  # eager, and real: they count


class Replay:
    def __init__(
        self,
        iterate: Callable[[], None],
        buffers: Callable[[], list[torch.Tensor]],
        device: str,
        graph: bool,
    ) -> None:
        self.captures = graph and device.startswith("cuda")
        self.graph: torch.cuda.CUDAGraph | None = None
        self._iterate, self._buffers, self._device = iterate, buffers, torch.device(device)
        self._addresses: list[int] = []
        self._warmed = 0

    def run(self, count: int) -> None:
        if self.graph is not None and self._addresses != self._current_addresses():
            self.graph = None  # it would go on using the old memory
        for _ in range(count):
            if self.captures and self.graph is None and self._warmed >= WARM_UP_ITERATIONS:
                self._capture()
            if self.captures and self.graph is not None:
                self.graph.replay()
            else:
                self._iterate()
                self._warmed += 1
        if self._device.type == "cuda":
            torch.cuda.synchronize(self._device)

    def _capture(self) -> None:
        try:
            self.graph = _capture(self._iterate, self._device)
            self._addresses = self._current_addresses()
        except RuntimeError as error:
            # Capturing runs nothing, so no iteration is lost or half done.
            self.captures = False
            warnings.warn(f"CUDA graph capture failed; going on eagerly: {error}", stacklevel=2)

    def _current_addresses(self) -> list[int]:
        return [buffer.data_ptr() for buffer in self._buffers()]


def _capture(work: Callable[[], None], device: torch.device) -> torch.cuda.CUDAGraph:
    """Record what `work` launches, without running it."""
    graph = torch.cuda.CUDAGraph()
    torch.cuda.synchronize(device)
    # Unlike `torch.cuda.graph`, this puts the old stream back even if the capture fails.
    with nothing_collected(), torch.cuda.stream(torch.cuda.Stream(device)):  # type: ignore[no-untyped-call]
        graph.capture_begin(capture_error_mode="thread_local")
        try:
            work()
        finally:
            graph.capture_end()
    return graph
