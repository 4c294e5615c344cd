import json
import platform
import subprocess
import sys
from pathlib import Path

import pytest

import cfrc
from cfrc.bench import study
from support.paths import EXAMPLES
from support.spots import spot_text

THREADS = "--study", "threads"


def test_rows_are_appended_with_an_environment_that_names_no_place(run, tmp_path):
    for _ in range(2):
        run(EXAMPLES / "kuhn.efg", *THREADS, "-o", "rows.jsonl")
    text = Path("rows.jsonl").read_text()
    rows = list(map(json.loads, text.splitlines()))
    assert [(row["study"], row["game"]) for row in rows] == [("threads", "kuhn.efg")] * 2
    assert rows[0]["environment"]["python"] == platform.python_version()
    assert str(EXAMPLES) not in text
    assert str(tmp_path) not in text


@pytest.mark.parametrize("text", ["my notes\n", '{"study": "mine"}\n', '{"prompt": "hello"}\n'])
def test_rows_are_not_appended_to_another_file(run, text):
    Path("x.jsonl").write_text(text)
    assert "not a benchmark's rows" in run("builtin:kuhn", "-o", "x.jsonl", status=1).stderr
    assert Path("x.jsonl").read_text() == text


def test_a_table_keeps_a_name_as_text_and_whole(run):
    name = "[bold]" + "k" * 90
    cfrc.compile("builtin:kuhn").save(f"{name}\x1b.cfrpack")
    assert f"{name}\\x1b" in run(f"{name}\x1b.cfrpack", *THREADS).stdout


def test_suite_packs_are_kept_and_then_need_no_openspiel(run, measure, monkeypatch):
    pytest.importorskip("pyspiel")
    run("kuhn", *THREADS, "--packs", "kept")
    made = Path("kept/kuhn.cfrpack").stat()
    monkeypatch.setattr(study, "find_spec", lambda _: None)
    result = run("kuhn", "leduc", *THREADS, "--packs", "kept", "--json")
    assert [row["game"] for row in json.loads(result.stdout)["rows"]] == ["kuhn"]
    assert "leduc, which needs OpenSpiel" in result.stderr
    assert Path("kept/kuhn.cfrpack").stat().st_mtime_ns == made.st_mtime_ns


def test_an_unsuited_game_is_skipped_and_the_rest_go_on(run):
    Path("spot.toml").write_text(spot_text())
    result = run("spot.toml", "builtin:kuhn", "--json")
    assert "skips spot.toml" in result.stderr
    assert json.loads(result.stdout)["rows"][0]["game"] == "builtin:kuhn"


@pytest.mark.parametrize(
    ("words", "kind", "message"),
    [
        (["khun"], "malformed", "nor a suite game"),
        (["absent.efg"], "io", "absent.efg"),
        (["absent.cfrpack"], "io", "absent.cfrpack"),
        (["a/x.cfrpack", "b/x.cfrpack"], "malformed", "two games are named x"),
        (["-o", "game.efg"], "malformed", ".jsonl"),
        (["-o", "absent/rows.jsonl"], "io", "absent"),
        (["--study", "convergence", "--plot", "x.txt"], "malformed", ".png"),
        (["builtin:kuhn", "--study", "ranks"], "malformed", "nothing was measured"),
        (["builtin:absent", "--study", "compile"], "malformed", "the built-in games are"),
    ],
)
def test_bad_input_is_refused(run, words, kind, message):
    error = json.loads(run(*words, "--json", status=1).stdout)["error"]
    assert error["kind"] == kind
    assert message in error["message"]


@pytest.mark.parametrize("words", [["--plot", "x.png"], ["--seconds", "0"], ["--seconds", "nan"]])
def test_wrong_usage(run, words):
    assert words[0] in run(*words, status=2).stderr


def test_peers_print_nothing():
    pytest.importorskip("LiteEFG")
    quick = "from cfrc.bench import timing; timing.REPEAT_SECONDS = 0.002; import cfrc.cli as c"
    words = "bench", "kuhn", "--device", "cpu", "--json"
    done = subprocess.run([sys.executable, "-c", f"{quick}; c.main()", *words], capture_output=True)
    assert "liteefg_us" in json.loads(done.stdout)["rows"][0], done.stderr
    assert b"Graph is ready" not in done.stderr


def test_the_example_solves_each_pair_of_ranges():
    words = EXAMPLES / "resolve_turn.py", "--device", "cpu", "--solves", "2"
    lines = subprocess.check_output([sys.executable, *words], text=True).splitlines()
    assert lines[0].startswith("2 solves on cpu")
    lowest, highest = map(float, lines[1].split()[5:8:2])
    assert lowest < highest
    assert float(lines[2].split()[-2]) < 0.2  # 1% of the pot
