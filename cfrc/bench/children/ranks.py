"""One of two ranks. Between the repeats that both take part in, rank 0 iterates the whole spot."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from cfrc.bench.solvers import customary, on
from cfrc.bench.study import Row
from cfrc.bench.timing import medians, timed, warm_up
from cfrc.cli.common import PATH, Output, command
from cfrc.cli.torchrun import Launch
from cfrc_formats.pack import Pack
from cfrc_runtime.driver import Driver
from cfrc_runtime.ranks import Ranks

_LEAST_ITERATIONS = 4


class _CountingRanks(Ranks):
    summed_bytes = 0

    def add_up(self, buffer: Any) -> None:
        self.summed_bytes += buffer.nbytes
        super().add_up(buffer)


@command
@click.argument("path", type=PATH)
def main(output: Output, path: Path) -> None:
    launch = Launch.from_environment()
    output.rank = launch.rank
    with launch.joined("cpu", sharded=True):
        output.result(_measure(Pack.load(path)))


def _measure(pack: Pack) -> Row:
    options, ranks = customary(pack) | on("cpu"), _CountingRanks(True)
    share = Driver(pack, options, 1, ranks)
    whole = None if ranks.rank else Driver(pack, options, 1, Ranks(False))
    count = int(ranks.largest(max(warm_up(whole.advance), _LEAST_ITERATIONS) if whole else 0)[0])
    before = ranks.summed_bytes
    share.advance(count)
    exchanged = (ranks.summed_bytes - before) // count

    def slowest(driver: Driver | None) -> float:
        return ranks.largest(timed(partial(driver.advance, count)) if driver else 0)[0]

    seconds = medians({"one": partial(slowest, whole), "two": partial(slowest, share)})
    (all_bytes,) = ranks.largest(whole.engine.allocated if whole else 0)
    (share_bytes,) = ranks.largest(share.engine.allocated)
    return {
        "one_rank_us": 1e6 * seconds["one"] / count,
        "two_ranks_us": 1e6 * seconds["two"] / count,
        "speedup": seconds["one"] / seconds["two"],
        "one_rank_bytes": int(all_bytes),
        "two_ranks_bytes": int(share_bytes),  # of the rank that holds more
        "state_share": share_bytes / all_bytes,
        "exchanged_bytes": exchanged,  # what each rank puts into an iteration's sums
    }


if __name__ == "__main__":
    main()
