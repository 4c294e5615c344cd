import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cfrc.cli.signals import stop_requests
from cfrc_runtime import Solver
from cfrc_runtime.devices.device import Host
from support.paths import EXAMPLES
from support.spots import spot_text

KUHN, LEDUC = EXAMPLES / "kuhn.efg", EXAMPLES / "leduc.efg"
# OOP has the nuts or air, evenly, and may bet the pot. It bluffs half its air, and so wins 3/4.
POLARISED = "big_blind = 2\n" + spot_text(
    '[river.oop]\nbet = ["100%"]', board="Ks Js 8h 7d 2c", oop="AA,33", ip="99"
)


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


@pytest.mark.parametrize("engine", ["fused", "dataflow"])
def test_kuhn_poker_is_worth_minus_one_eighteenth(ask, engine):
    found = ask("solve", KUHN, "--target", "0.01%", "--engine", engine, "--device", "cpu")
    assert found["exploitability"] <= found["target"] == pytest.approx(4e-4)
    assert found["value"] == pytest.approx(-1 / 18, abs=2 * found["exploitability"])
    assert (found["reached"], found["engine"], found["device"]) == (True, engine, "cpu")


def test_16_bit_storage_is_planned_reported_and_resumed(run, ask, monkeypatch):
    run("compile", EXAMPLES / "turn.toml", "-o", "turn.cfrpack")
    plan, words = ask("inspect", "turn.cfrpack")["memory"]["fused_cpu"], ("--device", "cpu")
    assert plan["bytes"] / 2 < plan["bytes_16"] < plan["bytes"]
    assert "With --storage 16" in run("inspect", "turn.cfrpack").stdout
    with monkeypatch.context() as patch:
        patch.setattr(Host, "free_bytes", lambda self: plan["bytes"] - 1)
        chosen = run("solve", "turn.cfrpack", *words, "--iterations", 2, "-o", "s", "--json")
    assert "in 16 bits" in chosen.stderr
    found = json.loads(chosen.stdout)
    assert (found["storage"], found["memory_bytes"]) == (16, plan["bytes_16"])
    assert ask("inspect", "s")["solved"]["options"]["storage"] == 16
    assert "16-bit storage" in run("solve", "s", *words, "--resume", "--iterations", 3).stdout


def test_a_missed_target_is_reported(run):
    text = run("solve", LEDUC, "--target", "1e-9", "--iterations", 3).stdout
    assert all(words in text for words in ("not reached", "% of the payoff range", "fused on cpu"))


def test_a_spot_is_reported_in_poker_units(run, ask):
    Path("spot.toml").write_text(POLARISED)
    found = ask("solve", "spot.toml", "--target", "0.05%")
    assert found["value"] == pytest.approx(75, abs=0.1)
    assert found["exploitability_mbb"] == pytest.approx(500 * found["exploitability"])
    text = run("solve", "spot.toml").stdout
    assert text.index("12 OOP, 6 IP") < text.index("Memory needed") < text.index("chips for OOP")
    assert all(unit in text for unit in ("% of the pot", "mbb/g", "0.1 in chips, reached"))


def test_a_spot_is_evaluated_in_the_units_of_its_solve(run, ask):
    Path("spot.toml").write_text(POLARISED)
    run("solve", "spot.toml", "--iterations", 3, "-o", "s.cfrpack")
    found = ask("evaluate", "s.cfrpack", "s.cfrpack")
    assert found["exploitability_mbb"] == pytest.approx(500 * found["exploitability"])
    assert "mbb/g" in run("evaluate", "s.cfrpack", "s.cfrpack").stdout


def test_the_options_reach_the_solver(run, ask):
    flags = "--rule dcfr --updates simultaneous --averaging linear --alpha inf --dtype float32"
    run("solve", KUHN, *flags.split(), "--predict", 0.5, "--iterations", 7, "-o", "s.cfrpack")
    solved = ask("inspect", "s.cfrpack")["solved"]
    assert solved["iterations"] == 7
    assert solved["options"] == {
        **{"rule": "dcfr", "updates": "simultaneous", "dtype": "float32"},
        **{"alpha": "inf", "beta": 0, "gamma": 1, "predict": 0.5},
    }


