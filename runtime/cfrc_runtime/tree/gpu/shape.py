"""Choose how a game runs on a GPU. It follows from counts alone, so that runs repeat to the bit."""

from collections.abc import Iterator
from dataclasses import dataclass

from cfrc_runtime.tree.forest import Forest
from cfrc_runtime.tree.gpu.partition import partition, total_work

# In units of `total_work`, for one turn.
_MOST_WORK_FOR_ONE_BLOCK = 6000  # beyond this, more blocks repay their exchanges
_WORK_PER_BLOCK = 900
_WORK_PER_BLOCK_WITHOUT_TOP = 2800  # fewer blocks are worth it if no tree has to be cut
_MOST_WORK_PER_BLOCK = 30_000  # beyond this, the tables fall out of L1, and streaming wins


@dataclass(frozen=True)
class GpuShape:
    blocks: int  # that share one instance; 0 to stream
    warps: int  # in a block; 0 to fit the schedule
    terms_per_lane: int  # that a row aims for before it takes more lanes


STREAMING = GpuShape(0, 2, 8)


def candidate_shapes(
    forest: Forest, turns: int, instances: int, multiprocessors: int
) -> Iterator[GpuShape]:
    """The best first. The first that fits in shared memory is used, and streaming always fits."""
    work = total_work(forest) // turns
    few, many = (
        min(multiprocessors, max(2, work // each))
        for each in (_WORK_PER_BLOCK_WITHOUT_TOP, _WORK_PER_BLOCK)
    )
    may_spread = instances == 1 and not forest.has_products  # blocks exchange only plans
    if may_spread and _MOST_WORK_FOR_ONE_BLOCK < work <= many * _MOST_WORK_PER_BLOCK:
        uncut = few < many and not partition(forest, forest.player * (turns - 1), few).top.any()
        blocks = few if uncut else many
        yield GpuShape(blocks, 0, 4 if work < 2000 * blocks else 8)
    if work <= 2 * _MOST_WORK_PER_BLOCK:  # a lone block has no imports to hold
        yield GpuShape(1, 0, 4 if work < 2000 else 8)
    yield STREAMING
