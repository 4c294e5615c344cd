"""Today's code against the packs and the names that releases since format 1.1 recorded."""

import json

import pytest

from cfrc_runtime import Pack
from release import additions
from release.record import HERE

PACKS = sorted(HERE.glob("*/packs/*.cfrpack"))


def test_every_recipe_is_recorded():
    assert {path.stem for path in PACKS} == set(additions.RECIPES)


@pytest.mark.parametrize("path", PACKS, ids=lambda path: f"{path.parts[-3]}-{path.stem}")
def test_a_pack_verifies_answers_and_resumes(path):
    Pack.load(path).verify()
    expected = json.loads((path.parents[1] / "additions.json").read_text())[path.stem]
    found, within = additions.answers(path), 1e-2 if path.stem == "narrow" else 1e-9
    for name, answer in expected.items():
        close = answer if isinstance(answer, str) else pytest.approx(answer, rel=within, abs=within)
        assert found[name] == close, name


@pytest.mark.parametrize("path", sorted(HERE.glob("*/surface.json")), ids=lambda p: p.parent.name)
def test_no_name_parameter_or_flag_is_gone(path):
    today = additions.surface()
    for name, parameters in json.loads(path.read_text()).items():
        assert name in today and set(parameters) <= set(today[name]), name
