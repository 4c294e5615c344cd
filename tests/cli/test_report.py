"""`cfrc report`, and the processes that it spreads a folder over."""

import json
import multiprocessing
import os
import signal
import time
import warnings
from dataclasses import asdict
from pathlib import Path

import psutil
import pytest

from cfrc.cli import spread
from cfrc.cli.common import Output
from cfrc.cli.views.view import percent
from cfrc_formats import DeviceError
from cfrc_runtime import Policy
from support.spots import spot_text

BETS = '[river]\nbet = ["50%"]\n'


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setattr(spread, "usable_cores", lambda: 2)
    monkeypatch.setattr(spread, "_FEWEST_ITEMS", 8)
    monkeypatch.setattr(spread, "in_threads", None)
    yield
    assert not multiprocessing.active_children()


def test_processes_report_and_refuse_as_the_library_does(two_workers, run, ask):
    Path("spot.toml").write_text(spot_text(BETS))
    Path("boards.txt").write_text("".join(f"Ks Js Th 7d {rank}c\n" for rank in "23456789Q"))
    run("solve-many", "spot.toml", "--boards", "boards.txt", "--iterations", 5, "-o", "out")
    expected = json.loads(json.dumps(asdict(Policy.board_report("out", "x"))))
    assert ask("report", "out", "--line", "x") == expected

    last = Path("out/spot-KsJsTh7dQc.cfrpack")
    Path("spot.toml").write_text(spot_text(BETS, board="Ks Js Th 7d Qc", oop="AA"))
    last.unlink(), run("solve", "spot.toml", "--iterations", 5, "-o", last)
    assert "have different ranges" in run("report", "out").stderr
    for damage, kind in ((lambda: last.write_text("no pack"), "malformed"), (last.unlink, "io")):
        damage()
        with pytest.raises((ValueError, OSError), match=last.name):
            Policy.board_report("out")
        error = ask("report", "out", status=1)["error"]
        assert error["kind"] == kind and last.name in error["message"]


def test_each_warning_of_the_workers_is_given_once(two_workers, capsys):
    spread.in_processes(Output(as_json=False), warnings.warn, ["a"] * 7 + ["b"], 0)
    assert capsys.readouterr().err.splitlines() == ["warning: a", "warning: b"]


def test_a_lost_worker_is_a_refusal(two_workers):
    with pytest.raises(DeviceError, match="ended early"):
        spread.in_processes(Output(as_json=False), os._exit, [1] * 8, 0)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_ends_busy_workers_in_silence(start):
    script = """
import time
from cfrc.cli import common, spread
spread.usable_cores = lambda: 2
common.command(lambda output: spread.in_processes(output, time.sleep, [1000] * 24, 0))([])
"""
    parent = start("-c", script)
    children = psutil.Process(parent.pid).children
    parent.run_until(lambda: sum("spawn_main" in str(x.cmdline()) for x in children()) == 2)
    time.sleep(0.5)  # signals are ignored while workers start
    for process in (*children(), parent):  # as a terminal does
        process.send_signal(signal.SIGINT)
    assert parent.finish(status=130) == ("", "Interrupted.\n")  # so none holds the pipes still


def test_a_percentage_has_no_negative_zero():
    assert [percent(x) for x in (-0.0, -1e-9, -0.001)] == ["0.0%", "0.0%", "-0.1%"]
