"""Join the other ranks when torchrun started this process. Without it, torch is not imported."""

import os
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from cfrc.cli.common import Output, refusal
from cfrc_formats.base import ArgumentError, DeviceError, usable_cores
from cfrc_runtime.solve.ranks import Ranks, contact

Item = TypeVar("Item")

# How long a rank waits for one that is silent. A closed connection fails at once.
SHARD_TIMEOUT = timedelta(minutes=5)
LIST_TIMEOUT = timedelta(days=30)  # ranks with lists of their own may finish far apart


@contextmanager
def joined(output: Output, device: str, *, sharded: bool) -> Iterator[Ranks]:
    """Take this rank's GPU and share of the cores, and be in the default process group."""
    names = ("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE")
    if not all(name in os.environ for name in (*names, "MASTER_ADDR")):
        yield Ranks()
        return
    output.rank, _, local_rank, local_count = (int(os.environ[name]) for name in names)
    import torch
    import torch.distributed as group

    if not sharded:
        # These solvers do not know of each other. Numba reads this when first imported.
        cores = max(usable_cores() // local_count, 1)
        os.environ.setdefault("NUMBA_NUM_THREADS", str(cores))
    gpus = torch.cuda.device_count() if device != "cpu" and torch.cuda.is_available() else 0
    if gpus:
        torch.cuda.set_device(local_rank % gpus)
    if sharded and 0 < gpus < local_count:
        raise DeviceError(
            f"this machine has {local_count} ranks and {gpus} GPU(s): "
            "start one rank for each GPU, or give --device cpu"
        )
    with contact(output.rank):
        group.init_process_group(
            "nccl" if sharded and gpus else "gloo",
            timeout=SHARD_TIMEOUT if sharded else LIST_TIMEOUT,
        )
    try:
        yield Ranks(distributed=True)
    finally:
        group.destroy_process_group()


def agreed(ranks: Ranks, prepare: Callable[[], Item], key: Callable[[Item], Hashable]) -> Item:
    """Ranks start together on what has the same key, or else stop with a single message."""
    if ranks.count == 1:
        return prepare()
    try:
        mine = key(prepared := prepare())
    except Exception as error:
        if refusal(error) and gather(ranks, None).index(None) != ranks.rank:
            sys.exit(1)
        raise
    everyone = gather(ranks, mine)
    if None in everyone and ranks.rank:
        sys.exit(1)
    if len(set(everyone)) > 1:
        raise ArgumentError("the ranks differ: each must find the same input and the same -o")
    return prepared


def gather(ranks: Ranks, item: Item) -> list[Item]:
    """[ranks] each one's item. It waits for them all."""
    items: list[Any] = [item] * ranks.count
    if ranks.distributed:
        import torch.distributed as group

        with contact(ranks.rank):
            group.all_gather_object(items, item)
    return items
