import csv
import json
import signal
from pathlib import Path

import pytest

from cfrc.cli.jobs import claimed
from support.paths import EXAMPLES
from support.spots import spot_text

KUHN, LEDUC = EXAMPLES / "kuhn.efg", EXAMPLES / "leduc.efg"


def copied(source, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(source.read_bytes())
    return name


def statuses(found):
    return [row["status"] for row in found["results"]]


def summary_rows():
    return list(csv.DictReader(Path("out/summary.csv").read_text().splitlines()))


def test_a_bad_input_stops_nothing_else(run, ask):
    run("compile", KUHN, "-o", "packed.cfrpack")
    Path("=1+1.efg").write_text("not a game")
    sources = "=1+1.efg", "packed.cfrpack", "absent.efg", "builtin:kuhn"
    result = run("solve-many", *sources, "-o", "out", status=1)
    assert "error: absent.efg" in result.stderr
    rows = summary_rows()
    assert [row["error_kind"] for row in rows] == ["malformed", "", "io", ""]
    assert rows[0]["source"] == "'=1+1.efg"
    for row, name in zip(rows[1::2], ("packed", "kuhn"), strict=True):
        assert float(row["value"]) == pytest.approx(-1 / 18, abs=1e-3)
        assert ask("inspect", f"out/{name}.cfrpack")["solved"]["value"] == float(row["value"])


def test_only_the_same_work_is_skipped(run, ask):
    words = "solve-many", copied(KUHN, "a.efg"), copied(KUHN, "b.efg"), "-o", "out"
    first, second = ask(*words), ask(*words, "--threads", 1)
    assert [row | {"status": "skipped"} for row in first["results"]] == second["results"]
    copied(LEDUC, "a.efg")
    assert statuses(ask(*words)) == ["solved", "skipped"]
    Path("out/b.cfrpack").unlink()
    assert statuses(ask(*words)) == ["skipped", "solved"]
    run("solve", KUHN, "--iterations", 1, "-o", "out/b.cfrpack")
    assert statuses(ask(*words)) == ["skipped", "solved"]
    for flags in ("--target 1%", "--iterations 9", "--gamma 3", "--no-state", "--no-labels"):
        words += tuple(flags.split())
        assert statuses(ask(*words)) == ["solved", "solved"]


@pytest.mark.parametrize("at", [0, -1])
def test_a_damaged_pack_is_solved_again(ask, at):
    words, solved = ("solve-many", KUHN, "-o", "out"), Path("out/kuhn.cfrpack")
    ask(*words)
    damaged = bytearray(whole := solved.read_bytes())
    damaged[at] ^= 1
    for path in (solved, Path("out/.progress/kuhn.cfrpack")):
        path.write_bytes(damaged)
    assert statuses(ask(*words)) == ["solved"]
    assert solved.read_bytes() == whole
    solved.write_text("notes")
    assert statuses(ask(*words, status=1)) == ["failed"]
    assert solved.read_text() == "notes"


def test_a_folder_takes_one_run_at_a_time(run, refused):
    with claimed(Path("out")):
        assert "another run" in refused("io", "solve-many", KUHN, "-o", "out")
    assert not list(Path("out").glob("*.c*"))
    run("solve-many", KUHN, "-o", "out")


@pytest.mark.parametrize("together", [True, False])
def test_inputs_of_one_name_keep_their_own_results(run, ask, together):
    sources = copied(KUHN, "a/game.efg"), copied(LEDUC, "b/game.efg")
    for some in [sources] if together else zip(sources):
        run("solve-many", *some, "-o", "out")
    found = ask("solve-many", *sources[::-1], "-o", "out")
    assert statuses(found) == ["skipped", "skipped"]
    sizes = [ask("inspect", row["output"])["infosets"] for row in found["results"]]
    assert sizes == [[144, 144], [6, 6]]


def test_an_input_in_the_output_folder_is_kept(run, ask):
    run("compile", KUHN, "-o", "kuhn.cfrpack")
    (row,) = ask("solve-many", "kuhn.cfrpack", "./kuhn.cfrpack", "-o", ".")["results"]
    assert ask("inspect", "kuhn.cfrpack")["solved"] is None
    assert ask("inspect", row["output"])["solved"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_spot_over_boards(ask, encoding):
    Path("spot.toml").write_text(spot_text(oop="AA", ip="99"))
    boards = "Ks Js 8h 7d 2c\r\n\n# a set\n9s,Js,4h,7d,2c  # of nines\nKsKsKs\n"
    Path("boards.txt").write_text(boards, encoding)
    words = "solve-many", "spot.toml", "--boards", "boards.txt", "-o", "out"
    found = ask(*words, status=1)
    assert statuses(found) == ["solved", "solved", "failed"]
    assert [row["value"] for row in found["results"][:2]] == pytest.approx([100, 0], abs=1e-3)
    assert ask("inspect", "out/spot-9sJs4h7d2c.cfrpack")["board"] == "9s Js 4h 7d 2c"
    Path("spot.toml").write_text(spot_text(oop="AA", ip="99", board="2s 3s 4s"))
    assert statuses(ask(*words, status=1)) == ["skipped", "skipped", "failed"]


@pytest.mark.parametrize(("board", "warnings"), [("Ks Js Th 7d", 1), ("Ks Js Th 7d 2c", 0)])
def test_boards_of_another_street_draw_one_warning(run, board, warnings):
    Path("spot.toml").write_text(spot_text(board=board))
    Path("boards.txt").write_text("Ks Js 8h 7d 2c\n9s Js 4h 7d 2c\n")
    told = run("solve-many", "spot.toml", "--boards", "boards.txt", "-o", "out").stderr
    assert told.count("warning: spot.toml has a board of 4 cards") == told.count("warn") == warnings


def test_an_interrupted_run_goes_on_where_it_stopped(start, ask, refused):
    flags = "--target 0 --seconds 1000 --save-every 0.1 -o out --json"
    Path("even.toml").write_text(spot_text())  # nobody can bet, so it is solved at once
    words = "-m", "cfrc", "solve-many", "even.toml", LEDUC, KUHN, *flags.split()
    partial, reached = Path("out/.progress/leduc.cfrpack"), 0

    def saved_iterations():
        return ask("inspect", partial)["solved"]["iterations"] if partial.exists() else 0

    for first in ("solved", "skipped"):
        process = start(*words)
        process.run_until(lambda before=reached: saved_iterations() != before)
        assert saved_iterations() > reached
        process.run_until(lambda: saved_iterations() > 5_000)
        assert "another run" in refused("io", "solve-many", KUHN, "-o", "out")
        process.send_signal(signal.SIGTERM)
        stdout, _ = process.finish(status=130)
        assert statuses(json.loads(stdout)) == [first, "pending", "pending"]
        reached = saved_iterations()
    (row,) = ask("solve-many", LEDUC, "--iterations", 5, "-o", "out")["results"]
    assert row["iterations"] == 5
    assert not partial.exists()
