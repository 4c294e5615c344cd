"""The options that the studies solve with, and the parts of a solver that they look into."""

from importlib.util import find_spec

from cfrc.bench.study import UnsuitedError
from cfrc_formats.contents import TreeContents
from cfrc_formats.pack import Pack
from cfrc_formats.summary import HoldemSummary
from cfrc_runtime import Solver
from cfrc_runtime.solve.driver import Driver
from cfrc_runtime.solve.options import Options

PAPER = Options(rule="cfr+", updates="simultaneous", averaging="linear", dtype="float32")


def on(device: str) -> Options:
    """A GPU, or one thread of the CPU."""
    return Options(device=device, threads=1 if device == "cpu" else None)


def customary(pack: Pack) -> Options:
    """The method that other solvers of this kind of game are timed with."""
    rule = "dcfr" if isinstance(pack.summary, HoldemSummary) else "cfr+"
    return Options(rule=rule, updates="alternating")


def engines_for(pack: Pack) -> list[str]:
    runs_dataflow = "dataflow" in pack.sections and find_spec("torch") is not None
    return ["fused", "dataflow"] if runs_dataflow else ["fused"]


def explicit(pack: Pack) -> TreeContents:
    if not isinstance(pack.contents, TreeContents):
        raise UnsuitedError("it needs an explicit tree, which --expand makes of a spot file")
    return pack.contents


def driver_of(solver: Solver) -> Driver:
    return solver._driver


def warmed(pack: Pack, options: Options) -> Solver:
    """A solver at iteration 0, with every kernel loaded and every graph captured."""
    solver = Solver(pack, **options)
    solver.step(5)
    solver.exploitability()
    solver.value()
    solver.reset()
    return solver
