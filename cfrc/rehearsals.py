"""Tiny games that between them call every compiled function, with its usual kinds of arguments."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import cfrc
from cfrc.frontends.poker.equities import wins_on
from cfrc.frontends.text.liteefg_writer import write_liteefg
from cfrc_formats.base import Progress, usable_cores
from cfrc_formats.contents import TreeContents
from cfrc_formats.pack import Pack
from cfrc_runtime import Evaluator, Solver, resolve
from cfrc_runtime.devices.cpu.jit import Compiled
from cfrc_runtime.devices.cuda.nvrtc import cached_machine_code
from cfrc_runtime.public.gpu import engine as public_gpu
from cfrc_runtime.solve.options import Options
from cfrc_runtime.tree.forest import build_forest
from cfrc_runtime.tree.gpu import engine as tree_gpu
from cfrc_runtime.tree.gpu.schedule import schedule_for_gpu

Rehearsal = Callable[[Path], object]  # takes an empty folder

_MOST_PROCESSES = 6  # as many as there are long rehearsals; each takes some 300 MB
_EFG = """EFG 2 R "" { "A" "B" }
c "" 1 "" { "x" 1/2 "y" 1/2 } 1 "" { 1 -1 }
p "" 1 1 "" { "l" "r" } 0
t "" 2 "" { 2 -2 }
t "" 1 "" { 1 -1 }
p "" 2 1 "" { "l" "r" } 0
t "" 2
t "" 1
"""
_SPOT = """board = "Qc 8d 5c Jd"
pot = 10
stack = 10
ranges = { oop = "AA, 77", ip = "KK, 66" }
turn.bet = ["100%"]
river.bet = ["100%"]
"""


def fill_cache(architectures: Sequence[int], progress: Progress) -> None:
    """Compile the CPU's kernels, and those for GPUs of these compute capabilities."""
    rehearsals = list(_rehearsals(architectures))
    processes = min(usable_cores(), _MOST_PROCESSES)
    pool = ProcessPoolExecutor(processes, get_context("spawn"))
    try:
        for done, each in enumerate(as_completed([pool.submit(_rehearse, r) for r in rehearsals])):
            each.result()
            progress("Compiling kernels", done + 1, len(rehearsals))
    finally:
        pool.shutdown(cancel_futures=True)


def _rehearsals(architectures: Sequence[int]) -> Iterator[Rehearsal]:
    """Those that may fail come first, and then the longest."""
    for architecture in architectures:
        for source in (*tree_gpu.usual_sources(), *public_gpu.usual_sources()):
            yield partial(_compile_cuda, source, architecture)
    yield _compile_texts
    for options in (Options(dtype="float64"), Options(dtype="float32")):
        yield partial(_solve_tree, options)
        yield partial(_solve_spot, options)
    yield partial(_solve_spot, Options(storage=16))
    yield _schedule_for_gpu
    yield _count_equities


def _rehearse(rehearsal: Rehearsal) -> None:
    Compiled.patience = 0
    with tempfile.TemporaryDirectory() as folder:
        rehearsal(Path(folder))


def _compile_cuda(source: str, architecture: int, _: Path) -> None:
    cached_machine_code(source, architecture)


def _compile_texts(folder: Path) -> None:
    (folder / "a.efg").write_text(_EFG)
    cfrc.compile(folder / "a.efg")
    with (folder / "a.game").open("w") as out:
        write_liteefg(_tree(cfrc.compile("builtin:kuhn")).game_spec(), out)
    cfrc.compile(folder / "a.game")


def _count_equities(_: Path) -> None:
    wins_on(np.arange(6, dtype=np.int16).reshape(2, 3), is_short=False)


def _solve_tree(options: Options, folder: Path) -> None:
    for pack in _fresh_and_stored("builtin:kuhn", folder):
        solver = Solver(pack, **options | {"device": "cpu"})
        solver.solve(iterations=1)
        solver.set_payoffs(2 * solver.payoffs())
        Evaluator(pack).evaluate([solver.strategy(0), None])


def _solve_spot(options: Options, folder: Path) -> None:
    (folder / "a.toml").write_text(_SPOT)
    for pack in _fresh_and_stored(folder / "a.toml", folder):
        (solver := Solver(pack, **options | {"device": "cpu"})).solve(iterations=1)
        resolve(solver.policy(), "b5", iterations=1, device="cpu", dtype=options.get("dtype"))


def _schedule_for_gpu(folder: Path) -> None:
    for tree in map(_tree, _fresh_and_stored("builtin:kuhn", folder)):
        included = np.ones(tree.summary.entries, np.bool_)
        forest = build_forest(tree.slots, tree.sequence, included, prunes=True)
        schedule_for_gpu(forest, ((0,), (1,)), blocks=1, terms_per_lane=1, hands_up_mean=True)


def _fresh_and_stored(source: str | Path, folder: Path) -> tuple[Pack, Pack]:
    """Only the arrays of the first can be written to, which makes them of another kind."""
    (pack := cfrc.compile(source)).save(folder / "a.cfrpack")
    return pack, Pack.load(folder / "a.cfrpack")


def _tree(pack: Pack) -> TreeContents:
    assert isinstance(pack.contents, TreeContents)
    return pack.contents
