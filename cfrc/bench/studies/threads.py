"""Two CPU threads beside one."""

from collections.abc import Iterator

from cfrc.bench.games import Game
from cfrc.bench.solvers import customary, driver_of
from cfrc.bench.study import Row, Setup
from cfrc.bench.timing import micros_each
from cfrc_runtime import Solver
from cfrc_runtime.solve.options import Options


def measure(game: Game, setup: Setup) -> Iterator[Row]:
    pack = game.load()
    one, two = (Solver(pack, **customary(pack) | Options(device="cpu", threads=n)) for n in (1, 2))
    micros = micros_each({"one": one.step, "two": two.step})
    yield {
        "device": "cpu",
        "rule": driver_of(one).method.name,
        "dtype": driver_of(one).method.dtype,
        "one_thread_us": micros["one"],
        "two_threads_us": micros["two"],
        "speedup": micros["one"] / micros["two"],
    }
