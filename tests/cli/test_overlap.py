"""On a GPU, spots of a list start and save while another iterates. One at a time is the oracle."""

import gc
import threading
from contextlib import nullcontext
from pathlib import Path

import pytest

from cfrc.cli import overlap, solve_many
from cfrc_runtime import Solver
from cfrc_runtime.devices.cuda import gpu
from cfrc_runtime.devices.cuda.stream import nothing_collected
from support.emulator import emulate_gpu
from support.spots import spot_text

PATIENCE = 90  # seconds; only a hang takes this long
BOARDS = [f"Ks Js 8h 7d {river}" for river in ("2c", "3c", "4c", "Ac", "Qh", "9h")]
SOLVE = "spot.toml", "--device", "cuda", "--iterations", 5
MANY = "solve-many", *SOLVE, "--boards", "boards.txt", "-o", "out"
SIZES = '[river]\nbet = ["50%"]\nraise = ["a"]'


@pytest.fixture(autouse=True)
def _inputs(_in_scratch_folder):
    Path("spot.toml").write_text(spot_text(SIZES))
    Path("boards.txt").write_text("\n".join(BOARDS))


def emulate(monkeypatch):
    """Under a GPU's own name, since the jobs of a CPU do not overlap."""
    named, emulated = gpu.Gpu, emulate_gpu(monkeypatch)
    monkeypatch.setattr(gpu, "Gpu", named)
    return emulated


@pytest.fixture(params=["emulated", pytest.param("cuda", marks=pytest.mark.gpu)])
def _gpu(request, monkeypatch):
    if request.param == "emulated":
        emulate(monkeypatch)


def before(monkeypatch, owner, name, hook):
    """Call the hook with the call's number, from 1."""
    original, calls = getattr(owner, name), iter(range(1, 1000))

    def hooked(*arguments, **named):
        hook(next(calls))
        return original(*arguments, **named)

    monkeypatch.setattr(owner, name, hooked)


def statuses(found):
    return [row["status"] for row in found["results"]]


@pytest.mark.usefixtures("_gpu")
def test_each_pack_is_that_of_a_lone_solve(ask):
    Path("boards.txt").write_text("\n".join([*BOARDS[:3], "Ks Ks Ks", *BOARDS[3:]]))
    found = ask(*MANY, status=1)
    assert statuses(found) == [*["solved"] * 3, "failed", *["solved"] * 3]
    for board, row in zip(BOARDS, (row for row in found["results"] if row["output"]), strict=True):
        Path("spot.toml").write_text(spot_text(SIZES, board=board))
        ask("solve", *SOLVE, "-o", "alone.cfrpack")
        assert Path(row["output"]).read_bytes() == Path("alone.cfrpack").read_bytes()


@pytest.mark.usefixtures("_gpu")
def test_one_saves_and_another_starts_while_a_third_has_the_device(ask, monkeypatch):
    """The third solve, the save before it and the fourth start all wait for one another."""
    meeting = threading.Barrier(3, timeout=PATIENCE)
    for owner, name, at in ((Solver, "save", 2), (Solver, "solve", 3), (Solver, "__init__", 4)):
        before(monkeypatch, owner, name, lambda call, at=at: call == at and meeting.wait())
    assert ask(*MANY)["solved"] == len(BOARDS)


def test_solvers_that_fit_only_alone_keep_their_storage(ask, monkeypatch):
    emulated, used = emulate(monkeypatch), []
    before(monkeypatch, Solver, "save", lambda _: used.append(emulated.used))
    ask("solve", *SOLVE, "-o", "alone.cfrpack")
    emulated.memory = used[0]
    monkeypatch.setattr(solve_many, "bytes_needed", lambda *_, **__: used[0])  # its whole slab
    assert [(row["status"], row["storage"]) for row in ask(*MANY)["results"]] == [
        ("solved", 32)
    ] * 6


@pytest.mark.usefixtures("_gpu")
def test_an_interruption_keeps_the_solve_in_hand_and_starts_no_other(ask, monkeypatch):
    asked = threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(overlap, "stop_requests", lambda: nullcontext(asked.is_set))
        before(patch, Solver, "solve", lambda call: call == 3 and asked.set())
        assert sorted(statuses(ask(*MANY, status=130))) == [*["pending"] * 4, *["solved"] * 2]
    assert len(list(Path("out").glob("*.cfrpack"))) == 2
    assert len(list(Path("out/.progress").glob("*.cfrpack"))) == 1
    assert sorted(statuses(ask(*MANY))) == [*["skipped"] * 2, *["solved"] * 4]


def test_a_bug_in_one_job_ends_the_others(run, monkeypatch):
    emulate(monkeypatch)
    threads = threading.active_count()
    before(monkeypatch, Solver, "solve", lambda call: 1 / (call - 3))
    with pytest.raises(ZeroDivisionError):
        run(*MANY)
    assert threading.active_count() == threads


def test_the_collector_rests_until_the_last_recording_ends():
    first, second = nothing_collected(), nothing_collected()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert not gc.isenabled()
    second.__exit__(None, None, None)
    assert gc.isenabled()
