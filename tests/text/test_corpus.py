"""Files from other tools and their users, against results recorded independently."""

import numpy as np
import pytest

import cfrc
from cfrc_formats.base.errors import GameError
from cfrc_runtime import evaluate
from support.paths import each_corpus_file


@each_corpus_file(accepted=True)
def test_sizes(path, expected):
    summary = cfrc.compile(path).summary
    assert (summary.nodes, summary.leaves) == (expected["nodes"], expected["leaves"])
    assert list(summary.infosets) == expected["infosets"]
    assert list(summary.sequences) == expected["sequences"]
    assert summary.constant_sum == pytest.approx(expected["constant_sum"], abs=1e-9)
    assert list(summary.payoff_range) == pytest.approx(expected["payoff_range"])


@each_corpus_file(accepted=False)
def test_refusal(path, expected):
    with pytest.raises(GameError) as caught:
        cfrc.compile(path)
    assert caught.value.kind in (expected["verdict"], *expected.get("also", ()))
    assert caught.value.kind != "malformed" or "line " in str(caught.value)


@each_corpus_file(accepted=False)
def test_general_takes_any_players_and_sums(path, expected):
    if expected["verdict"] not in ("players", "general-sum"):
        return
    try:
        pack = cfrc.compile(path, general=True)
    except GameError as error:
        assert error.kind == "imperfect-recall"
        return
    pack.verify()
    assert pack.summary.players == expected.get("players", 2)
    spec, values = pack.contents.game_spec(), evaluate(pack, "uniform").values
    reach = np.ones(len(spec.parent))
    for node, parent in enumerate(spec.parent[1:], 1):
        share = (
            spec.probability[node] if spec.actor[parent] < 0 else 1 / (spec.parent == parent).sum()
        )
        reach[node] = reach[parent] * share
    assert values == pytest.approx(reach[spec.actor == cfrc.LEAF] @ spec.payoffs)
