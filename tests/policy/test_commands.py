import csv
import json
import tracemalloc
from xml.etree import ElementTree

import pytest

import cfrc
from cfrc_runtime import Policy, Solver
from cfrc_runtime.tree.files import write_csv, write_json
from support.random_games import chance, decide, spec_of
from support.spots import make_spot

LOCKED_ROOT = """
[river]
bet = ["50%"]
[[lock]]
line = ""
hands = "AA"
strategy = { b50 = 1 }
[[lock]]
line = ""
hands = "QQ"
strategy = { x = 0.6, b50 = 0.4 }
"""


@pytest.fixture(scope="module")
def spot(solve):
    return solve(make_spot(LOCKED_ROOT, oop="AA,QQ,A9s,T9o:0.01"))


def refusal(run, *arguments):
    return run(*arguments, "--json", status=1)["error"]


def test_show_gives_an_infoset_or_a_first_page(run, kuhn, solve):
    shown = run("show", kuhn, "K bet", "--json")
    assert (shown["player"], shown["values"]) == (1, pytest.approx({"fold": -1, "call": 2}))
    assert "K bet" in run("show", kuhn) and "K bet" not in run("show", kuhn, "--player", 0)
    page = run("show", solve("builtin:leduc", 0), "--json")
    assert len(page["infosets"]) + page["more"] == sum(
        cfrc.compile("builtin:leduc").summary.infosets
    )
    assert refusal(run, "show", kuhn, "A")["kind"] == "lookup"


def test_a_key_of_both_players_needs_the_player(run, solve):
    solved = solve(spec_of(decide(0, "s", a=decide(1, "s", b=1, c=2), d=0)))
    assert "--player" in refusal(run, "show", solved, "s")["message"]
    assert list(run("show", solved, "s", "--player", 1, "--json")["strategy"]) == ["b", "c"]


def test_an_unreached_infoset_explains_itself(run, solve):
    solved = solve(spec_of(chance(dead=(0, decide(0, "s", a=1, b=2)), live=(1, 0))))
    assert "never lets it happen" in run("show", solved, "s")
    assert run("show", solved, "s", "--json")["values"] == {"a": None, "b": None}


def test_labels_stay_text_and_can_be_copied_back(run, solve):
    solved = solve(spec_of(decide(0, "[red]a\nb\x1b[2J", **{"[/x]:smile:": 1, "b": 0})))
    shown = r"[red]a\nb\x1b[2J"
    assert shown in run("show", solved) and "[/x]:smile:" in run("show", solved, shown)


@pytest.mark.parametrize("suffix", ["efg", "game"])
def test_an_exported_game_is_the_same_game(run, kuhn, tmp_path, suffix):
    run("export", kuhn, "-o", path := tmp_path / f"kuhn.{suffix}")
    pack = cfrc.compile(path)
    assert pack.summary.sequences == (13, 13)
    assert Solver(pack).solve(1e-5).value == pytest.approx(-1 / 18, abs=2e-5)


def test_a_refused_export_leaves_every_file_alone(run, kuhn, spot, tmp_path):
    cfrc.compile("builtin:kuhn").save(unsolved := tmp_path / "pack.json")
    (old := tmp_path / "old.csv").write_text("player,key,action,probability\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, words in {
        (unsolved, "-o", old): "not solved",
        (unsolved, "-o", unsolved): "would overwrite",
        (kuhn, "-o", tmp_path / "x.doc"): "must end in",
        (kuhn, "-o", old, "--line", "x"): "hold'em",
        (spot, "-o", old, "--line", "b7"): "legal actions",
        (spot, "-o", tmp_path / "x.efg"): "--expand",
    }.items():
        assert words in refusal(run, "export", *arguments)["message"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("kind", ["json", "csv"])
def test_writing_holds_little_of_the_output(solve, tmp_path, kind):
    branches = {str(n): (1 / 1000, decide(0, f"{n:>3000}", a=n, b=0)) for n in range(1000)}
    policy, path = Policy.load(solve(spec_of(chance(**branches)), 1)), tmp_path / "out"
    next(policy.reports(0))
    tracemalloc.start()
    with path.open("w") as out:
        if kind == "json":
            write_json({}, policy.reports(0), out)
        else:
            write_csv(policy.reports(0), out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10


def test_the_grid_reads_without_colour_and_has_it_in_a_terminal(run, spot):
    lines = run("show", spot, env={"COLUMNS": "80"}).splitlines()
    top = next(at for at, line in enumerate(lines) if line.startswith("AA"))
    names, mixes = lines[top : top + 26 : 2], lines[top + 1 : top + 26 : 2]
    assert (names[0].split()[5], names[5].split()[4]) == ("A9s", "(T9o)")
    assert (mixes[0][:5], mixes[2].split()) == ("11111", ["xxx11"])
    assert max(map(len, lines)) <= 80
    assert "\x1b[" in run("show", spot, env={"FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""})


def test_show_gives_one_combo(run, spot):
    shown = run("show", spot, "qhqs", "--json")
    assert (shown["hand"], shown["locked"]) == ("QsQh", True)
    assert shown["strategy"] == pytest.approx({"x": 0.6, "b50": 0.4})
    assert "QsQh (locked)" in run("show", spot, "QsQh")
    assert refusal(run, "show", spot, "AsAh x")["kind"] == "lookup"
    assert run("show", spot, "QsQh x", "--player", "oop", "--json")["strategy"] == {}


def test_pictures(run, spot, kuhn, tmp_path):
    run("show", spot, "b50", "-o", png := tmp_path / "grid.PNG")
    assert png.read_bytes().startswith(b"\x89PNG")
    run("show", spot, "b50", "-o", svg := tmp_path / "grid.svg")
    texts = [text.strip() for text in ElementTree.parse(svg).getroot().itertext()]
    assert {"AA", "AKs", "32o", "Ks Js Th 7d 2c: IP acts after b50"} <= set(texts)
    assert ".png or .svg" in refusal(run, "show", spot, "-o", tmp_path / "grid.jpg")["message"]
    assert "hold'em" in refusal(run, "show", kuhn, "-o", png)["message"]


def test_a_line_exports_each_combo(run, spot, tmp_path):
    run("export", spot, "--line", "x b50", "-o", table := tmp_path / "x.csv")
    run("export", spot, "--line", "x b50", "-o", document := tmp_path / "x.json")
    rows = {row["hand"]: row for row in csv.DictReader(table.read_text().splitlines())}
    assert [hand["hand"] for hand in json.loads(document.read_text())["hands"]] == list(rows)
    assert len(rows) == 6 + 6 + 4 + 9
    assert (float(rows["AsAh"]["weight"]), float(rows["QsQh"]["weight"])) == pytest.approx((0, 0.6))
    assert float(rows["QsQh"]["f_ev"]) == 0
