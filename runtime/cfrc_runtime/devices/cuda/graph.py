"""Record GPU work as a CUDA graph."""

import gc
from collections.abc import Callable

import torch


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
