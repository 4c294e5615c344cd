"""Files from other tools and their users, against results recorded independently."""

import pytest

import cfrc
from cfrc_formats.base.errors import GameError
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
