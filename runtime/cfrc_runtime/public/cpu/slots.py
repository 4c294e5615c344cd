"""Where a tile keeps its sums of the opponent's reach, and which of them each hand reads.

A slot holds a vector. A hand meets the total, less the sum for each of its two blockers. For
showdowns the opponent's hands are added from the weakest up, and a sum moves to a new slot
whenever some hand of the player's will need it as it stands. The sweep so has no branches.
"""

from typing import NamedTuple

import numpy as np

from cfrc_formats.base import Array, Int16, Int64
from cfrc_runtime.devices.cpu.jit import jit
from cfrc_runtime.public.cpu.schedule import LANES
from cfrc_runtime.public.lanes import NO_STRENGTH, Lanes

# Fixed slots. The sums by blocker follow them, and for folds, each opposing lane's own reach.
ZERO, TOTAL, BLOCKERS = range(3)
ADD_FIELDS = 5  # the total's slot; then for each blocker, its sum's slot before and after
READ_FIELDS = 8  # three slots for the weaker hands, three for those not stronger, two for all
FOLD_FIELDS = 3  # each blocker's slot, and that of the opponent's same hand


class Slots(NamedTuple):
    """For one player's pass over a street. The tables give where slots start, in items.

    A lane reads what its twin does, and padding reads sums that cancel.
    """

    adds: Array  # [boards, the opponent's width, ADD_FIELDS]; no boards before the last street
    reads: Array  # [boards, width, READ_FIELDS]; likewise
    blockers: Array  # [boards, the opponent's width, 2]
    folds: Array  # [boards, width, FOLD_FIELDS]
    first_lane: int  # for folds, the slot of the opponent's first lane
    size: int  # of all slots, in items


def place_sums(own: Lanes, other: Lanes, last_street: bool) -> Slots:
    blockers = 1 + int(max(own.blockers.max(initial=0), other.blockers.max(initial=0)))
    (boards, width), first_lane = other.hand.shape, BLOCKERS + blockers
    most = first_lane + 3 * max(width, own.hand.shape[1])  # both players' tables have one type
    dtype = np.uint16 if most * LANES <= 2**16 else np.int32
    folds = np.empty((*own.hand.shape, FOLD_FIELDS), dtype)
    _place_folds(own.twin, own.hand, own.blockers, own.same, first_lane, folds)
    adds = np.empty((boards * last_street, width, ADD_FIELDS), dtype)
    reads = np.empty((boards * last_street, own.hand.shape[1], READ_FIELDS), dtype)
    sums = np.zeros((2, first_lane), np.int64)
    _place_showdowns(own.strength, folds, other.strength, other.blockers, adds, reads, sums)
    held = other.blockers.astype(dtype) + BLOCKERS
    for table in adds, reads, held, folds:
        table *= LANES
    size = 2 * max(int(adds.max(initial=0)) + LANES, (first_lane + width) * LANES)
    return Slots(adds, reads, held, folds, first_lane, size)


@jit
def _place_folds(
    twin: Int16, hand: Int16, blockers: Int16, same: Int16, first_lane: int, folds: Array
) -> None:
    for board in range(len(twin)):
        for lane in range(twin.shape[1]):
            at, out = twin[board, lane], folds[board, lane]
            out[0], out[1], out[2] = TOTAL, ZERO, ZERO
            if hand[board, at] >= 0:
                out[0] = BLOCKERS + int(blockers[board, at, 0])
                out[1] = BLOCKERS + int(blockers[board, at, 1])
                out[2] = first_lane + int(same[board, at]) if same[board, at] >= 0 else ZERO


@jit
def _place_showdowns(
    strength: Int16,
    folds: Array,
    opposing: Int16,
    blockers: Int16,
    adds: Array,
    reads: Array,
    sums: Int64,
) -> None:
    """Merge both players' lanes by strength.

    `sums` is scratch: for each fixed slot, where its sum now is, and whether a hand needs it.
    """
    slot, needed = sums[0], sums[1]
    for board in range(len(adds)):
        for each in range(len(slot)):
            slot[each], needed[each] = ZERO, 1
        fresh, weaker, tied = 1, 0, 0  # the next slot, and the next lane to read each kind of sum
        for lane in range(adds.shape[1] + 1):
            coming = int(opposing[board, lane]) if lane < adds.shape[1] else NO_STRENGTH + 1
            while weaker < reads.shape[1] and strength[board, weaker] <= min(coming, NO_STRENGTH):
                _read(folds[board, weaker], slot, needed, reads[board, weaker, :3])
                weaker += 1
            while tied < reads.shape[1] and int(strength[board, tied]) < coming:
                _read(folds[board, tied], slot, needed, reads[board, tied, 3:6])
                tied += 1
            for field in range(3 if lane < adds.shape[1] else 0):
                each = BLOCKERS + int(blockers[board, lane, field - 1]) if field else TOTAL
                adds[board, lane, max(2 * field - 1, 0)] = slot[each]
                if needed[each]:
                    slot[each], needed[each], fresh = fresh, 0, fresh + 1
                adds[board, lane, 2 * field] = slot[each]
        for lane in range(reads.shape[1]):
            reads[board, lane, 6] = slot[folds[board, lane, 0]]
            reads[board, lane, 7] = slot[folds[board, lane, 1]]


@jit
def _read(fold: Array, slot: Int64, needed: Int64, out: Array) -> None:
    for field in range(3):
        each = fold[field - 1] if field else TOTAL
        out[field], needed[each] = slot[each], 1