@pytest.mark.parametrize(
    "flags",
    ["--target x", "--seconds nan", "--iterations -1", "--threads 0", "--rule best", "--no-state"],
)
def test_wrong_usage_exits_2(run, flags):
    assert flags.split()[0] in run("solve", KUHN, *flags.split(), status=2).stderr


def test_compile_flags_are_refused_on_a_pack(run, refused):
    run("compile", KUHN, "-o", "named-freely")
    run("solve", "named-freely")
    assert "--expand" in refused("malformed", "solve", "named-freely", "--expand")


def test_outputs_are_checked_before_the_game_is_read(refused, monkeypatch):
    Path("bad.efg").write_text("not a game")
    for flag, name in (("-o", "s.cfrpack"), ("--convergence", "c.csv"), ("--plot", "p.png")):
        assert name in refused("io", "solve", "bad.efg", flag, f"absent/{name}")
    assert "overwrite" in refused("malformed", "solve", "bad.efg", "-o", "x", "--convergence", "x")
    assert ".png" in refused("malformed", "solve", "bad.efg", "--plot", "p.txt")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "[plot]" in refused("device", "solve", "bad.efg", "--plot", "p.png")


def test_resuming_gives_the_same_bytes_as_one_solve(run, ask):
    run("solve", LEDUC, "--rule", "pcfr+", "--iterations", 100, "-o", "whole.cfrpack")
    run("solve", LEDUC, "--rule", "pcfr+", "--iterations", 30, "-o", "a.cfrpack", "--resume")
    assert ask("solve", LEDUC, "--iterations", 60, "-o", "a.cfrpack", "--resume")["resumed"] == 30
    run("solve", "a.cfrpack", "--iterations", 80, "-o", "b.cfrpack", "--resume")
    assert ask("solve", "b.cfrpack", "--iterations", 100, "-o", "b.cfrpack", "--resume")["resumed"]
    assert Path("b.cfrpack").read_bytes() == Path("whole.cfrpack").read_bytes()


def test_resuming_into_another_file_goes_on_from_whichever_is_further(run, ask, refused):
    run("solve", KUHN, "--iterations", 10, "-o", "a.cfrpack")
    words = "solve", "a.cfrpack", "--resume", "-o", "b.cfrpack", "--iterations"
    Path("b.cfrpack").touch()
    assert [ask(*words, total)["resumed"] for total in (20, 30, 15)] == [10, 20, 30]
    run("solve", "a.cfrpack", "--resume", "-o", "a.cfrpack", "--iterations", 40)
    assert ask(*words, 50)["resumed"] == 40
    for other, complaint in {
        (KUHN, "--rule", "cfr"): "other options",
        (LEDUC,): "another game",
    }.items():
        run("solve", *other, "--iterations", 45, "-o", "b.cfrpack")
        assert complaint in refused("malformed", *words, 60)


def test_a_saved_solve_survives_every_refused_resume(run, refused):
    run("solve", KUHN, "--rule", "cfr", "--iterations", 5, "-o", "s.cfrpack")
    before, again = Path("s.cfrpack").read_bytes(), ("-o", "s.cfrpack", "--resume")
    assert "rule cfr" in refused("malformed", "solve", KUHN, *again, "--rule", "dcfr")
    assert "another game" in refused("malformed", "solve", LEDUC, *again)
    assert "--resume" in refused("malformed", "solve", "s.cfrpack", "-o", "s.cfrpack")
    assert "state" in refused("pack", "solve", KUHN, "--resume")
    assert Path("s.cfrpack").read_bytes() == before


