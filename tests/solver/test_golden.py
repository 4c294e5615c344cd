"""Trajectories recorded from OpenSpiel and from the rules' authors."""

import json
import os
from functools import cache
from pathlib import Path

import pytest

import cfrc
from cfrc_formats import Pack
from support.paths import SHARED, needs_shared

pytestmark = needs_shared
GAMES = json.loads((SHARED / "golden.json").read_text())["games"] if SHARED.is_dir() else {}
ENTRIES = [
    pytest.param(name, entry, id=f"{name[:8]}-{entry['rule']}-{entry['settings']['updates']}")
    for name, game in GAMES.items()
    for entry in game["entries"]
    if entry["settings"]["average"] == "played" and not {"floor", "offset"} & set(entry["settings"])
]


@cache
def compiled(name):
    """Without OpenSpiel, the folder CFRC_GOLDEN_PACKS can hold 0.cfrpack, 1.cfrpack, ..."""
    if folder := os.environ.get("CFRC_GOLDEN_PACKS"):
        return Pack.load(Path(folder, f"{list(GAMES).index(name)}.cfrpack"))
    pytest.importorskip("pyspiel")
    return cfrc.compile(f"openspiel:{name}")


@pytest.mark.parametrize("name", GAMES)
def test_sizes(name):
    summary, game = compiled(name).summary, GAMES[name]
    assert list(summary.infosets) == game["infosets"]
    assert list(summary.sequences) == game["sequences"]
    assert summary.leaves == game["leaves"]


@pytest.mark.parametrize(("name", "entry"), ENTRIES)
def test_trajectory(make_solver, engine_setup, name, entry):
    if engine_setup.emulated and name != "kuhn_poker" and entry["rule"] != "pcfr+":
        pytest.skip("the emulator is slow, so it runs one rule on the larger games")
    settings = {key: entry["settings"][key] for key in ("updates", "gamma")}
    solver = make_solver(compiled(name), rule=entry["rule"], dtype="float64", **settings)
    for point in entry["points"]:
        solver.step(point["iterations"] - solver.iterations)
        expected = pytest.approx((point["exploitability"], point["value"]), abs=1e-9)
        assert (solver.exploitability(), solver.value()) == expected, point["iterations"]
