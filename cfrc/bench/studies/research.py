"""A researcher's jobs on one CPU thread, each beside what they would otherwise use.

Each ratio is the other's time over ours. A peer that is not installed is skipped.
"""

import json
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cfrc
from cfrc.bench.commands import ask_cfrc, ask_python
from cfrc.bench.peers import LiteEfg, OpenSpiel, has_liteefg
from cfrc.bench.study import SUITE, Row, Rows, Setup, UnsuitedError
from cfrc.bench.timing import REPEATS, Step, micros_each, repeated
from cfrc_formats.base import Float64
from cfrc_runtime import Evaluator, Pack, Solver
from cfrc_runtime.rules import Infoset, maximum

_MATRIX_SIZE, _MATRIX_ITERATIONS = 3000, 100
_BLAS_THREADS = "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"


def cfr_plus(at: Infoset) -> None:
    at.regret = maximum(at.regret + at.gain, 0)
    at.strategy = at.regret


def _on_one_thread(pack: Pack, rule: str | Callable[[Infoset], None]) -> Solver:
    return Solver(pack, rule=rule, device="cpu", threads=1)


def _users_rule() -> Row:
    pack = cfrc.compile("builtin:leduc")
    ours, built_in = _on_one_thread(pack, cfr_plus), _on_one_thread(pack, "cfr+")
    return _beside("the built-in cfr+", ours.step, built_in.step)


def _mmd() -> Row:
    if not has_liteefg():
        raise UnsuitedError("it needs LiteEFG")
    with TemporaryDirectory() as folder:
        (pack := cfrc.compile("builtin:leduc")).save(path := Path(folder, "leduc.cfrpack"))
        ask_cfrc("export", "-o", path.with_suffix(".game"), path)
        peer = LiteEfg(path.with_suffix(".game"), "MMD", feedback="counterfactual")
    return _beside("LiteEFG's MMD", _on_one_thread(pack, "mmd").step, peer.update)


def _three_players() -> Row:
    if find_spec("pyspiel") is None:
        raise UnsuitedError("it needs OpenSpiel")
    ours = _on_one_thread(cfrc.compile("builtin:leduc(players=3)", general=True), "cfr")
    return _beside("OpenSpiel's CFR", ours.step, OpenSpiel("leduc_poker(players=3)", "CFR").step, 3)


def _evaluator() -> Row:
    if find_spec("pyspiel") is None:
        raise UnsuitedError("it needs OpenSpiel")
    solver = _on_one_thread(pack := cfrc.compile(SUITE["liars-dice"]), "cfr+")
    solver.step(100)
    judge, x = Evaluator(pack), [solver.strategy(player) for player in (0, 1)]
    ours = repeated(lambda: judge.evaluate(x))
    return _beside("Solver.exploitability", ours, repeated(solver.exploitability))


def _matrix() -> Row:
    """In processes of their own, for the memory, and to hold NumPy to one thread."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "matrix.npy")
        np.save(path, np.random.default_rng(0).uniform(-1, 1, (_MATRIX_SIZE, _MATRIX_SIZE)))
        solve = "solve", path, "--rule", "cfr+", "--device", "cpu", "--threads", 1, "--iterations"
        ask_cfrc(*solve, 1)
        ours = ask_cfrc(*solve, _MATRIX_ITERATIONS)
        call = f"plain_cfr_plus(np.load({str(path)!r}), {_MATRIX_ITERATIONS})"
        code = f"from {__name__} import *; {call}"
        theirs = ask_python("-c", code, **dict.fromkeys(_BLAS_THREADS, "1")).record
    micros = [1e6 * each["seconds"] / _MATRIX_ITERATIONS for each in (ours.record, theirs)]
    extra = {"peak_resident_bytes": ours.run.peak_resident_bytes}
    return _row("NumPy", *micros) | extra | {"difference": ours.record["value"] - theirs["value"]}


def plain_cfr_plus(matrix: Float64, iterations: int) -> None:
    """Prints its seconds and value as JSON."""
    regrets, sums = ([np.zeros(count) for count in matrix.shape] for _ in range(2))
    mixes, start = [np.full(count, 1 / count) for count in matrix.shape], time.perf_counter()
    for t in range(1, iterations + 1):
        for player, regret in enumerate(regrets):
            value = -(mixes[0] @ matrix) if player else matrix @ mixes[1]
            sums[player] += t * mixes[player]
            np.maximum(regret + value - value @ mixes[player], 0, out=regret)
            mixes[player] = regret / regret.sum()
    seconds, (x, y) = time.perf_counter() - start, (each / each.sum() for each in sums)
    print(json.dumps({"seconds": seconds, "value": x @ matrix @ y}))


GAMES = {
    "a user's CFR+, Leduc": _users_rule,
    "mmd, Leduc": _mmd,
    "three-player Leduc": _three_players,
    "Evaluator, Liar's Dice": _evaluator,
    "a large matrix": _matrix,
}


def measure(job: Callable[[], Row], _: Setup) -> Rows:
    yield {"device": "cpu"} | job()


def _beside(other: str, ours: Step, theirs: Step, repeats: int = 3 * REPEATS) -> Row:
    return _row(other, *micros_each({"ours": ours, "theirs": theirs}, repeats).values())


def _row(other: str, ours: float, theirs: float) -> Row:
    return {"other": other, "our_us": ours, "other_us": theirs, "ratio": theirs / ours}
