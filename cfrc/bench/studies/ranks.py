"""A turn or flop spot on two single-threaded CPU ranks, beside the same spot on one."""

from collections.abc import Iterator
from importlib.util import find_spec

from cfrc.bench.children.launch import ask_child
from cfrc.bench.games import Game
from cfrc.bench.study import Row, Setup, UnsuitedError
from cfrc_formats.summary import HoldemSummary


def measure(game: Game, setup: Setup) -> Iterator[Row]:
    summary = None if game.in_suite else game.load().summary
    if not isinstance(summary, HoldemSummary) or len(summary.boards) == 1:
        raise UnsuitedError("only a turn or flop spot can be sharded")
    if find_spec("torch") is None:
        raise UnsuitedError("ranks need torch")
    yield {"device": "cpu"} | ask_child("ranks", [str(game.path.resolve())], ranks=2)
