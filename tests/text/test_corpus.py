"""Files from other tools and their users, against results recorded independently."""

import json

import pytest

import cfrc
from cfrc_formats.errors import GameError
from support.paths import SHARED, needs_shared

CORPUS = SHARED / "corpus"
EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if CORPUS.is_dir() else {}
ACCEPTED = [name for name, entry in EXPECTED.items() if entry["verdict"] == "ok"]
REFUSED = [name for name, entry in EXPECTED.items() if entry["verdict"] != "ok"]

pytestmark = needs_shared


@pytest.mark.parametrize("name", ACCEPTED)
def test_sizes(name):
    expected, summary = EXPECTED[name], cfrc.compile(CORPUS / name).summary
    assert (summary.nodes, summary.leaves) == (expected["nodes"], expected["leaves"])
    assert list(summary.infosets) == expected["infosets"]
    assert list(summary.sequences) == expected["sequences"]
    assert summary.constant_sum == pytest.approx(expected["constant_sum"], abs=1e-9)
    assert list(summary.payoff_range) == pytest.approx(expected["payoff_range"])


@pytest.mark.parametrize("name", REFUSED)
def test_refusal(name):
    with pytest.raises(GameError) as caught:
        cfrc.compile(CORPUS / name)
    assert caught.value.kind in (EXPECTED[name]["verdict"], *EXPECTED[name].get("also", ()))
    assert caught.value.kind != "malformed" or "line " in str(caught.value)
