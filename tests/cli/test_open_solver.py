"""Users' rules, general games, matrices and best responses from the command line."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cfrc
from support.paths import DATA, EXAMPLES
from support.spots import spot_text

KUHN_3 = "builtin:kuhn(players=3)"
RULE = """from cfrc_runtime.rules import maximum
def leaky(at, keep=1.0, floored=True):
    regret = at.regret * keep + at.gain
    at.regret = at.strategy = maximum(regret, 0) if floored else regret
"""


def test_a_general_game_is_opt_in_and_works_in_every_command(run, ask, refused):
    assert "--general" in refused("players", "solve", KUHN_3)
    words = "--general", "--rule", "cfr+", "--iterations", 10, "-o", "k.cfrpack"
    assert "nothing guarantees convergence" in run("solve", KUHN_3, *words).stdout
    solved = ask("solve", "k.cfrpack", "--resume", "--iterations", 100, "-o", "k.cfrpack")
    assert solved["nash_conv"] == pytest.approx(0.0029549936353417, abs=1e-9)  # OpenSpiel's
    assert solved["exploitability"] == pytest.approx(sum(solved["gains"]) / 3)
    seen = ask("inspect", "k.cfrpack")
    assert (seen["players"], seen["constant_sum"]) == (3, None)
    assert seen["solved"]["values"] == ask("show", "k.cfrpack")["values"] == solved["values"]
    assert ask("verify", "k.cfrpack")["ok"]
    assert ask("show", "k.cfrpack", "K check check", "--player", 2)["player"] == 2
    run("show", "k.cfrpack", "--player", 3, status=2)
    for form in ("csv", "json", "json"):
        run("export", "k.cfrpack", "-o", f"k.{form}")
        assert ask("evaluate", "k.cfrpack", f"k.{form}")["gains"] == pytest.approx(solved["gains"])
    for form in ("efg", "game"):
        run("export", "k.cfrpack", "-o", f"k.{form}")
        run("compile", f"k.{form}", "--general", "-o", "again.cfrpack")
        assert ask("evaluate", "again.cfrpack", "uniform")["nash_conv"] == pytest.approx(2.0625)


def test_many_games_list_every_players_value(run):
    run("solve-many", KUHN_3, DATA / "matrices/general_sum.nfg", "--general", "--cce", "-o", "out")
    with Path("out/summary.csv").open() as rows:
        assert [len(json.loads(row["values"])) for row in csv.DictReader(rows)] == [3, 2]


def test_a_rule_in_a_file_runs_and_resumes(run, ask, refused):
    Path("my.py").write_text(RULE)
    solve = "solve", "builtin:leduc", "--iterations"
    ours = ask(*solve, 9, "--rule", "my.py:leaky", "--param", "keep=1", "-o", "x.cfrpack")
    assert ours["value"] == pytest.approx(ask(*solve, 9, "--rule", "cfr+")["value"])
    plain = ask(*solve, 9, "--rule", "my.py:leaky", "--param", "floored=false")
    assert plain["value"] == pytest.approx(ask(*solve, 9, "--rule", "cfr", "--gamma", 1)["value"])
    assert ask("inspect", "x.cfrpack")["solved"]["options"]["params"] == {
        "keep": 1,
        "floored": True,
    }
    assert "holds no code" in refused("malformed", "solve", "x.cfrpack", "--resume")
    Path("my.py").write_text("# A comment changes nothing.\n" + RULE)
    resume = "solve", "x.cfrpack", "--resume", "--rule", "my.py:leaky", "--iterations", 12
    assert ask(*resume)["resumed"] == 9
    Path("my.py").write_text(RULE.replace("at.gain", "at.gain * at.t"))
    assert "something else" in refused("malformed", *resume)
    assert "my.py" in refused("malformed", *solve, 1, "--rule", "my.py:leaky", "-o", "my.py")
    assert "absent.py" in refused("io", *solve, 1, "--rule", "absent.py:leaky")
    run(*solve, 1, "--param", "keep", status=2)


def test_mmd_reports_its_gap(run, ask):
    words = "solve", "builtin:kuhn", "--rule", "mmd", "--param", "temperature=0.1"
    solved = ask(*words, "--target-gap", "1e-15")
    assert (solved["iterate"], solved["reached"]) == ("last", True)
    assert solved["exploitability"] == pytest.approx(0.10369405812061, abs=1e-7)  # the QRE's
    assert "Regularized gap" in run(*words).stdout


def test_a_start_is_taken_by_its_keys(ask):
    first = ask("solve", "builtin:kuhn", "-o", "k.cfrpack")
    ask("export", "k.cfrpack", "-o", "k.json")
    again = ask("solve", "builtin:kuhn", "--start", "k.json")
    assert again["iterations"] == 0
    assert again["exploitability"] == pytest.approx(first["exploitability"])


@pytest.mark.parametrize("form", ["json", "csv", "cfrpack"])
def test_best_responses_are_written_out(ask, form):
    np.save("m.npy", [[3.0, -1.0], [-2.0, 1.0], [0.0, 0.0]])
    ask("compile", "m.npy", "-o", "m.cfrpack")
    uniform = ask("evaluate", "m.cfrpack", "uniform", "--best-response", f"best.{form}")
    assert uniform["gains"] == pytest.approx([1 - 1 / 6, 1 / 6])
    assert ask("evaluate", "m.cfrpack", f"best.{form}")["values"] == [-1, 1]  # row 0, column 1


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_uniform_play_is_the_same_in_both_forms_of_a_spot(ask, refused, device):
    Path("s.toml").write_text(spot_text())
    (
        cfrc.compile("s.toml").save("lanes.cfrpack"),
        cfrc.compile("s.toml", expand=True).save("tree.cfrpack"),
    )
    lanes, tree = (
        ask("evaluate", f"{n}.cfrpack", "uniform", "--device", device) for n in ("lanes", "tree")
    )
    assert lanes["values"] + lanes["gains"] == pytest.approx(
        tree["values"] + tree["gains"], rel=1e-5
    )
    words = "evaluate", "lanes.cfrpack", "uniform", "--best-response", "x.json"
    assert "--expand" in refused("malformed", *words)


def example(name, *words):
    done = subprocess.run([sys.executable, EXAMPLES / name, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_the_new_rule_beats_cfr_plus_on_leduc():
    pytest.importorskip("matplotlib")
    found = {line.split()[0]: float(line.split()[1]) for line in example("new_rule.py")}
    assert found["apcfr_plus"] < found["cfr+"] and Path("rules.png").stat().st_size


def test_the_network_learns():
    pytest.importorskip("torch"), pytest.importorskip("pyspiel")
    first, *_, last = example("train_network.py", "--target", "0.5")
    assert float(first.split()[-1]) > 2 and float(last.split()[1]) <= 0.5
