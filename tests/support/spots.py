"""Small hold'em spots written inline, and the reference spots with their recorded results."""

import json
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cfrc.frontends.poker.lower import lower_spot
from cfrc.frontends.poker.spot_file import read_spot
from cfrc_formats.public.program import DEAL
from support.paths import DATA, LIBRATUS, needs

REFERENCE = DATA / "spots"
REFERENCE_SPOTS = sorted(path.stem for path in REFERENCE.glob("*.lines"))
each_reference_spot = pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[needs(LIBRATUS)] if name.startswith("libratus") else [])
        for name in REFERENCE_SPOTS
    ],
)


def reference_spot(name):
    path = REFERENCE / f"{name}.toml"
    if not name.startswith("libratus"):
        return read_spot(path)
    with tempfile.TemporaryDirectory() as folder:  # a spot's range file must lie beside it
        shutil.copy(LIBRATUS / f"subgame{name.removeprefix('libratus')}.txt", folder)
        return read_spot(Path(shutil.copy(path, folder)))


def recorded(name):
    return json.loads((REFERENCE / "expected.json").read_text())["spots"][name]


def spot_text(rest="", *, board="Ks Js Th 7d 2c", pot=100, stack=1000, oop="AA,QQ", ip="KK,99"):
    ranges = f'[ranges]\noop = "{oop}"\nip = "{ip}"'
    return f'board = "{board}"\npot = {pot}\nstack = {stack}\n{ranges}\n{rest}'


def read_text(text):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spot.toml")
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_spot(path)


def make_spot(rest="", **keys):
    return read_text(spot_text(rest, **keys))


def lowered(rest="", **keys):
    return lower_spot(make_spot(rest, **keys))


def listing(streets, street=0, node=0, words=()):
    """Each decision as `line|actions`, depth first, with the cards left out."""
    betting = streets[street]
    if betting.kind[node] == DEAL:
        entry = streets[street + 1].roots[betting.exits.tolist().index(node)]
        yield from listing(streets, street + 1, entry, words)
    elif actions := betting.action_names(node):
        yield f"{' '.join(words)}|{' '.join(actions)}"
        for action, child in zip(actions, betting.children[node], strict=True):
            yield from listing(streets, street, child, (*words, action))


def uneven_turn():
    """A few hands of unequal weights, so that no two actions tie."""
    bets = '[turn]\nbet = ["60%"]\n[river]\nbet = ["20%", "50%", "100%", "allin"]\n'
    spot = make_spot(bets, board="Ks Js Th 7d", oop="AsAh,9h8h,Ac5c", ip="TcTd,AdKd,QhJh")
    weights = np.random.default_rng(0).uniform(0.5, 1, (2, 1326))
    return replace(spot, ranges=tuple(spot.ranges * weights))
