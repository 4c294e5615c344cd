"""A solver among threads and processes, and what travels between them."""

import multiprocessing
import pickle
import signal
import threading

import pytest

import cfrc
from cfrc_formats import ArgumentError, Pack
from cfrc_runtime import Batch, Policy, Solver, evaluate
from support.random_games import variety
from support.spots import make_spot

BETS = '[turn]\nbet = ["60%"]\n[river]\nbet = ["50%"]\n'
needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork"
)


@pytest.fixture(scope="module")
def turn():
    return cfrc.compile(make_spot(BETS, board="Ks Js Th 7d", oop="22+,A2s+", ip="22+,KTs+"))


def in_a_fork(work):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(work()), daemon=True)
    child.start()
    try:
        assert ours.poll(60), "the child hangs, or has failed"
        return ours.recv()
    finally:
        child.kill()


@pytest.mark.parametrize("ask", ["value", "exploitability"])
def test_another_thread_cannot_disturb_a_solve(turn, ask):
    alone, watched = (Solver(turn, device="cpu", threads=1) for _ in range(2))
    alone.step(200)
    solving = threading.Thread(target=watched.step, args=[200])
    solving.start()
    while solving.is_alive():
        getattr(watched, ask)()
    assert (watched.value(), watched.exploitability()) == (alone.value(), alone.exploitability())


def test_two_threads_that_step_add_up(turn):
    batch, alone = Batch(turn, 2, device="cpu"), Solver(turn, device="cpu")
    threads = [threading.Thread(target=batch.step, args=[30]) for _ in range(2)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    alone.step(60)
    assert batch.values() == pytest.approx([alone.value()] * 2, rel=1e-12)


def test_a_signal_handler_cannot_disturb_a_solve(turn, monkeypatch):
    solver = Solver(turn, device="cpu")
    monkeypatch.setattr(
        solver._driver.engine, "run", lambda *_: signal.raise_signal(signal.SIGTERM)
    )
    previous = signal.signal(signal.SIGTERM, lambda *_: solver.value())
    try:
        with pytest.raises(ArgumentError, match="signal handler"):
            solver.step()
    finally:
        signal.signal(signal.SIGTERM, previous)


@needs_fork
@pytest.mark.parametrize("kind", ["tree", "spot"])
def test_a_team_of_threads_goes_on_in_a_forked_child(turn, kind):
    solver = Solver(
        turn if kind == "spot" else cfrc.compile(variety("large")), device="cpu", threads=2
    )
    solver.step(3)
    assert in_a_fork(lambda: solver.solve(iterations=9).value) == solver.solve(iterations=9).value


@needs_fork
def test_a_child_forked_in_the_middle_of_a_solve_is_refused(turn):
    solver, inside, leave = Solver(turn, device="cpu"), threading.Event(), threading.Event()
    options = {"iterations": 9, "stop": lambda: inside.set() or leave.wait()}
    solving = threading.Thread(target=solver.solve, kwargs=options)
    solving.start(), inside.wait()

    def refusal():
        with pytest.raises(ArgumentError) as caught:
            solver.value()
        return str(caught.value)

    try:
        assert "forked" in in_a_fork(refusal)
    finally:
        leave.set(), solving.join()


@pytest.mark.parametrize("kind", ["tree", "spot"])
def test_policies_and_results_pickle(turn, kind, tmp_path):
    pack, path = turn if kind == "spot" else cfrc.compile("builtin:kuhn"), tmp_path / "a.cfrpack"
    solver = Solver(pack, device="cpu")
    result = solver.solve(iterations=5)
    solver.save(path)
    policy = Policy.load(path)
    key = next(policy.keys(0))
    report = policy.line_report() if kind == "spot" else policy.report(0, key)
    originals = result, report, evaluate(pack, policy)
    copy, *copies = pickle.loads(pickle.dumps((policy, *originals)))
    path.unlink()
    assert (copy[0, key], *copies) == (policy[0, key], *originals)


def test_a_solve_is_saved_though_its_input_was_overwritten(tmp_path):
    path, solved = tmp_path / "kuhn.cfrpack", tmp_path / "solved.cfrpack"
    cfrc.compile("builtin:kuhn").save(path)
    solver = Solver(path, device="cpu")
    path.write_bytes(b"")
    solver.step(3)
    solver.save(solved)
    Pack.load(solved).verify()
    assert Policy.load(solved).iterations == 3


@pytest.mark.parametrize("kind", ["tree", "spot"])
def test_a_run_of_locks_reaches_the_engine_once_and_no_other_solver(
    turn, kind, monkeypatch, tmp_path
):
    first = Solver(turn if kind == "spot" else cfrc.compile("builtin:kuhn"), device="cpu")
    keys = ["", "b60 c 2h", "b60 c 3h"] if kind == "spot" else ["J", "Q", "K"]
    first.lock(0, keys[0], [1, 0])
    first.save(tmp_path / "locked.cfrpack")
    pack = Pack.load(tmp_path / "locked.cfrpack")
    solver, loads = Solver(pack, device="cpu"), []
    load = solver._driver.engine.load
    monkeypatch.setattr(solver._driver.engine, "load", lambda inputs: loads.append(load(inputs)))
    for key in keys:
        solver.lock(0, key, [0, 1])
    assert solver.value() != first.value() == Solver(pack, device="cpu").value()
    assert len(loads) == 1


def test_objects_say_what_they_are(tmp_path):
    solver = Solver(cfrc.compile("builtin:kuhn"), rule="cfr+", device="cpu")
    solver.step(1200)
    solver.save(tmp_path / "a.cfrpack")
    assert repr(solver) == "<Solver of 'Kuhn': cfr+, fused on cpu, 1,200 iterations>"
    assert "'Kuhn': 1,200 iterations" in repr(Policy.load(tmp_path / "a.cfrpack"))


def test_a_lock_from_a_callback_binds_the_rest_of_the_solve():
    locked_early, locked_late = (
        Solver(cfrc.compile("builtin:kuhn"), device="cpu") for _ in range(2)
    )
    locked_early.lock(0, "J", [0, 1])
    once = [lambda: locked_late.lock(0, "J", [0, 1])]
    locked_late.solve(iterations=20, on_check=lambda *_: once and once.pop()())
    assert locked_late.value() == locked_early.solve(iterations=20).value
