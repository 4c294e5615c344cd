"""One of two ranks. Between the repeats that both take part in, rank 0 iterates the whole spot."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import click

from cfrc.bench.solvers import customary, on
from cfrc.bench.study import Row
from cfrc.bench.timing import REPEAT_SECONDS, Trial, medians, timed
from cfrc.cli.common import PATH, Output, command
from cfrc.cli.torchrun import Launch
from cfrc_formats.pack import Pack
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.ranks import Ranks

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

    def each_iteration(driver: Driver | None, count: int) -> float:
        """The slower rank's seconds. Both get the same figure, and so choose the same counts."""
        return ranks.largest(timed(partial(driver.advance, count)) if driver else 0)[0] / count

    def warmed_trial(driver: Driver | None) -> Trial:
        each_iteration(driver, 1)
        count = math.ceil(REPEAT_SECONDS / each_iteration(driver, _LEAST_ITERATIONS))
        return partial(each_iteration, driver, max(count, _LEAST_ITERATIONS))

    seconds = medians({"one": warmed_trial(whole), "two": warmed_trial(share)})
    (all_bytes,) = ranks.largest(whole.engine.allocated if whole else 0)
    (share_bytes,) = ranks.largest(share.engine.allocated)
    return {
        "one_rank_us": 1e6 * seconds["one"],
        "two_ranks_us": 1e6 * seconds["two"],
        "speedup": seconds["one"] / seconds["two"],
        "one_rank_bytes": int(all_bytes),
        "two_ranks_bytes": int(share_bytes),  # of the rank that holds more
        "state_share": share_bytes / all_bytes,
        "exchanged_bytes": ranks.summed_bytes // share.iterations,  # put in by each rank
    }


if __name__ == "__main__":
    main()
