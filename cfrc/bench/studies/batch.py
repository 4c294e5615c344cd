"""Many instances with different ranges at once, beside solving them one after another.

Only a sample is solved alone, in one reused solver, and its time is scaled to the whole batch.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from cfrc.bench.games import Game
from cfrc.bench.solvers import driver_of, on, warmed
from cfrc.bench.study import Row, Setup, UnsuitedError
from cfrc.bench.timing import FEW_REPEATS, Trial, medians, timed
from cfrc_formats.arrays import Float64
from cfrc_formats.contents import HoldemContents
from cfrc_formats.pack import Pack
from cfrc_formats.poker.cards import COMBOS
from cfrc_runtime import Batch

_ITERATIONS = 200
_SAMPLE = 16


def measure(game: Game, setup: Setup) -> Iterator[Row]:
    pack, size = game.load(), setup.instances
    ranges = seeded_ranges(pack, size)
    sample: list[Any] = list(zip(*ranges, strict=True))[:_SAMPLE]
    batch, solo = Batch(pack, size, **on(setup.device)), warmed(pack, on(setup.device))
    batch.step(2)
    values = np.empty(len(sample))

    def set_alone() -> None:
        for own in sample:
            solo.set_root_ranges(*own)

    def iterate_alone() -> float:
        seconds = 0.0
        for instance, own in enumerate(sample):
            solo.set_root_ranges(*own)
            seconds += timed(partial(solo.step, _ITERATIONS))
            values[instance] = solo.value()
        return seconds

    trials: dict[str, Trial] = {
        "batch_ranges": partial(timed, partial(batch.set_root_ranges, *ranges)),
        "batch": partial(timed, partial(batch.step, _ITERATIONS)),
        "solo_ranges": partial(timed, set_alone),
        "solo": iterate_alone,
    }
    seconds, scale = medians(trials, FEW_REPEATS), size / len(sample)
    yield {
        "rule": driver_of(solo).method.name,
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


def seeded_ranges(pack: Pack, size: int) -> list[Float64]:
    """The arguments of `Batch.set_root_ranges`: the game's own weights, each scaled at random."""
    contents, rng = pack.contents, np.random.default_rng(0)
    if not isinstance(contents, HoldemContents):
        if not contents.leaves.chance_root:
            raise UnsuitedError("its root is not a chance node, so it has no ranges")
        return [contents.leaves.root * rng.uniform(0.1, 1, (size, len(contents.leaves.root)))]
    program, ranges = contents.program, [np.zeros((size, COMBOS)) for _ in range(2)]
    for player, hands in enumerate(program.hands):
        # Hands that differ only by a merged suit must keep equal weights.
        scales = rng.uniform(0.1, 1, (size, len(hands)))[:, program.lowest_twins[player]]
        ranges[player][:, hands] = contents.situation.weights[player] * scales
    return ranges
