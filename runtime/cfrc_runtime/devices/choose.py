"""Pick a device and an engine, and refuse a game that will not fit before allocating for it."""

import importlib.util
import re
import sys

from cfrc_formats.contents import HoldemContents, TreeContents
from cfrc_formats.errors import ArgumentError, DeviceError
from cfrc_formats.memory import free_host_bytes
from cfrc_formats.summary import HoldemSummary, Summary
from cfrc_runtime.solve.engine import Engine
from cfrc_runtime.solve.memory_plan import MemoryPlan, plan_memory
from cfrc_runtime.solve.options import Method, Options
from cfrc_runtime.solve.ranks import Ranks

_INSTALL_TORCH = 'install torch, as `pip install ".[gpu]"` does in the cfrc checkout'
_GPU_START_SECONDS = 4.0  # importing torch and making a CUDA context
_TYPICAL_ITERATIONS = 500


def create_engine(
    contents: TreeContents | HoldemContents,
    method: Method,
    options: Options,
    instances: int,
    ranks: Ranks,
) -> Engine:
    summary, dataflow = contents.summary, options.get("engine") == "dataflow"
    if dataflow and isinstance(contents, HoldemContents):
        raise ArgumentError("the dataflow engine needs an explicit tree: compile with --expand")
    if dataflow and instances > 1:
        raise ArgumentError("a batch runs on the fused engine only")
    if ranks.count > 1 and not (isinstance(summary, HoldemSummary) and len(summary.boards) > 1):
        raise ArgumentError("only a turn or flop spot can be sharded, as ranks share dealt cards")
    device = choose_device(summary, options, instances, ranks)
    memory = memory_needed(summary, method, options, device, instances, ranks)
    if device == "cpu":
        owner = "the host" if ranks.on_this_host == 1 else "each rank's share of the host"
        memory.enforce(free_host_bytes() // ranks.on_this_host, owner)
    else:
        memory.enforce(_free_gpu_bytes(device), device)

    if isinstance(contents, HoldemContents):
        if device == "cpu":
            from cfrc_runtime.public.cpu.engine import CpuHoldemEngine

            return CpuHoldemEngine(
                contents.program, method, instances, ranks, options.get("threads")
            )
        from cfrc_runtime.devices.cuda.gpu import Gpu
        from cfrc_runtime.public.gpu.engine import GpuHoldemEngine

        return GpuHoldemEngine(contents.program, method, instances, ranks, Gpu(device))
    if dataflow:
        _require_torch("the dataflow engine")
        from cfrc_runtime.tree.dataflow.engine import DataflowEngine

        engine = DataflowEngine(contents, method, device, options.get("threads"))
        engine.use_graph(options.get("graph") is not False)
        return engine
    if device == "cpu":
        from cfrc_runtime.tree.cpu.engine import CpuTreeEngine

        return CpuTreeEngine(contents, method, options.get("threads"))
    from cfrc_runtime.devices.cuda.gpu import Gpu
    from cfrc_runtime.tree.gpu.engine import GpuTreeEngine

    return GpuTreeEngine(contents, method, Gpu(device))


def memory_needed(
    summary: Summary, method: Method, options: Options, device: str, instances: int, ranks: Ranks
) -> MemoryPlan:
    dealt = summary.boards[1] if isinstance(summary, HoldemSummary) and ranks.count > 1 else 1
    return plan_memory(
        summary,
        engine=options.get("engine") or "fused",
        on_gpu=device != "cpu",
        dtype=method.dtype,
        instances=instances,
        stores_strategy=method.stores_strategy,
        share=len(ranks.share(dealt)) / dealt,
    )


def choose_device(summary: Summary, options: Options, instances: int, ranks: Ranks) -> str:
    """`cpu`, or `cuda:N`. By itself it takes a GPU only if that would repay starting it."""
    wanted = str(options.get("device") or "auto")
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", wanted):
        raise ArgumentError(f"device is auto, cpu, cuda or cuda:N, not {wanted!r}")
    if wanted == "auto" and ranks.distributed:
        wanted = "cuda" if ranks.backend == "nccl" else "cpu"
    elif wanted == "auto":
        on_cpu, on_gpu = (iteration_seconds(summary, gpu, instances) for gpu in (False, True))
        if options.get("engine") == "dataflow":
            on_cpu, on_gpu = 100 * on_cpu, 50 * on_gpu
        saved = (on_cpu - on_gpu) * (options.get("planned_iterations") or _TYPICAL_ITERATIONS)
        torch = sys.modules.get("torch")
        started = torch is not None and torch.cuda.is_initialized()
        wanted = (
            "cuda" if saved > (0.02 if started else _GPU_START_SECONDS) and has_gpu() else "cpu"
        )
    return wanted if wanted == "cpu" else _gpu_named(wanted)


def iteration_seconds(summary: Summary, on_gpu: bool, instances: int) -> float:
    """A rough figure from counts alone, so that what depends on it is the same on every run."""
    if isinstance(summary, HoldemSummary):
        cells = summary.cells * instances
        return 2e-5 + cells * (2e-11 if on_gpu else 3e-9)
    work = (summary.nonzeros + 2 * summary.slots) * instances
    return 2e-6 + work * 1e-11 if on_gpu else 1e-7 + work * 1e-9


def has_gpu() -> bool:
    if importlib.util.find_spec("torch") is None:
        return False
    import torch

    return torch.cuda.is_available()


def _gpu_named(wanted: str) -> str:
    _require_torch("a GPU")
    import torch

    if not torch.cuda.is_available():
        reason = "finds no GPU" if torch.version.cuda else f"is a CPU-only build; {_INSTALL_TORCH}"
        raise DeviceError(f"CUDA is not available: torch {torch.__version__} {reason}")
    index = int(wanted.partition(":")[2] or torch.cuda.current_device())
    if index >= torch.cuda.device_count():
        raise DeviceError(f"there is no {wanted}: torch sees {torch.cuda.device_count()} GPU(s)")
    return f"cuda:{index}"


def _require_torch(user: str) -> None:
    if importlib.util.find_spec("torch") is None:
        raise DeviceError(f"{user} needs a package that is missing: {_INSTALL_TORCH}")


def _free_gpu_bytes(device: str) -> int:
    from cfrc_runtime.devices.cuda.gpu import Gpu

    return Gpu(device).free_bytes()
