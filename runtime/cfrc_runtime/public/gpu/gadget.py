"""The kernel of the decision above the root."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Launch, Shape
from cfrc_runtime.devices.cuda.source import WARP, KernelFiles
from cfrc_runtime.public.gadget import ROWS, TREMBLE
from cfrc_runtime.rules.to_cuda import cuda_constants, cuda_rules
from cfrc_runtime.rules.trace import TINY, Trace

_THREADS = 512
_ARGUMENTS = {
    "rows": "real*",  # [rows, width] as in ../gadget.py
    "values": "const real*",  # [width] the player's, at the root
    "factors": "const TableRow*",  # [iterations of the rule's window]
    "clock": "const int*",  # [2] -> factors, for each player's pass
    "threshold": "double",  # the strategy stays as it is unless the weights sum to more
    "tremble": "double",
    **dict.fromkeys(("player", "width", "picks_hand"), "int"),
}
_KERNELS = KernelFiles(Path(__file__).parent, ("gadget.cuh",), ("learn_gadget",), _ARGUMENTS)


@cache
def gadget_source(rule: Trace, dtype: str) -> str:
    constants = {name: row for row, name in enumerate(ROWS)} | {"THREADS": _THREADS}
    return _KERNELS.source(dtype, constants | cuda_constants(rule), cuda_rules(rule))


def gadget_launch(gpu: Gpu, rule: Trace, dtype: str, arguments: Mapping[str, Buffer]) -> Launch:
    kernels = gpu.kernels(_KERNELS, gadget_source(rule, dtype))
    shape = Shape(1, _THREADS, 8 * _THREADS // WARP, chained=True)
    return kernels.prepare(
        "learn_gadget", shape, {**arguments, "threshold": TINY[dtype], "tremble": TREMBLE}
    )
