"""On a GPU, spots of a list start and save while another iterates. One at a time is the oracle."""

import multiprocessing
import os
import signal
import sys
from pathlib import Path

import pytest

from cfrc.cli import solve_many
from cfrc_runtime import Solver
from cfrc_runtime.devices.cuda import driver, gpu
from support.emulator import emulate_gpu
from support.paths import EXAMPLES
from support.spots import spot_text

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
PATIENCE = 90  # seconds; only a hang takes this long
BOARDS = [f"Ks Js 8h 7d {river}" for river in ("2c", "3c", "4c", "Ac", "Qh", "9h")]
SOLVE = "spot.toml", "--device", "cuda", "--iterations", 5
MANY = "solve-many", *SOLVE, "--boards", "boards.txt", "-o", "out"
SIZES = '[river]\nbet = ["50%"]\nraise = ["a"]'


@pytest.fixture(autouse=True)
def _inputs(_in_scratch_folder):
    Path("spot.toml").write_text(spot_text(SIZES))
    Path("boards.txt").write_text("\n".join(BOARDS))


@pytest.fixture
def emulated(monkeypatch):
    """Under a GPU's own name. Workers are forked, so that they inherit it, and any hooks."""
    if sys.platform != "linux":
        pytest.skip("it forks")
    named, driver = gpu.Gpu, emulate_gpu(monkeypatch)
    monkeypatch.setattr(gpu, "Gpu", named)
    monkeypatch.setattr("cfrc.cli.workers._START_METHOD", "fork")
    return driver


def before(monkeypatch, name, hook):
    """Call the hook with the number of the solver's call, from 1, in whichever process."""
    original, calls = getattr(Solver, name), multiprocessing.Value("i")

    def hooked(*arguments, **named):
        with calls.get_lock():
            calls.value = call = calls.value + 1
        hook(call)
        return original(*arguments, **named)

    monkeypatch.setattr(Solver, name, hooked)


def statuses(found):
    return [row["status"] for row in found["results"]]


@pytest.mark.parametrize("device", ["emulated", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_each_pack_is_that_of_a_lone_solve(ask, device, request):
    if device == "emulated":
        request.getfixturevalue("emulated")
    Path("boards.txt").write_text("\n".join([*BOARDS[:3], "Ks Ks Ks", *BOARDS[3:]]))
    found = ask(*MANY, status=1)
    assert statuses(found) == [*["solved"] * 3, "failed", *["solved"] * 3]
    for board, row in zip(BOARDS, (row for row in found["results"] if row["output"]), strict=True):
        Path("spot.toml").write_text(spot_text(SIZES, board=board))
        ask("solve", *SOLVE, "-o", "alone.cfrpack")
        assert Path(row["output"]).read_bytes() == Path("alone.cfrpack").read_bytes()


def test_new_processes_find_a_users_rule_and_pass_their_warnings_on(run, monkeypatch):
    monkeypatch.setattr(solve_many, "_gpu_to_share", lambda *_: ("cpu", 2**30))
    warning = "import multiprocessing as m, warnings\nif m.parent_process(): warnings.warn('afar')"
    Path("rule.py").write_text((EXAMPLES / "new_rule.py").read_text() + warning)
    said = run(*MANY, "--rule", "rule.py:apcfr_plus").stderr
    assert said.count(": solved") == len(BOARDS) and "warning: afar" in said


def test_one_saves_and_another_starts_while_a_third_has_the_device(ask, emulated, monkeypatch):
    """The second solve, the first save and the fourth start all wait for one another."""
    meeting = multiprocessing.Barrier(3, timeout=PATIENCE)
    for name, at in (("save", 1), ("solve", 2), ("__init__", 4)):
        before(monkeypatch, name, lambda call, at=at: call == at and meeting.wait())
    assert ask(*MANY)["solved"] == len(BOARDS)


def test_solvers_beyond_the_room_wait_for_one_another(ask, emulated, monkeypatch):
    alive = multiprocessing.Semaphore(1)
    monkeypatch.setattr(solve_many, "bytes_needed", lambda *_, **__: emulated.memory)
    before(monkeypatch, "__init__", lambda _: 1 / alive.acquire(block=False))
    before(monkeypatch, "save", lambda _: alive.release())
    assert ask(*MANY)["solved"] == len(BOARDS)


def test_a_gpu_that_admits_one_process_gets_one(ask, emulated, monkeypatch):
    emulated.attributes[driver.CU.DEVICE_ATTRIBUTE_COMPUTE_MODE], here = 3, os.getpid()
    before(monkeypatch, "solve", lambda _: 1 / (os.getpid() == here))
    assert ask(*MANY)["solved"] == len(BOARDS)


def test_an_interruption_keeps_the_solve_in_hand_and_starts_no_other(ask, emulated, monkeypatch):
    with monkeypatch.context() as patch:
        before(patch, "solve", lambda call: call == 3 and signal.raise_signal(signal.SIGINT))
        assert sorted(statuses(ask(*MANY, status=130))) == [*["pending"] * 4, *["solved"] * 2]
    assert len(list(Path("out").glob("*.cfrpack"))) == 2
    assert len(list(Path("out/.progress").glob("*.cfrpack"))) == 1
    assert sorted(statuses(ask(*MANY))) == [*["skipped"] * 2, *["solved"] * 4]


def test_a_worker_that_is_killed_with_the_device_ends_the_others(
    ask, refused, emulated, monkeypatch
):
    with monkeypatch.context() as patch:
        before(patch, "solve", lambda call: call == 3 and signal.raise_signal(signal.SIGKILL))
        assert "ended with status -9" in refused("device", *MANY)
    assert not multiprocessing.active_children()
    assert sorted(statuses(ask(*MANY))) == [*["skipped"] * 2, *["solved"] * 4]
