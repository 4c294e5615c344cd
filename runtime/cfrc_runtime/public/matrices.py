"""A street's matrix terminals, laid out for one player's pass."""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int16, Int32
from cfrc_formats.public.program import PublicProgram, width_for
from cfrc_runtime.public.lanes import Lanes


class LaneMatrices(NamedTuple):
    # [boards, matrices, the opponent's width, width]; 0 for padding and where the hands block
    matrices: Array
    payout_matrix: Int32  # [payouts] -> matrices
    payout_scale: Array  # [payouts]


class MergedMatrices(NamedTuple):
    """Twins have the same reach and the same value, so each class of them is one row or column."""

    paid: LaneMatrices  # by classes. A row is the sum of its twins', and a spare column is 0.
    their_lane: Int16  # [boards, the opponent's classes] -> a lane of each; empty if none merge
    own_class: Int16  # [boards, width] -> class


def merged_matrices(
    program: PublicProgram, street: int, player: int, lanes: tuple[Lanes, Lanes], dtype: str
) -> MergedMatrices:
    none = np.empty((0, 0), np.int16)
    if not (program.streets[street].by_matrix and len(program.hands[0].swapped) > 1):
        return MergedMatrices(lane_matrices(program, street, player, lanes, dtype), none, none)
    paid = lane_matrices(program, street, player, lanes, "float64")
    (own_lane, own_class), (their_lane, their_class) = (
        _classes(lanes[each]) for each in (player, 1 - player)
    )
    columns = np.take_along_axis(paid.matrices, own_lane[:, None, None], axis=3)
    members = their_class[:, None, None] == np.arange(their_lane.shape[1])[:, None]
    matrices = ((members @ columns) * (own_lane >= 0)[:, None, None]).astype(dtype)
    merged = LaneMatrices(matrices, paid.payout_matrix, paid.payout_scale.astype(dtype))
    return MergedMatrices(merged, np.maximum(their_lane, 0), own_class)


def _classes(lanes: Lanes) -> tuple[Int16, Int16]:
    """[boards, classes] -> the twin, or -1; and [boards, width] -> class, the last for padding."""
    stands = (lanes.twin == np.arange(lanes.twin.shape[1])) & (lanes.hand >= 0)
    number, classes = stands.cumsum(axis=1) - 1, width_for(stands.sum(axis=1).max() + 1)
    lane = np.full((len(stands), classes), -1, np.int16)
    lane[stands.nonzero()[0], number[stands]] = stands.nonzero()[1]
    of_lane = np.where(lanes.hand >= 0, np.take_along_axis(number, lanes.twin, axis=1), classes - 1)
    return lane, of_lane.astype(np.int16)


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
