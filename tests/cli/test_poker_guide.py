"""The commands of the guide for poker players, as they stand there."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from cfrc_runtime.poker.ranges import parse_range
from support.paths import DATA, EXAMPLES
from support.spots import spot_text

GUIDE = (EXAMPLES.parent / "docs/poker.md").read_text(encoding="utf-8")


def test_from_a_pio_config_to_a_report_over_flops(run, ask):
    Path("examples").symlink_to(EXAMPLES)
    lock = re.search(r"```toml\n(\[\[lock]].*?)```", GUIDE, re.DOTALL)[1]
    Path("leak.toml").write_text((EXAMPLES / "river.toml").read_text() + lock)
    for line in "".join(re.findall("```sh\n(.*?)```", GUIDE, re.DOTALL)).splitlines():
        if "examples/flop.toml" not in line:  # which takes a CPU a minute
            run(*shlex.split(line, comments=True)[1:])

    with Path("flops.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    boards, (mean,) = ([row for row in rows if row["kind"] == kind] for kind in ("board", "mean"))
    assert len(boards) == 25 and len(rows) > 26
    for column in ("ip_ev", "oop_equity", "b73_frequency"):  # OOP has no bet, so all get there
        assert float(mean[column]) == pytest.approx(sum(float(row[column]) for row in boards) / 25)
    held = ask("show", "river.cfrpack", "x b214", "--player", "ip")["hands"]
    assert parse_range(Path("bets.txt").read_text()).sum() == pytest.approx(
        sum(hand["weight"] for hand in held), abs=1e-3
    )
    solve = "solve", "leak.toml", "--baseline", "river.cfrpack"
    oop, ip = ask(*solve)["over_baseline"]
    assert ip > 0.5 and oop == pytest.approx(-ip)


def test_a_report_takes_the_lists_weights(run, ask):
    Path("boards.txt").write_text("Kh9h4c7s2d:3\nKh9h4c7s3d\n")
    solved = ask("solve-many", EXAMPLES / "river.toml", "--boards", "boards.txt", "-o", "out")
    first, second = (row["value"] for row in solved["results"])
    assert ask("report", "out")["mean"]["ev"][0] == pytest.approx((3 * first + second) / 4, 1e-5)


def test_a_spot_is_inspected_as_its_pack_would_be(run, ask, refused):
    run("compile", spot := EXAMPLES / "turn.toml", "-o", "x.cfrpack")
    ours, packs = (ask("inspect", each, "--lines") for each in (spot, "x.cfrpack"))
    assert len(ours["lines"]) == ours["decision_nodes"] and ours["bytes"] is None
    assert ours | {"bytes": 0, "sections": 0} == packs | {"bytes": 0, "sections": 0}
    Path("mine.toml").write_text(spot.read_text())
    assert "will not replace" in refused("malformed", "convert", spot, "-o", "mine.toml")


def test_show_gives_what_was_asked_or_says_why_not(run, refused):
    sizes = '[turn]\nbet = ["60%"]\n'
    Path("x.toml").write_text("big_blind = 4\n" + spot_text(sizes, board="Ks Js Th 7d"))
    run("solve", "x.toml", "-o", "x.cfrpack")
    shown = run("show", "x.cfrpack", "--bb").stdout
    assert "pot 25 bb" in shown and re.search("b60 +bet 15 bb", shown)
    assert "name it" in refused("lookup", "show", "x.cfrpack", "x x", "--classes")
    assert "must be named" in refused("lookup", "show", "x.cfrpack", "x x *", "--classes")
    assert "several combos" in refused("lookup", "show", "x.cfrpack", "AKs x")


def test_inspect_gives_every_stack_that_prizes_depend_on(run):
    assert "1,500, 900, 1,200 and 800" in run("inspect", DATA / "study/icm_polar.toml").stdout
