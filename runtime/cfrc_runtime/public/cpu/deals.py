"""Values come up through a deal on a CPU, with an exit in every lane."""

from cfrc_formats.base import Array, Int32, Int64
from cfrc_runtime.devices.cpu.jit import inlined, kernel
from cfrc_runtime.devices.cpu.threads import fetch_add
from cfrc_runtime.devices.cpu.vectors import (
    entry,
    load,
    local_array,
    prefetch,
    splat,
    store,
    transpose,
    zeros,
)
from cfrc_runtime.public.cpu.schedule import LANES
from cfrc_runtime.public.stages import CHILD_SHIFT


@kernel
def gather_exits(
    from_child: Int32,
    root_value: Array,
    exit_value: Array,
    chance: float,
    sums: Array,
    taken: Int64,
) -> None:
    """Average the next street's values over the deals, in order.

    `sums` is scratch. It has a vector for each lane, then one of zeros, then those of a child.
    """
    instances, boards, exits, width = exit_value.shape
    tiles, zero = (exits + LANES - 1) // LANES, zeros(sums, LANES)
    roots, outs = local_array(taken, LANES), local_array(taken, LANES)
    task = fetch_add(taken, 0)
    while task < instances * boards * tiles:
        instance, board = divmod(task // tiles, boards)
        for lane in range(LANES):
            own = min(task % tiles * LANES + lane, exits - 1)  # spare lanes repeat the last
            roots[lane], outs[lane] = own * root_value.shape[3], own * width
        for lane in range(width + 1):
            store(sums, lane * LANES, zero)
        for deal in range(from_child.shape[1]):
            _add_deal(from_child[board, deal], root_value[instance], roots, sums)
        out, scale = exit_value[instance, board], splat(chance, zero)
        for lane in range(0, width, LANES):
            transpose(sums, lane * LANES, None, scale, out, lane, outs)
        task = fetch_add(taken, 0)


@inlined
def _add_deal(places: Int32, root_value: Array, roots: Int64, sums: Array) -> None:
    zero, width, largest = zeros(sums, LANES), len(places), -1
    for lane in range(width):
        largest = max(largest, entry(places, lane))
    if largest < 0:
        return
    child = largest >> CHILD_SHIFT
    below = root_value[child]
    for lane in range(0, below.shape[1], LANES):
        transpose(below, lane, roots, None, sums, (width + 1 + lane) * LANES, None)
    for lane in range(width):
        prefetch(below, below.size + roots[0] + lane * LANES)  # the next child's
        child_lane = max(entry(places, lane) - (child << CHILD_SHIFT), -1)
        value = load(sums, (width + 1 + child_lane) * LANES, zero)
        store(sums, lane * LANES, load(sums, lane * LANES, zero) + value)
