"""Trajectories recorded from OpenSpiel and from the rules' authors.

For a machine without OpenSpiel, write the games' packs on another one, with
`PYTHONPATH=tests python tests/solver/test_golden.py FOLDER`, and name FOLDER in CFRC_GOLDEN_PACKS.
"""

import json
import os
import sys
from functools import cache
from pathlib import Path

import pytest

import cfrc
from cfrc_formats import Pack
from support.paths import DATA

GAMES = json.loads((DATA / "golden.json").read_text())["games"]
ENTRIES = [
    pytest.param(name, entry, id=f"{name[:8]}-{entry['rule']}-{entry['settings']['updates']}")
    for name, game in GAMES.items()
    for entry in game["entries"]
    if entry["settings"]["average"] == "played" and not {"floor", "offset"} & set(entry["settings"])
]


def pack_path(folder, name):
    return Path(folder, f"{list(GAMES).index(name)}.cfrpack")


@cache
def compiled(name):
    if folder := os.environ.get("CFRC_GOLDEN_PACKS"):
        return Pack.load(pack_path(folder, name))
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


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for game in GAMES:
        compiled(game).save(pack_path(sys.argv[1], game))
