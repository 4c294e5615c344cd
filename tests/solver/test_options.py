"""Options that make no sense, and games that do not fit."""

import math

import numpy as np
import pytest

import cfrc
from cfrc_formats.base.errors import ArgumentError, DeviceError, GameError
from cfrc_runtime import Batch, Solver
from cfrc_runtime.devices import device
from cfrc_runtime.tree.forest import require_32_bits
from support.random_games import kuhn


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "cfr++"}, "rule is one of cfr, cfr"),
        ({"rule": ["cfr"]}, "rule is one of"),
        ({"updates": "both"}, "updates is one of"),
        ({"averaging": "cubic"}, "averaging is one of"),
        ({"averaging": "linear", "gamma": 2}, "contradicts"),
        ({"dtype": "float16"}, "dtype is one of"),
        ({"engine": "fast"}, "engine is one of"),
        ({"device": "tpu"}, "device is"),
        ({"device": 0}, "device is"),
        ({"dtype": np.dtype("float32")}, "dtype is one of"),
        ({"threads": 100_000}, "threads must be at most"),
        ({"threads": 0}, "threads must be"),
        ({"planned_iterations": 0}, "planned_iterations must be"),
        ({"alpha": math.nan}, "alpha must be"),
        ({"beta": "1"}, "beta must be"),
        ({"gamma": -1}, "gamma must be"),
        ({"predict": math.inf}, "predict must be"),
    ],
    ids=str,
)
def test_bad_options(options, message):
    with pytest.raises(ArgumentError, match=message):
        Solver(cfrc.compile(kuhn()), **options)


def test_a_schedule_of_any_length_can_be_saved(tmp_path):
    solver = Solver(cfrc.compile(kuhn()), rule="hs-dcfr", planned_iterations=10**30, device="cpu")
    solver.step(3)
    solver.save(tmp_path / "solved.cfrpack")
    assert Solver(tmp_path / "solved.cfrpack", resume=True).iterations == 3


def test_a_misspelt_option():
    with pytest.raises(TypeError, match="unknown option 'rules'"):
        Solver(cfrc.compile(kuhn()), rules="cfr")


def test_a_device_that_is_not_there():
    with pytest.raises(DeviceError):
        Solver(cfrc.compile(kuhn()), device="cuda:99")


def test_a_solver_names_its_engine_and_device(make_solver, engine_setup):
    solver = make_solver(cfrc.compile(kuhn()))
    assert solver.engine == engine_setup.options["engine"]
    assert solver.device == ("cuda" if engine_setup.gpu else "cpu")


def test_a_game_that_does_not_fit_is_refused_before_any_array_is_read(make_solver, monkeypatch):
    pack = cfrc.compile(kuhn())
    pack.sections.clear()
    for kind in (device.Host, pytest.importorskip("cfrc_runtime.devices.cuda.gpu").Gpu):
        monkeypatch.setattr(kind, "free_bytes", lambda self: 1000)
    with pytest.raises(GameError, match=r"needs .* has 1000 bytes free") as caught:
        make_solver(pack)
    assert caught.value.kind == "too-large"


def test_a_schedule_past_32_bits_is_refused():
    require_32_bits(2**31 - 1)
    with pytest.raises(GameError, match="2,147,483,648 terms") as caught:
        require_32_bits(2**31)
    assert caught.value.kind == "too-large"


def test_a_batch_that_does_not_fit_is_refused():
    with pytest.raises(GameError, match="TiB") as caught:
        Batch(cfrc.compile(kuhn()), 10**12, device="cpu")
    assert caught.value.kind == "too-large"


def test_an_engine_stays_within_the_plan_and_near_it(make_solver):
    """The game is large enough that the allowance for tiny ones cannot cover it."""
    solver = make_solver(cfrc.compile("builtin:turn"))
    plan = solver._driver.problem.plan_memory(solver._driver.setup)
    assert 2 * 2**20 < plan.total / 8 < solver.memory_bytes <= plan.total
