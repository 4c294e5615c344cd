"""Values come up through a deal on a CPU, with an exit in every lane."""

from cfrc_formats.base import Array, Int32, Int64
from cfrc_runtime.devices.cpu.jit import inlined, kernel
from cfrc_runtime.devices.cpu.threads import fetch_add
from cfrc_runtime.devices.cpu.vectors import item, load, prefetch, splat, store, transpose, zeros
from cfrc_runtime.public.cpu.schedule import LANES
from cfrc_runtime.public.lanes import CHILD_SHIFT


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

    `sums` is scratch, with a vector for each lane of both streets, and one more.
    """
    instances, boards, exits, width = exit_value.shape
    tiles, zero = (exits + LANES - 1) // LANES, zeros(sums, LANES)
    task = fetch_add(taken, 0)
    while task < instances * boards * tiles:
        instance, board, first = (
            task // (boards * tiles),
            task // tiles % boards,
            task % tiles * LANES,
        )
        count = min(exits - first, LANES)
        for lane in range(width + 1):
            store(sums, lane * LANES, zero)
        for deal in range(from_child.shape[1]):
            _add_deal(from_child[board, deal], root_value[instance], first, count, sums)
        out = exit_value[instance, board, first]
        for lane in range(0, width, LANES):
            transpose(sums, lane * LANES, zero)
            for entry in range(count):
                total = load(sums, (lane + entry) * LANES, zero)
                store(out, entry * width + lane, total * splat(chance, zero))
        task = fetch_add(taken, 0)


@inlined
def _add_deal(places: Int32, root_value: Array, first: int, count: int, sums: Array) -> None:
    """Add `count` roots from `first`. The child's lanes are laid out after the sums and a zero."""
    zero, width, latest = zeros(sums, LANES), len(places), -1
    for lane in range(width):
        latest = max(latest, item(places, lane))
    if latest < 0:
        return
    child, child_width = latest >> CHILD_SHIFT, root_value.shape[2]
    below = root_value[child, first]
    for lane in range(0, child_width, LANES):
        square = (width + 1 + lane) * LANES
        for entry in range(LANES):
            value = load(below, min(entry, count - 1) * child_width + lane, zero)
            store(sums, square + entry * LANES, value)
        transpose(sums, square, zero)
    for lane in range(width):
        prefetch(below, root_value[0].size + lane * LANES)
        child_lane = max(item(places, lane) - (child << CHILD_SHIFT), -1)
        value = load(sums, (width + 1 + child_lane) * LANES, zero)
        store(sums, lane * LANES, load(sums, lane * LANES, zero) + value)
