"""Today's code against the packs and the numbers that each release recorded."""

import json

import pytest

from cfrc_runtime import Pack, Policy, Solver
from release import record

FOLDERS = sorted(path.parent for path in record.HERE.glob("*/answers.json"))
# Relative to the payoff range, or to 1 for a probability. Float32 rounds by the kind of CPU.
TOLERANCES = {"float64": 1e-12, "float32": 2e-5}
# In float32, rounding also decides which of two tied actions is played next.
RESUMED_TOLERANCES = TOLERANCES | {"float32": 1e-3}
IN_PAYOFFS = {
    *("value", "exploitability", "values", "counterfactual_value", "counterfactual_values"),
    *("ev", "action_evs"),
}


def recorded(file):
    for folder in FOLDERS:
        for name, entry in json.loads((folder / file).read_text()).items():
            yield folder, name, entry


def payoff_range(pack):
    if pack.summary.kind == "holdem":
        return pack.summary.pot + 2 * pack.summary.stack
    lowest, highest = pack.summary.payoff_range
    return highest - lowest


def differences(found, expected, tolerance, payoffs, unit=1, where=""):
    """Where `found` departs from `expected`. It may have more keys."""
    if isinstance(expected, dict) and isinstance(found, dict) and found.keys() >= expected.keys():
        parts = [(key, payoffs if key in IN_PAYOFFS else unit) for key in expected]
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        parts = [(index, unit) for index in range(len(expected))]
    else:
        if isinstance(expected, float):
            expected = pytest.approx(expected, rel=0, abs=tolerance * unit)
        return [] if found == expected else [f"{where}: {found} is not {expected}"]
    return [
        difference
        for key, unit in parts
        for difference in differences(
            found[key], expected[key], tolerance, payoffs, unit, f"{where}/{key}"
        )
    ]


class Stored:
    def __init__(self, folder, name, answers):
        self.name, self.path = f"{folder.name}-{name}", folder / f"{name}.cfrpack"
        self.recipe, self.answers = record.RECIPES[name], answers
        self.is_tree = answers["facts"]["kind"] == "tree"
        default = "float64" if self.is_tree else "float32"
        self.dtype = (self.recipe.solving or {}).get("dtype", default)

    def differences(self, part, found, dtype=None):
        tolerance = (RESUMED_TOLERANCES if part == "resumed" else TOLERANCES)[dtype or self.dtype]
        return differences(found, self.answers[part], tolerance, payoff_range(Pack.load(self.path)))


PACKS = [Stored(*each) for each in recorded("answers.json")]


def packs_with(part, condition=lambda stored: True):
    chosen = [stored for stored in PACKS if part in stored.answers and condition(stored)]
    return pytest.mark.parametrize("stored", chosen, ids=lambda stored: stored.name)


def entries_of(file):
    entries = [
        pytest.param(name, entry, id=f"{folder.name}-{name}")
        for folder, name, entry in recorded(file)
    ]
    return pytest.mark.parametrize(("name", "expected"), entries)


def test_every_stored_pack_has_answers():
    assert record.HERE / "1.0" in FOLDERS
    assert {stored.path for stored in PACKS} == set(record.HERE.glob("*/*.cfrpack"))


@pytest.mark.parametrize(
    "found",
    [
        {"value": 1.001, "reach": [0.5]},
        {"value": 1.0, "reach": [0.50001]},
        {"value": float("nan"), "reach": [0.5]},
        {"value": None, "reach": [0.5]},
        {"value": 1.0, "reach": []},
        {"value": 1.0},
    ],
)
def test_the_comparison_sees_a_difference(found):
    assert len(differences(found, {"value": 1.0, "reach": [0.5]}, 1e-6, payoffs=100)) == 1


@packs_with("facts")
def test_a_pack_opens_and_verifies(stored):
    pack = Pack.load(stored.path)
    pack.verify()
    assert pack.digest() == stored.answers["digest"]
    assert stored.differences("facts", record.facts(stored.path), "float64") == []


@packs_with("look_ups")
def test_a_solved_pack_answers(stored):
    assert stored.differences("look_ups", record.look_ups(stored.path, stored.recipe)) == []


@packs_with("afresh")
def test_a_pack_is_solved_afresh_as_it_was_changed(stored):
    assert stored.differences("afresh", record.afresh(stored.path), "float64") == []


@packs_with("resumed")
def test_a_state_loads_and_resumes(stored):
    assert stored.differences("loaded", record.loaded(stored.path)) == []
    assert stored.differences("resumed", record.resumed(stored.path)) == []


@packs_with("resumed", lambda stored: stored.is_tree and "dataflow" not in stored.recipe.compiling)
def test_a_state_resumes_on_the_dataflow_engine(stored):
    assert stored.differences("resumed", record.resumed(stored.path, engine="dataflow")) == []


@pytest.mark.gpu
@packs_with("resumed", lambda stored: stored.dtype == "float64")
def test_a_state_resumes_on_a_gpu(stored):
    solver = Solver(stored.path, resume=True, device="cuda")
    solver.step(record.RESUMED)
    assert stored.differences("resumed", record.standing(solver)) == []


@packs_with("resumed")
def test_a_state_survives_being_saved_again(stored, tmp_path):
    copied, saved = tmp_path / "copied.cfrpack", tmp_path / "saved.cfrpack"
    Pack.load(stored.path).save(copied)
    Solver(copied, resume=True, device="cpu").save(saved)
    assert Policy.load(saved).iterations == record.SAVED
    assert stored.differences("resumed", record.resumed(saved)) == []


@packs_with("digest")
def test_the_same_calls_make_the_same_game_and_state(stored, tmp_path):
    record.write_pack(stored.recipe, path := tmp_path / "today.cfrpack")
    assert Pack.load(path).digest() == stored.answers["digest"]
    # A recipe that names no rule took its release's default, which may change.
    if "resumed" in stored.answers and "rule" in stored.recipe.solving:
        assert stored.differences("resumed", record.resumed(path)) == []


@entries_of("digests.json")
def test_an_example_keeps_its_digest(name, expected):
    assert record.example_digest(name) == expected


@entries_of("iterates.json")
def test_a_rule_keeps_its_iterates(name, expected):
    source, engine, rule, updates = name.split()
    found = record.iterate(source, engine, rule, updates)
    payoffs = payoff_range(record.compiled(source))
    assert differences(found, expected, TOLERANCES["float64"], payoffs) == []