def test_an_output_with_no_state_to_lose_is_replaced_from_a_solved_input(run, ask, refused):
    run("solve", KUHN, "--iterations", 10, "-o", "a.cfrpack")
    words = "--resume", "-o", "b.cfrpack", "--no-state", "--iterations", 20
    assert [ask("solve", "a.cfrpack", *words)["resumed"] for _ in range(2)] == [10, 10]
    Path("b.cfrpack").write_bytes(Path("b.cfrpack").read_bytes()[:300])
    assert "b.cfrpack" in refused("pack", "solve", KUHN, *words)
    assert ask("solve", "a.cfrpack", *words)["resumed"] == 10


def test_a_pack_without_state_cannot_resume(run, ask, refused):
    run("solve", KUHN, "-o", "s.cfrpack", "--no-state")
    assert ask("inspect", "s.cfrpack")["solved"]["options"] is None
    for source in (KUHN, "s.cfrpack"):
        assert "--no-state" in refused("pack", "solve", source, "-o", "s.cfrpack", "--resume")


@pytest.mark.parametrize(
    "changed",
    [
        spot_text('[river]\nbet = ["allin"]', oop="AA:0.5,QQ"),
        spot_text('[river]\nbet = ["allin"]', pot=101),
        spot_text('[river]\nbet = ["allin"]\n[[lock]]\nline = ""\nstrategy = { x = 1 }'),
    ],
    ids=["ranges", "pot", "locks"],
)
def test_a_changed_spot_does_not_resume(run, refused, changed):
    Path("spot.toml").write_text(spot_text('[river]\nbet = ["allin"]'))
    words = "solve", "spot.toml", "--iterations", 2, "-o", "s.cfrpack", "--resume"
    run(*words)
    assert "afresh" not in run(*words).stderr
    Path("spot.toml").write_text(changed)
    assert "another game" in refused("malformed", *words)


def test_convergence_goes_on_across_a_resume(run, ask):
    words = "solve", LEDUC, "-o", "s.cfrpack", "--resume", "--convergence", "c.csv"
    run(*words, "--iterations", 50)
    earlier = rows_of("c.csv")
    found = ask(*words, "--iterations", 200)
    rows = rows_of("c.csv")
    assert rows[: len(earlier)] == earlier
    assert float(rows[-1]["exploitability"]) == found["exploitability"]
    for column in ("iterations", "seconds"):
        values = [float(row[column]) for row in rows]
        assert values == sorted(set(values))


@pytest.mark.parametrize("iterations", [0, 50])
def test_a_plot_takes_any_title(run, iterations):
    pytest.importorskip("matplotlib")
    Path(r"$\bad{$.efg").write_bytes(KUHN.read_bytes())
    result = run("solve", r"$\bad{$.efg", "--iterations", iterations, "--plot", "p.svg")
    assert r"$\bad{$.efg" in Path("p.svg").read_text()
    assert "warning" not in result.stderr


def test_a_solve_saves_when_its_terminal_is_gone():
    flags = "--seconds 1000 -o s.cfrpack --save-every 0.1 --convergence c.csv"
    window, terminal = pytest.importorskip("pty").openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "cfrc", "solve", KUHN, *flags.split()],
        stdout=terminal,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(terminal)
    try:
        while not Path("s.cfrpack").exists():
            os.read(window, 4096)
        os.close(window)
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 130
    finally:
        process.kill()
    assert Solver("s.cfrpack", resume=True).iterations == int(rows_of("c.csv")[-1]["iterations"])


def test_a_hang_up_is_ignored_under_nohup():
    previous = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        with stop_requests() as stop:
            signal.raise_signal(signal.SIGHUP)
            assert not stop()
    finally:
        signal.signal(signal.SIGHUP, previous)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_and_saves(start, number):
    flags = "--seconds 1000 -o s.cfrpack --save-every 0.1 --no-state --json"
    process = start("-m", "cfrc", "solve", LEDUC, *flags.split())
    process.run_until(Path("s.cfrpack").exists)
    process.send_signal(number)
    stdout, stderr = process.finish(status=130)
    found = json.loads(stdout)
    assert found["stopped_by"] == "interrupted"
    assert "Saved to s.cfrpack" in stderr
    assert Solver("s.cfrpack", resume=True).iterations == found["iterations"] > 0
