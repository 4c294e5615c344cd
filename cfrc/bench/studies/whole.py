"""A whole poker game: its counts, even play, the time to a target, and an interval for its value.

Where `expected.json` lies beside the game and names it, the figures are held against that.
"""

import json
from typing import Any

from cfrc.bench.study import Game, Row, Rows, Setup, UnsuitedError
from cfrc.cli.files import files_of
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_runtime import Solver
from cfrc_runtime.poker.policy import HoldemPolicy
from cfrc_runtime.poker.problem import HoldemProblem
from cfrc_runtime.poker.transfer import Transfer
from cfrc_runtime.solve.problem import Evaluation

_TARGET_MBB = 1
_PEER = "expected.json"


def measure(game: Game, setup: Setup) -> Rows:
    contents = (pack := game.load()).contents
    if not isinstance(contents, HoldemContents) or contents.summary.board:
        raise UnsuitedError("it needs an ACPC game or a preflop spot")
    counts, problem = contents.summary, HoldemProblem(pack, contents)
    yield {"decisions": counts.decision_nodes, "infosets": counts.infosets, "cells": counts.cells}

    even = problem.evaluate_on(setup.device, "float64", ())
    yield {"kind": "uniform", "value": even.value, "gain_0": even.gains[0], "gain_1": even.gains[1]}

    mbb = (contents.program.big_blind or contents.stakes.worth) / 1000
    solver = Solver(pack, **setup.options)
    result = solver.solve(setup.target or _TARGET_MBB * mbb)
    score = score_exactly(solver.policy().pack, setup.device)
    least, most = score.value - score.gains[1], score.value + score.gains[0]
    yield {
        "kind": "solved",
        "iterations": result.iterations,
        "iterating_seconds": result.seconds,
        "exploitability_mbb": score.exploitability / mbb,
        "least": least,
        "most": most,
    }
    if expected := _expected(game):
        yield _certificate(expected, counts.decision_nodes, counts.infosets, even, (least, most))


def score_exactly(solved: Pack, device: str) -> Evaluation:
    """In float64, whatever it was solved in, so that its best responses bound the value."""
    contents = solved.contents
    assert isinstance(contents, HoldemContents)
    parts = Transfer(HoldemPolicy(solved, contents), contents).parts()
    return HoldemProblem(solved, contents).evaluate_on(device, "float64", parts)


def _expected(game: Game) -> dict[str, Any]:
    for path in files_of(game.source or ""):
        if (recorded := path.with_name(_PEER)).is_file():
            return dict(json.loads(recorded.read_text()).get(path.name, {}))
    return {}


def _certificate(
    expected: dict[str, Any],
    decisions: int,
    infosets: int,
    even: Evaluation,
    bounds: tuple[float, float],
) -> Row:
    uniform = expected["uniform"]
    pairs = zip((*even.values, *even.gains), uniform["values"] + uniform["gains"], strict=True)
    error = max(abs(ours - theirs) for ours, theirs in pairs)
    value, slack = expected["values"][0], expected["tolerance"]
    holds = (
        (decisions, infosets) == (expected["decisions"], expected.get("infosets", infosets))
        and error <= uniform["tolerance"]
        and bounds[0] - slack <= value <= bounds[1] + slack
    )
    return {"kind": "certificate", "peer": _PEER, "uniform_error": error, "holds": bool(holds)}
