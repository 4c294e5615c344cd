"""Many instances with different ranges at once, beside solving them one after another.

Only a sample is solved alone, in one reused solver, and its time is scaled to the whole batch.
"""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cfrc.bench.study import Game, Rows, Setup, UnsuitedError
from cfrc.bench.timing import medians, timed, warmed
from cfrc_formats.contents import DiceContents, TreeContents
from cfrc_formats.poker.cards import COMBO_RANKS, COMBOS, combo_name
from cfrc_runtime import Batch, Policy, Solver

_ITERATIONS = 200
_SAMPLE = 16


def measure(game: Game, setup: Setup) -> Rows:
    pack, size = game.load(), setup.instances
    solo = warmed(pack, setup.options)
    if isinstance(pack.contents, TreeContents):
        ranges = _root_weights(pack.contents, size)
    elif isinstance(pack.contents, DiceContents):
        rolls = pack.contents.game.rolls
        ranges = list(rolls * np.random.default_rng(0).uniform(0.1, 1, (2, size, len(rolls))))
    else:
        ranges = spot_ranges(solo, size, game.scratch)
    sample: list[Any] = list(zip(*ranges, strict=True))[:_SAMPLE]
    batch, values = Batch(pack, size, **setup.options), np.empty(len(sample))
    batch.step(2)

    def iterate_alone() -> float:
        seconds = 0.0
        for instance, own in enumerate(sample):
            solo.set_root_ranges(*own)
            seconds += timed(partial(solo.step, _ITERATIONS))
            values[instance] = solo.value()
        return seconds

    trials = {
        "batch_ranges": lambda: timed(partial(batch.set_root_ranges, *ranges)),
        "batch": lambda: timed(partial(batch.step, _ITERATIONS)),
        "solo_ranges": lambda: sum(timed(partial(solo.set_root_ranges, *own)) for own in sample),
        "solo": iterate_alone,
    }
    seconds, scale = medians(trials), size / len(sample)
    yield {
        "rule": solo.rule,
        "instances": size,
        "iterations": _ITERATIONS,
        "batch_seconds": seconds["batch"],
        "solo_seconds": seconds["solo"] * scale,
        "solo_sampled": len(sample),
        "solo_ratio": seconds["solo"] * scale / seconds["batch"],
        "batch_ranges_seconds": seconds["batch_ranges"],
        "solo_ranges_seconds": seconds["solo_ranges"] * scale,
        "value_difference": float(np.abs(batch.values()[: len(sample)] - values).max()),
    }


def spot_ranges(solver: Solver, size: int, scratch: Path) -> list[NDArray[np.float64]]:
    """Random weights for the pack's hands. They go by rank, so that merged suits stay equal."""
    solver.save(scratch / "hands.cfrpack", state=False)
    policy, rng, ranges = Policy.load(scratch / "hands.cfrpack"), np.random.default_rng(0), []
    for first_decision in ("", "x"):
        hands = set(policy.line_arrays(first_decision).hands)
        held = [combo_name(combo) in hands for combo in range(COMBOS)]
        ranges.append(rng.uniform(0.1, 1, (size, 13, 13))[:, *COMBO_RANKS] * held)
    return ranges


def _root_weights(contents: TreeContents, size: int) -> list[NDArray[np.float64]]:
    if contents.summary.factors:
        raise UnsuitedError("a factored game has no ranges")
    if not (leaves := contents.leaves).chance_root:
        raise UnsuitedError("its root is not a chance node, so it has no ranges")
    return [leaves.root * np.random.default_rng(0).uniform(0.1, 1, (size, len(leaves.root)))]
