"""A team of threads gives way to one thread when it is the slower."""

from cfrc_runtime.devices.cpu import threads


def run(monkeypatch, pace, seconds_by_threads, runs):
    now, used = [0.0], []
    monkeypatch.setattr(threads.time, "perf_counter", lambda: now[0])
    for _ in range(runs):
        with pace.timing(10) as count:
            now[0] += seconds_by_threads[count]
        used.append(count)
    return used


def test_a_faster_team_is_kept(monkeypatch):
    assert run(monkeypatch, threads.Pace(4, True), {1: 3.0, 4: 1.0}, 30) == [1, 1] + [4] * 28


def test_a_slower_team_is_only_tried_now_and_then(monkeypatch):
    pace = threads.Pace(4, True)
    assert 2 <= run(monkeypatch, pace, {1: 1.0, 4: 30.0}, 100).count(4) <= 5
    assert run(monkeypatch, pace, {1: 3.0, 4: 1.0}, 30)[-1] == 4


def test_a_number_of_threads_that_was_asked_for_stays(monkeypatch):
    assert run(monkeypatch, threads.Pace(4, False), {4: 30.0}, 5) == [4] * 5


def test_a_team_fits_the_machine_and_the_work(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "8")
    assert [threads.team_size(asked, 100) for asked in (None, 3, 16)] == [8, 3, 16]
    assert [threads.team_size(None, useful, processes=2) for useful in (0, 3, 100)] == [1, 3, 4]
