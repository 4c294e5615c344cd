"""External terminals on a GPU. An update is one graph, the function's own work, and one launch."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from cfrc_formats.base import Float64
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.devices.arrays import Buffer
from cfrc_runtime.devices.cuda.gpu import Gpu, Shape
from cfrc_runtime.devices.cuda.source import KernelFiles
from cfrc_runtime.public.lanes import Lanes
from cfrc_runtime.public.leaves import ExternalLeaves
from cfrc_runtime.solve.limits import MOST_VALUE, Pair

_THREADS = 128
_BLOCKS_AT_ONCE = 16  # on a multiprocessor
# Player 0's is the first of a pair, and player 1's the second.
_ARGUMENTS = {
    **dict.fromkeys(
        ("hand_of", "parent_board", "parent_lane", "alike", "first_image"), "const int*"
    ),
    **dict.fromkeys(("first_weights", "second_weights"), "const real*"),  # [instances, hands]
    **dict.fromkeys(("first_given", "second_given"), "const real*"),  # [leaves, names]
    "exit_reach": "const real*",  # of the street before
    "reach": "real*",  # [players, leaves, names]
    **dict.fromkeys(("values", "mean"), "real*"),  # [players][leaves, width]
    "shares": "const real*",  # [steps, instances]
    "fault": "int*",
    **dict.fromkeys(("per_weight", "per_value", "most_value"), "double"),
    "step": "int",
    "slices": "int",  # the blocks of one player's leaf
    "images": "int",  # the rows of `alike` for a player
    **dict.fromkeys(("leaves", "boards", "parent_boards", "roots", "names"), "int"),
    **dict.fromkeys(("first_hands", "second_hands", "first_width", "second_width"), "int"),
    **dict.fromkeys(("first_above", "second_above"), "int"),  # the widths of the street before
}
LEAF_KERNELS = KernelFiles(
    Path(__file__).parent, ("leaves.cuh",), ("offer_reach", "take_values"), _ARGUMENTS
)


def leaf_source(dtype: str) -> str:
    return LEAF_KERNELS.source(dtype, {"COLUMNS": 2, "STATES": 0}, rules=())


class GpuLeaves(ExternalLeaves):
    _device: Gpu

    def __init__(
        self,
        program: PublicProgram,
        lanes: Sequence[Lanes],
        buffers: Mapping[str, Buffer],
        device: Gpu,
        scale: float,
    ) -> None:
        super().__init__(program, lanes, buffers, device, scale)
        size, above, reach = self._size, self._parent_sizes, self._buffers["reach"]
        # Few leaves are bound by latency, and so get a thread for each hand.
        is_small = reach.shape[1] < _BLOCKS_AT_ONCE * device.multiprocessors // 2
        slices = -(-size.asked_hands // _THREADS) if is_small else 1
        arguments = {
            **self._buffers,
            **self.tables,
            "per_weight": self._per_weight,
            "per_value": self._per_value,
            "most_value": MOST_VALUE,
            "slices": slices,
            "images": self.tables["alike"].shape[1],
            "leaves": reach.shape[1],
            "boards": size.boards,
            "parent_boards": above.boards,
            "roots": size.roots,
            "names": size.asked_hands,
        }
        for player, own in enumerate(("first", "second")):
            arguments[f"{own}_hands"] = len(program.hands[player])
            arguments[f"{own}_width"] = size.widths[player]
            arguments[f"{own}_above"] = above.widths[player]
        kernels = device.kernels(LEAF_KERNELS, leaf_source(reach.dtype.name))
        blocks = 2 * reach.shape[1] * slices
        shape = Shape(blocks, _THREADS, chained=True)
        self._offering = kernels.prepare("offer_reach", shape, arguments)
        self._taking = kernels.prepare("take_values", Shape(blocks, _THREADS), arguments)

    def ask(self, averages: bool) -> None:
        self._offer()
        self._device.between_graphs(partial(self._exchange_tensors, averages))

    def _prepare(self, shares: Float64) -> None:
        # This also joins torch's current stream, where the function will work.
        self._tensors = tuple(self._device.shared(self._buffers["reach"]))
        super()._prepare(shares)

    def _exchange_tensors(self, averages: bool) -> None:
        self._exchange(self._tensors, averages)

    def _offer(self) -> None:
        self._offering.start()

    def _take(self, given: Pair, step: int) -> None:
        """Torch may reuse their memory at once, as it does so in the order of the stream."""
        fields = self._taking.arguments
        fields.first_given, fields.second_given = given[0].data_ptr(), given[1].data_ptr()
        fields.step = step
        self._taking.start()
