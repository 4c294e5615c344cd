"""A turn or flop spot on two single-threaded CPU ranks, beside the same spot on one.

Each rank runs this module. Between the repeats that both take part in, rank 0 iterates alone.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from cfrc.bench import timing
from cfrc.bench.commands import ask_two_ranks
from cfrc.bench.study import Game, Row, Rows, Setup, UnsuitedError
from cfrc.bench.timing import CUSTOMARY, REPEATS, Step, micros_each, timed
from cfrc.cli.common import PATH, Output, command
from cfrc.cli.torchrun import gather, joined
from cfrc_runtime import Solver
from cfrc_runtime.solve.ranks import Ranks


def measure(game: Game, setup: Setup) -> Rows:
    if game.in_suite or len(getattr(game.load().summary, "boards", ())) < 2:
        raise UnsuitedError("only a turn or flop spot can be sharded")
    if find_spec("torch") is None:
        raise UnsuitedError("ranks need torch")
    answer = ask_two_ranks(__name__, game.path.resolve(), timing.REPEAT_SECONDS)
    yield {"device": "cpu"} | answer.record


@command
@click.argument("path", type=PATH)
@click.argument("repeat_seconds", type=float)
def on_each_rank(output: Output, path: Path, repeat_seconds: float) -> None:
    timing.REPEAT_SECONDS = repeat_seconds
    with joined(output, "cpu", sharded=True) as ranks:
        output.result(_compare(path, ranks))


def _compare(path: Path, ranks: Ranks) -> Row:
    from cfrc.bench.operations import count_in_iteration

    options = CUSTOMARY["holdem"] | {"device": "cpu", "threads": 1}
    share = Solver(path, distributed=True, **options)
    whole = None if ranks.rank else Solver(path, **options)
    alone: Step = whole.step if whole else lambda _: None
    steps = {"one_rank_us": alone, "two_ranks_us": share.step}
    # Both ranks go by the slower one's time, and so choose the same counts.
    micros = micros_each(steps, REPEATS, lambda call: max(gather(ranks, timed(call))))
    all_bytes = max(gather(ranks, whole.memory_bytes if whole else 0))
    share_bytes = max(gather(ranks, share.memory_bytes))
    return micros | {
        "speedup": micros["one_rank_us"] / micros["two_ranks_us"],
        "one_rank_bytes": all_bytes,
        "two_ranks_bytes": share_bytes,  # of the rank that holds more
        "state_share": share_bytes / all_bytes,
        "exchanged_bytes": count_in_iteration(share, _values_sent),  # put in by each rank
    }


def _values_sent(operation: str, arguments: Any) -> int:
    """In bytes. Values are float32, unlike the times that the ranks also exchange."""
    sent = arguments[0] if "allreduce" in operation else []
    return sum(tensor.nbytes for tensor in sent if tensor.itemsize == 4)


if __name__ == "__main__":
    on_each_rank()
