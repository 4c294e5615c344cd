"""Two CPU threads beside one."""

from cfrc.bench.study import Game, Rows, Setup
from cfrc.bench.timing import CUSTOMARY, REPEATS, micros_each
from cfrc_runtime import Solver


def measure(game: Game, setup: Setup) -> Rows:
    pack = game.load()
    method = CUSTOMARY[pack.summary.kind]
    one, two = (Solver(pack, **method | {"device": "cpu", "threads": n}) for n in (1, 2))
    micros = micros_each({"one_thread_us": one.step, "two_threads_us": two.step}, REPEATS)
    method_used = {"device": "cpu", "rule": one.rule, "dtype": method["dtype"]}
    yield method_used | micros | {"speedup": micros["one_thread_us"] / micros["two_threads_us"]}
