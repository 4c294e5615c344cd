"""A street's matrix terminals, laid out for one player's pass."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int32
from cfrc_formats.public.program import PublicProgram
from cfrc_runtime.public.lanes import Lanes


class LaneMatrices(NamedTuple):
    # [boards, matrices, the opponent's width, width]; 0 for padding and where the hands block
    matrices: Array
    payout_matrix: Int32  # [payouts] -> matrices
    payout_scale: Array  # [payouts]


def lane_matrices(
    program: PublicProgram, street: int, player: int, lanes: tuple[Lanes, Lanes], dtype: str
) -> LaneMatrices:
    if (terminals := program.streets[street].by_matrix) is None:
        return LaneMatrices(np.empty((0,) * 4, dtype), np.empty(0, np.int32), np.empty(0, dtype))
    # Padding's hand is -1, which finds the zeros.
    padded = np.pad(terminals.matrices * program.compatible, ((0, 0), (0, 1), (0, 1))).astype(dtype)
    own = np.take_along_axis(lanes[player].hand, lanes[player].twin, axis=1)[:, None, :]
    theirs = lanes[1 - player].hand[:, :, None]
    by_lanes = padded[:, theirs, own] if player else padded[:, own, theirs]
    return LaneMatrices(
        np.array(by_lanes.swapaxes(0, 1), order="C"),
        terminals.matrix[:, player].astype(np.int32),
        terminals.scale[:, player].astype(dtype),
    )
